// Reads JSON to wire bytes: the state that messages, scalars and the well-known types share. Each
// step starts at its value's first token, and on success ends just after the value.
#ifndef ENGINE_FORMAT_JSON_PARSE_H
#define ENGINE_FORMAT_JSON_PARSE_H

#include "engine/format/common/parse_state.h"
#include "engine/format/json/lexer.h"

typedef struct pbw_json_parser {
  pbw_json_lexer lexer;
  pbw_parse_state state;
} pbw_json_parser;

// About the next token. The field may be NULL.
PBW_COLD pbw_status pbw_json_fail_value(pbw_json_parser* parser, const char* what,
                                        const pbw_field* field);

// One value of a field that holds no messages. Gives PBW_END, having written nothing, for an enum
// value that is to be ignored.
pbw_status pbw_json_parse_scalar(pbw_json_parser* parser, const pbw_field* field);
// After an element of a packed field: passes as many more, each after its comma, as are spelt in
// the usual way.
void pbw_json_take_run(pbw_json_parser* parser, const pbw_field* field);
// The text of a map's key, which was read at `at`. `identity` is equal for equal keys.
pbw_status pbw_json_parse_key(pbw_json_parser* parser, const pbw_field* field, const char* at,
                              pbw_bytes key, pbw_bytes* identity);

// By either of its names, or NULL.
const pbw_field* pbw_json_find_field(const pbw_type* type, pbw_bytes name);

// The whole value of any field.
pbw_status pbw_json_parse_field(pbw_json_parser* parser, const pbw_field* field);
// The fields of a message, as an object or in its own form. `field` holds it, or is NULL.
pbw_status pbw_json_parse_message(pbw_json_parser* parser, const pbw_type* type,
                                  const pbw_field* field);
// An object of fields. `type_key` is the address of a "@type" key to pass over, or NULL.
pbw_status pbw_json_parse_object(pbw_json_parser* parser, const pbw_type* type,
                                 const char* type_key);
pbw_status pbw_json_parse_well_known(pbw_json_parser* parser, const pbw_type* type,
                                     const pbw_field* field);

// A value that nothing wants.
pbw_status pbw_json_pass_value(pbw_json_parser* parser);

#endif
