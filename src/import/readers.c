#include "import/import.h"
#include "import/reader.h"

/* A line goes to the first that claims it. */
#define READERS(X)                                                                                 \
    X(device_query)                                                                                \
    X(bandwidth_test)                                                                              \
    X(nvbandwidth)                                                                                 \
    X(nvbandwidth_json) X(p2p) X(stream) X(clpeak) X(smi_table) X(smi_query) X(smi_topo)

#define DECLARE(name) extern const struct reader name##_reader;
#define ADDRESS(name) &name##_reader,
READERS(DECLARE)
const struct reader *const readers[] = {READERS(ADDRESS) NULL};

const char *import_tool_at(size_t index, const char **about)
{
    for (size_t i = 0; readers[i]; i++) {
        *about = readers[i]->about;
        if (*about && index-- == 0)
            return readers[i]->listed_as ? readers[i]->listed_as : readers[i]->tool;
    }
    return NULL;
}

const char *import_tool_names(struct pool *pool)
{
    const char *names = NULL, *name, *about;
    for (size_t i = 0; (name = import_tool_at(i, &about)); i++)
        names = pool_join(pool, names, import_tool_at(i + 1, &about) ? ", " : " or ", name);
    return names;
}
