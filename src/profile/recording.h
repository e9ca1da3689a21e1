/* Reads the messages of the program's processes into a tally. */
#ifndef GG_PROFILE_RECORDING_H
#define GG_PROFILE_RECORDING_H

#include "os/inbox.h"
#include "profile/span.h"
#include "profile/tally.h"

struct recording;

/* `origin_s` is the clock_now_s of the program's start. `sink` may be NULL. */
struct recording *recording_new(struct pool *pool, double origin_s, const struct span_sink *sink);

/* A record that makes no sense is passed over: the program may have written over our memory. */
void recording_take(struct recording *recording, const struct inbox_message *message);

struct tally *recording_finish(struct recording *recording, double wall_s);

#endif
