// The table of framings. Each is a row, which a file of its own fills in. framing.c drives them.
#ifndef ENGINE_ENVELOPE_FRAMER_H
#define ENGINE_ENVELOPE_FRAMER_H

#include "engine/envelope/framing.h"

// Where a record lies, counted from the start of the window.
typedef struct pbw_extent {
  size_t header;
  uint64_t size;
  size_t trailer;
  size_t header_lines;  // Only where each record is a line.
  bool is_compressed;
  bool is_marker;  // See pbw_frame.
  bool may_go_on;  // Only the end of the window ends it.
} pbw_extent;

typedef enum pbw_outcome {
  PBW_WHOLE,
  PBW_NOTHING,  // The input has ended.
  PBW_CUT_HEADER,
  PBW_CUT_RECORD,
  PBW_BAD_HEADER,
  PBW_TOO_LARGE,
} pbw_outcome;

// Reads the header at the start of `bytes`, which is not empty. PBW_WHOLE is said of the header.
typedef pbw_outcome pbw_header_reader(const pbw_frames* frames, pbw_bytes bytes, pbw_extent* found);
// Whether the trailer matches the record, which it follows.
typedef bool pbw_verifier(const pbw_frames* frames, pbw_bytes record);

// A function that a framing has no use for is NULL.
typedef struct pbw_framer {
  const char* name;
  const char* endings;  // Of the files that have it, parted by spaces.
  pbw_format format;    // What its records usually are, or AUTO.
  unsigned formats;     // If it is for text: a bit for each format that it can hold.
  // A record follows its length, which `read_header` reads. Else `measure` looks for its end: that
  // widens the window as far as needed, and consumes only what comes before the record.
  pbw_header_reader* read_header;
  pbw_outcome (*measure)(pbw_frames* frames, pbw_extent* found);
  // See pbw_take_prefixed. Every row with `read_header` has it.
  size_t (*take)(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size);
  // Explains PBW_BAD_HEADER. If it finds a way on, it moves there and clears `is_done`.
  pbw_status (*fail_header)(pbw_frames* frames, const pbw_extent* found, pbw_error** error);
  pbw_verifier* verify;
  // Of a record that claims `size` bytes and is cut or fails `verify`: where another starts, or 0.
  size_t (*find_cut)(pbw_frames* frames, size_t size, bool is_whole);

  // Fails for a record that cannot be framed so.
  pbw_status (*check)(pbw_bytes record, pbw_error** error);
  // What goes before and after a record. Each returns the size that it wrote.
  size_t (*write_header)(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]);
  size_t (*write_trailer)(pbw_bytes record, char trailer[PBW_FRAME_TRAILER_MAX]);
  // If a header starts with `separator`, the writer turns the first one into `opening` or nothing.
  char separator;
  char opening;
  const char* closing;  // After the last record.
  const char* empty;    // All of a file with no record.
} pbw_framer;

extern const pbw_framer pbw_delimited_framer, pbw_tfrecord_framer, pbw_grpc_framer,
    pbw_lines_framer, pbw_u32be_framer, pbw_u32le_framer, pbw_u64be_framer, pbw_u64le_framer,
    pbw_concatenated_framer, pbw_array_framer, pbw_separated_framer, pbw_documents_framer,
    pbw_sstable_framer;
// Indexed by pbw_framing, as far as pbw_framing_name knows it.
extern const pbw_framer* const pbw_framers[];

PBW_INLINE size_t pbw_total_size(const pbw_extent* found) {
  return found->header + found->size + found->trailer;
}

// A trailer: a line break, unless the record ends in one.
size_t pbw_write_line_end(pbw_bytes record, char trailer[PBW_FRAME_TRAILER_MAX]);

// Fails for the stretch from the offset `start` to the window, which is given up.
pbw_status pbw_fail_stretch(const pbw_input* input, const char* cause, uint64_t start,
                            pbw_error** error);

// The hot loop, which each row inlines around its own header. Consumes records that are whole in
// the window, until it has `count` or has passed `size` bytes, and returns how many. With `records`
// it stops before one that is unsound or compressed; with NULL it reads only the headers.
PBW_INLINE size_t pbw_take_prefixed(pbw_frames* frames, pbw_bytes* records, size_t count,
                                    size_t size, pbw_header_reader* read_header,
                                    pbw_verifier* verify) {
  enum { kCacheLine = 64, kLookAhead = 4096 };
  const char* at = frames->input.at;
  const char* end = frames->input.end;
  const char* stop = at + PBW_MIN(size, (size_t)(end - at));
  const char* fetched = at;
  bool is_cold = frames->is_cold || (!records && frames->input.resident);
  size_t taken = 0, filled = 0;
  for (; taken < count && at < stop; taken++) {
    pbw_bytes rest = {at, (size_t)(end - at)};
    pbw_extent found = {0};
    if (PBW_UNLIKELY(read_header(frames, rest, &found) != PBW_WHOLE || found.is_marker ||
                     found.size > frames->max_record_size || pbw_total_size(&found) > rest.size))
      break;
    pbw_bytes record = {at + found.header, found.size};
    if (records && PBW_UNLIKELY(found.is_compressed || (verify && !verify(frames, record)))) break;
    at += pbw_total_size(&found);
    if (found.size) filled = taken + 1;
    if (records) records[taken] = record;
    if (!is_cold) continue;
    // Each header tells where the next is, so left alone they would wait for memory in turn.
    const char* wanted = at + PBW_MIN((size_t)(end - at), (size_t)kLookAhead);
    for (fetched = PBW_MAX(fetched, at); fetched < wanted; fetched += kCacheLine)
      __builtin_prefetch(fetched);
  }
  frames->input.at = at;
  if (filled) frames->last_filled = frames->record + filled;
  frames->record += taken;
  return taken;
}

// The size of a 0x1E that starts the input, with a byte-order mark before it; or 0.
size_t pbw_measure_first_separator(pbw_input* input);

#endif
