#include "import/import.h"
#include "import/reader.h"

/* A line goes to the first that claims it. */
#define READERS(X)                                                                                 \
    X(bandwidth_test)                                                                              \
    X(device_query)                                                                                \
    X(nvbandwidth)                                                                                 \
    X(nvbandwidth_json) X(p2p) X(stream) X(clpeak) X(smi_table) X(smi_query) X(smi_topo)

#define DECLARE(name) extern const struct reader name##_reader;
#define ADDRESS(name) &name##_reader,
READERS(DECLARE)
const struct reader *const readers[] = {READERS(ADDRESS) NULL};

const char *import_tool_names(struct pool *pool)
{
    const char *names = NULL, *last = NULL;
    for (size_t i = 0; readers[i]; i++) {
        const char *name = readers[i]->listed_as ? readers[i]->listed_as : readers[i]->tool;
        if (last && !text_equal(name, last))
            names = pool_join(pool, names, ", ", last);
        last = name;
    }
    return pool_join(pool, names, " or ", last);
}
