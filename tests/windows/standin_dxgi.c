/* A dxgi.dll that gives each GPU's budget, and what the stand-in for CUDA holds of it. */
#include "../standin/machine.h"

#define CONST_VTABLE
#include <dxgi1_4.h>

static IDXGIAdapter3 adapters[MAX_GPUS];

static ULONG WINAPI release_adapter(IDXGIAdapter3 *adapter)
{
    (void)adapter;
    return 1;
}

static HRESULT WINAPI same_adapter(IDXGIAdapter3 *adapter, REFIID kind, void **found)
{
    (void)kind;
    *found = adapter;
    return S_OK;
}

static HRESULT WINAPI describe(IDXGIAdapter3 *adapter, DXGI_ADAPTER_DESC1 *about)
{
    *about = (DXGI_ADAPTER_DESC1){.VendorId = 0x10DE,
                                  .AdapterLuid.LowPart = FIRST_LUID + (DWORD)(adapter - adapters)};
    return S_OK;
}

static HRESULT WINAPI query(IDXGIAdapter3 *adapter, UINT node, DXGI_MEMORY_SEGMENT_GROUP group,
                            DXGI_QUERY_VIDEO_MEMORY_INFO *memory)
{
    int gpu = (int)(adapter - adapters);
    double budget_bytes = gpu_number(gpu, "budget_bytes");
    if (node || !known(budget_bytes))
        return E_INVALIDARG;
    if (machine_enter("QueryVideoMemoryInfo", gpu).skip)
        budget_bytes = 0;

    size_t held = machine_state()->held_bytes[gpu];
    size_t on_card = (size_t)fmin((double)held, gpu_number(gpu, "spills_beyond_bytes"));
    *memory = (DXGI_QUERY_VIDEO_MEMORY_INFO){
        .Budget = (UINT64)budget_bytes,
        .CurrentUsage = group == DXGI_MEMORY_SEGMENT_GROUP_LOCAL ? on_card : held - on_card};
    return S_OK;
}

static HRESULT WINAPI list_adapter(IDXGIFactory1 *factory, UINT index, IDXGIAdapter1 **adapter)
{
    static const IDXGIAdapter3Vtbl functions = {.QueryInterface = same_adapter,
                                                .Release = release_adapter,
                                                .GetDesc1 = describe,
                                                .QueryVideoMemoryInfo = query};
    (void)factory;
    if (index >= (UINT)gpu_count())
        return DXGI_ERROR_NOT_FOUND;
    adapters[index].lpVtbl = &functions;
    *adapter = (IDXGIAdapter1 *)&adapters[index];
    return S_OK;
}

static ULONG WINAPI release_factory(IDXGIFactory1 *factory)
{
    (void)factory;
    return 1;
}

HRESULT WINAPI CreateDXGIFactory1(REFIID kind, void **created)
{
    static const IDXGIFactory1Vtbl functions = {.Release = release_factory,
                                                .EnumAdapters1 = list_adapter};
    static IDXGIFactory1 factory = {&functions};
    (void)kind;
    *created = &factory;
    return S_OK;
}
