#include "check.h"

#include <stdio.h>

#include "os/quota.h"

static struct quota quota_of(const char *tree)
{
    char root[1024];
    snprintf(root, sizeof(root), "%s/quota/%s", FIXTURES, tree);
    return quota_under(root);
}

static void an_ancestors_limit_holds_in_version_2(void **state)
{
    (void)state;
    struct quota quota = quota_of("version-2");
    assert_close(quota.cpus, 2.5, 0);
    assert_close(quota.memory_bytes, 1024.0 * MIB, 0);
    assert_close(quota.available_bytes, (1024.0 - 512 + 256) * MIB, 0);
}

static void a_version_1_container_sees_its_group_at_the_top(void **state)
{
    (void)state;
    struct quota quota = quota_of("version-1");
    assert_close(quota.cpus, 0.5, 0);
    assert_close(quota.memory_bytes, 512.0 * MIB, 0);
    assert_close(quota.available_bytes, (512.0 - 256 + 128) * MIB, 0);
}

static void without_limits_the_host_decides(void **state)
{
    (void)state;
    struct quota quota = quota_of("unlimited");
    assert_false(known(quota.cpus));
    assert_close(quota.memory_bytes, 16.0 * GIB, 0);
    assert_close(quota.available_bytes, 8.0 * GIB, 0);
}

static void without_proc_nothing_is_known(void **state)
{
    (void)state;
    struct quota quota = quota_of("absent");
    assert_false(known(quota.cpus) || known(quota.memory_bytes) || known(quota.available_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ancestors_limit_holds_in_version_2),
        cmocka_unit_test(a_version_1_container_sees_its_group_at_the_top),
        cmocka_unit_test(without_limits_the_host_decides),
        cmocka_unit_test(without_proc_nothing_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
