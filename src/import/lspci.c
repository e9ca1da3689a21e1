/* lspci at any verbosity, with or without numbers, and the lines that people grep out of it. */
#include "catalogue/pcie.h"
#include "import/reader.h"
#include "probe/pci.h"

struct pci_link {
    double best_generation, best_width, generation, width;
    bool narrowed; /* lspci says so */
};

static const struct pci_link no_link = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, false};

/* An address, or the lines from one "LnkCap" to the next where a grep has dropped the addresses. */
struct pci_entry {
    struct log_gpu *gpu; /* NULL for anything else, and until a bare address shows a link */
    enum { ENTRY_HEADLESS, ENTRY_BARE, ENTRY_NAMED } heading;
    size_t domain, bus, slot;
    bool has_switch_on_chip; /* of AMD or Intel, whose GPUs have one */
    bool is_upstream_port, in_capabilities;
    struct pci_link link;
};

struct lspci {
    bool started;
    struct pci_entry entry;
    struct pci_link above; /* of the last switch that may be on a GPU's chip */
    struct pci_link *headless;
    size_t headless_count, acs_ports, acs_redirects;
};

struct heading {
    size_t domain, bus, slot, function;
    const char *rest; /* the class, a colon, and the name; or nothing */
};

static bool scan_heading(const char *line, struct heading *at)
{
    size_t length = strspn(line, DIGITS "abcdef:.");
    *at = (struct heading){.rest = line + length + (line[length] == ' ')};
    if ((line[length] && line[length] != ' ') || (*at->rest && !strstr(at->rest, ": ")))
        return false;
    bool scanned =
        length == strlen("00:00.0")
            ? scan(line, "%x:%x.%u", &at->bus, &at->slot, &at->function)
            : length >= strlen("0000:00:00.0") && length <= strlen("00000:00:00.0") &&
                  scan(line, "%x:%x:%x.%u", &at->domain, &at->bus, &at->slot, &at->function);
    return scanned && at->bus <= 0xFF && at->slot <= 0x1F && at->function <= 7;
}

static enum claim claim(const char *line)
{
    struct heading at;
    return scan_heading(line, &at) ? CLAIM_LINE : CLAIM_NONE;
}

static unsigned vendor_in(const char *text)
{
    if (strstr(text, "NVIDIA") || strstr(text, "10de:"))
        return PCI_VENDOR_NVIDIA;
    if (strstr(text, "AMD/ATI") || strstr(text, "1002:") || strstr(text, "Device 1470"))
        return PCI_VENDOR_AMD;
    return strstr(text, "Intel") || strstr(text, "8086:") ? PCI_VENDOR_INTEL : 0;
}

static bool is_gpu(const struct heading *at, unsigned vendor)
{
    bool displays = scan_any(at->rest, PATTERNS("VGA compatible", "3D controller",
                                                "Display controller", "0300:", "0302:", "0380:"));
    bool computes = scan_any(at->rest, PATTERNS("Processing accelerators", "1200:"));
    bool in_processor = vendor == PCI_VENDOR_INTEL && at->bus == 0;
    return vendor && !in_processor && at->function == 0 && !strstr(at->rest, "ES1000") &&
           (displays || (computes && vendor == PCI_VENDOR_AMD));
}

/* "3D controller [0302]: NVIDIA Corporation GH100 [H100 PCIe] [10de:2331] (rev a1)" */
static void identify(struct parser *parser, struct log_gpu *gpu, const char *text, unsigned vendor)
{
    const char *maker = pci_vendor_name(vendor), *name = strstr(text, ": ");
    const char *id = strstr(name, pool_printf(parser->pool, "%04x:", vendor));
    const char *unnamed = strstr(name, "Device "), *revision = strstr(name, "(rev ");
    size_t number;
    gpu_set_text(gpu, FACT_VENDOR, maker);
    if (vendor != PCI_VENDOR_NVIDIA)
        gpu->backend = "opencl";
    if ((id && scan(id + strlen("10de:"), "%x", &number)) ||
        (unnamed && scan(unnamed, "Device %x", &number)))
        gpu_set_text(gpu, FACT_PCI_ID, pool_printf(parser->pool, "%04x:%04zx", vendor, number));
    if (revision && scan(revision, "(rev %x)", &number) && number != 0xff)
        gpu_set_text(gpu, FACT_PCI_REVISION, pool_printf(parser->pool, "%02zx", number));

    const char *interface = strstr(name, "(prog-if"); /* whose name is in brackets too */
    for (const char *at = strchr(name, '['); at && !(interface && at > interface);
         at = strchr(at + 1, '[')) {
        struct span product = {at + 1, strcspn(at + 1, "[]")};
        bool whole = product.text[product.length] == ']'; /* mail wraps long lines */
        if (whole && !text_starts(product.text, "AMD") && product.text != id && !gpu->bus_name)
            gpu->bus_name =
                pool_printf(parser->pool, "%s %s", maker, parser_quote(parser, product));
    }
}

static void set_link(struct parser *parser, struct log_gpu *gpu, struct pci_link link)
{
    if (link.narrowed && link.width == 8)
        link.best_width = known_or(link.best_width, 16);
    gpu_set_number(gpu, FACT_PCIE_GENERATION_CARD, link.best_generation);
    gpu_set_number(gpu, FACT_PCIE_WIDTH_MAX, link.best_width);
    gpu_set_number(gpu, FACT_PCIE_GENERATION, link.generation);
    gpu_set_number(gpu, FACT_PCIE_WIDTH, link.width);
    if (link.width < link.best_width)
        gpu_set_flag(gpu, FACT_PCIE_DOWNGRADED, true);
    else if (link.narrowed)
        parser_note(parser,
                    "lspci calls a link of x%.0f downgraded. Its LnkCap line would say from what.",
                    link.width);

    if (link.generation == link.best_generation)
        gpu_set_number(gpu, FACT_PCIE_GENERATION_MAX, link.generation);
    else if (link.generation < link.best_generation)
        parser_note(
            parser,
            "A link was at PCIe %.0f of the card's %.0f. An idle GPU does that to save power, "
            "so only a reading under load can show an old slot or a poor riser.",
            link.generation, link.best_generation);
}

static struct log_gpu *gpu_of(struct parser *parser, struct pci_entry *entry)
{
    if (!entry->gpu && entry->heading == ENTRY_BARE) {
        entry->gpu = parser_new_gpu(parser, NO_NUMBER);
        gpu_set_address(entry->gpu, entry->domain, entry->bus, entry->slot);
    }
    return entry->gpu;
}

static void end_entry(struct parser *parser, struct lspci *state)
{
    struct pci_entry *entry = &state->entry;
    bool has_link = known(entry->link.width) || known(entry->link.best_width);
    if (has_link && entry->heading == ENTRY_HEADLESS) {
        POOL_PUSH(parser->pool, state->headless, state->headless_count, entry->link);
    } else if (has_link && gpu_of(parser, entry)) {
        /* The link behind a switch on the chip is made up. */
        bool behind = entry->has_switch_on_chip && known(state->above.width);
        set_link(parser, entry->gpu, behind ? state->above : entry->link);
        state->above = no_link;
    } else if (entry->is_upstream_port) {
        state->above = entry->has_switch_on_chip ? entry->link : no_link;
    }
    *entry = (struct pci_entry){.link = no_link};
}

static void begin_entry(struct parser *parser, struct pci_entry *entry, const struct heading *at)
{
    unsigned vendor = vendor_in(at->rest);
    entry->heading = *at->rest || at->function ? ENTRY_NAMED : ENTRY_BARE;
    entry->domain = at->domain;
    entry->bus = at->bus;
    entry->slot = at->slot;
    entry->has_switch_on_chip = vendor == PCI_VENDOR_AMD || vendor == PCI_VENDOR_INTEL;
    entry->is_upstream_port = strstr(at->rest, "Upstream Port");
    if (!is_gpu(at, vendor) || !(entry->gpu = parser_new_gpu(parser, NO_NUMBER)))
        return;
    gpu_set_address(entry->gpu, at->domain, at->bus, at->slot);
    identify(parser, entry->gpu, at->rest, vendor);
}

/* A link that is down has no width, and a function that does not answer has all ones. */
static void read_link(const char *line, double *generation, double *width)
{
    double speed, lanes;
    const char *at = strstr(line, "Width x");
    if (scan(line, "*Speed %nGT/s", &speed))
        *generation = pcie_generation_of(speed * 1e9);
    if (at && scan(at, "Width x%n", &lanes) && lanes >= 1 && lanes <= 32)
        *width = lanes;
}

/* A text that ends in "x1" may have been cut out of "x16". */
static bool ends_in_width(const struct parser *parser, const char *line)
{
    return parser->on_last_line && scan(line, "*Width x1$");
}

/* The flags stay set until someone clears them. These five break a link; UnsupReq is harmless. */
static void read_uncorrected(struct log_gpu *gpu, const char *line)
{
    static const char *const fatal[] = {" DLP+", " SDES+", " FCP+", " RxOF+", " MalfTLP+"};
    static const char *const lesser[] = {" TLP+", " CmpltTO+", " ECRC+"};
    for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
        if (strstr(line, fatal[i]))
            gpu_add_to_number(gpu, FACT_PCIE_FATAL, 1);
    for (size_t i = 0; i < ARRAY_SIZE(lesser); i++)
        if (strstr(line, lesser[i]))
            gpu_add_to_number(gpu, FACT_PCIE_NONFATAL, 1);
}

static void read_window(struct parser *parser, struct log_gpu *gpu, const char *line)
{
    static const char units[] = "KMGT";
    const char *size = strstr(line, "[size="), *unit;
    size_t number;
    if (strstr(line, "<unassigned") || strstr(line, "<ignored")) {
        bool numbered = scan(line, "Region %u:", &number) && number < 6;
        facts_add_word(&gpu->device->facts, FACT_BAR_UNASSIGNED,
                       numbered ? pool_printf(parser->pool, "BAR%zu", number) : "a BAR",
                       SOURCE_LOG);
    } else if (size && scan(size, "[size=%u%r", &number, &unit) && *unit && strchr(units, *unit)) {
        double bytes = (double)number * pow(KIB, (double)(strchr(units, *unit) - units + 1));
        gpu_set_number(gpu, FACT_BAR_BYTES,
                       fmax(bytes, facts_number(&gpu->device->facts, FACT_BAR_BYTES)));
    }
}

static void read_of_gpu(struct parser *parser, struct pci_entry *entry, const char *line)
{
    struct span driver;
    if (strstr(line, "(rev ff)") || scan(line, "!!! Unknown header type 7f"))
        gpu_set_flag(entry->gpu, FACT_BUS_SILENT, true);
    else if (scan(line, "Kernel driver in use: %w", &driver))
        gpu_set_text(entry->gpu, FACT_KERNEL_DRIVER, parser_quote(parser, driver));
    else if (scan(line, "UESta:"))
        read_uncorrected(entry->gpu, line);
    else if (scan(line, "Capabilities: <access denied"))
        parser_note(parser, "lspci shows links and errors only to root: run `sudo lspci -vv`.");
    else if (!entry->in_capabilities && strstr(line, "Memory at ")) /* later ones are SR-IOV's */
        read_window(parser, entry->gpu, line);
}

static void read_line(struct parser *parser, const char *line)
{
    struct lspci *state = parser->state;
    struct pci_entry *entry = &state->entry;
    struct pci_link *link = &entry->link;
    struct heading at;
    if (!state->started)
        *state = (struct lspci){true, .entry.link = no_link, .above = no_link};

    if (scan_heading(line, &at)) {
        end_entry(parser, state);
        begin_entry(parser, entry, &at);
    } else if (scan(line, "LnkCap:")) {
        if (known(link->best_width) || known(link->width))
            end_entry(parser, state);
        read_link(line, &link->best_generation, &link->best_width);
    } else if (scan(line, "LnkSta:") && !ends_in_width(parser, line)) {
        if (known(link->width))
            end_entry(parser, state);
        read_link(line, &link->generation, &link->width);
        link->narrowed = known(link->width) && strstr(strstr(line, "Width x"), "(downgraded)");
    } else if (scan(line, "ACSCtl:") && strstr(line, "CmpltRedir")) {
        state->acs_ports++;
        state->acs_redirects += strstr(line, "ReqRedir+") || strstr(line, "CmpltRedir+");
    } else if (scan(line, "Capabilities: [")) {
        entry->in_capabilities = true;
        entry->is_upstream_port |= strstr(line, "Upstream Port") != NULL;
    }
    if (entry->gpu)
        read_of_gpu(parser, entry, line);
}

/* A grep of the whole bus has disks and bridges among its links, and nothing tells them apart. */
static void take_headless_links(struct parser *parser, const struct lspci *state)
{
    bool all_wide = parser->run.count == 0;
    for (size_t i = 0; i < state->headless_count; i++)
        all_wide &= state->headless_count == 1 ||
                    known_or(state->headless[i].best_width, state->headless[i].width) == 16;
    for (size_t i = 0; all_wide && i < state->headless_count; i++)
        set_link(parser, parser_new_gpu(parser, NO_NUMBER), state->headless[i]);
    if (!all_wide && state->headless_count) {
        parser_note(parser, "The text does not say which of lspci's links are those of GPUs, so "
                            "they are not judged. Give it whole.");
        parser->shows_machine = true;
    }
}

static void finish(struct parser *parser)
{
    struct lspci *state = parser->state;
    if (!state->started)
        return;
    end_entry(parser, state);
    take_headless_links(parser, state);
    parser->shows_machine |= state->acs_ports > 0;
    if (state->acs_redirects)
        parser_note(parser,
                    "ACS redirects peer traffic up to the CPU at %zu of the %zu ports shown. That "
                    "slows copies only where such a port is on a switch between GPUs or network "
                    "cards; `gpugauge topo`, run as root, tells.",
                    state->acs_redirects, state->acs_ports);
    else if (state->acs_ports)
        parser_note(parser, "ACS redirects at none of the %zu ports shown.", state->acs_ports);
}

const struct log_reader lspci_reader = {
    .tool = "lspci",
    .listed_as = "lspci -vv",
    .about = "Links, memory windows, error flags, ACS, and GPUs that do not answer.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct lspci),
    .marks = PATTERNS("LnkCap: ", "LnkSta: ", "ACSCtl: "),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
