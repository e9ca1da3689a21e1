#include "os/locale.h"

/* There is no library on Windows, and the program never leaves the C locale. */
void *c_locale_enter(void)
{
    return NULL;
}

void c_locale_leave(void *callers)
{
    (void)callers;
}
