#include "os/linux/program.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "os/file.h"

static size_t own_word_count; /* 0 in a caller of the library */
static char own_file[PATH_MAX];

void process_is_program(int argc)
{
    own_word_count = max_size((size_t)argc, 1);
}

/* At once, because the library's path may be relative to a folder that the caller then leaves. */
__attribute__((constructor)) static void find_own_file(void)
{
    Dl_info object;
    if (!dladdr(own_file, &object) || !realpath(object.dli_fname, own_file))
        *own_file = '\0';
}

static bool is_executable(const char *path)
{
    return file_info(path).kind == FILE_REGULAR && access(path, X_OK) == 0;
}

/*
 * Under `qemu-aarch64 -L DIR gpugauge` or `ld.so gpugauge`, the kernel knows more words than `main`
 * was given, and a worker needs them too. qemu rewrites /proc/self, but not /proc/thread-self.
 */
static bool find_launcher(struct pool *pool, struct program *program, const char *loaded)
{
    size_t length, count = 0;
    char *line = file_read("/proc/thread-self/cmdline", &length, NULL);
    for (size_t at = 0; line && at < length; at += strlen(line + at) + 1)
        count++;

    bool launched = count > own_word_count && (!strchr(line, '/') || is_executable(line));
    for (const char *word = line; launched && count-- >= own_word_count; word += strlen(word) + 1) {
        POOL_PUSH(pool, program->words, program->word_count, pool_strdup(pool, word));
        program->path = program->words[0];
        if (program->word_count > 1 && text_equal(word, loaded))
            break;
    }
    free(line);
    return launched;
}

bool program_find(struct pool *pool, struct program *program, struct error *error)
{
    *program = (struct program){0};
    if (own_word_count) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const char *loaded = (const char *)getauxval(AT_EXECFN);
        if (find_launcher(pool, program, loaded))
            return true;
        /* This link still leads to the running program when its file is deleted or replaced. */
        program->path = access("/proc/self/exe", F_OK) == 0 ? "/proc/self/exe" : loaded;
    } else {
        const char *folder = folder_of(pool, own_file);
        program->path = pool_printf(pool, "%s/gpugauge", folder); /* in a build tree */
        if (!is_executable(program->path))
            program->path = pool_printf(pool, "%s/" GPUGAUGE_LIBDIR_TO_BINDIR "/gpugauge", folder);
        if (!*own_file || !is_executable(program->path))
            return fail_with_remedy(
                error, ERROR_FAILED, "install the program together with libgpugauge",
                "drivers are loaded by the gpugauge program, and there is none at %s",
                program->path);
    }
    POOL_PUSH(pool, program->words, program->word_count, "gpugauge");
    return true;
}
