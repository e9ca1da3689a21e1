#include "os/thread.h"

#include "os/clock.h"

void thread_once(atomic_int *state, void (*function)(void))
{
    enum { NOT_RUN, RUNNING, DONE };
    if (atomic_compare_exchange_strong(state, &(int){NOT_RUN}, RUNNING)) {
        function();
        atomic_store(state, DONE);
    }
    while (atomic_load(state) != DONE)
        clock_sleep_s(0.001);
}
