#include "profile/names.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/dynlib.h"
#include "os/thread.h"

#define SHORT_ARGUMENTS 24
#define LONGEST_NAME_COLUMNS 120
#define ANONYMOUS "(anonymous namespace)"

static char *(*demangle)(const char *symbol, char *buffer, size_t *bytes, int *status);

static void load_demangler(void)
{
    static const struct dynlib_symbol symbol = {"__cxa_demangle", 0, false};
    dynlib_load("libstdc++.so.6", &symbol, 1, (void *)&demangle, NULL);
}

const char *symbol_demangled(struct pool *pool, const char *symbol)
{
    static atomic_int loaded;
    thread_once(&loaded, load_demangler);
    char *text =
        demangle && text_starts(symbol, "_Z") ? demangle(symbol, NULL, NULL, &(int){0}) : NULL;
    const char *valid = text_valid(pool, text ? text : symbol);
    free(text);
    return valid;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] & 0x80)
        length++;
    return length;
}

/* Types, and the wrappers in which PyTorch passes the operation. */
static bool says_nothing(const char *word, size_t length)
{
    static const char dull[] =
        " bool char double false float int long short signed true unsigned void const anonymous "
        "namespace lambda operator array Array complex Half BFloat16 __half __nv_bfloat16 "
        "AUnaryFunctor BUnaryFunctor BinaryFunctor ReduceOp func_wrapper_t gpu_kernel_impl "
        "gpu_kernel_impl_nocast TensorIterator TensorIteratorBase TensorListMetadata "
        "TensorListScalarListMetadata FusedOptimizerTensorListMetadata OpaqueType ";
    for (const char *at = dull; (at = memmem(at, strlen(at), word, length)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return isdigit((unsigned char)*word) || text_starts(word + length, "::");
}

static const char *telling_argument(struct pool *pool, const char *from, const char *to)
{
    if (to - from <= SHORT_ARGUMENTS)
        return pool_strndup(pool, from, (size_t)(to - from));
    for (size_t length; from < to; from += max_size(length, 1))
        if ((length = word_length(from)) && !says_nothing(from, length))
            return pool_printf(pool, "<%.*s>", (int)length, from);
    return "";
}

const char *kernel_short_name(struct pool *pool, const char *demangled)
{
    const char *name = demangled, *scope = NULL, *at = demangled;
    for (int depth = 0; *at && (depth > 0 || *at != '(' || text_starts(at, ANONYMOUS)); at++) {
        if (text_starts(at, ANONYMOUS))
            at += strlen(ANONYMOUS) - 1;
        depth += (*at == '<') - (*at == '>');
        if (depth == 0 && (*at == ' ' || text_starts(at, "::"))) {
            scope = *at == ':' && word_length(name) ? name : NULL;
            at += *at == ':';
            name = at + 1;
        }
    }

    const char *end = name + word_length(name), *whole = demangled;
    if (*at == '(' && end > name) {
        bool generic =
            end - name == (int)strlen("kernel") && !strncasecmp(name, "kernel", strlen("kernel"));
        name = generic && scope ? scope : name;
        whole =
            pool_printf(pool, "%.*s%s", (int)(end - name), name, telling_argument(pool, end, at));
    }
    return *whole ? pool_strndup(pool, whole, text_bytes_within(whole, LONGEST_NAME_COLUMNS))
                  : "[no name]";
}
