/* The command line, as a POSIX shell would have passed it. */
#ifndef GG_OS_WINDOWS_ARGUMENTS_H
#define GG_OS_WINDOWS_ARGUMENTS_H

/*
 * In UTF-8, with wildcards expanded, the names of existing files written with '/', and the
 * program's name without ".exe". They last until the exit.
 */
char **arguments_read(int *count);

#endif
