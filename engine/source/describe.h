// Writing symbols as .proto text.
#ifndef ENGINE_SOURCE_DESCRIBE_H
#define ENGINE_SOURCE_DESCRIBE_H

#include "engine/source/outline.h"
#include "engine/wire/wire.h"

// In double quotes. What is not printable UTF-8 becomes an octal escape.
void pbw_describe_string(pbw_out* out, pbw_bytes text);

// The shortest name that means `full_name` where the symbol is written.
void pbw_describe_reference(pbw_out* out, const pbw_symbol* user, pbw_bytes full_name);

// Takes `name = value` pairs off a symbol's options, one at a time.
typedef struct pbw_option_cursor {
  const pbw_symbol* symbol;
  const pbw_type* type;
  pbw_bytes rest;
  const pbw_field* field;  // Of the current one.
  pbw_record record;
  pbw_bytes run;  // What is left of a packed record.
} pbw_option_cursor;

pbw_option_cursor pbw_describe_options(const pbw_symbol* symbol);
// Passes over what the schema does not define, since that has no spelling.
bool pbw_describe_next_option(pbw_option_cursor* cursor);
void pbw_describe_option(pbw_out* out, const pbw_option_cursor* cursor);

#endif
