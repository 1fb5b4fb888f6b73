// A value on one line, as far as it fits.
#ifndef ENGINE_REPORT_COMMON_PREVIEW_H
#define ENGINE_REPORT_COMMON_PREVIEW_H

#include "engine/report/common/interpret.h"
#include "engine/report/common/printer.h"

typedef struct pbw_preview {
  pbw_printer* printer;
  pbw_reader* reader;
  const char* path;   // Of the model, for external data.
  uint64_t stop;      // The printer's position from which the rest becomes "...".
  bool is_cut;        // It came to that.
  bool hides_fault;   // There are unknown fields, or a tensor that cannot be decoded.
  bool keeps_fields;  // Well-known types are written as any message, not as their values.
  // If not 0, a list of scalars goes on in lines of this width instead of stopping.
  uint32_t wrap_width;
  uint32_t wrap_indent;
} pbw_preview;

// `depth` is that of the value.
PBW_MUST_USE pbw_status pbw_preview_value(pbw_preview* self, const pbw_view* value, uint64_t depth);
// Packed values that no sound record holds.
PBW_MUST_USE pbw_status pbw_preview_run(pbw_preview* self, const pbw_field* field, pbw_bytes run);
// The tensor's type and its first values.
PBW_MUST_USE pbw_status pbw_preview_elements(pbw_preview* self, pbw_elements* elements);

#endif
