// `map(f) | add` and its kin on a tensor's values, as one loop that builds no array. The result is
// the same. Of several errors, the one that comes first may differ.
#include "engine/query/compile/chain.h"

// The builtin of the prelude that does for a generator what the chain's first link does for an
// array; or NULL.
static const char* find_fold(pbw_query_compiler* self, pbw_chain chain) {
  static const char* const kFolds[][2] = {{"length", "_length_of"}, {"add", "add"},
                                          {"min", "_min_of"},       {"max", "_max_of"},
                                          {"any", "_any_of"},       {"all", "_all_of"}};
  for (size_t i = 0; i < PBW_COUNT(kFolds); i++) {
    if (pbw_chain_calls(self, chain, kFolds[i][0], 0)) return kFolds[i][1];
  }
  return NULL;
}

size_t pbw_compile_streamed(pbw_query_compiler* self, pbw_chain chain) {
  pbw_link steps[PBW_CHAIN_MAX + 1];
  size_t count = 0;
  while (pbw_chain_maps(self, pbw_chain_after(chain, count), &steps[count + 1])) count++;
  const char* fold = count ? find_fold(self, pbw_chain_after(chain, count)) : NULL;
  if (!fold) return 0;
  const pbw_node* identity = pbw_chain_join(self, (pbw_chain){0}).node;
  steps[0] = (pbw_link){pbw_compiler_node(self, PBW_NODE_ITERATE, identity), NULL};
  pbw_link values = pbw_chain_join(self, (pbw_chain){steps, count + 1});
  uint32_t offset = self->offset;
  if (chain.links[count].node->offset != PBW_NO_OFFSET)
    self->offset = chain.links[count].node->offset;
  pbw_compile_link(self, pbw_link_call(self, fold, values, (pbw_link){0}), PBW_UNKNOWN_SHAPE);
  self->offset = offset;
  return count + 1;
}

pbw_shape pbw_compile_on_tensor_values(pbw_query_compiler* self, const pbw_node* pipe,
                                       pbw_shape shape) {
  pbw_chain chain = pbw_chain_of(self, (pbw_link){pipe, self->scope});
  for (size_t count; chain.count && self->status == PBW_OK; chain = pbw_chain_after(chain, count)) {
    count = shape.kind == PBW_SHAPE_TENSOR_VALUES ? pbw_compile_streamed(self, chain) : 0;
    shape = count ? PBW_UNKNOWN_SHAPE : pbw_compile_link(self, *chain.links, shape);
    count += !count;
  }
  return shape;
}
