// What the parts of the parser share. It records locations in the order that protoc does, since
// that order shows in source info. Without source info every location is NULL and costs nothing.
#ifndef ENGINE_COMPILER_PARSER_H
#define ENGINE_COMPILER_PARSER_H

#include "engine/compiler/lexer.h"

typedef struct pbw_parser {
  pbw_proto_lexer lexer;
  pbw_compiler* compiler;
  pbw_ir_file* file;
  pbw_ir_location** last_location;  // Where the next one goes.
  pbw_ir_comments upcoming;         // Before the declaration that is being read.
  unsigned depth;
} pbw_parser;

// Where a message or a group is added: a file or a message.
typedef struct pbw_parse_parent {
  pbw_ir_node* node;
  pbw_ir_location* location;
  pbw_ir_list* messages;
  int32_t messages_number;
} pbw_parse_parent;

enum { PBW_NO_INDEX = -1 };

// ---- parser.c ----

pbw_ir_location* pbw_parse_new_location(pbw_parser* p, const pbw_ir_location* parent,
                                        int32_t number, int32_t index);

// A location under `parent`, which for now spans the current token.
static inline pbw_ir_location* pbw_parse_begin(pbw_parser* p, const pbw_ir_location* parent,
                                               int32_t number, int64_t index) {
  return parent ? pbw_parse_new_location(p, parent, number, (int32_t)index) : NULL;
}

// A location for the current token alone.
static inline void pbw_parse_mark(pbw_parser* p, const pbw_ir_location* parent, int32_t number) {
  pbw_parse_begin(p, parent, number, PBW_NO_INDEX);
}

// Ends a location after the previous token.
static inline void pbw_parse_end(const pbw_parser* p, pbw_ir_location* location) {
  if (!location) return;
  location->span[2] = p->lexer.previous.line;
  location->span[3] = p->lexer.previous.end_column;
}

// A location from the start of one token to the end of another, both already read.
pbw_ir_location* pbw_parse_span(pbw_parser* p, const pbw_ir_location* parent, int32_t number,
                                int64_t index, const pbw_lexeme* first, const pbw_lexeme* last);

// Takes a symbol that ends a declaration or its head. The comments around it go to `location`.
bool pbw_parse_take_end(pbw_parser* p, char symbol, pbw_ir_location* location);
// Expects ";" and ends the location.
bool pbw_parse_finish(pbw_parser* p, pbw_ir_location* location);
// The node's name, with its location.
bool pbw_parse_name(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                    const char* what);

// Reads "{", statements and "}", and ends the location. A faulty statement is skipped.
typedef bool pbw_parse_statement(pbw_parser* p, void* context, pbw_ir_location* location);
bool pbw_parse_block(pbw_parser* p, pbw_parse_statement* statement, void* context,
                     pbw_ir_location* location);
void pbw_parse_skip_statement(pbw_parser* p);

// ---- parse_option.c ----

// `option name = value;`. `number` is that of the options in the node's descriptor.
bool pbw_parse_option_statement(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                                int32_t number);
// `[name = value, ...]`, if it is there. A field's may hold its default and its JSON name.
bool pbw_parse_option_list(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                           int32_t number);
// Whether the option is the standard one of that name.
bool pbw_parse_option_is(const pbw_ir_option* option, const char* name);
bool pbw_parse_option_is_true(const pbw_parser* p, const pbw_ir_option* option);

// ---- parse_field.c ----

// Where a field is added.
typedef struct pbw_parse_field_place {
  const pbw_parse_parent* holder;
  pbw_ir_list* list;
  pbw_ir_oneof* oneof;
  pbw_ir_reference extendee;  // No data unless it is an extension.
} pbw_parse_field_place;

bool pbw_parse_field(pbw_parser* p, const pbw_parse_field_place* place, pbw_ir_location* location);
bool pbw_parse_extend(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_list* extensions,
                      int32_t number);

// ---- parse_types.c ----

// Whether a message or an enum starts here, perhaps with "export" or "local".
bool pbw_parse_at_type(const pbw_parser* p);
bool pbw_parse_type(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_list* enums,
                    int32_t enums_number);
bool pbw_parse_message_body(pbw_parser* p, pbw_ir_message* message, pbw_ir_location* location);

#endif
