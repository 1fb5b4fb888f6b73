// Cutting an input into records, in any framing of framer.h.
#ifndef ENGINE_ENVELOPE_FRAMING_H
#define ENGINE_ENVELOPE_FRAMING_H

#include "engine/envelope/input.h"

enum { PBW_TFRECORD_HEADER_SIZE = 12, PBW_FRAME_HEADER_MAX = 12, PBW_FRAME_TRAILER_MAX = 4 };

typedef struct pbw_frames {
  pbw_input input;
  pbw_framing framing;
  uint64_t max_record_size;    // At most INT64_MAX, so that no sum of sizes overflows.
  uint64_t record;             // The latest one's number.
  uint64_t last_filled;        // That of the latest which was not empty.
  pbw_text_position position;  // Of the window, in a framing for text.
  // Where the lengths of damaged records lead to, and how many of those overlap.
  uint64_t doubted_end;
  uint32_t doubt_count;
  bool is_cold;  // Its bytes are not in the processor's cache, as those that were just read are.
  bool is_done;
  bool is_part;  // Its window ends after a record, but perhaps not with the file.
  bool ends_lines_with_cr;
  bool no_checksums;
  // Once the end of a text was reached, the window starts with what followed its last record.
  bool has_closing;
  size_t closing_size;
} pbw_frames;

typedef struct pbw_frame {
  pbw_bytes bytes;  // In the input's window.
  uint64_t offset;  // Of `bytes`.
  pbw_text_position position;
  size_t header_size;  // What comes just before `bytes`. Only for text, and for a marker.
  bool has_trailer;    // Only for text.
  bool is_marker;      // It is no record, but a tombstone or the status of a call.
  bool is_compressed;  // On its own, as a gRPC message may be.
  bool is_cut;         // Set with a failure: `bytes` is what there is of the record.
  bool is_no_record;   // Set with a failure that came between records.
} pbw_frame;

// What Kafka has for a deleted key: a length of -1, and no value.
static inline bool pbw_is_tombstone(const pbw_frames* frames, const pbw_frame* frame) {
  return frame->is_marker && frames->framing == PBW_FRAMING_U32BE;
}

// The next record, with its checksums verified, or PBW_END. Errors have an offset or a line and the
// record's number, but no file. After one, the next call goes on where that is possible.
PBW_MUST_USE pbw_status pbw_frames_next(pbw_frames* frames, pbw_frame* frame, pbw_error** error);

// The quick way: up to `count` records, or a little over `size` bytes of them, that are whole in
// the window, sound and not compressed. It never reads or fails. After 0, pbw_frames_next deals
// with whatever comes next.
size_t pbw_frames_take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size);
// A copy that never reads, frees or reports anything on the original's behalf.
pbw_frames pbw_frames_borrow(const pbw_frames* frames);

// Consumes at least one record, and those after it that are already in the window, up to about
// `size` bytes. `part` gets a copy that reads just those, and borrows the input's chunk.
PBW_MUST_USE pbw_status pbw_frames_split(pbw_frames* frames, size_t size, pbw_frames* part,
                                         pbw_frame* frame, pbw_error** error);

// Waits for the first record, and returns a copy that reads what is in the window, borrowing it.
pbw_frames pbw_frames_preview(pbw_frames* frames);

// A reader of just these bytes, which it borrows.
pbw_frames pbw_frames_of(pbw_bytes bytes, pbw_framing framing);

// `flags` is the first byte of the frame's header. Adds a warning if the call failed.
PBW_MUST_USE pbw_status pbw_read_call_status(char flags, pbw_bytes content, pbw_error** warning,
                                             pbw_error** error);

bool pbw_is_tfrecord_header(const char header[PBW_TFRECORD_HEADER_SIZE]);
// Consumes what comes before the next such header. False if that was all of the input.
bool pbw_skip_to_tfrecord_header(pbw_input* input);

#endif
