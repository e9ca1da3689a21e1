/*
 * A parallel tool prints one text for the GPUs of several hosts, and names the host of each rank.
 * Such GPUs wait here until it is known which of the paste's hosts, if any, they belong to.
 */
#ifndef GG_IMPORT_RANKS_H
#define GG_IMPORT_RANKS_H

#include "import/gpu_list.h"

#define MOST_RANKS 16384 /* of one paste */

struct rank_hosts;

struct rank_hosts *rank_hosts_new(void);

/* Adds the GPUs of one run on one host. Past MOST_RANKS they only count as unread. */
void rank_hosts_add(struct rank_hosts *hosts, const char *name, struct gpu_list *run);

/*
 * Moves the GPUs of the host `name` to `list`. A text with no labels, which `is_whole_text` says,
 * is also from the only host that its ranks name. Returns whether others are left.
 */
bool rank_hosts_claim(struct rank_hosts *hosts, const char *name, bool is_whole_text,
                      struct gpu_list *list);

/* Adds the unclaimed hosts to `report`, and frees `hosts`. Returns whether there were any. */
bool rank_hosts_close(struct rank_hosts *hosts, struct report *report);

#endif
