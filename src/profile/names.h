/* Readable names for kernels. */
#ifndef GG_PROFILE_NAMES_H
#define GG_PROFILE_NAMES_H

#include "base/pool.h"

/* By the machine's C++ library. Without one, or for a C name, it is the symbol. Valid UTF-8. */
const char *symbol_demangled(struct pool *pool, const char *symbol);

/*
 * Without return type, namespaces and arguments. Of long template arguments it keeps the one that
 * says what the kernel does: "elementwise_kernel<MulFunctor>".
 */
const char *kernel_short_name(struct pool *pool, const char *demangled);

#endif
