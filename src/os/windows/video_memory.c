/* A `struct video_adapter *` is DXGI's IDXGIAdapter3. */
#include "os/video_memory.h"

#include "os/dynlib.h"
#include "os/windows/system.h"

#define COBJMACROS
#include <initguid.h>

#include <dxgi1_4.h>

static IDXGIFactory1 *open_factory(void)
{
    struct dxgi {
        __typeof__(CreateDXGIFactory1) *CreateDXGIFactory1;
    } dxgi;
    static const struct dynlib_symbol symbol = DYNLIB_REQUIRED(struct dxgi, CreateDXGIFactory1);
    void *factory = NULL;
    bool opened = dynlib_load("dxgi.dll", &symbol, 1, &dxgi, NULL) &&
                  SUCCEEDED(dxgi.CreateDXGIFactory1(&IID_IDXGIFactory1, &factory));
    return opened ? factory : NULL;
}

static bool is_wanted(IDXGIAdapter1 *adapter, uint64_t luid, unsigned pci_vendor)
{
    DXGI_ADAPTER_DESC1 about;
    return SUCCEEDED(IDXGIAdapter1_GetDesc1(adapter, &about)) &&
           (luid ? memcmp(&about.AdapterLuid, &luid, sizeof(luid)) == 0
                 : about.VendorId == pci_vendor);
}

struct video_adapter *video_adapter_open(uint64_t luid, unsigned pci_vendor)
{
    IDXGIFactory1 *factory = open_factory();
    if (!factory)
        return NULL;

    void *found = NULL;
    size_t count = 0;
    IDXGIAdapter1 *adapter;
    for (UINT i = 0; SUCCEEDED(IDXGIFactory1_EnumAdapters1(factory, i, &adapter)); i++) {
        if (is_wanted(adapter, luid, pci_vendor) && count++ == 0)
            IDXGIAdapter1_QueryInterface(adapter, &IID_IDXGIAdapter3, &found);
        IDXGIAdapter1_Release(adapter);
    }
    IDXGIFactory1_Release(factory);
    if (count == 1)
        return found;
    video_adapter_close(found);
    return NULL;
}

struct video_memory video_memory_now(struct video_adapter *adapter)
{
    IDXGIAdapter3 *dxgi = (IDXGIAdapter3 *)adapter;
    DXGI_QUERY_VIDEO_MEMORY_INFO card, host;
    if (!dxgi ||
        FAILED(
            IDXGIAdapter3_QueryVideoMemoryInfo(dxgi, 0, DXGI_MEMORY_SEGMENT_GROUP_LOCAL, &card)) ||
        FAILED(IDXGIAdapter3_QueryVideoMemoryInfo(dxgi, 0, DXGI_MEMORY_SEGMENT_GROUP_NON_LOCAL,
                                                  &host)))
        return (struct video_memory){UNKNOWN, UNKNOWN, UNKNOWN};
    return (struct video_memory){(double)card.Budget, (double)card.CurrentUsage,
                                 (double)host.CurrentUsage};
}

void video_adapter_close(struct video_adapter *adapter)
{
    if (adapter)
        IDXGIAdapter3_Release((IDXGIAdapter3 *)adapter);
}
