/* The lessons of `learn`: the text, the experiment and what it shows, for each that was chosen. */
#include "learn/lesson.h"
#include "model/maker.h"
#include "render/layout/parts.h"

struct course {
    struct page_builder *builder;
    const struct device *gpu; /* or NULL */
    const struct link *link;  /* or NULL */
};

static const char *worded(const struct course *course, const char *text)
{
    return lesson_wording(course->builder->pool, course->gpu, text);
}

static void add_text(const struct course *course, const char *text)
{
    page_add(course->builder->page, BLOCK_PARAGRAPH, worded(course, text));
}

static const char *numbered_title(const struct course *course, const struct lesson *lesson)
{
    return pool_printf(course->builder->pool, "%d. %s", (int)(lesson - lessons) + 1,
                       worded(course, lesson->title));
}

static void add_contents(const struct course *course, bool only_chosen)
{
    struct page *page = course->builder->page;
    bool is_document = course->builder->medium != MEDIUM_TERMINAL;
    page_add(page, BLOCK_TITLE, only_chosen ? "Contents" : "How a GPU works, shown on your own");
    struct table *table = page_add_table(page, TABLE_FIGURES, "ll", NULL);
    for (const struct lesson *lesson = lessons; lesson < lessons + lesson_count; lesson++) {
        if (only_chosen && !lesson_is_chosen(lesson, &course->builder->report->facts))
            continue;
        const char *name =
            pool_printf(page->pool, "%d. %s", (int)(lesson - lessons) + 1, lesson->id);
        struct row *row = table_add_row(table, is_document ? numbered_title(course, lesson) : name);
        row_add_text(row, TONE_PLAIN, lesson->question);
    }
}

static bool is_only_on_paper(const struct device *gpu)
{
    return device_id_is_of(gpu->id, "card") || device_is_bus_only(gpu);
}

static bool is_measured(const struct measurement *row)
{
    return row && row->status == STATUS_OK;
}

/* A pair's lesson has not been tried until there is a copy between the two. */
static bool has_figures(const struct lesson *lesson, const struct study *study)
{
    if (lesson->needs_pair)
        return is_measured(study_row(study, KIND_PEER_BANDWIDTH)) ||
               is_measured(study_row(study, KIND_PEER_BANDWIDTH_STAGED));
    for (const char *const *id = lesson->benchmarks; *id; id++)
        if (is_measured(study_row(study, *id)))
            return true;
    return false;
}

static void add_bars(struct page *page, const struct lesson *lesson, const struct study *study)
{
    struct measurement const *rows[ARRAY_SIZE(lesson->bars)];
    size_t count = 0;
    double longest = 0;
    for (const char *const *id = lesson->bars; *id; id++) {
        rows[count] = study_row(study, *id);
        if (is_measured(rows[count]))
            longest = fmax(longest, rows[count++]->value);
    }

    struct table *table = count ? page_add_table(page, TABLE_FIGURES, "lrl", NULL) : NULL;
    for (size_t i = 0; i < count; i++) {
        const char *value = page_quantity(page, rows[i]->value, rows[i]->unit);
        struct row *row = table_add_row(table, measurement_full_label(page->pool, rows[i]->id));
        row_add_text(row, TONE_PLAIN, value);
        row_add_bar(row, TONE_INFO, 0, rows[i]->value / longest, value);
    }
}

static void add_own_curves(struct page_builder *builder, const struct lesson *lesson,
                           const struct device *gpu)
{
    struct measurements own = {.pool = builder->pool};
    for (const char *const *id = lesson->benchmarks; *id; id++) {
        struct measurement *row = measurements_find(&gpu->measurements, *id);
        if (is_measured(row))
            POOL_PUSH(own.pool, own.items, own.count, row);
    }

    /* Only a terminal's curves come without a heading of their own. */
    struct page_builder unheaded = *builder;
    unheaded.medium = MEDIUM_TERMINAL;
    struct device shown = *gpu;
    shown.measurements = own;
    add_curves(&unheaded, &shown);
}

/* One sentence for each reason. A GPU without tensor cores is told so once, by its reading. */
static void add_missing_rows(struct page *page, const struct lesson *lesson,
                             const struct study *study)
{
    struct facts labels_by_reason = {.pool = page->pool};
    bool has_no_tensor_cores = facts_number(&study->gpu->facts, FACT_TENSOR_CORES) == 0;
    for (const char *const *id = lesson->needs_pair ? lesson->bars : lesson->benchmarks; *id;
         id++) {
        const struct measurement *row = study_row(study, *id);
        if (!row || is_measured(row) || !row->reason ||
            (has_no_tensor_cores && measurement_kind(*id)->uses_tensor_cores))
            continue;
        facts_set_text(&labels_by_reason, row->reason,
                       pool_join(page->pool, facts_text(&labels_by_reason, row->reason), "; ",
                                 measurement_full_label(page->pool, *id)),
                       NULL);
    }
    for (size_t i = 0; i < labels_by_reason.count; i++)
        page_add_paragraph(page, TONE_MUTED, "Not measured (%s): %s.",
                           labels_by_reason.items[i].text, labels_by_reason.items[i].id);
}

static void add_experiment(const struct course *course, const struct lesson *lesson,
                           struct study *study)
{
    struct page *page = course->builder->page;
    bool measured = course->gpu && has_figures(lesson, study);
    page_add(page, BLOCK_HEADING, measured ? "The experiment" : "The experiment (not measured)");
    add_text(course, lesson->experiment);
    if (!course->gpu)
        return;

    if (measured) {
        add_own_curves(course->builder, lesson, course->gpu);
        add_bars(page, lesson, study);
    }
    if (lesson->needs_pair && !course->link && !is_only_on_paper(course->gpu))
        page_add_paragraph(page, TONE_MUTED,
                           "It needs two GPUs of one maker, and this run had one.");
    else
        add_missing_rows(page, lesson, study);

    (measured ? lesson->measured : lesson->on_paper)(study);
    if (!study->said) {
        page_add_paragraph(page, TONE_MUTED, "No figure of this GPU is known for it.");
        return;
    }
    page_add(page, BLOCK_HEADING,
             pool_printf(page->pool, measured ? "What it shows on the %s" : "The %s, on paper",
                         device_name(course->gpu)));
    page_add(page, BLOCK_PARAGRAPH, study->said);
}

static void add_lesson(const struct course *course, const struct lesson *lesson)
{
    struct page *page = course->builder->page;
    struct study study = {page->pool, page->units, course->gpu, .link = course->link};
    struct block *title = page_add(page, BLOCK_TITLE, numbered_title(course, lesson));
    title->aside = page_text(page, pool_printf(page->pool, "gpugauge learn %s", lesson->id));
    page_add(page, BLOCK_HEADING, lesson->question);
    add_text(course, lesson->idea);
    page_add_code(page, lesson->code ? lesson->code : exercise_commands(page->pool, course->gpu));

    if (lesson->experiment) {
        add_experiment(course, lesson, &study);
    } else if (course->gpu) {
        lesson->on_paper(&study);
        if (study.said)
            page_add(page, BLOCK_PARAGRAPH, study.said);
    }
    page_add(page, BLOCK_HEADING, lesson->experiment ? "In your programs" : "What to look for");
    add_text(course, lesson->advice);
}

/* Whatever bears on every figure that follows. */
static void add_preface(const struct course *course)
{
    struct page_builder *builder = course->builder;
    struct page *page = builder->page;
    const struct report *report = builder->report;
    const struct device *gpu = course->gpu;
    if (!gpu && !report->partial)
        page_add_paragraph(
            page, TONE_WARN,
            "No usable GPU was found, so nothing here was measured. `--card NAME`, as in "
            "`--card 1070`, adds a card's figures from the catalogue.");
    else if (gpu && is_only_on_paper(gpu))
        page_add_paragraph(
            page, TONE_WARN,
            "Nothing here was measured. Any figures are the catalogue's, for the %s.",
            device_name(gpu));
    if (report->partial || report->incomplete)
        page_add_paragraph(page, TONE_WARN, "Not every experiment was finished: %s.",
                           report->incomplete ? report->incomplete : "the run stopped early");

    /* A fault would spoil the experiments, whereas a note would only distract from them. */
    add_findings(builder, FINDINGS_FAULTS, NULL);
    if (!gpu)
        add_report_notes(builder);
    if (gpu && !gpu_made_by(gpu, VENDOR_NVIDIA))
        page_add_paragraph(page, TONE_PLAIN,
                           "The code is CUDA, which is for NVIDIA's GPUs, but the ideas hold for "
                           "this one too.%s",
                           gpu_made_by(gpu, VENDOR_AMD)
                               ? " AMD's HIP is nearly the same language, with hip for cuda in its "
                                 "names. AMD calls shared memory the LDS."
                               : " OpenCL and SYCL call a block a work-group, and shared memory "
                                 "local memory.");
}

void add_lessons(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct course course = {builder, .gpu = lessons_gpu(report)};
    for (size_t i = 0; course.gpu && !course.link && i < report->link_count; i++)
        if (text_equal(report->links[i]->from, course.gpu->id))
            course.link = report->links[i];

    size_t count = 0, next = 0;
    for (size_t i = 0; i < lesson_count; i++) {
        if (lesson_is_chosen(&lessons[i], &report->facts)) {
            count++;
            next = i + 1;
        }
    }
    if (count == 0) {
        add_contents(&course, false);
        add_text(&course, "Start with `gpugauge learn 1`, or name a topic. Each lesson measures "
                          "your GPU for a few seconds. `gpugauge learn -o course.html` makes one "
                          "page of them all.");
        return;
    }

    add_preface(&course);
    if (count > 1 || builder->quiet)
        add_contents(&course, true);
    if (builder->quiet)
        return;
    for (size_t i = 0; i < lesson_count; i++)
        if (lesson_is_chosen(&lessons[i], &report->facts))
            add_lesson(&course, &lessons[i]);
    if (next < lesson_count)
        page_add_paragraph(builder->page, TONE_MUTED, "Next: `gpugauge learn %s`. %s",
                           lessons[next].id, lessons[next].question);
}
