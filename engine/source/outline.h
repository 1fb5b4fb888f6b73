// The tree of a schema's symbols, read from its descriptor set. It is immutable once made, holds a
// reference to the schema, and points into the schema's own bytes.
#ifndef ENGINE_SOURCE_OUTLINE_H
#define ENGINE_SOURCE_OUTLINE_H

#include "engine/schema/schema.h"
#include "pbwalk/reflect.h"

typedef struct pbw_outline_node {
  pbw_symbol symbol;  // First, so that a symbol leads to its node.
  const pbw_outline* outline;
  uint64_t position;  // Orders siblings: by the source, else as the descriptor has them.
  struct pbw_outline_node* last_child;
  size_t child_count;
} pbw_outline_node;

struct pbw_outline {
  size_t references;  // Atomic.
  pbw_schema* schema;
  pbw_schema* standard;  // Has the options messages that `schema` may lack.
  pbw_arena arena;
  const pbw_symbol* first_file;
  pbw_table files;
  pbw_table by_name;   // The other symbols, by full name.
  pbw_table packages;  // Each package and those around it, to a file in it.
};

// Fills the arena, the files and the tables. False if memory ran out.
PBW_MUST_USE bool pbw_outline_build(pbw_outline* outline);

static inline const pbw_outline* pbw_outline_of(const pbw_symbol* symbol) {
  return ((const pbw_outline_node*)symbol)->outline;
}

// The serialized options and their type, which is NULL for a kind that has none. No data if the
// descriptor has no options message.
const pbw_type* pbw_symbol_option_bytes(const pbw_symbol* symbol, pbw_bytes* options);

#endif
