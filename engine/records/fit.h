// How well the start of a message suits a type. The work is bounded, whatever the message's size.
#ifndef ENGINE_RECORDS_FIT_H
#define ENGINE_RECORDS_FIT_H

#include "engine/schema/schema.h"

// The calls add to it, so that one can cover several records.
typedef struct pbw_fit {
  int known;     // Fields that are as the type declares them.
  int doubtful;  // Valid but unusual: a string of binary, a singular field twice, a new enum
                 // number.
  int unknown;
  int wrong;            // Another wire type, or not readable at all.
  uint64_t seen;        // A bit for each of the root's first 64 fields, by index.
  uint32_t seen_up_to;  // Fields above this number may be in what was not looked at.
  bool is_cut;
} pbw_fit;

// The number of fields that one call looks at.
enum { PBW_FIT_ALLOWANCE = 300 };

void pbw_fit_wire(pbw_fit* fit, const pbw_type* type, pbw_bytes bytes);
// For JSON or the text format. It follows names and brackets, and forgives the rest.
void pbw_fit_text(pbw_fit* fit, const pbw_type* type, pbw_bytes text, pbw_format format);

static inline uint64_t pbw_fit_bit(const pbw_field* field) {
  return field->index < 64 ? (uint64_t)1 << field->index : 0;
}

#endif
