/* Driver libraries, opened at run time into a struct of typed function pointers. */
#ifndef GG_OS_DYNLIB_H
#define GG_OS_DYNLIB_H

#include "base/error.h"

struct dynlib_symbol {
    const char *name;
    size_t offset;
    bool required;
};

/* A row for a struct whose members are named as the symbols are. */
#define DYNLIB_REQUIRED(type, symbol)                                                              \
    {                                                                                              \
#symbol, offsetof(type, symbol), true                                                      \
    }
#define DYNLIB_OPTIONAL(type, symbol)                                                              \
    {                                                                                              \
#symbol, offsetof(type, symbol), false                                                     \
    }

/*
 * Linux looks by the loader's search, then in the folders where GPU drivers are installed off its
 * path (WSL2, Jetson, GKE, NixOS). Windows looks only where drivers are installed. Fails with
 * ERROR_UNSUPPORTED. The library stays loaded: drivers do not survive dlclose.
 */
void *dynlib_open(const char *name, struct error *error);
void *dynlib_address(void *library, const char *symbol);

/*
 * Opens the library and fills `functions`. A missing optional symbol is NULL, and a missing
 * required one fails with ERROR_FAILED.
 */
bool dynlib_load(const char *name, const struct dynlib_symbol *symbols, size_t symbol_count,
                 void *functions, struct error *error);

#endif
