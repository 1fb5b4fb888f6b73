// What is done to a whole output between its framed records and its compression: a text framing's
// first and last bytes, and armor. So records can be framed on any thread, in ignorance of their
// place in the file.
#ifndef ENGINE_ENVELOPE_PACKER_H
#define ENGINE_ENVELOPE_PACKER_H

#include "engine/envelope/codec.h"

// A zeroed one does nothing.
typedef struct pbw_packing {
  pbw_framing framing;          // Whose first separator becomes its opening.
  pbw_compression compression;  // Inside the armor.
  pbw_format armor;
  pbw_spelling spelling;
} pbw_packing;

// A zeroed one may be finished and freed. One that was started must not move.
typedef struct pbw_packer {
  const struct pbw_framer* framer;
  pbw_sink next;
  pbw_encoder encoders[2];  // The compression's and the armor's, either perhaps with no codec.
  bool has_opened;
  pbw_bytes closing;  // The framing's, unless it is replaced.
} pbw_packer;

// What an output of that format and framing needs. Lines, and lone messages, are armored one by
// one.
pbw_packing pbw_packing_for(pbw_format format, pbw_framing framing);

// Puts the packer before the sink, if it has anything to do.
void pbw_packer_start(pbw_packer* packer, const pbw_packing* packing, pbw_sink* sink);
// With PBW_FLUSH_FINISH, it first ends the framing. Returns 0 or an errno value.
int pbw_packer_flush(pbw_packer* packer, pbw_flush flush);
// Leaves it zeroed.
void pbw_packer_free(pbw_packer* packer);

#endif
