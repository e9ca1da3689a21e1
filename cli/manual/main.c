#include "manual.h"

struct pool *pool;

static const struct {
    const char *name;
    manual_writer *write;
} writers[] = {
    {"man", write_man_page}, {"markdown", write_markdown_page},
    {"bash", write_bash},    {"zsh", write_zsh},
    {"fish", write_fish},    {"reference", write_reference},
};

const char *escape_each(const char *text, const char *special, const char *escape)
{
    char *copy = pool_alloc(pool, strlen(text) * (strlen(escape) + 1) + 1);
    for (char *end = copy; *text; *end++ = *text++)
        if (strchr(special, *text))
            end = stpcpy(end, escape);
    return copy;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < ARRAY_SIZE(writers); i++) {
        if (!text_equal(argv[1], writers[i].name))
            continue;
        pool = pool_new();
        writers[i].write();
        pool_free(pool);
        return fflush(stdout) != 0;
    }
    fprintf(stderr, "usage: %s man|markdown|bash|zsh|fish|reference\n", argv[0]);
    return 2;
}
