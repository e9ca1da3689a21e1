/* Boards that carry several GPUs. */
#ifndef GG_CATALOGUE_BOARD_H
#define GG_CATALOGUE_BOARD_H

#include "model/report.h"

/* Raises `dual-gpu-board` on the first GPU of each such kind of board on each host. */
void board_raise_findings(struct report *report);

#endif
