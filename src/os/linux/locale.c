#include "os/locale.h"

#include <locale.h>
#include <string.h>

void *c_locale_enter(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : NULL;
}

void c_locale_leave(void *callers)
{
    if (callers)
        freelocale(uselocale(callers));
}
