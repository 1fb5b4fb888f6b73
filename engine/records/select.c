// Records that may not be the stream's: those of another type, tombstones, and padding.
#include <inttypes.h>

#include "engine/records/stream.h"

static bool is_remembered(const pbw_known_label* known, pbw_bytes label) {
  return known->is_set && pbw_bytes_equal(label, (pbw_bytes){known->data, known->size});
}

static void remember(pbw_known_label* known, pbw_bytes label) {
  if (!(known->is_set = label.size <= sizeof known->data)) return;
  known->size = label.size;
  memcpy(known->data, label.data, label.size);
}

// Fails unless the label names the stream's type, and says what it does name.
static pbw_status check_label(const pbw_stream_traits* traits, pbw_bytes label, pbw_error** error) {
  const pbw_type* named = NULL;
  const pbw_type* own = traits->type;
  PBW_TRY(traits->envelope.row->find_type(label, own->schema, own, &named, error));
  if (named == own) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "the envelope holds a \"%s\", not a \"%s\"",
                  named->full_name.data, own->full_name.data);
}

pbw_status pbw_stream_select(pbw_stream* stream, pbw_bytes label, bool* is_selected,
                             pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  *is_selected = true;
  if (is_remembered(&stream->own_label, label)) return PBW_OK;
  if (!is_remembered(&stream->other_label, label)) {
    pbw_error* mismatch = NULL;
    pbw_status status = check_label(traits, label, &mismatch);
    if (status == PBW_OK) {
      remember(&stream->own_label, label);
      return PBW_OK;
    }
    if (status != PBW_ERROR_NOT_FOUND || traits->selection == PBW_SELECT_FIRST) {
      pbw_error_append(error, mismatch);
      if (status != PBW_ERROR_NOT_FOUND) return status;
      return pbw_advise(error, status, "; of mixed types, select one with {}", "type", NULL);
    }
    // The type of a lone message is the user's to decide.
    if (stream->frames.framing == PBW_FRAMING_SINGLE) {
      pbw_note(&mismatch, NULL, 0, "it is read as \"%s\" all the same",
               traits->type->full_name.data);
      return pbw_stream_warn(stream, mismatch, error);
    }
    pbw_error_free(mismatch);
    remember(&stream->other_label, label);
    pbw_stamp_pass_over(traits->stamp, "its records of other types");
  }
  *is_selected = false;
  stream->unselected_count++;
  // With no one to tell, this is a look ahead or a second reading.
  if (stream->warnings.report)
    __atomic_add_fetch(&traits->counts->untold_unselected, 1, __ATOMIC_RELAXED);
  return PBW_OK;
}

static pbw_status warn_of_unselected(const pbw_stream* stream, const pbw_warnings* warnings,
                                     pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  if (traits->selection != PBW_SELECT_GIVEN || !warnings->report) return PBW_OK;
  uint64_t count = __atomic_exchange_n(&traits->counts->untold_unselected, 0, __ATOMIC_RELAXED);
  if (!count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_TYPE, "%" PRIu64 " record%s of another type than \"%s\" %s not read",
           count, count == 1 ? "" : "s", traits->type->full_name.data, count == 1 ? "was" : "were");
  return pbw_stream_warn_to(stream, warnings, warning, error);
}

void pbw_stream_pass_tombstone(const pbw_stream* stream) {
  pbw_stamp_pass_over(stream->traits.stamp, "its tombstones");
  if (stream->warnings.report)
    __atomic_add_fetch(&stream->traits.counts->untold_tombstones, 1, __ATOMIC_RELAXED);
}

static pbw_status warn_of_tombstones(const pbw_stream* stream, const pbw_warnings* warnings,
                                     pbw_error** error) {
  if (!warnings->report) return PBW_OK;
  uint64_t count =
      __atomic_exchange_n(&stream->traits.counts->untold_tombstones, 0, __ATOMIC_RELAXED);
  if (!count) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA, "%" PRIu64 " tombstone%s (a length of -1) %s not read", count,
           count == 1 ? "" : "s", count == 1 ? "was" : "were");
  return pbw_stream_warn_to(stream, warnings, warning, error);
}

// Zeros read as the lengths of empty records.
static pbw_status warn_of_padding(const pbw_stream* stream, const pbw_warnings* warnings,
                                  pbw_error** error) {
  const pbw_frames* frames = &stream->frames;
  const pbw_framer* framer = pbw_framers[frames->framing];
  uint64_t count = frames->record - frames->last_filled;
  uint64_t least = frames->framing == PBW_FRAMING_DELIMITED ? 8 : 2;
  if (!frames->is_done || frames->is_part || !framer->read_header || framer->verify ||
      !frames->last_filled || count < least)
    return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA,
           "the last %" PRIu64 " records are empty, and may be zero padding", count);
  return pbw_stream_warn_to(stream, warnings, warning, error);
}

pbw_status pbw_stream_conclude(const pbw_stream* stream, const pbw_warnings* warnings,
                               pbw_error** error) {
  PBW_TRY(warn_of_padding(stream, warnings, error));
  PBW_TRY(warn_of_tombstones(stream, warnings, error));
  return warn_of_unselected(stream, warnings, error);
}
