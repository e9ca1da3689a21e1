/*
 * A worker's standard input is its end of the pipe, and the first thing that it reads there is the
 * event that interrupts it. It lives in a job that ends it when its parent goes.
 */
#include "os/process.h"

#include <stdlib.h>

#include "os/windows/system.h"

#define PIPE_BYTES (64 * 1024)
#define PARENTS_PATIENCE_MS 10000
#define PATH_CHARACTERS 32768
#define KILLED 1 /* the exit code that Task Manager and taskkill give too */

struct process {
    HANDLE handle, job, interrupt; /* NULL once it has been reaped */
    HANDLE pipe;                   /* NULL once it is closed */
    DWORD id, exit_code, patience_ms;

    /* A pipe cannot be waited for, so process_wait reads one byte ahead. */
    bool reading_ahead;
    OVERLAPPED ahead;
    char first_byte;
};

void process_is_program(int argc)
{
    (void)argc; /* there is no library on Windows, so it always is */
}

static void close_handle(HANDLE *handle)
{
    if (*handle && *handle != INVALID_HANDLE_VALUE)
        CloseHandle(*handle);
    *handle = NULL;
}

/* Anonymous pipes have no time limits. This one takes a single client, which is opened at once. */
static bool open_pipe(struct pool *pool, HANDLE *ours, HANDLE *theirs)
{
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    const wchar_t *name = wide_of(pool, pool_printf(pool, "\\\\.\\pipe\\gpugauge-%lu-%lld",
                                                    GetCurrentProcessId(), now.QuadPart));
    *ours = CreateNamedPipeW(
        name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
        PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (*ours == INVALID_HANDLE_VALUE)
        return false;
    SECURITY_ATTRIBUTES inherited = {sizeof(inherited), NULL, TRUE};
    *theirs = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, &inherited, OPEN_EXISTING,
                          FILE_FLAG_OVERLAPPED, NULL);
    return *theirs != INVALID_HANDLE_VALUE;
}

static bool create_job(struct process *process)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                                       JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION};
    process->job = CreateJobObjectW(NULL, NULL);
    return process->job && SetInformationJobObject(process->job, JobObjectExtendedLimitInformation,
                                                   &limits, sizeof(limits));
}

/* It is born in its job, and inherits nothing but `handles`: the pipe, and perhaps a log. */
static bool spawn(struct pool *pool, struct process *process, const char *argument,
                  HANDLE handles[2])
{
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(NULL, 2, 0, &bytes);
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof(start),
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = handles[0],
                                            .hStdOutput = handles[1],
                                            .hStdError = handles[1]},
                            .lpAttributeList = pool_alloc(pool, bytes)};
    wchar_t *program = pool_alloc(pool, PATH_CHARACTERS * sizeof(*program));
    DWORD flags = EXTENDED_STARTUPINFO_PRESENT | (GetConsoleCP() ? 0 : DETACHED_PROCESS);
    PROCESS_INFORMATION started;
    if (!GetModuleFileNameW(NULL, program, PATH_CHARACTERS) ||
        !InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &bytes) ||
        !UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                   handles, (handles[1] ? 2 : 1) * sizeof(HANDLE), NULL, NULL) ||
        !UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_JOB_LIST,
                                   &process->job, sizeof(HANDLE), NULL, NULL) ||
        !CreateProcessW(program, wide_of(pool, pool_printf(pool, "gpugauge %s", argument)), NULL,
                        NULL, TRUE, flags, NULL, NULL, &start.StartupInfo, &started))
        return false;

    DeleteProcThreadAttributeList(start.lpAttributeList);
    CloseHandle(started.hThread);
    process->handle = started.hProcess;
    process->id = started.dwProcessId;
    return true;
}

static bool share_interrupt(struct process *process)
{
    HANDLE theirs;
    process->interrupt = CreateEventW(NULL, TRUE, FALSE, NULL);
    return process->interrupt &&
           DuplicateHandle(GetCurrentProcess(), process->interrupt, process->handle, &theirs,
                           SYNCHRONIZE, FALSE, 0) &&
           process_send(process, &theirs, sizeof(theirs));
}

static void forget(struct process *process)
{
    close_handle(&process->handle);
    close_handle(&process->job);
    close_handle(&process->interrupt);
}

struct process *process_start(struct pool *pool, const char *argument, struct error *error)
{
    struct process *process = pool_alloc(pool, sizeof(*process));
    process->patience_ms = PARENTS_PATIENCE_MS;
    HANDLE self = GetCurrentProcess(), handles[2] = {0};
    if (!DuplicateHandle(self, GetStdHandle(STD_ERROR_HANDLE), self, &handles[1], 0, TRUE,
                         DUPLICATE_SAME_ACCESS))
        handles[1] = NULL;

    bool started = open_pipe(pool, &process->pipe, &handles[0]) && create_job(process) &&
                   spawn(pool, process, argument, handles) && share_interrupt(process);
    DWORD cause = GetLastError();
    close_handle(&handles[0]);
    close_handle(&handles[1]);
    if (started)
        return process;
    process_close_pipe(process);
    forget(process);
    fail(error, ERROR_FAILED, "cannot start a worker process: Windows error %lu", cause);
    return NULL;
}

/* An operation that fails at once is left as a finished one that moved nothing. */
static void begin(HANDLE pipe, OVERLAPPED *operation, char *bytes, size_t length, bool sending)
{
    DWORD count = (DWORD)min_size(length, PIPE_BYTES);
    HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL);
    *operation = (OVERLAPPED){.hEvent = event};
    bool done = sending ? WriteFile(pipe, bytes, count, NULL, operation)
                        : ReadFile(pipe, bytes, count, NULL, operation);
    if (!done && GetLastError() != ERROR_IO_PENDING) {
        *operation = (OVERLAPPED){.hEvent = event};
        SetEvent(event);
    }
}

/* Returns how many bytes were moved. */
static size_t finish(HANDLE pipe, OVERLAPPED *operation, DWORD patience_ms)
{
    DWORD moved = 0;
    if (WaitForSingleObject(operation->hEvent, patience_ms) != WAIT_OBJECT_0)
        CancelIoEx(pipe, operation);
    bool done = GetOverlappedResult(pipe, operation, &moved, TRUE);
    close_handle(&operation->hEvent);
    return done ? moved : 0;
}

static bool transfer(struct process *process, char *bytes, size_t length, bool sending)
{
    for (size_t moved; length; bytes += moved, length -= moved) {
        OVERLAPPED operation;
        if (!process->pipe)
            return false;
        begin(process->pipe, &operation, bytes, length, sending);
        moved = finish(process->pipe, &operation, process->patience_ms);
        if (!moved)
            return false;
    }
    return true;
}

bool process_send(struct process *process, const void *bytes, size_t length)
{
    return transfer(process, (char *)bytes, length, true);
}

bool process_receive(struct process *process, void *bytes, size_t length)
{
    if (!process->reading_ahead || !length)
        return transfer(process, bytes, length, false);
    process->reading_ahead = false;
    if (!finish(process->pipe, &process->ahead, process->patience_ms))
        return false;
    *(char *)bytes = process->first_byte;
    return transfer(process, (char *)bytes + 1, length - 1, false);
}

void process_wait(struct process *const *processes, bool *ready, size_t count, double limit_s)
{
    /* Those beyond the most that can be waited for are noticed at the limit. */
    HANDLE events[MAXIMUM_WAIT_OBJECTS];
    DWORD event_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct process *process = processes[i];
        if (!process || !process->pipe)
            continue;
        if (!process->reading_ahead)
            begin(process->pipe, &process->ahead, &process->first_byte, 1, false);
        process->reading_ahead = true;
        if (event_count < ARRAY_SIZE(events))
            events[event_count++] = process->ahead.hEvent;
    }

    if (event_count)
        WaitForMultipleObjects(event_count, events, FALSE, milliseconds_of(limit_s));
    else
        Sleep(milliseconds_of(limit_s));
    for (size_t i = 0; i < count; i++)
        ready[i] = processes[i] && processes[i]->reading_ahead &&
                   WaitForSingleObject(processes[i]->ahead.hEvent, 0) == WAIT_OBJECT_0;
}

void process_close_pipe(struct process *process)
{
    if (process->reading_ahead)
        finish(process->pipe, &process->ahead, 0);
    process->reading_ahead = false;
    close_handle(&process->pipe);
}

void process_interrupt(struct process *process)
{
    if (process->interrupt)
        SetEvent(process->interrupt);
}

void process_kill(struct process *process)
{
    if (process->job)
        TerminateJobObject(process->job, KILLED);
}

bool process_reap(struct process *process, double patience_s)
{
    if (!process->handle)
        return true;
    if (WaitForSingleObject(process->handle, milliseconds_of(patience_s)) != WAIT_OBJECT_0)
        return false;
    GetExitCodeProcess(process->handle, &process->exit_code);
    forget(process);
    return true;
}

const char *process_ending(struct pool *pool, const struct process *process)
{
    DWORD code = process->exit_code;
    if (code == EXCEPTION_ACCESS_VIOLATION)
        return "access violation";
    return code >> 31 ? pool_printf(pool, "exception 0x%08lX", code)
                      : pool_printf(pool, "exit status %lu", code);
}

bool process_was_killed(const struct process *process)
{
    return process->exit_code == KILLED || process->exit_code == (DWORD)-1; /* by Stop-Process */
}

long process_id(const struct process *process)
{
    return (long)process->id;
}

static struct process parent = {.patience_ms = INFINITE};
static _Atomic bool interrupted;

static BOOL WINAPI note_interrupt(DWORD event)
{
    interrupted = true;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        Sleep(INFINITE); /* returning would end the process before it has sent its rows */
    return TRUE;
}

/* No debugger and no error report may keep the parent waiting. */
static LONG WINAPI end_at_once(EXCEPTION_POINTERS *fault)
{
    TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

struct process *process_parent(void)
{
    SetConsoleCtrlHandler(note_interrupt, TRUE);
    SetUnhandledExceptionFilter(end_at_once);
    SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED); /* no sleep during a long test */

    parent.pipe = GetStdHandle(STD_INPUT_HANDLE);
    SetHandleInformation(parent.pipe, HANDLE_FLAG_INHERIT, 0);
    if (GetFileType(parent.pipe) != FILE_TYPE_PIPE ||
        !process_receive(&parent, &parent.interrupt, sizeof(parent.interrupt)))
        parent.pipe = parent.interrupt = NULL;
    return &parent;
}

bool process_interrupted(void)
{
    return interrupted ||
           (parent.interrupt && WaitForSingleObject(parent.interrupt, 0) == WAIT_OBJECT_0);
}

/* ExitProcess would still call each DLL. */
void process_exit(void)
{
    TerminateProcess(GetCurrentProcess(), 0);
    abort();
}
