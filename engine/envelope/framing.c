#include "engine/envelope/framer.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/base/limits.h"
#include "engine/wire/wire.h"
#include "pbwalk/stream.h"

// ---- The table ----

static pbw_outcome measure_whole(pbw_frames* frames, pbw_extent* found) {
  pbw_input_fill(&frames->input, UINT64_MAX);
  *found = (pbw_extent){.size = pbw_input_window(&frames->input).size, .may_go_on = true};
  return frames->input.failure ? PBW_CUT_RECORD : PBW_WHOLE;
}

const pbw_framer* const pbw_framers[] = {
    [PBW_FRAMING_AUTO] = &(const pbw_framer){.name = "auto"},
    [PBW_FRAMING_SINGLE] = &(const pbw_framer){.name = "single", .measure = measure_whole},
    [PBW_FRAMING_DELIMITED] = &pbw_delimited_framer,
    [PBW_FRAMING_TFRECORD] = &pbw_tfrecord_framer,
    [PBW_FRAMING_GRPC] = &pbw_grpc_framer,
    [PBW_FRAMING_LINES] = &pbw_lines_framer,
    [PBW_FRAMING_U32BE] = &pbw_u32be_framer,
    [PBW_FRAMING_U32LE] = &pbw_u32le_framer,
    [PBW_FRAMING_U64BE] = &pbw_u64be_framer,
    [PBW_FRAMING_U64LE] = &pbw_u64le_framer,
    [PBW_FRAMING_CONCATENATED] = &pbw_concatenated_framer,
    [PBW_FRAMING_ARRAY] = &pbw_array_framer,
    [PBW_FRAMING_SEPARATED] = &pbw_separated_framer,
    [PBW_FRAMING_DOCUMENTS] = &pbw_documents_framer,
    [PBW_FRAMING_SSTABLE] = &pbw_sstable_framer,
};

const char* pbw_framing_name(int framing) {
  return (size_t)framing < PBW_COUNT(pbw_framers) ? pbw_framers[framing]->name : NULL;
}

PBW_INLINE const pbw_framer* framer_of(const pbw_frames* frames) {
  return pbw_framers[frames->framing];
}

size_t pbw_write_line_end(pbw_bytes record, char trailer[PBW_FRAME_TRAILER_MAX]) {
  trailer[0] = '\n';
  return !record.size || record.data[record.size - 1] != '\n';
}

// ---- Finding a record ----

PBW_INLINE pbw_outcome measure(pbw_frames* frames, pbw_extent* found) {
  const pbw_framer* framer = framer_of(frames);
  pbw_input* input = &frames->input;
  *found = (pbw_extent){0};
  if (frames->is_done) return PBW_NOTHING;
  if (framer->measure) return framer->measure(frames, found);
  pbw_outcome outcome = PBW_NOTHING;
  for (size_t size = 1; pbw_input_fill(input, size); size = pbw_input_window(input).size + 1) {
    outcome = framer->read_header(frames, pbw_input_window(input), found);
    if (outcome != PBW_CUT_HEADER) break;
  }
  if (outcome != PBW_WHOLE) return outcome;
  if (found->size > frames->max_record_size) return PBW_TOO_LARGE;
  return pbw_input_fill(input, pbw_total_size(found)) ? PBW_WHOLE : PBW_CUT_RECORD;
}

PBW_INLINE void consume(pbw_frames* frames, const pbw_extent* found) {
  if (frames->framing == PBW_FRAMING_LINES) {
    frames->position.lines += found->header_lines + 1;
  } else if (framer_of(frames)->formats) {
    pbw_text_position_pass(&frames->position, (pbw_bytes){frames->input.at, pbw_total_size(found)});
  }
  frames->input.at += pbw_total_size(found);
  frames->record += !found->is_marker;
  if (found->size) frames->last_filled = frames->record;
  frames->is_done = frames->framing == PBW_FRAMING_SINGLE;
}

// ---- Faults ----

static const char* plural(uint64_t count) { return count == 1 ? "" : "s"; }

static pbw_status locate(const pbw_frames* frames, pbw_status status, uint64_t offset,
                         pbw_error** error) {
  if (frames->framing == PBW_FRAMING_SINGLE) {
    if (status == PBW_ERROR_DATA) pbw_error_set_offset(error, frames->input.end_offset);
    return status;
  }
  pbw_error_set_offset(error, offset);
  pbw_error_set_record(error, frames->record);
  return status;
}

pbw_status pbw_fail_stretch(const pbw_input* input, const char* cause, uint64_t start,
                            pbw_error** error) {
  uint64_t end = pbw_input_offset(input);
  char sequel[64] = "no record follows";
  if (input->at < input->end)
    snprintf(sequel, sizeof sequel, "the next record starts at byte %" PRIu64, end);
  return pbw_fail(error, PBW_ERROR_DATA, "%s; %" PRIu64 " bytes are lost, and %s", cause,
                  end - start, sequel);
}

static pbw_status fail_cut(const pbw_frames* frames, const pbw_extent* found, pbw_error** error) {
  uint64_t missing = pbw_total_size(found) - pbw_input_window(&frames->input).size;
  return pbw_fail(error, PBW_ERROR_DATA,
                  "the file is cut inside a record of %" PRIu64 " byte%s: %" PRIu64 " %s missing",
                  found->size, plural(found->size), missing,
                  missing == 1 ? "byte is" : "bytes are");
}

// If that is all that is left of the input.
static const char* name_filler(pbw_input* input) {
  enum { kLongestPadding = 64 << 10 };
  if (!pbw_name_filler(pbw_input_window(input))) return NULL;
  pbw_input_fill(input, kLongestPadding + 1);
  return !input->supply.read && !input->failure ? pbw_name_filler(pbw_input_window(input)) : NULL;
}

// What there is of a record before the position `end`.
static pbw_frame frame_before(const pbw_input* input, const pbw_extent* found, size_t end) {
  return (pbw_frame){
      .bytes = {input->at + found->header, PBW_MIN(end - found->header, found->size)},
      .offset = pbw_input_offset(input) + found->header,
      .is_cut = end < pbw_total_size(found)};
}

// Consumes a record up to `cut`, where another starts.
static pbw_status fail_interrupted(pbw_frames* frames, const pbw_extent* found, size_t cut,
                                   pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  uint64_t start = pbw_input_offset(input);
  *frame = frame_before(input, found, cut);
  input->at += cut;
  frames->record++;
  pbw_status status = pbw_fail_stretch(input, "the record is cut short by another", start, error);
  return locate(frames, status, start, error);
}

// Consumes the record.
PBW_COLD static pbw_status fail_checksum(pbw_frames* frames, const pbw_extent* found,
                                         pbw_frame* frame, pbw_error** error) {
  size_t cut = framer_of(frames)->find_cut(frames, pbw_total_size(found), true);
  if (cut) return fail_interrupted(frames, found, cut, frame, error);
  *frame = frame_before(&frames->input, found, pbw_total_size(found));
  consume(frames, found);
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA,
                               "the record of %" PRIu64 " byte%s does not match its checksum",
                               found->size, plural(found->size));
  return locate(frames, status, frame->offset - found->header, error);
}

PBW_COLD static pbw_status stop(pbw_frames* frames, pbw_outcome why, const pbw_extent* found,
                                pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  if (input->failure && pbw_error_status(input->failure) == PBW_ERROR_CANCELLED) {
    *frame = (pbw_frame){.is_no_record = true};
    return pbw_input_take_failure(input, error);
  }
  const pbw_framer* framer = framer_of(frames);
  if (why == PBW_CUT_RECORD && framer->find_cut &&
      (!input->failure || pbw_error_status(input->failure) == PBW_ERROR_DATA)) {
    size_t cut = framer->find_cut(frames, pbw_total_size(found), false);
    if (cut) return fail_interrupted(frames, found, cut, frame, error);
  }
  bool is_clean_end = frames->is_done || (why == PBW_NOTHING && !input->failure);
  if (is_clean_end && !frames->is_done && framer->formats) {
    frames->has_closing = true;
    frames->closing_size = found->header;
  }
  frames->is_done = true;
  *frame = (pbw_frame){.is_no_record = why == PBW_NOTHING};
  if (is_clean_end) return PBW_END;

  uint64_t offset = pbw_input_offset(input);
  pbw_status status;
  if (why == PBW_NOTHING) {
    status = pbw_input_take_failure(input, error);
    pbw_error_set_offset(error, offset);
    return status;
  }
  frames->record++;
  if (why == PBW_CUT_RECORD && !found->is_marker) {
    *frame = frame_before(input, found, pbw_input_window(input).size);
    frame->is_cut = true;
  }
  const char* filler = frames->record > 1 && !framer->formats ? name_filler(input) : NULL;
  if (filler) {
    *frame = (pbw_frame){0};
    status = pbw_fail(error, PBW_ERROR_DATA,
                      "%s (%zu byte%s) follows the last record, or else the file is cut", filler,
                      pbw_input_window(input).size, plural(pbw_input_window(input).size));
  } else if (why == PBW_BAD_HEADER) {
    status = framer->fail_header(frames, found, error);
  } else if (why == PBW_TOO_LARGE) {
    status = pbw_fail(error, PBW_ERROR_LIMIT,
                      "a record of %s%" PRIu64 " bytes is over the limit of %" PRIu64,
                      framer->measure ? "at least " : "", found->size, frames->max_record_size);
    status = pbw_advise_limit(error, status, "max_record_size");
  } else if (input->failure) {
    status = pbw_input_take_failure(input, error);
  } else if (why == PBW_CUT_HEADER) {
    status = pbw_fail(error, PBW_ERROR_DATA, "the file is cut inside a record's header");
  } else {
    status = fail_cut(frames, found, error);
  }
  return locate(frames, status, offset, error);
}

// ---- Reading ----

size_t pbw_frames_take(pbw_frames* frames, pbw_bytes* records, size_t count, size_t size) {
  const pbw_framer* framer = framer_of(frames);
  return framer->take && !frames->is_done ? framer->take(frames, records, count, size) : 0;
}

PBW_NOINLINE static pbw_status read_frame(pbw_frames* frames, pbw_frame* frame, pbw_error** error) {
  pbw_input* input = &frames->input;
  pbw_extent found;
  pbw_outcome outcome = measure(frames, &found);
  if (outcome != PBW_WHOLE) return stop(frames, outcome, &found, frame, error);
  *frame = (pbw_frame){.bytes = {input->at + found.header, found.size},
                       .offset = pbw_input_offset(input) + found.header,
                       .position = frames->position,
                       .header_size = found.header,
                       .has_trailer = found.trailer != 0,
                       .is_marker = found.is_marker,
                       .is_compressed = found.is_compressed};
  frame->position.lines += found.header_lines;
  if (found.header && !found.header_lines && framer_of(frames)->formats)
    pbw_text_position_pass(&frame->position, (pbw_bytes){input->at, found.header});
  pbw_verifier* verify = framer_of(frames)->verify;
  if (verify && !verify(frames, frame->bytes)) return fail_checksum(frames, &found, frame, error);
  consume(frames, &found);
  return PBW_OK;
}

pbw_status pbw_frames_next(pbw_frames* frames, pbw_frame* frame, pbw_error** error) {
  pbw_bytes bytes;
  pbw_input_trim(&frames->input);
  if (!pbw_frames_take(frames, &bytes, 1, SIZE_MAX)) return read_frame(frames, frame, error);
  *frame =
      (pbw_frame){.bytes = bytes,
                  .offset = frames->input.end_offset - (uint64_t)(frames->input.end - bytes.data)};
  return PBW_OK;
}

pbw_frames pbw_frames_borrow(const pbw_frames* frames) {
  pbw_frames copy = *frames;
  copy.input.supply.read = NULL;
  copy.input.failure = NULL;
  copy.input.resident = NULL;
  return copy;
}

// As a row's `take` without records, for one that has only `measure`.
static bool take_measured(pbw_frames* frames, size_t size) {
  const char* start = frames->input.at;
  pbw_frames ahead = pbw_frames_borrow(frames);
  const pbw_framer* framer = framer_of(frames);
  for (pbw_extent found; (size_t)(frames->input.at - start) < size &&
                         framer->measure(&ahead, &found) == PBW_WHOLE && !found.may_go_on;) {
    consume(&ahead, &found);
    frames->input.at = ahead.input.at;
    frames->position = ahead.position;
    frames->record = ahead.record;
  }
  return frames->input.at != start;
}

pbw_status pbw_frames_split(pbw_frames* frames, size_t size, pbw_frames* part, pbw_frame* frame,
                            pbw_error** error) {
  pbw_input_trim(&frames->input);
  pbw_extent found;
  pbw_outcome outcome = measure(frames, &found);
  if (outcome != PBW_WHOLE) return stop(frames, outcome, &found, frame, error);
  *part = pbw_frames_borrow(frames);
  const pbw_framer* framer = framer_of(frames);
  if (!(framer->take ? framer->take(frames, NULL, SIZE_MAX, size) : take_measured(frames, size)))
    PBW_TRY(read_frame(frames, frame, error));
  part->is_part = true;
  part->input.end = frames->input.at;
  part->input.end_offset = pbw_input_offset(&frames->input);
  return PBW_OK;
}

// A copy from the first record on, for which it waits. Tombstones tell nothing of the input.
static pbw_frames preview_after_tombstones(pbw_frames* frames) {
  enum { kMostPassed = 16 << 20 };
  bool may_widen = true;
  for (size_t passed = 0;;) {
    pbw_frames copy = pbw_frames_borrow(frames);  // Anew, since widening may move the window.
    copy.input.at += passed;
    pbw_extent found;
    pbw_outcome outcome = measure(&copy, &found);
    if (outcome == PBW_WHOLE && found.is_marker && passed < kMostPassed) {
      passed += pbw_total_size(&found);
    } else if (outcome == PBW_WHOLE || outcome == PBW_TOO_LARGE || !may_widen) {
      return copy;
    } else {
      may_widen = pbw_input_fill(&frames->input, pbw_input_window(&frames->input).size + 1);
    }
  }
}

pbw_frames pbw_frames_preview(pbw_frames* frames) {
  enum { kSearchSize = 128 << 10 };
  pbw_extent found;
  if (measure(frames, &found) == PBW_BAD_HEADER) pbw_input_fill(&frames->input, kSearchSize);
  bool is_tombstone = found.is_marker && frames->framing == PBW_FRAMING_U32BE;
  return is_tombstone ? preview_after_tombstones(frames) : pbw_frames_borrow(frames);
}

pbw_frames pbw_frames_of(pbw_bytes bytes, pbw_framing framing) {
  pbw_frames frames = {.framing = framing, .max_record_size = INT64_MAX};
  pbw_input_init_whole(&frames.input, NULL, bytes);
  return frames;
}
