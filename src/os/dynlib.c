#include "os/dynlib.h"

bool dynlib_load(const char *name, const struct dynlib_symbol *symbols, size_t symbol_count,
                 void *functions, struct error *error)
{
    void *library = dynlib_open(name, error);
    if (!library)
        return false;

    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dynlib_address(library, symbols[i].name);
        if (!address && symbols[i].required)
            return fail_with_remedy(error, ERROR_FAILED, "reinstall or update the driver",
                                    "%s lacks %s", name, symbols[i].name);
        memcpy((char *)functions + symbols[i].offset, &address, sizeof(address));
    }
    return true;
}
