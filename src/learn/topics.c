/* From what people type to the lessons that they mean. */
#include <ctype.h>

#include "base/suggest.h"
#include "learn/lesson.h"

#define SHORTEST_START 4 /* of an id that may stand for all of it */

/* In lower case, with one space after each word. */
static const char *plain_words(struct pool *pool, const char *text)
{
    char *words = pool_alloc(pool, strlen(text) + 2), *end = words;
    for (const char *at = text; *(at += strspn(at, " \t,-_&+/.?#")); *end++ = ' ')
        while (!strchr(" \t,-_&+/.?#", *at))
            *end++ = (char)tolower((unsigned char)*at++);
    return words;
}

/* How much of the start of `words` is `name`, in the singular or the plural. */
static size_t length_named(const char *words, const char *name)
{
    size_t length = strlen(name);
    bool plural = length > 2 && name[length - 1] == 's';
    if (plural && !strncmp(words, name, length - 1) && words[length - 1] == ' ')
        return length;
    if (strncmp(words, name, length) != 0)
        return 0;
    if (words[length] == 's' && isalpha((unsigned char)name[length - 1]))
        length++;
    return words[length] == ' ' ? length + 1 : 0;
}

/* The longest of a comma-separated list. Each name is also offered to `nearest`. */
static size_t length_among(struct pool *pool, const char *words, const char *list,
                           struct suggestion *nearest)
{
    size_t longest = 0;
    char *rest = pool_strdup(pool, list);
    for (const char *name; (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        longest = max_size(longest, length_named(words, name));
        if (nearest && isalpha((unsigned char)*name))
            suggestion_offer(nearest, name);
    }
    return longest;
}

/* Takes the longest name off `*words`, so that "memory latency" is one topic. */
static const struct lesson *take_lesson(struct pool *pool, const char **words, struct error *error)
{
    const char *word = pool_strndup(pool, *words, strcspn(*words, " "));
    struct suggestion nearest = {.typed = word};
    const struct lesson *found = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < lesson_count; i++) {
        const char *names =
            pool_printf(pool, "%s,%zu,%s", lessons[i].id, i + 1, lessons[i].other_names);
        size_t length = length_among(pool, *words, names, &nearest);
        if (!length && strlen(word) >= SHORTEST_START && text_starts(lessons[i].id, word))
            length = strlen(word) + 1;
        if (length > longest) {
            longest = length;
            found = &lessons[i];
        }
    }
    *words += longest;
    if (found)
        return found;

    const char *hint = "";
    if (isdigit((unsigned char)*word))
        hint = pool_printf(pool, "they run from 1 to %zu, and a card goes after --card; ",
                           lesson_count);
    else if (nearest.best)
        hint = pool_printf(pool, "did you mean '%s'? ", nearest.best);
    fail(error, ERROR_INPUT, "there is no lesson '%.40s'; %s'gpugauge learn' lists them", word,
         hint);
    return NULL;
}

bool lessons_choose(const char *typed, struct facts *facts, struct error *error)
{
    struct pool *pool = facts->pool;
    for (const char *words = plain_words(pool, typed); *words;) {
        size_t filler = length_among(pool, words, "and,the,about,lesson,topic", NULL),
               every = length_among(pool, words, "all,everything,course", NULL);
        for (size_t i = 0; every && i < lesson_count; i++)
            facts_add_word(facts, FACT_LESSONS, lessons[i].id, SOURCE_USER);
        words += filler + every;
        if (filler || every)
            continue;

        const struct lesson *lesson = take_lesson(pool, &words, error);
        if (!lesson)
            return false;
        facts_add_word(facts, FACT_LESSONS, lesson->id, SOURCE_USER);
    }
    return true;
}

bool lesson_is_chosen(const struct lesson *lesson, const struct facts *facts)
{
    return facts_has_word(facts, FACT_LESSONS, lesson->id);
}
