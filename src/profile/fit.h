/*
 * Each sample of a counter is the sum, over the work that overlaps it, of the overlap times that
 * work's rate. Non-negative least squares over all samples gives the rates, even of kernels far
 * shorter than a sample. Only sums are kept, so memory does not grow with the samples.
 */
#ifndef GG_PROFILE_FIT_H
#define GG_PROFILE_FIT_H

#include "base/pool.h"
#include "profile/records.h"

#define FIT_MOST_COLUMNS 512

struct fit;

/* The seconds of one kind of work. */
struct fit_term {
    size_t column;
    double seconds;
};

struct estimate {
    double rate;
    double error; /* the half width of a 95% interval */
};

struct fit *fit_new(struct pool *pool);

/* No column may come twice. */
void fit_add(struct fit *fit, const struct fit_term *terms, size_t count, const float *amounts);

/*
 * `highest_rate` is about the most that any work can reach, and so the error of a rate that the
 * samples say nothing about. Returns false if none had this counter.
 */
bool fit_solve(struct fit *fit, enum counter counter, double highest_rate);

/* The mean rate of that work, by the last solution. A column may be FIT_MOST_COLUMNS, for none. */
struct estimate fit_estimate(const struct fit *fit, const struct fit_term *terms, size_t count);

#endif
