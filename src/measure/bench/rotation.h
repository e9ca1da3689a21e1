/* Where many steps of x += a y, y += b x take a pair, in closed form: see kernels/data.h. */
#ifndef GG_MEASURE_BENCH_ROTATION_H
#define GG_MEASURE_BENCH_ROTATION_H

#include "base/common.h"

struct rotation {
    double xx, xy, yx, yy;
};

/* For b = -a, and 0 < a < 2. */
static inline struct rotation rotation_after(double a, double steps)
{
    /* One step is a matrix M of determinant 1, and M^n = (sin(nt) M - sin((n - 1)t) I) / sin t. */
    double angle = 2 * asin(a / 2);
    double now = sin(steps * angle) / sin(angle), before = sin((steps - 1) * angle) / sin(angle);
    return (struct rotation){now - before, now * a, -now * a, now * (1 - a * a) - before};
}

#endif
