#include "profile/fit.h"

#define MOST_ROUNDS 12
#define RIDGE 1e-10
#define NORMAL_95 1.96

/*
 * What the model misses, such as the L2's delayed writes, repeats with the program's loop and does
 * not average out. So more samples than this add no certainty, and no sample is taken for exact.
 */
#define INDEPENDENT_SAMPLES 4000.0
#define LEAST_NOISE 0.02 /* of the counter's typical amount */
#define LEAST_ERROR 0.01 /* of the rate */

typedef double square[FIT_MOST_COLUMNS][FIT_MOST_COLUMNS];

struct fit {
    size_t column_count;
    double sample_count;
    square products; /* of two columns' seconds, under the diagonal */
    double moments[COUNTER_COUNT][FIT_MOST_COLUMNS], squares[COUNTER_COUNT];

    double rates[FIT_MOST_COLUMNS], highest_rate, noise;
    square factor; /* Cholesky's, of the columns last chosen */
};

struct fit *fit_new(struct pool *pool)
{
    return pool_alloc(pool, sizeof(struct fit));
}

void fit_add(struct fit *fit, const struct fit_term *terms, size_t count, const float *amounts)
{
    fit->sample_count++;
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        fit->squares[counter] += (double)amounts[counter] * amounts[counter];

    for (const struct fit_term *term = terms; term < terms + count; term++) {
        fit->column_count = max_size(fit->column_count, term->column + 1);
        for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
            fit->moments[counter][term->column] += term->seconds * amounts[counter];
        for (const struct fit_term *other = terms; other < terms + count; other++)
            if (other->column <= term->column)
                fit->products[term->column][other->column] += term->seconds * other->seconds;
    }
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* `columns` rise. `prior` joins the diagonal. */
static void factorise(struct fit *fit, const size_t *columns, size_t count, double prior)
{
    for (size_t i = 0; i < count; i++) {
        double *row = fit->factor[i];
        const double *products = fit->products[columns[i]];
        for (size_t j = 0; j < i; j++)
            row[j] = (products[columns[j]] - dot(row, fit->factor[j], j)) / fit->factor[j][j];
        double own = products[columns[i]];
        row[i] = sqrt(fmax(own - dot(row, row, i), 0) + RIDGE * own + prior);
    }
}

static void substitute_forwards(const struct fit *fit, double *vector, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector[i] = (vector[i] - dot(fit->factor[i], vector, i)) / fit->factor[i][i];
}

/* The least squares of the free columns, with the others at zero. */
static void solve_free(struct fit *fit, const double *moments, const bool *is_free)
{
    size_t columns[FIT_MOST_COLUMNS] = {0}, count = 0;
    double rates[FIT_MOST_COLUMNS];
    for (size_t i = 0; i < fit->column_count; i++) {
        fit->rates[i] = 0;
        if (is_free[i]) {
            rates[count] = moments[i];
            columns[count++] = i;
        }
    }
    factorise(fit, columns, count, 0);
    substitute_forwards(fit, rates, count);
    for (size_t i = count; i-- > 0;) {
        fit->rates[columns[i]] = rates[i] /= fit->factor[i][i];
        for (size_t j = 0; j < i; j++)
            rates[j] -= fit->factor[i][j] * rates[i];
    }
}

/* Positive where a higher rate of this column would fit better. */
static double shortfall(const struct fit *fit, const double *moments, size_t column)
{
    double left = moments[column] - dot(fit->products[column], fit->rates, column + 1);
    for (size_t i = column + 1; i < fit->column_count; i++)
        left -= fit->products[i][column] * fit->rates[i];
    return left;
}

/* Block pivoting. Late rounds only take columns away, so that it cannot go round in a circle. */
static void solve_non_negative(struct fit *fit, const double *moments)
{
    bool is_free[FIT_MOST_COLUMNS], changed = true;
    for (size_t i = 0; i < fit->column_count; i++)
        is_free[i] = moments[i] > 0;
    for (int round = 0; changed; round++) {
        solve_free(fit, moments, is_free);
        changed = false;
        for (size_t i = 0; i < fit->column_count; i++) {
            bool wanted = is_free[i] ? fit->rates[i] >= 0
                                     : round < MOST_ROUNDS && moments[i] > 0 &&
                                           shortfall(fit, moments, i) > 1e-6 * moments[i];
            changed |= wanted != is_free[i];
            is_free[i] = wanted;
        }
    }
}

bool fit_solve(struct fit *fit, enum counter counter, double highest_rate)
{
    const double *moments = fit->moments[counter];
    double squares = fit->squares[counter], samples = fit->sample_count;
    if (!(samples > 0) || !known(squares))
        return false;
    solve_non_negative(fit, moments);

    size_t columns[FIT_MOST_COLUMNS];
    double seconds_squared = 0, used = 0;
    for (size_t i = 0; i < fit->column_count; i++) {
        columns[i] = i;
        seconds_squared += fit->products[i][i];
        used += fit->rates[i] > 0;
    }
    /* With hardly more samples than rates, a close fit proves nothing. */
    double left = squares - dot(fit->rates, moments, fit->column_count);
    double variance = samples > used + 1 ? left / (samples - used) : squares / samples;
    variance = fmax(variance, LEAST_NOISE * LEAST_NOISE * squares / samples);
    variance = fmax(variance, 1e-8 * highest_rate * highest_rate * seconds_squared / samples);
    variance *= fmax(1, samples / INDEPENDENT_SAMPLES);

    fit->noise = sqrt(variance);
    fit->highest_rate = highest_rate;
    factorise(fit, columns, fit->column_count, variance / (highest_rate * highest_rate));
    return true;
}

struct estimate fit_estimate(const struct fit *fit, const struct fit_term *terms, size_t count)
{
    double weights[FIT_MOST_COLUMNS] = {0}, seconds = 0, unsampled_s = 0;
    for (const struct fit_term *term = terms; term < terms + count; term++) {
        if (term->column < fit->column_count && fit->products[term->column][term->column] > 0) {
            weights[term->column] = term->seconds;
            seconds += term->seconds;
        } else {
            unsampled_s += term->seconds;
        }
    }
    double rate = dot(weights, fit->rates, fit->column_count) / seconds;
    substitute_forwards(fit, weights, fit->column_count);
    double error =
        NORMAL_95 * fit->noise * sqrt(dot(weights, weights, fit->column_count)) / seconds;
    error += fit->highest_rate * unsampled_s / (seconds + unsampled_s);
    return (struct estimate){rate, hypot(error, LEAST_ERROR * rate)};
}
