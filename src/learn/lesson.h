/*
 * The lessons of `learn`. A report holds only their ids and the figures. The sentences are made
 * from those whenever it is shown, so a saved report needs no text.
 */
#ifndef GG_LEARN_LESSON_H
#define GG_LEARN_LESSON_H

#include "base/error.h"
#include "base/units.h"
#include "model/kinds.h"
#include "model/report.h"

/* One GPU as a lesson sees it, and what has been said of it so far. */
struct study {
    struct pool *pool;
    enum unit_system units;
    const struct device *gpu;
    const struct link *link; /* from it to a second GPU, or NULL */
    const char *said;        /* whole sentences, or NULL */
    bool lacks_figure;       /* of the sentence that is being made */
};

/* Says only what the figures show, and leaves out each sentence that lacks one. */
typedef void reading_function(struct study *study);

/* Texts are in NVIDIA's words, and go through lesson_wording. Lists end with NULL. */
struct lesson {
    const char *id;
    const char *title;
    const char *other_names; /* in lower case, with commas between them */
    const char *question, *idea;
    const char *code;       /* CUDA that compiles as it stands; the exercise has none */
    const char *experiment; /* NULL if it has none */
    const char *advice;
    const char *benchmarks[9]; /* to run; those with a series are drawn as curves */
    const char *bars[8];       /* rows of the GPU or its link to draw side by side, in one unit */
    bool needs_pair;
    reading_function *measured; /* NULL if it has no experiment */
    reading_function *on_paper; /* from facts and peaks, for a GPU that was not measured */
};

/* In the order of the course. */
extern const struct lesson lessons[];
extern const size_t lesson_count;

/*
 * Sets FACT_LESSONS to the lessons that were typed: names, titles, numbers or "all". Fails with
 * ERROR_INPUT, and names the nearest, for a word that is none of these.
 */
bool lessons_choose(const char *typed, struct facts *facts, struct error *error);
bool lesson_is_chosen(const struct lesson *lesson, const struct facts *facts);

/* The GPU that the lessons are about: the first of the most capable kind. NULL if there is none. */
const struct device *lessons_gpu(const struct report *report);

/* `text` in the words of the GPU's maker. `gpu` may be NULL. */
const char *lesson_wording(struct pool *pool, const struct device *gpu, const char *text);

/* The shell commands that build and profile the exercise. `gpu` may be NULL. */
const char *exercise_commands(struct pool *pool, const struct device *gpu);

/* The GPU's row of that id, or else its link's. NULL if neither has one. */
const struct measurement *study_row(const struct study *study, const char *id);

#endif
