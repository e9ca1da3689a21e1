/*
 * CUPTI serves one client. A second one, such as torch.profiler, would be handed our half-filled
 * buffers and lose the events in them. So the calls with which a client begins are redirected, in
 * the libraries that link CUPTI, and we leave before they go through.
 */
#include "inject.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_CLIENTS 16

/* None of them has more than four arguments, and all of those are pointers. */
typedef unsigned entry_point(void *a, void *b, void *c, void *d);

static void (*before_entry)(void);

#define ENTRY_POINTS(X)                                                                            \
    X(cuptiSubscribe)                                                                              \
    X(cuptiSubscribe_v2) X(cuptiActivityRegisterCallbacks) X(cuptiActivityRegisterTimestampCallback)

#define DEFINE_HOOK(name)                                                                          \
    static entry_point *real_##name;                                                               \
    static unsigned hook_##name(void *a, void *b, void *c, void *d)                                \
    {                                                                                              \
        before_entry();                                                                            \
        return real_##name(a, b, c, d);                                                            \
    }
ENTRY_POINTS(DEFINE_HOOK)

#define LIST_HOOK(name) {#name, hook_##name, &real_##name},
static const struct hook {
    const char *name;
    entry_point *ours, **real;
} hooks[] = {ENTRY_POINTS(LIST_HOOK)};

struct clients {
    unsigned long long loads; /* of libraries, at the last look */
    struct dl_phdr_info items[MOST_CLIENTS];
    size_t count;
};

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */
static const Elf64_Phdr *segment(const struct dl_phdr_info *library, Elf64_Word type)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == type)
            return &library->dlpi_phdr[i];
    return NULL;
}

static const Elf64_Dyn *dynamic_entries(const struct dl_phdr_info *library)
{
    static const Elf64_Dyn none;
    const Elf64_Phdr *dynamic = segment(library, PT_DYNAMIC);
    return dynamic ? (const Elf64_Dyn *)(library->dlpi_addr + dynamic->p_vaddr) : &none;
}

static Elf64_Xword dynamic_value(const struct dl_phdr_info *library, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = dynamic_entries(library); entry->d_tag; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader makes these addresses absolute, except in read-only tables. */
static const void *dynamic_table(const struct dl_phdr_info *library, Elf64_Sxword tag)
{
    Elf64_Addr address = dynamic_value(library, tag);
    return (const void *)(address < library->dlpi_addr ? address + library->dlpi_addr : address);
}

static void redirect(const struct dl_phdr_info *library, Elf64_Addr offset, entry_point *to)
{
    Elf64_Addr page_bytes = (Elf64_Addr)sysconf(_SC_PAGESIZE), page = offset & -page_bytes;
    const Elf64_Phdr *relro = segment(library, PT_GNU_RELRO);
    bool sealed =
        relro && offset >= relro->p_vaddr && page + page_bytes <= relro->p_vaddr + relro->p_memsz;
    if (sealed && mprotect((void *)(library->dlpi_addr + page), page_bytes, PROT_READ | PROT_WRITE))
        return;
    *(entry_point **)(library->dlpi_addr + offset) = to;
    if (sealed)
        mprotect((void *)(library->dlpi_addr + page), page_bytes, PROT_READ);
}
/* NOLINTEND(performance-no-int-to-ptr) */

static void redirect_calls(const struct dl_phdr_info *library, void *handle, Elf64_Sxword table,
                           Elf64_Sxword table_bytes)
{
    const Elf64_Rela *relocations = dynamic_table(library, table);
    const Elf64_Sym *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    size_t count = dynamic_value(library, table_bytes) / sizeof(*relocations);
    for (size_t i = table == DT_RELA ? dynamic_value(library, DT_RELACOUNT) : 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        for (const struct hook *hook = hooks; *name == 'c' && hook < hooks + ARRAY_SIZE(hooks);
             hook++) {
            entry_point *real = text_equal(name, hook->name) ? dlsym(handle, name) : NULL;
            if (!real)
                continue;
            *hook->real = real;
            redirect(library, relocations[i].r_offset, hook->ours);
        }
    }
}

static int note_client(struct dl_phdr_info *library, size_t bytes, void *context)
{
    (void)bytes;
    struct clients *clients = context;
    const char *names = dynamic_table(library, DT_STRTAB);
    for (const Elf64_Dyn *entry = dynamic_entries(library); entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED && text_starts(names + entry->d_un.d_val, "libcupti") &&
            clients->count < MOST_CLIENTS)
            clients->items[clients->count++] = *library;
    return 0;
}

static int count_loads(struct dl_phdr_info *library, size_t bytes, void *loads)
{
    (void)bytes;
    *(unsigned long long *)loads = library->dlpi_adds;
    return 1;
}

void hooks_install(void (*before)(void))
{
    static struct clients clients;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == clients.loads)
        return;

    before_entry = before;
    clients = (struct clients){.loads = loads};
    dl_iterate_phdr(note_client, &clients);
    for (const struct dl_phdr_info *client = clients.items; client < clients.items + clients.count;
         client++) {
        /* This waits for a library that another thread is still loading, and keeps it loaded. */
        void *handle =
            dlopen(*client->dlpi_name ? client->dlpi_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        redirect_calls(client, handle, DT_JMPREL, DT_PLTRELSZ);
        redirect_calls(client, handle, DT_RELA, DT_RELASZ);
    }
}
