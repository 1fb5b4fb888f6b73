// A pipe as a flat list of links, seen through the user's functions, so that what it does with an
// array can be recognised however it is written.
#ifndef ENGINE_QUERY_COMPILE_CHAIN_H
#define ENGINE_QUERY_COMPILE_CHAIN_H

#include "engine/query/compile/compiler.h"

typedef struct pbw_link {
  const pbw_node* node;
  const pbw_binding* scope;
} pbw_link;

enum { PBW_CHAIN_MAX = 24 };

// A link of a longer pipe may itself be a pipe.
typedef struct pbw_chain {
  const pbw_link* links;
  size_t count;
} pbw_chain;

pbw_chain pbw_chain_of(pbw_query_compiler* self, pbw_link pipe);
// The reverse.
pbw_link pbw_chain_join(pbw_query_compiler* self, pbw_chain chain);

static inline pbw_chain pbw_chain_after(pbw_chain chain, size_t count) {
  return (pbw_chain){chain.links + count, chain.count - count};
}

// Whether the chain starts with a call of that builtin.
bool pbw_chain_calls(pbw_query_compiler* self, pbw_chain chain, const char* name, uint32_t arity);
// Whether it starts with `.[]`.
bool pbw_chain_iterates(pbw_chain chain);
// Whether it starts with `map(f)` or `[.[] | f]`.
bool pbw_chain_maps(pbw_query_compiler* self, pbw_chain chain, pbw_link* f);
// How many elements of an array it looks at: negative if at the end, 0 if that is not known.
int64_t pbw_chain_reach(pbw_query_compiler* self, pbw_chain chain);

// The argument of a call.
static inline pbw_link pbw_link_argument(pbw_link call) {
  return (pbw_link){call.node->a, call.scope};
}

// A node of the compiler's own, which has no place in the expression.
pbw_node* pbw_compiler_node(pbw_query_compiler* self, pbw_node_kind kind, const pbw_node* a);
// A call of a builtin, whose arguments keep their scopes. `second` may have no node.
pbw_link pbw_link_call(pbw_query_compiler* self, const char* name, pbw_link first, pbw_link second);

// Emits the links that fold a tensor's values, if it starts with such. Returns how many they are.
size_t pbw_compile_streamed(pbw_query_compiler* self, pbw_chain chain);

// Emits one link as it stands, or a pipe as pbw_compile_node does.
pbw_shape pbw_compile_link(pbw_query_compiler* self, pbw_link link, pbw_shape input);
pbw_shape pbw_compile_pipe(pbw_query_compiler* self, pbw_link pipe, pbw_shape input);

#endif
