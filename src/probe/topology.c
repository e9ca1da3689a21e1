#include "probe/topology.h"

#include "catalogue/pcie.h"
#include "probe/sysfs.h"
#include "probe/topology_tree.h"

struct wired_gpu {
    struct device *device;
    struct part *part; /* NULL if the tree does not show it */
};

struct wiring {
    struct report *report;
    struct pool *pool; /* scratch */
    struct pci_tree tree;
    struct wired_gpu *gpus;
    size_t gpu_count;
    bool is_virtual;
    bool acs_unread;
};

static void find_gpus(struct wiring *wiring)
{
    for (size_t i = 0; i < wiring->report->device_count; i++) {
        struct wired_gpu gpu = {wiring->report->devices[i], NULL};
        const char *address = facts_text(&gpu.device->facts, FACT_PCI_ADDRESS);
        for (size_t p = 0; p < wiring->tree.count; p++)
            if (text_equal(wiring->tree.parts[p]->address, address))
                gpu.part = wiring->tree.parts[p];
        if (!device_is_cpu(gpu.device))
            POOL_PUSH(wiring->pool, wiring->gpus, wiring->gpu_count, gpu);
    }
}

static struct pcie_link link_by_driver(const struct device *device)
{
    struct pcie_link link = pcie_link_of(device);
    return pcie_link_was_seen(link) ? link : (struct pcie_link){UNKNOWN, UNKNOWN, PCIE_UNKNOWN};
}

/* A hop is marked only if it holds the GPU back: where all are alike, none is the narrowest. */
static void mark_narrowest(const struct wiring *wiring, const struct wired_gpu *gpu)
{
    struct link_end card = pci_read_link(wiring->pool, gpu->part->lower_end, "max");
    double lanes = fmin(card.width, facts_number(&gpu->device->facts, FACT_PCIE_WIDTH_CARD));
    double best = pcie_rate(card.generation, lanes);
    struct part *narrowest = NULL;
    for (struct part *hop = gpu->part; hop; hop = hop->parent) {
        best = fmax(best, hop_rate(hop->link));
        if (known(hop_rate(hop->link)) &&
            (!narrowest || hop_rate(hop->link) <= hop_rate(narrowest->link)))
            narrowest = hop;
    }
    if (narrowest && hop_rate(narrowest->link) < best)
        narrowest->narrowest = true;
}

static void describe_gpu(const struct wiring *wiring, const struct wired_gpu *gpu)
{
    struct facts *facts = &gpu->device->facts;
    struct part *part = gpu->part;

    /* The driver also knows of a limit that the firmware has set. */
    struct pcie_link link = link_by_driver(gpu->device);
    part->link.generation = fmin(part->link.generation, link.generation);
    part->link.width = known_or(part->link.width, link.width);
    if (!facts_find(facts, FACT_NUMA_NODE))
        facts_set_number(facts, FACT_NUMA_NODE, part->place->numa_node, SOURCE_SYSTEM);
    const char *iommu =
        sysfs_text(wiring->pool, sysfs_pci_folder(wiring->pool, part->address), "iommu_group/type");
    if (text_starts(iommu, "DMA"))
        facts_set_text(facts, FACT_IOMMU, "translated", SOURCE_SYSTEM);
    else if (text_equal(iommu, "identity"))
        facts_set_text(facts, FACT_IOMMU, "passthrough", SOURCE_SYSTEM);
    if (wiring->is_virtual)
        return;

    for (const struct part *above = part; above; above = above->parent)
        if (above->kind == PART_ROOT_PORT)
            facts_set_text(facts, FACT_UPLINK, above->address, SOURCE_SYSTEM);
    mark_narrowest(wiring, gpu);
}

static bool shares_its_board(const struct device *device)
{
    return facts_number(&device->facts, FACT_GPUS_PER_BOARD) > 1 ||
           facts_true(&device->facts, FACT_MULTI_GPU_BOARD);
}

/* The switch on a board of several GPUs, or NULL. */
static const struct part *board_of(const struct wiring *wiring, const struct wired_gpu *gpu)
{
    const struct part *above = gpu->part ? gpu->part->parent : NULL;
    bool on_board = above && above->kind == PART_SWITCH && shares_its_board(gpu->device);
    return on_board && !wiring->is_virtual ? above : NULL;
}

static void set_hop(struct facts *facts, struct hop hop)
{
    facts_set_number(facts, FACT_PCIE_GENERATION, hop.generation, SOURCE_SYSTEM);
    facts_set_number(facts, FACT_PCIE_WIDTH, hop.width, SOURCE_SYSTEM);
}

static void describe_node(struct node *node, const struct part *part)
{
    facts_set_text(&node->facts, FACT_PCI_ADDRESS, part->address, SOURCE_SYSTEM);
    facts_set_text(&node->facts, FACT_INTERFACES, part->interfaces, SOURCE_SYSTEM);
    facts_set_number(&node->facts, FACT_PCIE_WIDTH_MAX, part->link.width_max, SOURCE_SYSTEM);
    set_hop(&node->facts, part->link);
    if (part->narrowest)
        facts_set_flag(&node->facts, FACT_NARROWEST, true, SOURCE_DERIVED);
}

static struct node *add_gpu_node(struct report *report, const struct device *device, int depth)
{
    struct node *node = report_add_node(report, "gpu", device->name, depth);
    node->device = device->id;
    return node;
}

static void add_part_nodes(const struct wiring *wiring, const struct part *part, int depth)
{
    static const char *const kinds[] = {[PART_ROOT_PORT] = "root-port",
                                        [PART_SWITCH] = "switch",
                                        [PART_NIC] = "nic",
                                        [PART_NVSWITCH] = "nvswitch"};
    const char *kind = kinds[part->kind], *name = part->interfaces;
    for (const struct part *above = part->parent; above; above = above->parent)
        depth++;

    /* The slices of a MIG card share one part. */
    for (size_t i = 0; i < wiring->gpu_count; i++) {
        const struct wired_gpu *gpu = &wiring->gpus[i];
        if (gpu->part == part)
            describe_node(add_gpu_node(wiring->report, gpu->device, depth), part);
        if (board_of(wiring, gpu) == part) {
            kind = "board";
            name = gpu->device->name;
        }
    }
    if (part->kind != PART_GPU)
        describe_node(report_add_node(wiring->report, kind, name, depth), part);
}

static bool same_number(double a, double b)
{
    return known_or(a, -1) == known_or(b, -1);
}

/* Adds the socket and the NUMA node unless `before` has, and returns the depth below them. */
static int add_place_nodes(const struct wiring *wiring, const struct bridge_place *place,
                           const struct bridge_place *before)
{
    struct report *report = wiring->report;
    bool new_socket = !before || !same_number(place->socket, before->socket);
    bool new_node = new_socket || !same_number(place->numa_node, before->numa_node);
    int depth = 1 + known(place->socket);

    if (known(place->socket) && new_socket) {
        const char *name = pool_printf(wiring->pool, "Socket %.0f", place->socket);
        if (place->processor)
            name = pool_join(wiring->pool, name, ", ", place->processor);
        report_add_node(report, "socket", name, 1);
    }
    if (known(place->numa_node) && new_node) {
        const char *name = pool_printf(wiring->pool, "NUMA node %.0f", place->numa_node);
        facts_set_number(&report_add_node(report, "numa", name, depth)->facts, FACT_NUMA_NODE,
                         place->numa_node, SOURCE_SYSTEM);
    }
    return depth + known(place->numa_node);
}

/* Switches on NVLink 5 are no PCI devices, and a guest may be shown none. */
static void add_unseen_fabric(const struct wiring *wiring)
{
    size_t joined = 0;
    for (size_t i = 0; i < wiring->tree.count; i++)
        if (wiring->tree.parts[i]->kind == PART_NVSWITCH)
            return;
    for (size_t i = 0; i < wiring->gpu_count; i++)
        joined += facts_number(&wiring->gpus[i].device->facts, FACT_NVSWITCH_LINKS) > 0;
    if (joined)
        report_add_node(wiring->report, "nvswitch", "NVSwitch fabric, not on this PCI bus", 1);
}

static void add_nodes(const struct wiring *wiring)
{
    struct report *report = wiring->report;
    struct part *const *parts = wiring->tree.parts;
    report_add_node(report, "machine", report->host, 0);
    for (size_t i = 0; i < wiring->tree.count; i++)
        add_part_nodes(wiring, parts[i],
                       add_place_nodes(wiring, parts[i]->place, i ? parts[i - 1]->place : NULL));

    for (size_t i = 0; i < wiring->gpu_count; i++) {
        const struct device *device = wiring->gpus[i].device;
        if (wiring->gpus[i].part)
            continue;
        struct facts *facts = &add_gpu_node(report, device, 1)->facts;
        struct pcie_link link = link_by_driver(device);
        facts_set_text(facts, FACT_PCI_ADDRESS, facts_text(&device->facts, FACT_PCI_ADDRESS),
                       SOURCE_DRIVER);
        facts_set_number(facts, FACT_PCIE_GENERATION, link.generation, SOURCE_DRIVER);
        facts_set_number(facts, FACT_PCIE_WIDTH, link.width, SOURCE_DRIVER);
    }
    add_unseen_fabric(wiring);
}

/* Where the ways up from two parts meet, or NULL if they do so only inside the CPU. */
static const struct part *junction_of(const struct part *a, const struct part *b)
{
    for (; a; a = a->parent)
        for (const struct part *above = b; above; above = above->parent)
            if (above == a)
                return a;
    return NULL;
}

static const char *path_word(const struct part *a, const struct part *b)
{
    if (junction_of(a, b))
        return a->parent == b->parent ? "PIX" : "PXB";
    if (a->place == b->place)
        return "PHB";
    bool one_node = a->place->numa_node == b->place->numa_node &&
                    same_number(a->place->socket, b->place->socket);
    return one_node ? "NODE" : "SYS";
}

/* Gives the link the rate of its narrowest hop, and the ports whose ACS redirects its traffic. */
static void follow_path(struct wiring *wiring, struct link *link, const struct part *from,
                        const struct part *to)
{
    const struct part *ends[] = {from, to}, *junction = junction_of(from, to), *narrowest = from;
    bool all_known = true;
    for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
        for (const struct part *hop = ends[i];
             hop && hop != junction && hop->kind != PART_ROOT_PORT; hop = hop->parent) {
            all_known = all_known && known(hop_rate(hop->link));
            if (hop_rate(hop->link) < hop_rate(narrowest->link))
                narrowest = hop;

            enum answer redirects =
                junction && hop->port ? pci_port_redirects(wiring->pool, hop->port) : ANSWER_NO;
            wiring->acs_unread |= redirects == ANSWER_UNKNOWN;
            if (redirects == ANSWER_YES)
                facts_add_word(&link->facts, FACT_ACS_REDIRECT, hop->port, SOURCE_SYSTEM);
        }
    }
    if (!all_known)
        return;
    set_hop(&link->facts, narrowest->link);
    facts_set_number(&link->facts, FACT_PATH_RATE, hop_rate(narrowest->link), SOURCE_DERIVED);
}

static enum answer on_same_board(const struct wiring *wiring, const struct wired_gpu *a,
                                 const struct wired_gpu *b)
{
    const struct facts *one = &a->device->facts, *other = &b->device->facts;
    if (board_of(wiring, a) && board_of(wiring, b))
        return board_of(wiring, a) == board_of(wiring, b) ? ANSWER_YES : ANSWER_NO;
    if (facts_number(one, FACT_GPUS_PER_BOARD) == 1 ||
        facts_number(other, FACT_GPUS_PER_BOARD) == 1)
        return ANSWER_NO;

    double id = facts_number(one, FACT_BOARD_ID), other_id = facts_number(other, FACT_BOARD_ID);
    if (shares_its_board(a->device) && shares_its_board(b->device) && known(id) && known(other_id))
        return id == other_id ? ANSWER_YES : ANSWER_NO;
    return ANSWER_UNKNOWN;
}

static void describe_link(struct wiring *wiring, const struct wired_gpu *from,
                          const struct wired_gpu *to)
{
    const struct device *a = from->device, *b = to->device;
    struct link *link = report_find_link(wiring->report, a->id, b->id, a->host);
    if (!link)
        link = report_add_link(wiring->report, a->id, b->id, a->host);
    if (from->part && from->part == to->part)
        return;

    if (link->same_board == ANSWER_UNKNOWN)
        link->same_board = on_same_board(wiring, from, to);
    if (!from->part || !to->part)
        return;
    if (!link->path)
        link->path = path_word(from->part, to->part);
    if (!link_is_nvlink(link) && !wiring->is_virtual)
        follow_path(wiring, link, from->part, to->part);
}

static void add_notes(const struct wiring *wiring)
{
    const char *hidden = NULL;
    for (size_t i = 0; i < wiring->gpu_count; i++) {
        const struct device *device = wiring->gpus[i].device;
        if (!wiring->gpus[i].part && !facts_true(&device->facts, FACT_INTEGRATED))
            hidden = pool_join(wiring->pool, hidden, ", ", device->id);
    }

    if (wiring->is_virtual)
        report_add_note(wiring->report,
                        "This is a virtual machine. Its sockets, PCI tree and PCIe paths are what "
                        "the hypervisor presents, and the real wiring may differ.%s",
                        wiring->gpu_count > 1 ? " Only measured rates show which GPUs are close."
                                              : "");
    if (hidden)
        report_add_note(wiring->report,
                        "The system's PCI tree does not show %s, as is usual in sandboxes and "
                        "under WSL2, so the hops to the host are unknown.",
                        hidden);
    if (wiring->acs_unread)
        report_add_note(wiring->report, "Only root can read whether ACS is on in the PCIe "
                                        "switches, so that was not checked.");
}

static struct wiring wiring_of(struct report *report)
{
    struct wiring wiring = {.report = report, .pool = pool_new()};
    wiring.is_virtual = facts_true(&report->facts, FACT_VIRTUAL_MACHINE);
    wiring.tree = topology_tree_read(wiring.pool, report);
    find_gpus(&wiring);

    /* The rate of an emulated port is made up. */
    for (size_t i = 0; i < wiring.tree.count && !wiring.is_virtual; i++) {
        struct part *part = wiring.tree.parts[i];
        const char *gpu = part->kind == PART_GPU ? part->address : NULL;
        if (part->port)
            part->link = pci_hop(wiring.pool, part->port, part->lower_end, gpu);
    }
    for (size_t i = 0; i < wiring.gpu_count; i++)
        if (wiring.gpus[i].part)
            describe_gpu(&wiring, &wiring.gpus[i]);

    return wiring;
}

void topology_describe(struct report *report)
{
    struct wiring wiring = wiring_of(report);
    add_nodes(&wiring);
    for (size_t from = 0; from < wiring.gpu_count; from++)
        for (size_t to = 0; to < wiring.gpu_count; to++)
            if (from != to)
                describe_link(&wiring, &wiring.gpus[from], &wiring.gpus[to]);
    add_notes(&wiring);
    pool_free(wiring.pool);
}

void topology_describe_pcie_links(struct report *report)
{
    bool any = false;
    for (size_t i = 0; i < report->link_count; i++)
        any |= !link_is_nvlink(report->links[i]);
    if (!any)
        return;

    struct wiring wiring = wiring_of(report);
    const struct wired_gpu *end = wiring.gpus + wiring.gpu_count;
    for (const struct wired_gpu *from = wiring.gpus; from < end; from++)
        for (const struct wired_gpu *to = wiring.gpus; to < end; to++)
            if (report_find_link(report, from->device->id, to->device->id, NULL))
                describe_link(&wiring, from, to);
    pool_free(wiring.pool);
}
