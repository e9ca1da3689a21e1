/*
 * at_console KEY WAIT_FOR COMMAND_LINE: a user at a console, which Wine's pipes are not.
 *
 * It starts the command alone in a new console, as Explorer does. Once WAIT_FOR is on the screen it
 * presses KEY, "enter" or "ctrl-c". It prints the screen as it was, and exits as the command does.
 */
#include <stdbool.h>
#include <stdio.h>
#include <windows.h>

enum { PATIENCE_MS = 60000, PAUSE_MS = 50, ENDED_EARLY = 99 };

static wchar_t screen[1 << 16];

static bool screen_shows(const wchar_t *text)
{
    HANDLE console = CreateFileW(L"CONOUT$", GENERIC_READ | GENERIC_WRITE,
                                 FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    DWORD count = 0;
    ReadConsoleOutputCharacterW(console, screen, ARRAYSIZE(screen) - 1, (COORD){0, 0}, &count);
    screen[count] = L'\0';
    CloseHandle(console);
    return wcsstr(screen, text);
}

static void press_enter(void)
{
    HANDLE keys = CreateFileW(L"CONIN$", GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    INPUT_RECORD key = {KEY_EVENT, .Event.KeyEvent = {TRUE, 1, VK_RETURN, 0, {L'\r'}, 0}};
    WriteConsoleInputW(keys, &key, 1, &(DWORD){0});
}

static BOOL WINAPI stay(DWORD event)
{
    (void)event;
    return TRUE;
}

int wmain(int argc, wchar_t **argv);
int wmain(int argc, wchar_t **argv)
{
    PROCESS_INFORMATION child;
    SetConsoleCtrlHandler(NULL, FALSE); /* a background job inherits deafness to Ctrl-C */
    if (argc != 4 || !CreateProcessW(NULL, argv[3], NULL, NULL, FALSE, CREATE_NEW_CONSOLE, NULL,
                                     NULL, &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &child))
        return ENDED_EARLY;

    /* The command must have seen that it is alone, and it starts no worker before that. */
    for (int waited = 0; GetFileAttributesW(L"calls") == INVALID_FILE_ATTRIBUTES;
         waited += PAUSE_MS)
        if (waited > PATIENCE_MS || WaitForSingleObject(child.hProcess, PAUSE_MS) != WAIT_TIMEOUT)
            return ENDED_EARLY;
    FreeConsole();
    AttachConsole(child.dwProcessId);
    SetConsoleCtrlHandler(stay, TRUE);
    bool shown = false;
    for (int waited = 0; !shown && waited < PATIENCE_MS; waited += PAUSE_MS)
        shown = screen_shows(argv[2]) || WaitForSingleObject(child.hProcess, PAUSE_MS) == 0;
    shown = screen_shows(argv[2]) && WaitForSingleObject(child.hProcess, PAUSE_MS) == WAIT_TIMEOUT;

    static char text[sizeof(screen) * 2];
    WideCharToMultiByte(CP_UTF8, 0, screen, -1, text, sizeof(text), NULL, NULL);
    fputs(text, stdout);
    if (wcscmp(argv[1], L"enter") == 0)
        press_enter();
    else
        GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0);

    DWORD code = ENDED_EARLY;
    if (shown && WaitForSingleObject(child.hProcess, PATIENCE_MS) == WAIT_OBJECT_0)
        GetExitCodeProcess(child.hProcess, &code);
    TerminateProcess(child.hProcess, ENDED_EARLY);
    return (int)code;
}
