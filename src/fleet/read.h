/* Reads a fleet's files into its digest, several at a time. */
#ifndef GG_FLEET_READ_H
#define GG_FLEET_READ_H

#include "fleet/digest.h"
#include "fleet/files.h"
#include "fleet/fleet.h"

/* Marks the files that are damaged or passed over. Returns false if it was cancelled. */
bool fleet_read(const struct fleet_request *request, struct fleet_files *files,
                struct digest *digest);

#endif
