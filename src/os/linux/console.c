#include "os/console.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/common.h"
#include "os/linux/console.h"

static void (*pipe_before)(int), (*file_size_before)(int);

void console_prepare(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    pipe_before = signal(SIGPIPE, SIG_IGN);
    file_size_before = signal(SIGXFSZ, SIG_IGN);
}

void console_restore(void)
{
    signal(SIGPIPE, pipe_before);
    signal(SIGXFSZ, file_size_before);
}

bool console_reader_has_gone(int cause)
{
    return cause == EPIPE;
}

bool console_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

bool console_in_foreground(FILE *stream)
{
    pid_t foreground = tcgetpgrp(fileno(stream));
    return foreground <= 0 || foreground == getpgrp();
}

struct console_size console_size(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
        return (struct console_size){24, 80};
    return (struct console_size){size.ws_row, size.ws_col};
}

void console_on_interrupt(void (*handler)(int signal_number))
{
    struct sigaction action = {.sa_handler = handler}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        sigaction(SIGHUP, &action, NULL);
}
