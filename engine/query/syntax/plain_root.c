// JSON that has no schema is held as a google.protobuf.Struct, which an expression must not see.
// Reading or setting one key hides it already, and leaves the rest as it is stored. So the input is
// unwrapped only from where an expression takes it as a whole.
#include "engine/query/syntax/syntax.h"

static bool is_call(const pbw_node* node, const char* name) {
  return node->kind == PBW_NODE_CALL && pbw_bytes_equal(node->name, pbw_bytes_of(name));
}

// Whether it uses its input only by keys that the Struct does not take for its own.
static bool takes_only_keys(const pbw_node* node, uint32_t depth) {
  enum { kDeepest = 64 };
  if (!node) return true;
  if (depth++ > kDeepest) return false;
  switch (node->kind) {
    case PBW_NODE_LITERAL:
    case PBW_NODE_VARIABLE:
      return true;
    case PBW_NODE_ITERATE:
    case PBW_NODE_PIPE:
    case PBW_NODE_ARRAY:
      return takes_only_keys(node->a, depth);
    case PBW_NODE_OBJECT:
      for (const pbw_node* part = node->a; part; part = part->next) {
        if (!takes_only_keys(part, depth)) return false;
      }
      return true;
    case PBW_NODE_INDEX:
      if (node->a->kind != PBW_NODE_IDENTITY) break;
      return node->b->kind == PBW_NODE_LITERAL && node->b->literal.view.kind == PBW_KIND_STRING &&
             !pbw_bytes_equal(pbw_item_bytes(&node->b->literal), pbw_bytes_of("fields")) &&
             !pbw_bytes_equal(pbw_item_bytes(&node->b->literal), pbw_bytes_of("unknown_fields"));
    case PBW_NODE_COMMA:
    case PBW_NODE_OPERATOR:
    case PBW_NODE_ALTERNATIVE:
      break;
    default:
      return false;
  }
  return takes_only_keys(node->a, depth) && takes_only_keys(node->b, depth);
}

// Whether it gives its input back, having used it only in that way.
static bool passes_input_on(const pbw_node* node) {
  while (node->kind == PBW_NODE_BIND && takes_only_keys(node->a, 0) &&
         node->pattern->kind == PBW_NODE_VARIABLE)
    node = node->b;
  if (node->kind == PBW_NODE_ASSIGN && !takes_only_keys(node->b, 0)) return false;
  bool has_paths = node->kind == PBW_NODE_ASSIGN || node->kind == PBW_NODE_UPDATE ||
                   ((is_call(node, "del") || is_call(node, "select")) && node->a);
  return has_paths ? takes_only_keys(node->a, 0) : node->kind == PBW_NODE_IDENTITY;
}

bool pbw_unwrap_root(const pbw_query_options* options, pbw_arena* arena, pbw_node** tree) {
  if (!options->slurp) {
    while ((*tree)->kind == PBW_NODE_PIPE && passes_input_on((*tree)->a)) tree = &(*tree)->b;
    if (takes_only_keys(*tree, 0) || (options->is_edit && passes_input_on(*tree))) return true;
  }
  pbw_node* added = PBW_NEW(arena, pbw_node, 2);
  if (!added) return false;
  added[1] =
      (pbw_node){.kind = PBW_NODE_CALL, .offset = PBW_NO_OFFSET, .name = pbw_bytes_of("unwrap")};
  added[0] = (pbw_node){.kind = PBW_NODE_PIPE, .offset = PBW_NO_OFFSET, .a = added + 1, .b = *tree};
  *tree = added;
  return true;
}
