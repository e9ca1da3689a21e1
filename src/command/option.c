#include "command/option.h"

const struct command_option *option_named(const struct command_option *list, const char *name)
{
    FOR_EACH_OPTION (option, list)
        if (text_equal(option->name, name))
            return option;
    return NULL;
}

bool option_store(const struct command_option *option, const char *value, void *record,
                  struct pool *pool, struct error *error)
{
    if ((option->type == OPTION_FLAG) != !value)
        return fail(error, ERROR_INPUT, "--%s: %s", option->name,
                    value ? "takes no value" : "needs a value");

    void *member = (char *)record + option->offset;
    struct words *words = member;
    char *copy = pool_strdup(pool, value);
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)member = true;
        break;
    case OPTION_TEXT:
        *(const char **)member = copy;
        break;
    case OPTION_TEXTS:
    case OPTION_LIST:
        while (copy)
            POOL_PUSH(pool, words->items, words->count,
                      strsep(&copy, option->type == OPTION_LIST ? "," : ""));
        break;
    case OPTION_QUANTITY:
        return parse_quantity(value, option->dimension, member, error) ||
               fail_within(error, "--%s", option->name);
    }
    return true;
}

const char *option_spelling(struct pool *pool, const struct command_option *option)
{
    const char *letter = option->letter ? pool_printf(pool, "-%c, ", option->letter) : "";
    if (!option->value)
        return pool_printf(pool, "%s--%s", letter, option->name);
    return pool_printf(pool, option->implied ? "%s--%s[=%s]" : "%s--%s %s", letter, option->name,
                       option->value);
}

const char *words_joined(struct pool *pool, const char *const *words, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = pool_join(pool, text, " ", words[i]);
    return text;
}
