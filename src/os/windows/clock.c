#include "os/clock.h"

#include <time.h>

#include "os/windows/system.h"

#define HIGH_RESOLUTION 2 /* a flag of timers that MinGW 10 does not name */

double clock_now_s(void)
{
    LARGE_INTEGER ticks, rate_hz;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate_hz);
    return (double)ticks.QuadPart / (double)rate_hz.QuadPart;
}

/* GetThreadTimes counts in steps of 16 ms, which is longer than most of what is timed. */
double clock_thread_s(void)
{
    return UNKNOWN;
}

/* Sleep has the same steps. The finer timer came with version 1803 of Windows 10. */
void clock_sleep_s(double duration_s)
{
    if (!(duration_s > 0))
        return;
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(LONGLONG)ceil(duration_s * 1e7)};
    if (timer && SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(milliseconds_of(duration_s));
    if (timer)
        CloseHandle(timer);
}

double clock_seconds_of(const char *date)
{
    struct tm utc = {0};
    if (!date || sscanf(date, "%4d-%2d-%2dT%2d:%2d:%2d", &utc.tm_year, &utc.tm_mon, &utc.tm_mday,
                        &utc.tm_hour, &utc.tm_min, &utc.tm_sec) != 6)
        return UNKNOWN;
    if (utc.tm_mon < 1 || utc.tm_mon > 12 || utc.tm_mday < 1 || utc.tm_mday > 31 ||
        utc.tm_hour > 23 || utc.tm_min > 59 || utc.tm_sec > 61)
        return UNKNOWN;
    utc.tm_year -= 1900;
    utc.tm_mon -= 1;
    time_t seconds = _mkgmtime(&utc);
    return seconds < 0 ? UNKNOWN : (double)seconds;
}

const char *clock_date_of(struct pool *pool, double seconds)
{
    struct tm utc;
    char date[32];
    bool written = known(seconds) && gmtime_s(&utc, &(time_t){(time_t)seconds}) == 0 &&
                   strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", &utc);
    return written ? pool_strdup(pool, date) : NULL;
}
