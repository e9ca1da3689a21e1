#include "inputs.h"

#include "os/file.h"

static bool is_another_file(const char *path, struct file_info info, bool is_root, void *output)
{
    (void)path, (void)is_root;
    return !file_same(info, *(struct file_info *)output);
}

/* Only JSON can prove it: the whole file must parse, so no node's log can be hiding in it. */
static bool is_report_of(const char *command, const char *path)
{
    gg_request *request = gg_request_new("show");
    gg_request_add(request, path);
    gg_report *report;
    bool is = gg_run(request, &report) == GG_OK && text_equal(gg_report_command(report), command);
    gg_report_free(report);
    gg_request_free(request);
    return is;
}

bool is_input(const struct invocation *invocation, const char *path)
{
    struct file_info output = file_info(path);
    if (invocation->command->completion != COMPLETE_FILES || output.kind != FILE_REGULAR)
        return false;

    bool in_a_folder = false;
    for (size_t i = 0; i < invocation->request->arguments.count; i++) {
        const char *argument = invocation->request->arguments.items[i];
        struct file_info input =
            text_equal(argument, "-") ? file_info_of_stream(stdin) : file_info(argument);
        if (file_same(input, output))
            return true;
        if (!in_a_folder && invocation->command->searches_folders && input.kind == FILE_FOLDER)
            in_a_folder = !folder_walk(argument, is_another_file, &output);
    }
    return in_a_folder && !is_report_of(invocation->command->name, path);
}
