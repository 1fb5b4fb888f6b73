// Writes a long list on several threads. Its elements go in batches, each to memory through a
// reader of its own, and from there to the output in order.
//
// A batch that fails is left to the caller, with all after it. So every error is found, worded and
// placed as it is on one thread.
#ifndef ENGINE_FORMAT_COMMON_BATCHES_H
#define ENGINE_FORMAT_COMMON_BATCHES_H

#include "engine/view/view.h"

// What a writer leaves out.
typedef struct pbw_omissions {
  uint64_t dropped;     // Unknown fields.
  uint64_t unresolved;  // Any messages whose type the schema lacks, written with "@value".
} pbw_omissions;

// Writes all that is left of the cursor, on any thread. The context does not change meanwhile.
typedef pbw_status pbw_batch_writer(const void* context, pbw_reader* reader, pbw_out* out,
                                    pbw_cursor* cursor, pbw_omissions* tally);

enum { PBW_LEAST_BATCHED = 512 << 10 };

PBW_INLINE bool pbw_is_worth_batches(const pbw_reader* reader, const pbw_cursor* cursor) {
  return PBW_UNLIKELY(reader->threads > 1) && (cursor->end - cursor->at >= PBW_LEAST_BATCHED ||
                                               cursor->run_end - cursor->run >= PBW_LEAST_BATCHED);
}

// Moves the cursor past what it wrote, without counting it. It stops at the end of a packed run,
// and before an element so large that the lists in it are better shared out.
void pbw_write_batches(pbw_reader* reader, pbw_out* out, pbw_cursor* cursor, pbw_omissions* tally,
                       pbw_batch_writer* write, const void* context);

#endif
