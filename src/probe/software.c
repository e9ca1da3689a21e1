#include "probe/software.h"

#include <ctype.h>
#include <stdlib.h>

#include "model/ids.h"
#include "os/file.h"
#include "probe/sysfs.h"

#define VERSION_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyz.+"
#define MOST_VERSION_BYTES 60

/* A recorded machine has its own software, or none. */
static const char *program_in(struct pool *pool, const char *folder, const char *program)
{
    const char *path = pool_printf(pool, "%s%s/%s", sysfs_root(), folder, program);
    if (file_info(path).kind != FILE_REGULAR)
        path = pool_printf(pool, "%s.exe", path);
    return file_info(path).kind == FILE_REGULAR ? path : NULL;
}

static const char *on_path(struct pool *pool, const char *program)
{
    char *folders = pool_strdup(pool, getenv("PATH"));
    const char *separator = folders && strchr(folders, ';') ? ";" : ":", *path = NULL;
    for (const char *folder; !path && (folder = strsep(&folders, separator));)
        path = *folder ? program_in(pool, folder, program) : NULL;
    return path;
}

/* The word after `key` in a file, or after the `then` that follows it; or NULL. */
static const char *value_in(struct pool *pool, const char *folder, const char *name,
                            const char *key, const char *then)
{
    const char *path = pool_printf(pool, "%s/%s", folder, name);
    size_t length;
    char *text = file_info(path).kind == FILE_REGULAR ? file_read(path, &length, NULL) : NULL;
    const char *at = text ? strstr(text, key) : NULL, *value = NULL;
    at = at && then ? strstr(at, then) : at;
    if (at) {
        at += strlen(then ? then : key);
        at += strspn(at, " \t:'\"");
        value = pool_strndup(pool, at,
                             min_size(strspn(at, VERSION_CHARACTERS "N"), MOST_VERSION_BYTES));
    }
    free(text);
    return value;
}

static const char *if_version(const char *text)
{
    return text && isdigit((unsigned char)*text) ? text : NULL;
}

static const char *toolkit_version(struct pool *pool, const char *root)
{
    const char *version =
        if_version(value_in(pool, root, "version.json", "\"cuda\"", "\"version\""));
    static const char *const headers[] = {"include/cuda.h", "targets/x86_64-linux/include/cuda.h",
                                          "targets/sbsa-linux/include/cuda.h"};
    for (size_t i = 0; !version && i < ARRAY_SIZE(headers); i++) {
        const char *code =
            if_version(value_in(pool, root, headers[i], "#define CUDA_VERSION", NULL));
        long number = code ? strtol(code, NULL, 10) : 0;
        version = number ? pool_printf(pool, "%ld.%ld", number / 1000, number % 1000 / 10) : NULL;
    }
    return version;
}

static const char *nvcc_version(struct pool *pool)
{
    const char *nvcc = on_path(pool, "nvcc"), *home = getenv("CUDA_HOME");
    if (!nvcc && home)
        nvcc = program_in(pool, pool_printf(pool, "%s/bin", home), "nvcc");
    const char *real = nvcc ? file_through_links(pool, nvcc) : NULL;
    return real ? toolkit_version(pool, pool_printf(pool, "%s/..", folder_of(pool, real))) : NULL;
}

/* Returns whether PyTorch is in this folder of packages. */
static bool read_pytorch(struct facts *facts, const char *packages)
{
    struct pool *pool = facts->pool;
    const char *version =
        if_version(value_in(pool, packages, "torch/version.py", "__version__ =", NULL));
    if (!version)
        return false;
    const char *cuda = value_in(pool, packages, "torch/version.py", "\ncuda", "=");
    facts_set_text(facts, FACT_PYTORCH_VERSION, version, SOURCE_SYSTEM);
    facts_set_text(facts, FACT_PYTORCH_CUDA,
                   text_equal(cuda, "None") ? PYTORCH_WITHOUT_CUDA : if_version(cuda),
                   SOURCE_SYSTEM);
    return true;
}

/* "python3.12": of the program's real name, or else of the last such folder under `root`. */
static const char *python_release(struct pool *pool, const char *python, const char *root)
{
    const char *real = file_through_links(pool, python);
    if (real && text_starts(basename(real), "python3."))
        return basename(real);
    const char *release = NULL;
    for (const char *const *name = folder_list(pool, pool_printf(pool, "%s/lib", root));
         name && *name; name++)
        if (text_starts(*name, "python3.") && (!release || strverscmp(*name, release) > 0))
            release = *name;
    return release ? release : "python3";
}

/* pyenv's `python` is a script that starts the release that one of these names. */
static const char *behind_pyenv(struct pool *pool, const char *python)
{
    const char *folder = folder_of(pool, python), *root = folder_of(pool, folder);
    if (!text_equal(basename(folder), "shims"))
        return python;
    const char *release = getenv("PYENV_VERSION");
    release = release ? release : value_in(pool, ".", ".python-version", "", NULL);
    release = release ? release : value_in(pool, root, "version", "", NULL);
    return release ? pool_printf(pool, "%s/versions/%s/bin/python", root, release) : python;
}

/* The folders are in the order in which Python searches them. */
static void find_pytorch(struct facts *facts)
{
    struct pool *pool = facts->pool;
    const char *python = on_path(pool, "python"), *home = getenv("HOME");
    if (!python && !(python = on_path(pool, "python3")))
        return;
    python = behind_pyenv(pool, python);
    const char *programs = folder_of(pool, python), *root = pool_printf(pool, "%s/..", programs);
    const char *release = python_release(pool, python, root);
    bool is_venv = file_info(pool_printf(pool, "%s/pyvenv.cfg", root)).kind == FILE_REGULAR;
    const char *folders[] = {
        home && !is_venv ? pool_printf(pool, "%s/.local/lib/%s/site-packages", home, release)
                         : NULL,
        pool_printf(pool, "%s/local/lib/%s/dist-packages", root, release),
        pool_printf(pool, "%s/local/lib64/%s/site-packages", root, release),
        pool_printf(pool, "%s/lib/%s/site-packages", root, release),
        pool_printf(pool, "%s/lib64/%s/site-packages", root, release),
        pool_printf(pool, "%s/lib/python3/dist-packages", root),
        pool_printf(pool, "%s/Lib/site-packages", is_venv ? root : programs),
    };
    for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
        if (folders[i] && read_pytorch(facts, folders[i]))
            return;
}

void software_read(struct facts *facts)
{
    facts_set_text(facts, FACT_NVCC_VERSION, nvcc_version(facts->pool), SOURCE_SYSTEM);
    find_pytorch(facts);
}
