// The tree of an expression. The parser rewrites what it can into these few forms.
#ifndef ENGINE_QUERY_SYNTAX_SYNTAX_H
#define ENGINE_QUERY_SYNTAX_SYNTAX_H

#include "engine/value/runtime.h"

typedef enum pbw_node_kind {
  PBW_NODE_IDENTITY,
  PBW_NODE_LITERAL,
  PBW_NODE_VARIABLE,
  PBW_NODE_INDEX,        // a[b]
  PBW_NODE_ITERATE,      // a[]
  PBW_NODE_PIPE,         // a | b
  PBW_NODE_COMMA,        // a, b
  PBW_NODE_OPERATOR,     // a NAME b: the builtin NAME, with the input a and the argument b.
  PBW_NODE_ALTERNATIVE,  // a // b
  PBW_NODE_ASSIGN,       // a = b
  PBW_NODE_UPDATE,       // a |= b
  PBW_NODE_ARRAY,        // [a]
  PBW_NODE_OBJECT,       // The list a has keys and values in turn.
  PBW_NODE_IF,           // if a then b else c
  PBW_NODE_TRY,          // try a catch b, which may be NULL
  PBW_NODE_BIND,         // a as PATTERN | b
  PBW_NODE_REDUCE,       // reduce a as PATTERN (b; c)
  PBW_NODE_FOREACH,      // foreach a as PATTERN (b; c; d), of which d may be NULL
  PBW_NODE_LABEL,        // label $NAME | b
  PBW_NODE_BREAK,
  PBW_NODE_DEFINE,  // def NAME(the list c): a; b
  PBW_NODE_CALL,    // NAME(the list a)
  PBW_NODE_UNPACK,  // A pattern. Each of the list a selects a part for its own pattern.
  PBW_NODE_EITHER,  // A pattern: the first of the list a that raises no error.
} pbw_node_kind;

// The offset of what has no place in the user's expression.
#define PBW_NO_OFFSET UINT32_MAX

typedef struct pbw_node {
  pbw_node_kind kind;
  uint32_t offset;
  bool is_optional;  // An INDEX or ITERATE followed by "?".
  bool is_slice;     // An OBJECT that stands for [start:end].
  pbw_bytes name;
  pbw_item literal;
  struct pbw_node *a, *b, *c, *d;
  struct pbw_node* pattern;  // A VARIABLE, an UNPACK or an EITHER.
  struct pbw_node* next;     // In a list.
} pbw_node;

// The nodes are put in `arena`, and the strings of literals in `literals`.
PBW_MUST_USE pbw_status pbw_parse_query(const pbw_query_settings* settings, pbw_arena* literals,
                                        pbw_arena* arena, pbw_node** tree, pbw_error** error);
// Makes the expression see a Struct that is its input as plain JSON. False if memory ran out.
PBW_MUST_USE bool pbw_unwrap_root(const pbw_query_options* options, pbw_arena* arena,
                                  pbw_node** tree);
// A DEFINE, from what follows "def" in the prelude.
PBW_MUST_USE pbw_status pbw_parse_definition(const pbw_query_settings* settings,
                                             pbw_arena* literals, pbw_arena* arena,
                                             const char* source, pbw_node** definition,
                                             pbw_error** error);

#endif
