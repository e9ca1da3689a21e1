#include "worker/request.h"

#include "model/members.h"

#define AT(name) offsetof(struct run_request, name)
#define PLAIN(kind, name) .key = #name, .type = MEMBER_##kind, .offset = AT(name)

static const char *const needs_names[] = {"facts", "driver", "copies", "kernels", NULL};

static const struct member members[] = {
    {PLAIN(CHOICE, needs), .words = needs_names},
    {PLAIN(TEXTS, devices), .count_offset = AT(device_count)},
    {PLAIN(NUMBER, timeout_s)},
    {PLAIN(TEXTS, benchmarks), .count_offset = AT(benchmark_count)},
    {PLAIN(FLAG, sustained)},
    {PLAIN(FLAG, measure_peers)},
    {PLAIN(FLAG, again)},
    {PLAIN(FLAG, expects_other_programs)},
    {PLAIN(NUMBER, stress_s)},
    {PLAIN(NUMBER, stress_memory_bytes)},
    {PLAIN(NUMBER, max_temperature_c)},
    {PLAIN(NUMBER, activity_s)},
    {PLAIN(NUMBER, activity_interval_s)},
    {PLAIN(NUMBER, activity_origin_s)},
    {PLAIN(FLAG, copies.directions[COPY_HOST_TO_DEVICE])},
    {PLAIN(FLAG, copies.directions[COPY_DEVICE_TO_HOST])},
    {PLAIN(FLAG, copies.directions[COPY_DEVICE_TO_DEVICE])},
    {PLAIN(FLAG, copies.pageable)},
    {PLAIN(FLAG, copies.write_combined)},
    {PLAIN(FLAG, copies.host_timing)},
    {PLAIN(NUMBERS, copies.sizes_bytes), .count_offset = AT(copies.size_count)},
};

const struct record run_request_record = {sizeof(struct run_request), members, ARRAY_SIZE(members)};
