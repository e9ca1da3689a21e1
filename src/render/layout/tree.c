/* The wiring, from the machine down to each GPU. */
#include "render/layout/parts.h"

#define DEEPEST_BRANCH 16

static const char *node_title(const struct node *node)
{
    static const char *const words[][2] = {
        {"machine", "Machine"},
        {"socket", "Socket"},
        {"numa", "NUMA node"},
        {"root-port", "Root port"},
        {"switch", "PCIe switch"},
        {"board", "Board"},
        {"gpu", "GPU"},
        {"nic", "Network card"},
        {"nvswitch", "NVSwitch"},
    };
    if (node->device)
        return node->device;
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (text_equal(words[i][0], node->kind))
            return words[i][1];
    return node->kind;
}

static const char *link_words(struct page_builder *builder, const struct facts *facts)
{
    double generation = facts_number(facts, FACT_PCIE_GENERATION);
    double width = facts_number(facts, FACT_PCIE_WIDTH);
    const char *words =
        known(generation) ? pool_printf(builder->pool, "Gen%.0f", generation) : NULL;
    if (known(width))
        words = pool_join(builder->pool, words, " ", pool_printf(builder->pool, "x%.0f", width));
    return words;
}

static struct branch branch_of(struct page_builder *builder, const struct node *node,
                               size_t deepest)
{
    struct page *page = builder->page;
    const char *title = node_title(node), *detail = node->name;
    if (detail && strncasecmp(detail, title, strlen(title)) == 0) {
        title = detail;
        detail = NULL;
    }
    const char *interfaces = facts_text(&node->facts, FACT_INTERFACES);
    if (interfaces && !text_equal(interfaces, detail))
        detail = detail ? pool_join(builder->pool, interfaces, ": ", detail) : interfaces;
    const char *address = facts_text(&node->facts, FACT_PCI_ADDRESS);
    if (address && (builder->verbose || !detail))
        detail = pool_join(builder->pool, detail, " ", address);

    return (struct branch){
        .depth = (size_t)fmin(fmax(node->depth, 0), (double)deepest),
        .title = page_text(page, title),
        .detail = page_text(page, detail),
        .link = link_words(builder, &node->facts),
        .narrowest = facts_true(&node->facts, FACT_NARROWEST),
        .prominent = text_equal(node->kind, "gpu"),
    };
}

/* "18 (all to an NVSwitch)" */
static const char *nvlink_words(struct page_builder *builder, const struct device *device)
{
    double links = facts_number(&device->facts, FACT_NVLINKS);
    double switched = facts_number(&device->facts, FACT_NVSWITCH_LINKS);
    if (!(links > 0))
        return known(links) ? "none" : "unknown";
    const char *words = page_quantity(builder->page, links, NULL);
    if (switched > 0)
        words = pool_printf(builder->pool, "%s (%s to an NVSwitch)", words,
                            switched == links ? "all" : grouped(switched, 0).text);
    return words;
}

/* NVLinks connect GPUs directly, which a tree cannot show, so they are listed under it. */
static void add_nvlinks(struct page_builder *builder)
{
    const struct report *report = builder->report;
    const char *list = NULL, *first = NULL;
    bool any = false, alike = true;
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const char *words = nvlink_words(builder, device);
        first = first ? first : words;
        alike &= text_equal(words, first);
        any |= facts_number(&device->facts, FACT_NVLINKS) > 0;
        list =
            pool_join(builder->pool, list, "; ", pool_join(builder->pool, device->id, " ", words));
    }
    if (any)
        page_add_paragraph(builder->page, TONE_MUTED, "NVLinks that are up%s: %s.",
                           alike ? ", on each GPU" : "", alike ? first : list);
}

void add_tree(struct page_builder *builder)
{
    const struct report *report = builder->report;
    if (report->node_count == 0)
        return;

    page_add(builder->page, BLOCK_TITLE, "Wiring");
    struct block *tree = page_add(builder->page, BLOCK_TREE, NULL);
    for (size_t i = 0; i < report->node_count; i++) {
        size_t deepest = i ? min_size(tree->branches[i - 1].depth + 1, DEEPEST_BRANCH) : 0;
        POOL_PUSH(builder->pool, tree->branches, tree->branch_count,
                  branch_of(builder, report->nodes[i], deepest));
    }
    add_nvlinks(builder);
}
