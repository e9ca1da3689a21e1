// Programs with one planted bottleneck each: planted NAME [SECONDS].
// Those of known traffic print the bytes of one launch of `add`.
#include <cuda_fp16.h>
#include <mma.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

__global__ void fill(float *a, size_t count)
{
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < count)
        a[i] = __sinf(i % 100003);
}

__global__ void add(const float4 *a, const float4 *b, float4 *sum)
{
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    float4 x = a[i], y = b[i];
    sum[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

__global__ void multiply_add(float *out, float factor, int turns)
{
    float x[8] = {1, 2, 3, 4, 5, 6, 7, float(threadIdx.x)};
#pragma unroll 16
    for (int turn = 0; turn < turns; turn++)
        for (float &each : x)
            each = each * factor + 0.5f;
    float sum = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
    if (sum == 0)
        *out = sum;
}

__global__ void multiply_tiles(float *out, int turns)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sums[4];
    load_matrix_sync(a, reinterpret_cast<half *>(out), 16);
    load_matrix_sync(b, reinterpret_cast<half *>(out), 16);
    for (int i = 0; i < 4; i++)
        fill_fragment(sums[i], i);
    for (int turn = 0; turn < turns; turn++)
        for (auto &sum : sums)
            mma_sync(sum, a, b, sum);
    for (int i = 0; i < 4; i++)
        store_matrix_sync(out + 256 * (i + 1), sums[i], 16, mem_row_major);
}

__global__ void increment(float *a)
{
    a[threadIdx.x]++;
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "planted: %s\n", cudaGetErrorString(status));
    exit(1);
}

static double now_s()
{
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

static cudaGraphExec_t graph_of_increments(float *a)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 500; i++)
        increment<<<1, 32, 0, cudaStreamPerThread>>>(a);
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    return ready;
}

int main(int argc, char **argv)
{
    const size_t bytes = size_t(1) << 30, part_bytes = 32 << 20;
    float *arrays[3];
    for (float *&array : arrays) {
        check(cudaMalloc(&array, bytes));
        fill<<<bytes / 4 / 256, 256>>>(array, bytes / 4);
    }
    size_t added_bytes = 0, turn = 0;
    auto add_part = [&](size_t length) {
        size_t at = turn++ * length % bytes / 4; // so that no part is still in the L2
        add<<<length / 16 / 256, 256>>>((float4 *)(arrays[0] + at), (float4 *)(arrays[1] + at), (float4 *)(arrays[2] + at));
        added_bytes = 3 * length;
    };
    cudaGraphExec_t graph = nullptr;
    auto replay_graph = [&] {
        if (!graph)
            graph = graph_of_increments(arrays[0]);
        check(cudaGraphLaunch(graph, 0));
    };
    std::vector<char> pageable;
    double launches = 0, start_s = 0;

    std::map<std::string, std::function<void()>> steps = {
        {"memory", [&] { add_part(bytes); }},
        {"tensor", [&] { multiply_tiles<<<2112, 256>>>(arrays[0], 2000); }},
        {"fp32", [&] { multiply_add<<<4224, 256>>>(arrays[0], 0.999f, 4096); }},
        {"one-block", [&] { multiply_add<<<1, 256>>>(arrays[0], 0.999f, 65536); }},
        {"launches", [&] {
             for (int i = 0; i < 1000; i++, launches++)
                 increment<<<1, 32>>>(arrays[0]);
         }},
        {"graph", replay_graph},
        {"flood", [&] { // graphs, as fast as the driver takes them
             for (int i = 0; i < 10000; i++, launches += 500)
                 replay_graph();
         }},
        {"starved", [&] {
             usleep(4000);
             add_part(bytes);
         }},
        {"pageable", [&] {
             pageable.resize(part_bytes, 1);
             check(cudaMemcpy(arrays[0], pageable.data(), part_bytes, cudaMemcpyHostToDevice));
             add_part(part_bytes);
         }},
        {"mixed", [&] { // an addition of some 25 µs, between others
             for (int i = 0; i < 100; i++) {
                 add_part(part_bytes);
                 multiply_add<<<1056, 256>>>(arrays[0], 0.999f, 384);
             }
         }},
        {"steady", [&] { // 100,000 launches a second
             for (int i = 0; i < 100; i++, launches++)
                 increment<<<1, 32>>>(arrays[0]);
             while (now_s() < start_s + launches / 1e5)
                 continue;
         }},
    };
    if (argc < 2 || !steps.count(argv[1])) {
        fprintf(stderr, "usage: planted NAME [SECONDS], where NAME is one of:");
        for (auto &step : steps)
            fprintf(stderr, " %s", step.first.c_str());
        fprintf(stderr, "\n");
        return 2;
    }

    check(cudaDeviceSynchronize());
    start_s = now_s();
    do {
        steps[argv[1]]();
        check(cudaGetLastError());
        check(cudaDeviceSynchronize());
    } while (now_s() < start_s + (argc > 2 ? atof(argv[2]) : 0.5));
    printf("{\"bytes\": %zu, \"launches\": %.0f, \"seconds\": %.6f}\n", added_bytes, launches, now_s() - start_s);
}
