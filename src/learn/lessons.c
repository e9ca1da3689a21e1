/* The course. Nothing here is about one card: that is for the readings. */
#include "learn/readings.h"

/* clang-format off */
const struct lesson lessons[] = {
{
    .id = "warps",
    .title = "SMs and warps",
    .other_names = "sms, sms and warps, streaming multiprocessors, threads, blocks, kernels, cores, "
                   "cuda cores, basics, intro, wavefronts, compute units, xe cores, sub groups",
    .question = "How many threads does it take to fill a GPU?",
    .idea = "A GPU runs a kernel: one function that many threads run at once, each on its own piece "
            "of the data. You launch the threads in blocks. The chip is a set of small processors, "
            "its SMs, and each block goes to one of them. There the threads run in groups called "
            "warps, which take each instruction together.",
    .code = "// __global__ marks a kernel. Each thread does one x[i].\n"
            "__global__ void twice(float *x, int n) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    if (i < n) x[i] = 2 * x[i];\n"
            "}\n"
            "void launch(float *x, int n) { // blocks of 256 threads\n"
            "    twice<<<(n + 255) / 256, 256>>>(x, n);\n"
            "}",
    .experiment = "Every core multiplies and adds as fast as it can. Then the GPU reads a large "
                  "array, with more and more threads on each SM, which raises its occupancy.",
    .advice = "Give each element its own thread, in blocks of 128 or 256. A problem with only a few "
              "hundred elements leaves most of the chip idle.",
    .benchmarks = {KIND_COMPUTE_FP32, KIND_PATTERN_OCCUPANCY},
    .measured = warps_measured,
    .on_paper = warps_on_paper,
},
{
    .id = "bandwidth",
    .title = "Bandwidth",
    .other_names = "memory, memory bandwidth, global memory, vram, dram, hbm, gddr, stream",
    .question = "How fast can the GPU reach its own memory?",
    .idea = "A kernel's arrays lie in memory chips beside the processor. Bandwidth is how many "
            "bytes a second can pass between the two. Most kernels do so little with each number "
            "that the bandwidth sets their speed, and the arithmetic does not.",
    .code = "// The \"triad\": 8 bytes read and 4 written by each thread.\n"
            "__global__ void triad(float *c, float *a, float *b) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    c[i] = a[i] + 2 * b[i];\n"
            "}",
    .experiment = "Kernels read, write, copy and combine arrays that are too large for any cache. "
                  "Bytes read and bytes written both count.",
    .advice = "Count the bytes that your kernel reads and writes, and divide by its time. If that is "
              "near the bandwidth, only moving fewer bytes will make it faster.",
    .benchmarks = {KIND_MEMORY_READ, KIND_MEMORY_WRITE, KIND_MEMORY_COPY, KIND_MEMORY_TRIAD},
    .bars = {KIND_MEMORY_READ, KIND_MEMORY_WRITE, KIND_MEMORY_COPY, KIND_MEMORY_TRIAD},
    .measured = bandwidth_measured,
    .on_paper = bandwidth_on_paper,
},
{
    .id = "coalescing",
    .title = "Coalescing",
    .other_names = "coalesced, coalesce, memory coalescing, strides, strided, access patterns, "
                   "random access",
    .question = "Does it matter which thread reads which address?",
    .idea = "Memory is fetched in pieces of 32 bytes or more, never one number at a time. When the "
            "threads of a warp read neighbouring numbers, their reads are merged, or coalesced, "
            "into a few pieces. When they read far apart, each needs a piece of its own, and most "
            "of what is fetched is thrown away.",
    .code = "// With a stride of 1, neighbours read neighbours.\n"
            "__global__ void gather(float *out, float *in, int stride) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    out[i] = in[i * stride];\n"
            "}",
    .experiment = "Neighbouring threads read 4-byte words that lie further and further apart. Then "
                  "they read chunks of growing size in random order. Only the bytes that were "
                  "asked for count. Mind the axes: equal steps along them often multiply.",
    .advice = "Let threadIdx.x run along the last index of an array, a[row][threadIdx.x], and prefer "
              "an array for each field to an array of structs.",
    .benchmarks = {KIND_PATTERN_STRIDE, KIND_PATTERN_RANDOM},
    .measured = coalescing_measured,
    .on_paper = coalescing_on_paper,
},
{
    .id = "caches",
    .title = "Caches",
    .other_names = "l1, l2, l1 cache, l2 cache, caching, hierarchy, memory hierarchy, working set",
    .question = "Why is a small array faster to read than a large one?",
    .idea = "A cache is a small, fast memory on the chip that keeps what was read lately. Each SM "
            "has its own, the L1, and all share a larger one, the L2. A cache helps only if the data "
            "is read again before other data has pushed it out. The data that a kernel keeps coming "
            "back to is its working set.",
    .code = "// However many threads run, they share n numbers.\n"
            "__global__ void look_up(float *out, float *table, int n) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    out[i] = table[i % n];\n"
            "}",
    .experiment = "All SMs read one working set again and again, and the set grows. Each step down "
                  "in the curve is a cache that it has outgrown. An upright line marks where a "
                  "cache's rate ends, which need not be its size.",
    .advice = "Work on a large problem in tiles that fit a cache, and finish with each tile before "
              "you go on. Distrust a benchmark whose arrays fit the L2.",
    .benchmarks = {KIND_CACHE_CURVE, KIND_CACHE_L1, KIND_CACHE_L2},
    .measured = caches_measured,
    .on_paper = caches_on_paper,
},
{
    .id = "latency",
    .title = "Latency and occupancy",
    .other_names = "occupancy, memory latency, latency hiding, little's law, littles law",
    .question = "If one read is slow, how can a GPU be fast?",
    .idea = "Latency is the wait for one read. A GPU does not shorten that wait, but hides it: while "
            "one warp waits, its SM runs another. That takes many warps. Occupancy is how many an "
            "SM has, as a share of the most that it can hold.",
    .code = "// Each read needs the one before, so no waits overlap.\n"
            "__global__ void chase(int *next, int *end, int steps) {\n"
            "    int at = 0;\n"
            "    for (int k = 0; k < steps; k++) at = next[at];\n"
            "    *end = at;\n"
            "}",
    .experiment = "One thread follows a chain of addresses through more and more data. Then more and "
                  "more threads read at once, each with one 16-byte read under way.",
    .advice = "Keep many reads under way: more threads, or several independent reads in each. A "
              "kernel that needs many registers or much shared memory fits fewer warps on an SM.",
    .benchmarks = {KIND_LATENCY_CURVE, KIND_LATENCY_L1, KIND_LATENCY_L2, KIND_LATENCY_MEMORY,
                   KIND_PATTERN_OCCUPANCY},
    .measured = latency_measured,
    .on_paper = latency_on_paper,
},
{
    .id = "banks",
    .title = "Shared memory and banks",
    .other_names = "shared, shared memory, smem, lds, local memory, bank conflicts, conflicts",
    .question = "How fast is shared memory, and what spoils it?",
    .idea = "Each SM has a small scratch memory, which the threads of a block share and your code "
            "fills. It is divided into banks, 32 on most GPUs, and neighbouring words lie in "
            "neighbouring banks. A bank serves one word at a time, so threads of a warp that want "
            "different words from one bank must take turns.",
    .code = "// One block of 32 x 32 threads swaps rows and columns.\n"
            "__global__ void transpose(float *out, float *in) {\n"
            "    // With [32][32], a column would lie in one bank.\n"
            "    __shared__ float tile[32][33];\n"
            "    int x = threadIdx.x, y = threadIdx.y;\n"
            "    tile[y][x] = in[y * 32 + x];\n"
            "    __syncthreads(); // wait until the tile is full\n"
            "    out[y * 32 + x] = tile[x][y];\n"
            "}",
    .experiment = "Threads read shared memory 1, 2, 4 and up to 32 words apart, so that more and "
                  "more of them meet in one bank.",
    .advice = "Put data that a block uses many times into shared memory. If threads walk down its "
              "columns, make each row one word longer, as the 33 does above.",
    .benchmarks = {KIND_PATTERN_BANKS},
    .measured = banks_measured,
    .on_paper = banks_on_paper,
},
{
    .id = "divergence",
    .title = "Divergence",
    .other_names = "branch, branches, branching, branch divergence, warp divergence, divergent, simt",
    .question = "What does a branch cost?",
    .idea = "A warp takes one instruction at a time. If its threads disagree at an `if`, it runs "
            "one side while the other threads sit idle, and then the other side. This is called "
            "divergence. A branch on which the whole warp agrees costs almost nothing.",
    .code = "__global__ void branch(float *x) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    // Neighbours disagree. On i / 64 % 2 they would agree.\n"
            "    if (i % 2) x[i] = sinf(x[i]);\n"
            "    else       x[i] = expf(x[i]);\n"
            "}",
    .experiment = "Every thread does the same amount of arithmetic, but neighbouring threads are "
                  "sent down 1, 2, 4 and up to 32 different paths.",
    .advice = "Sort or group the work so that neighbouring threads take the same path. A test for "
              "the end of an array is harmless, since it splits one warp at most.",
    .benchmarks = {KIND_PATTERN_DIVERGENCE},
    .measured = divergence_measured,
    .on_paper = divergence_on_paper,
},
{
    .id = "transfers",
    .title = "Transfers",
    .other_names = "pcie, copy, copies, memcpy, cudamemcpy, pinned, pinned memory, pageable, host, "
                   "data transfers, memory transfers, host link",
    .question = "What does it cost to get data to the GPU?",
    .idea = "The CPU and its memory are called the host. A card has memory of its own, so data must "
            "be copied there, usually over PCIe. The GPU copies directly only from pinned memory, which "
            "the system has promised not to move. Ordinary, pageable memory is first copied into a "
            "pinned buffer by the driver.",
    .code = "void prepare(float **host, float **gpu, size_t bytes) {\n"
            "    cudaMallocHost(host, bytes); // pinned, unlike malloc\n"
            "    cudaMalloc(gpu, bytes);\n"
            "}\n"
            "void send(float *gpu, float *host, size_t bytes) {\n"
            "    cudaMemcpy(gpu, host, bytes, cudaMemcpyHostToDevice);\n"
            "}",
    .experiment = "Copies of growing size go to the GPU. Large ones, from pinned and from pageable "
                  "memory, are held against the GPU's reads of its own memory.",
    .advice = "Copy data over once, do all the work there, and bring back only the result. Join "
              "small copies into large ones.",
    .benchmarks = {KIND_LINK_H2D_SWEEP, KIND_TRANSFER_H2D_PINNED, KIND_TRANSFER_H2D_PAGEABLE,
                   KIND_MEMORY_READ},
    .bars = {KIND_MEMORY_READ, KIND_TRANSFER_H2D_PINNED, KIND_TRANSFER_H2D_PAGEABLE},
    .measured = transfers_measured,
    .on_paper = transfers_on_paper,
},
{
    .id = "roofline",
    .title = "The roofline",
    .other_names = "roofline model, roof line, ridge, intensity, arithmetic intensity, flops, "
                   "memory bound, compute bound",
    .question = "Is a kernel limited by memory or by arithmetic?",
    .idea = "Divide a kernel's operations (FLOP) by the bytes that it moves. With few operations a "
            "byte, it waits for memory, and more arithmetic is free. With many, the cores are the "
            "limit. Drawn as speed against operations a byte, the two limits make a slope and a "
            "flat roof, which meet at the ridge.",
    .code = "// 8 bytes moved, and 2 operations for each step.\n"
            "__global__ void work(float *x, float a, int steps) {\n"
            "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
            "    float v = x[i];\n"
            "    for (int k = 0; k < steps; k++) v = v * a + 1;\n"
            "    x[i] = v;\n"
            "}",
    .experiment = "One kernel copies an array, and does more and more multiply-adds on each number "
                  "on the way.",
    .advice = "Find your kernel's side of the ridge before you tune it. On the left, move fewer "
              "bytes, as by joining two kernels into one. On the right, do less arithmetic.",
    .benchmarks = {KIND_ROOFLINE_FP32},
    .measured = roofline_measured,
    .on_paper = roofline_on_paper,
},
{
    .id = "tensor",
    .title = "Tensor cores and mixed precision",
    .other_names = "tensor cores, tensorcores, matrix cores, matrix engines, precision, mixed precision, "
                   "half, half precision, amp, fp8, fp16, bf16, tf32, fp32, fp64, wmma, matmul",
    .question = "What do you gain by computing with fewer digits?",
    .idea = "A 64-bit number (FP64) keeps about 16 digits, FP32 keeps 7, FP16 and TF32 keep 3, BF16 "
            "2 and FP8 one. Tensor cores, which newer GPUs have, do one thing: multiply small "
            "matrices, mostly of the shorter kinds. Mixed precision multiplies short numbers, but "
            "adds up in FP32, so that a long sum does not drown in rounding.",
    .code = "#include <mma.h>\n"
            "using namespace nvcuda::wmma;\n"
            "// One warp multiplies 16 x 16 matrices: FP16 in, FP32 out.\n"
            "__global__ void multiply(float *c, half *a, half *b) {\n"
            "    fragment<matrix_a, 16, 16, 16, half, row_major> fa;\n"
            "    fragment<matrix_b, 16, 16, 16, half, row_major> fb;\n"
            "    fragment<accumulator, 16, 16, 16, float> sum;\n"
            "    load_matrix_sync(fa, a, 16);\n"
            "    load_matrix_sync(fb, b, 16);\n"
            "    fill_fragment(sum, 0);\n"
            "    mma_sync(sum, fa, fb, sum); // 4,096 multiply-adds\n"
            "    store_matrix_sync(c, sum, 16, mem_row_major);\n"
            "}",
    .experiment = "Each kind of number that the GPU has is multiplied and added flat out. The "
                  "numbers stay on the chip, so memory plays no part.",
    .advice = "Leave matrix products to a library, which uses tensor cores where there are any. "
              "Shorter numbers also mean fewer bytes to move, on every GPU. Check that your answers "
              "survive the rounding.",
    .benchmarks = {KIND_COMPUTE_FP64, KIND_COMPUTE_FP32, KIND_COMPUTE_FP16, KIND_TENSOR_TF32,
                   KIND_TENSOR_FP16, KIND_TENSOR_BF16, KIND_TENSOR_FP8},
    .bars = {KIND_COMPUTE_FP64, KIND_COMPUTE_FP32, KIND_COMPUTE_FP16, KIND_TENSOR_TF32,
             KIND_TENSOR_FP16, KIND_TENSOR_BF16, KIND_TENSOR_FP8},
    .measured = tensor_measured,
    .on_paper = tensor_on_paper,
},
{
    .id = "gpus",
    .title = "Several GPUs",
    .other_names = "several, several gpus, multi gpu, multigpu, multi, multiple gpus, two gpus, "
                   "dual gpu, peers, peer to peer, p2p, nvlink, sli",
    .question = "Do two GPUs make one that is twice as large?",
    .idea = "No. Each GPU has its own memory and runs its own kernels, so your program must divide "
            "the work, and copy whatever one needs from another. With peer access, such a copy goes "
            "straight from GPU to GPU. Without it, the copy passes through the host's memory.",
    .code = "// on0 was allocated on GPU 0, and on1 on GPU 1.\n"
            "void pass_on(float *on1, float *on0, size_t bytes) {\n"
            "    int can;\n"
            "    cudaSetDevice(0);\n"
            "    cudaDeviceCanAccessPeer(&can, 0, 1);\n"
            "    if (can) cudaDeviceEnablePeerAccess(1, 0); // once\n"
            "    cudaMemcpyPeer(on1, 1, on0, 0, bytes);\n"
            "}",
    .experiment = "One GPU copies to a second, with peer access and without. That is held against "
                  "its reads of its own memory.",
    .advice = "Divide the work so that each GPU computes much and exchanges little. "
              "`gpugauge topo --measure` times every pair in a machine.",
    .benchmarks = {KIND_MEMORY_READ},
    .bars = {KIND_MEMORY_READ, KIND_PEER_BANDWIDTH, KIND_PEER_BANDWIDTH_STAGED},
    .needs_pair = true,
    .measured = gpus_measured,
    .on_paper = gpus_on_paper,
},
{
    .id = "exercise",
    .title = "Your turn",
    .other_names = "your turn, examples, program, profile, profiling, practice, heat",
    .question = "Can you find what holds a program back?",
    .idea = "`examples/heat.cu` comes with gpugauge, in its source and beside its installed docs. It "
            "lets heat spread round a ring, one kernel for each step, and makes a mistake that "
            "nearly everyone makes once. Build it, guess where its time goes, and then look.",
    .advice = "The first run copies the whole ring to the GPU and back at every step, so expect "
              "transfers to take most of its time. The cure leaves the ring on the GPU. The kernel "
              "is the same in both: which lesson tells what limits it now?",
    .on_paper = exercise_on_paper,
},
};
/* clang-format on */

const size_t lesson_count = ARRAY_SIZE(lessons);
