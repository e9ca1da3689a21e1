#include "base/error.h"

struct error_text error_text(const struct error *error)
{
    struct error_text whole;
    snprintf(whole.text, sizeof(whole.text), "%s%s%s", error->message, *error->remedy ? "; " : "",
             error->remedy);
    return whole;
}

bool fail_as(struct error *error, const struct error *cause)
{
    if (error)
        *error = *cause;
    return false;
}

/* Through a copy, because the arguments may point into the old error. */
static void PRINTF_LIKE(4, 0) fill(struct error *error, enum error_kind kind, const char *remedy,
                                   const char *format, va_list arguments)
{
    struct error fresh = {.kind = kind};
    vsnprintf(fresh.message, sizeof(fresh.message), format, arguments);
    snprintf(fresh.remedy, sizeof(fresh.remedy), "%s", remedy ? remedy : "");
    fail_as(error, &fresh);
}

bool fail(struct error *error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_with_remedy(struct error *error, enum error_kind kind, const char *remedy,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, kind, remedy, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_within(struct error *error, const char *format, ...)
{
    if (!error)
        return false;

    char context[sizeof(error->message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof(context), format, arguments);
    va_end(arguments);
    return fail_with_remedy(error, error->kind, error->remedy, "%s: %s", context, error->message);
}
