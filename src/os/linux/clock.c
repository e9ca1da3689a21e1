#include "os/clock.h"

#include <time.h>

static double read_s(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now_s(void)
{
    return read_s(CLOCK_MONOTONIC);
}

double clock_thread_s(void)
{
    return read_s(CLOCK_THREAD_CPUTIME_ID);
}

void clock_sleep_s(double duration_s)
{
    if (!(duration_s > 0))
        return;
    struct timespec duration = {.tv_sec = (time_t)duration_s};
    duration.tv_nsec = (long)((duration_s - (double)duration.tv_sec) * 1e9);
    nanosleep(&duration, NULL);
}

double clock_seconds_of(const char *date)
{
    struct tm utc = {0};
    return date && strptime(date, "%Y-%m-%dT%H:%M:%S", &utc) ? (double)timegm(&utc) : UNKNOWN;
}

const char *clock_date_of(struct pool *pool, double seconds)
{
    struct tm utc;
    char date[32];
    bool written = known(seconds) && gmtime_r(&(time_t){(time_t)seconds}, &utc) &&
                   strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", &utc);
    return written ? pool_strdup(pool, date) : NULL;
}
