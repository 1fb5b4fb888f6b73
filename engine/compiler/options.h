// Turning options into wire records, over the compiler's own definitions. No upb pool is involved,
// so a schema compiles even if upb could not load it.
#ifndef ENGINE_COMPILER_OPTIONS_H
#define ENGINE_COMPILER_OPTIONS_H

#include "engine/compiler/buffer.h"
#include "engine/compiler/lexer.h"

// FileOptions, MessageOptions and so on: the user's own if one is loaded, else the standard one.
const pbw_ir_message* pbw_options_type(pbw_compiler* c, pbw_ir_kind kind);
const pbw_ir_message* pbw_standard_options_type(pbw_compiler* c, pbw_ir_kind kind);

static inline bool pbw_has_source_retention(const pbw_ir_field* field) {
  return pbw_ir_option_number(&field->node, PBW_FIELD_OPTION_RETENTION, 0) == PBW_RETENTION_SOURCE;
}

// protoc, being C++, treats an open enum as closed in a proto2 field.
static inline bool pbw_is_closed_in_cpp(const pbw_ir_field* field) {
  return pbw_ir_is_closed(field->enumeration) || field->node.file->edition == PBW_EDITION_PROTO2;
}

// Reads the options of one node.
typedef struct pbw_option_reader {
  pbw_proto_lexer lexer;
  pbw_compiler* compiler;
  const pbw_ir_node* node;
  // Each message value has a serial. From that and a field that is set, to the serial of the
  // field's own value. In the scratch arena.
  pbw_table assigned;
  uintptr_t last_serial;
} pbw_option_reader;

// The entry in r->assigned for a member of one message value; 0 at first.
uintptr_t* pbw_option_slot(pbw_option_reader* r, uintptr_t serial, const void* member);

// ---- option_value.c ----

// Reads a value that is not a message. Inside braces, the text format's looser spellings apply.
bool pbw_read_option_scalar(pbw_option_reader* r, const pbw_ir_field* field, bool in_braces,
                            pbw_record* record);

// ---- aggregate.c ----

// Reads a message in the text format, from its opening brace, and appends its fields.
bool pbw_read_aggregate(pbw_option_reader* r, const pbw_ir_message* type, uintptr_t serial,
                        pbw_ir_buffer* out);

// ---- canonical.c ----

typedef enum pbw_rewrite {
  PBW_REWRITE_ALL,
  PBW_REWRITE_AND_STRIP,  // Also drops the fields with source retention.
  PBW_REWRITE_STANDARD,   // Leaves custom options as they are, after the standard ones.
} pbw_rewrite;

// Appends a message as C++ protobuf would write it after parsing it: by field number, merged and
// packed. Returns whether anything was stripped. `user` is blamed for too deep a value.
bool pbw_rewrite_message(pbw_compiler* c, const pbw_ir_node* user, const pbw_ir_message* type,
                         pbw_bytes message, pbw_rewrite mode, pbw_ir_buffer* out);

#endif
