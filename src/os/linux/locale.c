#include "os/locale.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UTF8_GROWTH 3 /* the most bytes that one byte of another encoding usually becomes */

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

char *utf8_from(const char *encoding, const char *bytes, size_t *length)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;

    size_t room = strcmp(encoding, "UTF-8") == 0 ? *length : UTF8_GROWTH * *length;
    char *text = malloc(room + 1), *from = (char *)bytes, *to = text;
    int cause = !text                                                     ? ENOMEM
                : iconv(converter, &from, length, &to, &room) == SIZE_MAX ? errno
                                                                          : 0;
    iconv_close(converter);
    if (cause && cause != EINVAL) {
        free(text);
        errno = cause;
        return NULL;
    }
    *to = '\0';
    *length = (size_t)(to - text);
    return text;
}
