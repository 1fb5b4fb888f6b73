// What the compiler knows of each field type.
#ifndef ENGINE_COMPILER_SCALARS_H
#define ENGINE_COMPILER_SCALARS_H

#include "engine/compiler/ir.h"
#include "engine/view/accepts.h"

typedef struct pbw_ir_type {
  pbw_bytes name;
  uint8_t wire_type;
  bool is_signed;
} pbw_ir_type;

extern const pbw_ir_type pbw_ir_types[PBW_IR_TYPE_LIMIT];

// The unstable edition gives the integer types other names. NULL for the rest.
extern const char* const pbw_ir_unstable_type_names[PBW_IR_TYPE_LIMIT];

// The type that a keyword stands for, or 0. "group" is one.
uint8_t pbw_ir_type_named(pbw_bytes word);

static inline bool pbw_ir_is_integer(uint8_t type) {
  return type != PBW_IR_TYPE_ENUM && pbw_largest_integer(type);
}

// Whether the integer type holds that magnitude with that sign.
static inline bool pbw_ir_type_holds(uint8_t type, bool is_negative, uint64_t magnitude) {
  if (!is_negative) return magnitude <= pbw_largest_integer(type);
  return pbw_ir_types[type].is_signed && magnitude <= pbw_largest_integer(type) + 1;
}

// Of one value on its own.
static inline uint32_t pbw_ir_tag(const pbw_ir_field* field) {
  return PBW_TAG(field->number,
                 pbw_ir_is_delimited(field) ? PBW_WIRE_GROUP : pbw_ir_types[field->type].wire_type);
}

#endif
