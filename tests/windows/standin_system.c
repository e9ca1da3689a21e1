#include "../standin/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static HANDLE open_or_abort(const char *path, DWORD access)
{
    HANDLE file =
        CreateFileA(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        abort();
    return file;
}

void *system_map_file(const char *path, size_t bytes)
{
    HANDLE mapping = CreateFileMappingA(open_or_abort(path, GENERIC_READ | GENERIC_WRITE), NULL,
                                        PAGE_READWRITE, 0, (DWORD)bytes, NULL);
    return MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, bytes);
}

void system_log(const char *path, const char *line)
{
    static _Atomic HANDLE file;
    if (!file)
        file = open_or_abort(path, FILE_APPEND_DATA);
    char text[300];
    int length = snprintf(text, sizeof(text), "%lu %s\n", GetCurrentProcessId(), line);
    WriteFile(file, text, (DWORD)length, &(DWORD){0}, NULL);
}

/* Under Wine, committed pages cost nothing either. */
void *system_reserve(size_t bytes)
{
    return VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void system_release(void *pages, size_t bytes)
{
    (void)bytes;
    VirtualFree(pages, 0, MEM_RELEASE);
}

void system_sleep_s(double duration_s)
{
    Sleep((DWORD)(duration_s * 1e3));
}

void system_hang(void)
{
    for (;;)
        Sleep(INFINITE);
}

void system_crash(void)
{
    *(volatile char *)VirtualAlloc(NULL, 1, MEM_RESERVE, PAGE_NOACCESS) = 0;
}

void system_kill(void)
{
    TerminateProcess(GetCurrentProcess(), 1);
}
