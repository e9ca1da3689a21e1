#include "os/locale.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "os/windows/system.h"

/* Windows has numbers for these, but converts from none of them. */
enum { UTF16_LE = 1200, UTF16_BE, UTF32_LE = 12000, UTF32_BE };

/* There is no library on Windows, and the program never leaves the C locale. */
void *c_locale_enter(void)
{
    return NULL;
}

void c_locale_leave(void *callers)
{
    (void)callers;
}

/* By the names that iconv takes. Returns 0 for another. */
static UINT code_page_of(const char *encoding, const char *bytes, size_t length)
{
    static const struct {
        const char *name;
        UINT page;
    } pages[] = {
        {"UTF8", CP_UTF8},     {"UTF16LE", UTF16_LE}, {"UTF16BE", UTF16_BE}, {"UTF32LE", UTF32_LE},
        {"UTF32BE", UTF32_BE}, {"ASCII", 20127},      {"LATIN1", 28591},     {"KOI8R", 20866},
        {"GBK", 936},          {"GB2312", 936},       {"GB18030", 54936},    {"BIG5", 950},
        {"SHIFTJIS", 932},     {"SJIS", 932},         {"EUCJP", 20932},      {"EUCKR", 949},
    };
    char name[32] = "";
    for (size_t used = 0; *encoding && used < sizeof(name) - 1; encoding++)
        if (isalnum((unsigned char)*encoding))
            name[used++] = (char)toupper((unsigned char)*encoding);

    for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
        if (text_equal(name, pages[i].name))
            return pages[i].page;
    if (text_equal(name, "UTF16"))
        return length >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0 ? UTF16_BE : UTF16_LE;
    if (text_equal(name, "UTF32"))
        return length >= 4 && memcmp(bytes, "\0\0\xFE\xFF", 4) == 0 ? UTF32_BE : UTF32_LE;

    UINT page = 0;
    if (sscanf(name, "ISO8859%2u", &page) == 1)
        page += 28590;
    else if (sscanf(name, "WINDOWS%5u", &page) != 1)
        sscanf(name, "CP%5u", &page);
    return IsValidCodePage(page) ? page : 0;
}

/* Each of these two gives the number of units that it wrote into `wide`, or -1. */
static int widen_unicode(UINT page, const unsigned char *bytes, size_t length, wchar_t *wide)
{
    size_t width = page == UTF16_LE || page == UTF16_BE ? 2 : 4;
    bool big_endian = page == UTF16_BE || page == UTF32_BE;
    int count = 0;
    for (size_t at = 0; at + width <= length; at += width) {
        uint32_t unit = 0;
        for (size_t i = 0; i < width; i++)
            unit = unit << 8 | bytes[at + (big_endian ? i : width - 1 - i)];
        if (unit > 0x10FFFF)
            return -1;
        if (unit > 0xFFFF)
            wide[count++] = (wchar_t)(HIGH_SURROGATE_START + ((unit - 0x10000) >> 10));
        if (unit != 0xFEFF || at > 0)
            wide[count++] = (wchar_t)(unit > 0xFFFF ? LOW_SURROGATE_START + unit % 1024 : unit);
    }
    return count - (count && IS_HIGH_SURROGATE(wide[count - 1]));
}

static int widen_code_page(UINT page, const char *bytes, size_t length, wchar_t *wide)
{
    /* A last character that was cut in two starts with a byte that leads others. */
    for (size_t cut = 0; cut <= min_size(length, 3); cut++) {
        BYTE first = cut ? (BYTE)bytes[length - cut] : 0;
        bool leads = page == CP_UTF8 ? first >= (cut == 1   ? 0xC2
                                                 : cut == 2 ? 0xE0
                                                            : 0xF0) &&
                                           first <= 0xF4
                                     : cut == 1 && IsDBCSLeadByteEx(page, first);
        if (cut && !leads)
            continue;
        int kept = (int)(length - cut);
        int count = MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, bytes, kept, wide, kept);
        if (count || !kept)
            return count;
    }
    return -1;
}

char *utf8_from(const char *encoding, const char *bytes, size_t *length)
{
    UINT page = code_page_of(encoding, bytes, *length);
    wchar_t *wide = page ? malloc((*length + 1) * sizeof(*wide)) : NULL;
    if (!wide) {
        errno = page ? ENOMEM : EINVAL;
        return NULL;
    }

    int count = page == UTF16_LE || page == UTF16_BE || page == UTF32_LE || page == UTF32_BE
                    ? widen_unicode(page, (const unsigned char *)bytes, *length, wide)
                    : widen_code_page(page, bytes, *length, wide);
    int size = count > 0 ? WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, NULL, 0,
                                               NULL, NULL)
                         : 0;
    bool valid = count == 0 || size > 0;
    char *text = valid ? calloc((size_t)size + 1, 1) : NULL;
    if (text)
        *length = (size_t)WideCharToMultiByte(CP_UTF8, 0, wide, count, text, size, NULL, NULL);
    free(wide);
    errno = valid ? ENOMEM : EILSEQ;
    return text;
}
