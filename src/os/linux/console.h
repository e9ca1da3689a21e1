#ifndef GG_OS_LINUX_CONSOLE_H
#define GG_OS_LINUX_CONSOLE_H

/* Undoes console_prepare, between a fork and the start of a user's program. */
void console_restore(void);

#endif
