/* The terminal and the signals of the program. The library uses none of this. */
#ifndef GG_OS_CONSOLE_H
#define GG_OS_CONSOLE_H

#include <stdbool.h>
#include <stdio.h>

struct console_size {
    size_t rows, columns;
};

/*
 * First in `main`. A closed pipe and a file size limit become errors of the write. Where no shell
 * has done so, the arguments are made UTF-8 and their wildcards are expanded. Standard error may
 * be buffered from then on.
 */
void console_prepare(int *argc, char ***argv);

/* Whether the errno of a write to standard output says that its pipe was closed. */
bool console_reader_has_gone(int cause);

bool console_is_terminal(FILE *stream); /* one that knows escape sequences */
bool console_in_foreground(FILE *stream);
struct console_size console_size(FILE *stream); /* 24 by 80 if unknown */

/*
 * From now on Ctrl-C, a request to end and a hang-up (except under nohup) call `handler`, which
 * may only set a flag. A write that is blocked then fails with EINTR.
 */
void console_on_interrupt(void (*handler)(int signal_number));

#endif
