/* Lines that no reader took, and that must not be passed over as prose. */
#ifndef GG_IMPORT_UNREAD_H
#define GG_IMPORT_UNREAD_H

#include "base/common.h"

/* Whether `line` holds, anywhere, a GPU's error or a tool's heading as a program spells it. */
bool looks_like_evidence(const char *line);

/* Whether it ends as a row of figures does: in a number with decimals, and perhaps a unit. */
bool looks_like_figures(const char *line);

#endif
