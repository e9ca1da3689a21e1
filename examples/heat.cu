/*
 * Heat spreads round a ring: at each step, every cell mixes with its two neighbours.
 * This is the exercise of `gpugauge learn`, which also gives the -arch of your card.
 *
 *     nvcc -O2 -arch=native heat.cu -o heat
 *     gpugauge profile -- ./heat          # where does the time go?
 *     gpugauge profile -- ./heat cured
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CELLS (1 << 23)
#define BYTES (CELLS * sizeof(float))
#define STEPS 300
#define BLOCK 256  /* threads; it divides CELLS, so no thread falls off the end */
#define PERIOD 128 /* the ring starts as hot and cold stripes, which repeat after so many cells */

/* CUDA reports a failure only to those who ask. */
static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

__host__ __device__ float mixed(const float *ring, int cells, int i)
{
    float left = ring[i == 0 ? cells - 1 : i - 1], right = ring[i == cells - 1 ? 0 : i + 1];
    return 0.25f * left + 0.5f * ring[i] + 0.25f * right;
}

__global__ void spread(float *next, const float *now)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    next[i] = mixed(now, CELLS, i);
}

/* The mistake: the whole ring goes to the GPU and back at every step. */
static void run_slowly(float *ring, float *now, float *next)
{
    for (int step = 0; step < STEPS; step++) {
        check(cudaMemcpy(now, ring, BYTES, cudaMemcpyHostToDevice));
        spread<<<CELLS / BLOCK, BLOCK>>>(next, now);
        check(cudaGetLastError());
        check(cudaMemcpy(ring, next, BYTES, cudaMemcpyDeviceToHost));
    }
}

/* The cure: the ring stays on the GPU, and the two buffers there swap roles. */
static void run_cured(float *ring, float *now, float *next)
{
    check(cudaMemcpy(now, ring, BYTES, cudaMemcpyHostToDevice));
    for (int step = 0; step < STEPS; step++) {
        spread<<<CELLS / BLOCK, BLOCK>>>(next, now);
        check(cudaGetLastError());
        float *newest = next;
        next = now;
        now = newest;
    }
    check(cudaMemcpy(ring, now, BYTES, cudaMemcpyDeviceToHost));
}

static void fill(float *ring, int cells)
{
    for (int i = 0; i < cells; i++)
        ring[i] = i % PERIOD < PERIOD / 2 ? 100.0f : 0.0f;
}

/* A fast answer is worth nothing unless it is right. The CPU needs to work out one period only. */
static bool is_right(const float *ring)
{
    float now[PERIOD], next[PERIOD];
    fill(now, PERIOD);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < PERIOD; i++)
            next[i] = mixed(now, PERIOD, i);
        memcpy(now, next, sizeof(now));
    }
    for (int i = 0; i < CELLS; i++)
        if (!(fabsf(ring[i] - now[i % PERIOD]) < 0.01f))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    bool cured = argc == 2 && strcmp(argv[1], "cured") == 0;
    if (argc > 1 && !cured) {
        fprintf(stderr, "usage: %s [cured]\n", argv[0]);
        return 2;
    }

    static float ring[CELLS];
    float *now, *next, milliseconds;
    cudaEvent_t start, end;
    fill(ring, CELLS);
    check(cudaMalloc(&now, BYTES));
    check(cudaMalloc(&next, BYTES));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));

    check(cudaEventRecord(start));
    (cured ? run_cured : run_slowly)(ring, now, next);
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));

    bool right = is_right(ring);
    printf("%d steps took %.1f ms, and the result is %s.\n", STEPS, milliseconds,
           right ? "right" : "WRONG");
    check(cudaFree(now));
    check(cudaFree(next));
    return right ? 0 : 1;
}
