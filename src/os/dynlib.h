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
 * Opens `soname` by the loader's search, then in the folders where GPU drivers are installed off
 * its path (WSL2, Jetson, GKE, NixOS), and fills `functions`. A missing optional symbol is NULL.
 * Fails with ERROR_UNSUPPORTED when there is no such library, and ERROR_FAILED when it lacks a
 * required symbol. The library stays loaded: drivers do not survive dlclose.
 */
bool dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t symbol_count,
                 void *functions, struct error *error);

#endif
