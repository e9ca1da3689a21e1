/* What parsing and the formats assume of every descriptor. */
#include "check.h"

#include "command/line.h"
#include "model/report_types.h"

static void every_command_is_whole_and_has_a_type_of_report(void **state)
{
    (void)state;
    FOR_EACH_COMMAND (command) {
        assert_ptr_equal(command_named(command->name), command);
        assert_true(command->run && command->exit_code && command->examples[0].term);
        assert_true(!command->description != !command->describe);

        /* `show` passes on the report of another command. */
        struct report report = {.command = command->name};
        assert_true(report_type(&report)->command || text_equal(command->name, "show"));
    }
}

/* The line is split before its command is known. */
static void options_of_one_name_are_split_alike(void **state)
{
    (void)state;
    struct pool *pool = pool_new();
    const struct command_option *all = all_options(pool);
    FOR_EACH_COMMAND (command) {
        FOR_EACH_OPTION (option, command->options) {
            assert_null(option_named(common_options, option->name));
            assert_true(!option->in_settings || option->offset < command->settings_bytes);
            const struct command_option *first =
                option->help ? option_named(all, option->name) : option;
            assert_int_equal(!first->value, !option->value);
            assert_int_equal(!first->implied, !option->implied);
            assert_int_equal(first->letter, option->letter);
        }
    }
    pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_is_whole_and_has_a_type_of_report),
        cmocka_unit_test(options_of_one_name_are_split_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
