#include "os/console.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <signal.h>
#include <stdlib.h>

#include "os/windows/arguments.h"
#include "os/windows/system.h"

#include <tlhelp32.h>

/* The console outlives the program, so it gets its settings back. */
static UINT first_code_page;
static struct screen {
    HANDLE handle;
    DWORD first_mode;
} screens[2];

static void (*_Atomic interrupt_handler)(int signal_number);
static _Atomic bool closing;

static HANDLE handle_of(FILE *stream)
{
    return _fileno(stream) < 0 ? INVALID_HANDLE_VALUE : (HANDLE)_get_osfhandle(_fileno(stream));
}

/* _isatty also says yes to NUL. */
static bool is_console(FILE *stream)
{
    return GetConsoleMode(handle_of(stream), &(DWORD){0});
}

static void restore(void)
{
    for (size_t i = ARRAY_SIZE(screens); i-- > 0;)
        if (screens[i].handle)
            SetConsoleMode(screens[i].handle, screens[i].first_mode);
    if (first_code_page)
        SetConsoleOutputCP(first_code_page);
}

static void flush_and_restore(void)
{
    fflush(NULL);
    restore();
}

static void prepare_output(FILE *stream, struct screen *screen)
{
    if (_fileno(stream) >= 0)
        _setmode(_fileno(stream), _O_BINARY);
    if (!GetConsoleMode(handle_of(stream), &screen->first_mode))
        return;
    setvbuf(stream, NULL, _IOFBF, 64 * KIB); /* or it would get each byte alone */
    screen->handle = handle_of(stream);
    SetConsoleMode(screen->handle, screen->first_mode | ENABLE_PROCESSED_OUTPUT |
                                       ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    if (!first_code_page)
        first_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
}

static BOOL WINAPI on_control(DWORD event)
{
    void (*handler)(int) = interrupt_handler;
    if (!handler) {
        restore();
        return FALSE;
    }
    closing = event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT;
    handler(closing ? SIGTERM : SIGINT);

    /* A closed window ends the process when this returns, or after 5 s: time to save the files. */
    if (closing)
        Sleep(INFINITE);
    return TRUE;
}

static bool find_process(HANDLE snapshot, DWORD id, PROCESSENTRY32W *entry)
{
    entry->dwSize = sizeof(*entry);
    for (bool more = Process32FirstW(snapshot, entry); more; more = Process32NextW(snapshot, entry))
        if (entry->th32ProcessID == id)
            return true;
    return false;
}

static bool started_by_explorer(void)
{
    PROCESSENTRY32W entry;
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
    bool found = find_process(snapshot, GetCurrentProcessId(), &entry) &&
                 find_process(snapshot, entry.th32ParentProcessID, &entry);
    CloseHandle(snapshot);
    return found && _wcsicmp(entry.szExeFile, L"explorer.exe") == 0;
}

/* A scheduled task has a console of its own too, and must not wait for anyone. */
static bool window_would_vanish(int argument_count)
{
    return is_console(stdin) && is_console(stdout) &&
           GetConsoleProcessList((DWORD[2]){0}, 2) == 1 &&
           (argument_count == 1 || started_by_explorer());
}

static void hold_window(void)
{
    if (closing)
        return;
    interrupt_handler = NULL;
    FlushConsoleInputBuffer(handle_of(stdin));
    fflush(stderr);
    fputs("\nPress Enter to close this window.", stdout);
    fflush(stdout);
    getchar();
}

void console_prepare(int *argc, char ***argv)
{
    /* Nor may a driver find a DLL beside the program, which often lies in Downloads. */
    SetDefaultDllDirectories(LOAD_LIBRARY_SEARCH_SYSTEM32);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
    *argv = arguments_read(argc);

    /* At a console, text mode lets Ctrl-Z end what was pasted. */
    if (_fileno(stdin) >= 0 && !is_console(stdin))
        _setmode(_fileno(stdin), _O_BINARY);
    prepare_output(stdout, &screens[0]);
    prepare_output(stderr, &screens[1]);
    SetConsoleCtrlHandler(on_control, TRUE);
    atexit(flush_and_restore);
    if (window_would_vanish(*argc))
        atexit(hold_window);
}

bool console_reader_has_gone(int cause)
{
    /* The C library makes EINVAL of the error that a write to a closed pipe gets. */
    return cause == EPIPE || (cause == EINVAL && GetFileType(handle_of(stdout)) == FILE_TYPE_PIPE);
}

bool console_is_terminal(FILE *stream)
{
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode) &&
           (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) && !text_equal(getenv("TERM"), "dumb");
}

bool console_in_foreground(FILE *stream)
{
    (void)stream;
    return true;
}

struct console_size console_size(FILE *stream)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_of(stream), &screen))
        return (struct console_size){24, 80};
    SMALL_RECT window = screen.srWindow;
    return (struct console_size){(size_t)(window.Bottom - window.Top + 1),
                                 (size_t)(window.Right - window.Left + 1)};
}

void console_on_interrupt(void (*handler)(int signal_number))
{
    interrupt_handler = handler;
}
