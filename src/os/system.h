/* The system that the program was built for, where its files and tools are named. */
#ifndef GG_OS_SYSTEM_H
#define GG_OS_SYSTEM_H

#ifdef _WIN32
#define BY_SYSTEM(on_linux, on_windows) on_windows
#else
#define BY_SYSTEM(on_linux, on_windows) on_linux
#endif

#define SYSTEM_IS_WINDOWS BY_SYSTEM(0, 1)

#endif
