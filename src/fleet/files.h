/* The files that a fleet is read from. */
#ifndef GG_FLEET_FILES_H
#define GG_FLEET_FILES_H

#include "fleet/digest.h"
#include "fleet/fleet.h"

struct fleet_file {
    const char *path;
    const char *host;   /* for a log, or a report that names none */
    bool beside_report; /* found in a folder next to a .json of its name: perhaps that run's text */

    /* What reading it came to; neither if it was judged. */
    const char *damage;
    bool passed_over;
};

struct fleet_files {
    struct fleet_file *items;
    size_t count;
    bool any_damaged; /* once they are read */
};

/*
 * Lists each file once, in the natural order of their names. Folders are searched to any depth,
 * less hidden entries. Fails with ERROR_INPUT for a path that is not there.
 */
bool fleet_files_list(struct pool *pool, const char *const *paths, size_t path_count,
                      struct fleet_files *files, struct error *error);

/* Reads several at a time, and marks those damaged or passed over. False if it was cancelled. */
bool fleet_read(const struct fleet_request *request, struct fleet_files *files,
                struct digest *digest);

#endif
