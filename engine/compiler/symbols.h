// Finding definitions by name and by number.
#ifndef ENGINE_COMPILER_SYMBOLS_H
#define ENGINE_COMPILER_SYMBOLS_H

#include "engine/compiler/context.h"

// Where the node's own name is entered, and where the search for a name that it uses starts.
pbw_ir_scope* pbw_scope_around(const pbw_ir_node* node);

typedef enum pbw_lookup_kind {
  PBW_WANT_ANYTHING,
  PBW_WANT_TYPE,    // Passes over a field of the same name in an inner scope.
  PBW_WANT_OPTION,  // Also sees what "import option" brings.
} pbw_lookup_kind;

// Resolves a name from `scope` outwards, among what the file of `user` can see. If there is none,
// reports why and returns NULL.
pbw_ir_node* pbw_resolve(pbw_compiler* c, const pbw_ir_node* user, const pbw_ir_scope* scope,
                         pbw_ir_reference reference, pbw_lookup_kind wanted);

// By its name within `scope`, whether or not it is imported. NULL if there is none.
pbw_ir_node* pbw_find_symbol(const pbw_ir_scope* scope, pbw_bytes name);

// Each gives NULL if there is none.
const pbw_ir_field* pbw_find_field(const pbw_ir_message* message, pbw_bytes name);
// Extensions too.
const pbw_ir_field* pbw_find_field_number(const pbw_compiler* c, const pbw_ir_message* message,
                                          uint32_t number);
const pbw_ir_enum_value* pbw_find_enum_number(const pbw_ir_enum* enumeration, int32_t number);
const pbw_ir_range* pbw_find_range(pbw_ir_ranges ranges, int64_t number);

pbw_ir_ranges pbw_sort_ranges(pbw_compiler* c, pbw_arena* arena, pbw_ir_list list);

// `; did you mean "NAME"?` for the nearest name in the list, or "".
const char* pbw_suggest_among(pbw_compiler* c, pbw_ir_list list, pbw_bytes name);

#endif
