/* The clock of the calling thread's core. A process cannot read the core's cycle counter. */
#ifndef GG_BACKEND_CPU_CORE_CLOCK_H
#define GG_BACKEND_CPU_CORE_CLOCK_H

/* Times a chain of additions, which take one cycle each. Lasts some 0.1 ms. */
double core_clock_hz(void);

#endif
