#include "backend/cpu/call.h"
#include "os/clock.h"

#define TURNS 4096
#define ADDITIONS_PER_TURN 16
#define TRIES 3 /* an interrupt can only make one slower */

#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define FOUR_TIMES(statements) statements statements statements statements

double core_clock_hz(void)
{
    /* Some cores add a constant while renaming, in no time. */
    size_t sum = 0, term = 1;
    HIDE(term);

    double least_s = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        double start_s = clock_now_s();
        for (int turn = 0; turn < TURNS; turn++) {
            FOUR_TIMES(FOUR_TIMES(sum += term; HIDE(sum);))
        }
        least_s = fmin(least_s, clock_now_s() - start_s);
    }
    return least_s > 0 ? TURNS * ADDITIONS_PER_TURN / least_s : 0;
}
