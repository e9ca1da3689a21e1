/* The host's clocks, and dates. */
#ifndef GG_OS_CLOCK_H
#define GG_OS_CLOCK_H

#include "base/pool.h"

double clock_now_s(void); /* monotonic */

/* How long the calling thread has had a core, or unknown. Slower to read than clock_now_s. */
double clock_thread_s(void);

/* May return early when a signal is handled. */
void clock_sleep_s(double duration_s);

/* Between seconds since 1970 and a date in UTC such as "2024-05-17T09:30:00Z". Unknown if not. */
double clock_seconds_of(const char *date);
const char *clock_date_of(struct pool *pool, double seconds);

#endif
