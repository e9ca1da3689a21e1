#include "model/members.h"

#define AT(name) offsetof(struct OWNER, name)
#define POOL(name) .type = MEMBER_POOL, .offset = AT(name)
#define ID .type = MEMBER_ID, .offset = AT(id)
#define PLAIN(kind, name) .key = #name, .type = MEMBER_##kind, .offset = AT(name)
#define CHOICE(name, list) PLAIN(CHOICE, name), .words = (list)
#define ARRAY(kind, name, count) PLAIN(kind, name), .count_offset = AT(count)
#define LIST(name, count, of) ARRAY(LIST, name, count), .record = &of##_record
#define MEASUREMENTS                                                                               \
    .key = "measurements", .type = MEMBER_MAP, .offset = AT(measurements.items),                   \
    .count_offset = AT(measurements.count), .record = &measurement_record
#define RECORD(members) sizeof(struct OWNER), members, ARRAY_SIZE(members)

const char *const status_names[] = {"ok", "skipped", "unsupported", "error", NULL};
const char *const verdict_names[] = {"unknown", "ok", "warn", "fail", NULL};
const char *const severity_names[] = {"info", "warn", "fail", NULL};
const char *const check_status_names[] = {"not-checked", "passed", "warned", "failed", NULL};
const char *const bound_names[] = {"unknown", "memory", "tensor",   "compute",       "occupancy",
                                   "launch",  "host",   "transfer", "communication", NULL};
const char *const time_cause_names[] = {
    "start-up",        "kernels",          "communication", "pageable-copies", "copies",
    "launch-overhead", "waiting-for-host", "exit",          "not-seen",        NULL};
static const char *const rate_bases[] = {"timing", "declared", "counters", NULL};
static const char *const tiers[] = {"sensors", "trace", "counters", NULL};
static const char *const bases[] = {"none", "measured", "derived", "typical", NULL};

#define OWNER gap_step
static const struct member gap_step_members[] = {
    {PLAIN(TEXT, cause), .presence = REQUIRED},
    {PLAIN(NUMBER, loss), .presence = REQUIRED},
    {CHOICE(basis, bases)},
    {PLAIN(TEXT, evidence)},
};
static const struct record gap_step_record = {RECORD(gap_step_members)};
#undef OWNER

#define OWNER point
static const struct member point_members[] = {
    {PLAIN(NUMBER, x), .presence = REQUIRED},
    {PLAIN(NUMBER, value), .presence = ALWAYS},
    {.type = MEMBER_OTHER_KEYS, .offset = AT(conditions)},
};
static const struct record point_record = {RECORD(point_members)};
#undef OWNER

#define OWNER measurement
static const struct member measurement_members[] = {
    {POOL(pool)},
    {ID},
    {CHOICE(status, status_names), .presence = REQUIRED},
    {PLAIN(TEXT, reason)},
    {PLAIN(NUMBER, value)},
    {PLAIN(TEXT, unit)},
    {PLAIN(NUMBER, peak)},
    {PLAIN(NUMBER, floor)},
    {PLAIN(NUMBER, healthy_from)},
    {CHOICE(verdict, verdict_names)},
    {PLAIN(FLAG, disturbed)},
    {PLAIN(NUMBER, sustained)},
    {PLAIN(NUMBER, spread)},
    {PLAIN(NUMBER, samples)},
    {PLAIN(TEXT, counts)},
    {PLAIN(TEXT, tool)},
    {PLAIN(CONDITIONS, conditions)},
    {LIST(gap, gap_count, gap_step)},
    {PLAIN(TEXT, x_label)},
    {PLAIN(TEXT, x_unit)},
    {LIST(series, point_count, point)},
};
const struct record measurement_record = {RECORD(measurement_members)};
#undef OWNER

#define OWNER peak
static const struct member peak_members[] = {
    {ID},
    {PLAIN(NUMBER, value), .presence = REQUIRED},
    {PLAIN(TEXT, unit)},
    {PLAIN(TEXT, formula)},
    {PLAIN(TEXT, source)},
    {.key = "clock", .type = MEMBER_NUMBER, .offset = AT(clock_hz)},
    {PLAIN(FLAG, unconfirmed)},
};
const struct record peak_record = {RECORD(peak_members)};
#undef OWNER

#define OWNER device
static const struct member device_members[] = {
    {POOL(pool)},
    {POOL(measurements.pool)},
    {PLAIN(TEXT, id), .presence = REQUIRED},
    {PLAIN(TEXT, name), .presence = ALWAYS},
    {PLAIN(TEXT, host)},
    {PLAIN(FACTS, facts), .presence = ALWAYS},
    {ARRAY(MAP, peaks, peak_count), .record = &peak_record, .presence = ALWAYS},
    {MEASUREMENTS, .presence = ALWAYS},
    {ARRAY(TEXTS, notes, note_count)},
};
const struct record device_record = {RECORD(device_members)};
#undef OWNER

#define OWNER link
static const struct member link_members[] = {
    {POOL(measurements.pool)},
    {PLAIN(TEXT, from), .presence = REQUIRED},
    {PLAIN(TEXT, to), .presence = REQUIRED},
    {PLAIN(TEXT, host)},
    {PLAIN(TEXT, path)},
    {PLAIN(ANSWER, same_board)},
    {PLAIN(ANSWER, peer_access)},
    {PLAIN(ANSWER, atomics)},
    {PLAIN(FACTS, facts)},
    {MEASUREMENTS, .presence = ALWAYS},
};
const struct record link_record = {RECORD(link_members)};
#undef OWNER

#define OWNER finding
static const struct member finding_members[] = {
    {PLAIN(TEXT, id), .presence = REQUIRED},
    {CHOICE(severity, severity_names), .presence = REQUIRED},
    {PLAIN(TEXT, device)},
    {PLAIN(TEXT, host)},
    {PLAIN(TEXT, summary), .presence = REQUIRED},
    {PLAIN(TEXT, evidence)},
    {PLAIN(TEXT, advice)},
};
const struct record finding_record = {RECORD(finding_members)};
#undef OWNER

#define OWNER check
static const struct member check_members[] = {
    {PLAIN(TEXT, id), .presence = REQUIRED},
    {PLAIN(TEXT, device)},
    {PLAIN(TEXT, host)},
    {CHOICE(status, check_status_names), .presence = REQUIRED},
    {PLAIN(TEXT, reason)},
    {PLAIN(FLAG, needed)},
};
const struct record check_record = {RECORD(check_members)};
#undef OWNER

#define OWNER node
static const struct member node_members[] = {
    {PLAIN(TEXT, kind), .presence = REQUIRED},    {PLAIN(TEXT, name)},   {PLAIN(TEXT, device)},
    {PLAIN(NUMBER, depth), .presence = REQUIRED}, {PLAIN(FACTS, facts)},
};
const struct record node_record = {RECORD(node_members)};
#undef OWNER

#define OWNER comparison_cell
static const struct member comparison_cell_members[] = {
    {PLAIN(NUMBER, value)},
    {PLAIN(TEXT, text)},
    {PLAIN(NUMBER, ratio)},
    {PLAIN(FLAG, changed)},
};
static const struct record comparison_cell_record = {RECORD(comparison_cell_members)};
#undef OWNER

#define OWNER comparison_row
static const struct member comparison_row_members[] = {
    {PLAIN(TEXT, id), .presence = REQUIRED},
    {PLAIN(TEXT, section)},
    {PLAIN(TEXT, label)},
    {PLAIN(TEXT, unit)},
    {LIST(cells, cell_count, comparison_cell), .presence = ALWAYS},
};
static const struct record comparison_row_record = {RECORD(comparison_row_members)};
#undef OWNER

#define OWNER distribution
static const struct member distribution_members[] = {
    {ID},
    {PLAIN(TEXT, unit)},
    {PLAIN(NUMBER, count)},
    {PLAIN(NUMBER, minimum)},
    {PLAIN(NUMBER, lower_quartile)},
    {PLAIN(NUMBER, median)},
    {PLAIN(NUMBER, upper_quartile)},
    {PLAIN(NUMBER, maximum)},
    {ARRAY(NUMBERS, histogram, bin_count)},
};
static const struct record distribution_record = {RECORD(distribution_members)};
#undef OWNER

#define OWNER group
static const struct member group_members[] = {
    {PLAIN(TEXT, name), .presence = REQUIRED},
    {PLAIN(NUMBER, device_count)},
    {PLAIN(NUMBER, host_count)},
    {ARRAY(MAP, distributions, distribution_count), .record = &distribution_record,
     .presence = ALWAYS},
};
static const struct record group_record = {RECORD(group_members)};
#undef OWNER

#define OWNER account_entry
static const struct member account_entry_members[] = {
    {CHOICE(cause, time_cause_names), .presence = ALWAYS},
    {PLAIN(NUMBER, seconds), .presence = REQUIRED},
};
const struct record account_entry_record = {RECORD(account_entry_members)};
#undef OWNER

#define OWNER profiled_kernel
static const struct member profiled_kernel_members[] = {
    {PLAIN(TEXT, name), .presence = REQUIRED},
    {PLAIN(TEXT, symbol)},
    {PLAIN(TEXT, device)},
    {PLAIN(NUMBER, launches), .presence = REQUIRED},
    {PLAIN(NUMBER, seconds), .presence = REQUIRED},
    {CHOICE(bound, bound_names), .presence = ALWAYS},
    {CHOICE(basis, rate_bases), .presence = ALWAYS},
    {PLAIN(NUMBER, blocks)},
    {PLAIN(NUMBER, threads_per_block)},
    {PLAIN(NUMBER, registers)},
    {PLAIN(NUMBER, shared_bytes)},
    {PLAIN(NUMBER, occupancy)},
    {PLAIN(NUMBER, memory_rate)},
    {PLAIN(NUMBER, memory_share)},
    {PLAIN(NUMBER, memory_error)},
    {PLAIN(NUMBER, tensor_share)},
    {PLAIN(NUMBER, tensor_error)},
    {PLAIN(NUMBER, fp32_share)},
    {PLAIN(NUMBER, fp32_error)},
    {PLAIN(NUMBER, fp64_share)},
    {PLAIN(NUMBER, issue_share)},
    {PLAIN(NUMBER, flop_rate)},
    {PLAIN(NUMBER, flop_ceiling)},
    {PLAIN(NUMBER, intensity)},
    {PLAIN(NUMBER, gain_s)},
};
const struct record profiled_kernel_record = {RECORD(profiled_kernel_members)};
#undef OWNER

#define OWNER profiled_gpu
static const struct member profiled_gpu_members[] = {
    {PLAIN(TEXT, device), .presence = REQUIRED},
    {PLAIN(NUMBER, memory_ceiling)},
    {PLAIN(NUMBER, fp32_ceiling)},
    {PLAIN(NUMBER, tensor_ceiling)},
    {PLAIN(NUMBER, busy_share)},
    {PLAIN(NUMBER, sm_share)},
    {PLAIN(NUMBER, tensor_share)},
    {PLAIN(NUMBER, fp32_share)},
    {PLAIN(NUMBER, memory_share)},
};
const struct record profiled_gpu_record = {RECORD(profiled_gpu_members)};
#undef OWNER

#define OWNER profile_step
static const struct member profile_step_members[] = {
    {PLAIN(NUMBER, start_s), .presence = REQUIRED},
    {PLAIN(NUMBER, kernel_share)},
    {PLAIN(NUMBER, copy_share)},
    {PLAIN(NUMBER, memory_share)},
    {PLAIN(NUMBER, tensor_share)},
    {PLAIN(NUMBER, fp32_share)},
};
const struct record profile_step_record = {RECORD(profile_step_members)};
#undef OWNER

#define OWNER profile_advice
static const struct member profile_advice_members[] = {
    {PLAIN(TEXT, id), .presence = REQUIRED},
    {PLAIN(TEXT, summary), .presence = REQUIRED},
    {PLAIN(TEXT, advice)},
    {PLAIN(NUMBER, gain_s)},
};
const struct record profile_advice_record = {RECORD(profile_advice_members)};
#undef OWNER

#define OWNER profile
static const struct member profile_members[] = {
    {PLAIN(TEXT, program)},
    {PLAIN(TEXT, framework)},
    {PLAIN(NUMBER, exit_code)},
    {PLAIN(NUMBER, signal)},
    {CHOICE(tier, tiers), .presence = ALWAYS},
    {PLAIN(TEXT, more)},
    {PLAIN(NUMBER, wall_s), .presence = REQUIRED},
    {PLAIN(NUMBER, active_s)},
    {CHOICE(bottleneck, bound_names), .presence = ALWAYS},
    {PLAIN(TEXT, answer)},
    {LIST(account, account_count, account_entry), .presence = ALWAYS},
    {LIST(kernels, kernel_count, profiled_kernel), .presence = ALWAYS},
    {LIST(gpus, gpu_count, profiled_gpu), .presence = ALWAYS},
    {LIST(timeline, step_count, profile_step), .presence = ALWAYS},
    {LIST(advice, advice_count, profile_advice), .presence = ALWAYS},
};
const struct record profile_record = {RECORD(profile_members)};
#undef OWNER

#define OWNER report
static const struct member report_members[] = {
    {POOL(pool)},
    {PLAIN(TEXT, program_version)},
    {PLAIN(TEXT, command)},
    {PLAIN(TEXT, created)},
    {PLAIN(TEXT, host)},
    {CHOICE(verdict, verdict_names), .presence = REQUIRED},
    {PLAIN(FLAG, partial)},
    {PLAIN(TEXT, incomplete)},
    {PLAIN(FACTS, facts)},
    {LIST(devices, device_count, device), .presence = REQUIRED},
    {LIST(links, link_count, link), .presence = ALWAYS},
    {LIST(findings, finding_count, finding), .presence = ALWAYS},
    {LIST(checks, check_count, check)},
    {LIST(nodes, node_count, node)},
    {LIST(comparison, comparison_count, comparison_row)},
    {LIST(groups, group_count, group)},
    {PLAIN(RECORD, profile), .record = &profile_record},
    {ARRAY(TEXTS, notes, note_count)},
    {ARRAY(TEXTS, files, file_count)},
};
const struct record report_record = {RECORD(report_members)};
#undef OWNER

void *record_new(const struct record *record, struct pool *pool)
{
    void *object = pool_alloc(pool, record->bytes);
    FOR_EACH_MEMBER (member, record) {
        enum member_type type = member->type;
        if (type == MEMBER_POOL)
            MEMBER_AT(struct pool *, object, member->offset) = pool;
        else if (type == MEMBER_NUMBER)
            MEMBER_AT(double, object, member->offset) = UNKNOWN;
        else if (type == MEMBER_FACTS || type == MEMBER_CONDITIONS || type == MEMBER_OTHER_KEYS)
            MEMBER_AT(struct facts, object, member->offset).pool = pool;
    }
    return object;
}

const char **record_id(const struct record *record, const void *object)
{
    const struct member *member = record->members;
    while (member->type != MEMBER_ID)
        member++;
    return &MEMBER_AT(const char *, object, member->offset);
}

struct member member_in_slot(const struct member *list)
{
    enum member_type type = list->type == MEMBER_TEXTS     ? MEMBER_TEXT
                            : list->type == MEMBER_NUMBERS ? MEMBER_NUMBER
                                                           : MEMBER_RECORD;
    return (struct member){.type = type, .record = list->record};
}

static size_t slot_bytes(const struct member *list)
{
    return list->type == MEMBER_NUMBERS ? sizeof(double) : sizeof(void *);
}

void *member_slot(const struct member *list, const void *object, size_t index)
{
    return (char *)MEMBER_AT(void *, object, list->offset) + index * slot_bytes(list);
}

void *member_add_slot(const struct member *list, void *object, struct pool *pool)
{
    void **slots = &MEMBER_AT(void *, object, list->offset);
    size_t *count = &MEMBER_AT(size_t, object, list->count_offset);
    *slots = pool_grow(pool, *slots, *count, slot_bytes(list));
    return member_slot(list, object, (*count)++);
}

void *member_item(const struct member *member, const void *object, size_t index)
{
    return *(void **)member_slot(member, object, index);
}
