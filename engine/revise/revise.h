// Rewriting JSON, YAML or the text format so that it spells another message, with every byte kept
// that has no need to change.
#ifndef ENGINE_REVISE_REVISE_H
#define ENGINE_REVISE_REVISE_H

#include "engine/format/common/readers.h"
#include "engine/view/view.h"

typedef struct pbw_revision {
  pbw_format format;
  pbw_text text;
  pbw_read_options reading;  // With which the text gave `old_message`.
  bool keeps_unknown;        // What that skips stays. Otherwise it is deleted.
  pbw_view old_message;
  // The new one's wire bytes. Those that point into the old one's tell which element became which.
  const pbw_bytes* pieces;
  size_t piece_count;
  // The fields without presence that were given their zero, rather than cleared.
  const pbw_field* const* zeroed;
  size_t zeroed_count;
} pbw_revision;

// The reader's hints must be off. `has_deleted_unknown` is set if it deleted what reading skipped.
PBW_MUST_USE pbw_status pbw_revise(pbw_reader* reader, const pbw_revision* revision, pbw_out* out,
                                   bool* has_deleted_unknown);

#endif
