#include "os/dynlib.h"

#include "os/windows/system.h"

#define MOVED_LIBRARY "nvml.dll"

/* Drivers before the DCH packages keep NVML there. Unlike the environment, this is not a user's. */
static HMODULE open_in_nvsmi(struct pool *pool, const char *name)
{
    wchar_t programs[MAX_PATH];
    if (RegGetValueW(HKEY_LOCAL_MACHINE, L"SOFTWARE\\Microsoft\\Windows\\CurrentVersion",
                     L"ProgramFilesDir", RRF_RT_REG_SZ, NULL, programs,
                     &(DWORD){sizeof(programs)}) != ERROR_SUCCESS)
        return NULL;
    const char *path =
        pool_printf(pool, "%s\\NVIDIA Corporation\\NVSMI\\%s", utf8_of(pool, programs), name);
    return LoadLibraryExW(wide_of(pool, path), NULL,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void *dynlib_open(const char *name, struct error *error)
{
    struct pool *pool = pool_new();
    HMODULE library = LoadLibraryExW(wide_of(pool, name), NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    DWORD cause = GetLastError();
    if (!library && text_equal(name, MOVED_LIBRARY))
        library = open_in_nvsmi(pool, name);
    pool_free(pool);

    if (!library && cause == ERROR_MOD_NOT_FOUND)
        fail(error, ERROR_UNSUPPORTED, "%s is not in System32", name);
    else if (!library)
        fail(error, ERROR_UNSUPPORTED, "%s cannot be loaded: Windows error %lu", name, cause);
    return library;
}

void *dynlib_address(void *library, const char *symbol)
{
    return (void *)GetProcAddress(library, symbol);
}
