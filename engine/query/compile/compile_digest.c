// Pipes, with a digest wherever one can stand for an array. The code that uses the array is emitted
// twice: for when something was digested, and as it was written.
#include "engine/query/compile/chain.h"

typedef pbw_query_compiler compiler;

// A digest, while the code that finishes its job is emitted.
typedef struct pbw_digesting {
  pbw_digest digest;
  pbw_chain maps;  // Those that come first. The digest's elements have been through them.
  pbw_link key;
  bool has_key;
  pbw_link aggregated[PBW_DIGEST_MAX_AGGREGATES];
  bool needs_elements;  // That code uses more of a group than a digest has.
} pbw_digesting;

static const pbw_shape kGroup = {PBW_SHAPE_GROUP, 0, NULL};
static const pbw_link kNoLink = {NULL, NULL};

static pbw_link identity(compiler* self) { return pbw_chain_join(self, (pbw_chain){0}); }

static pbw_link array_of(compiler* self, pbw_link content) {
  return (pbw_link){pbw_compiler_node(self, PBW_NODE_ARRAY, content.node), content.scope};
}

// A builtin that fails as if it were the link.
static pbw_shape compile_instead(compiler* self, pbw_link link, pbw_link call, pbw_shape input) {
  uint32_t offset = self->offset;
  if (link.node->offset != PBW_NO_OFFSET) self->offset = link.node->offset;
  pbw_shape shape = pbw_compile_link(self, call, input);
  self->offset = offset;
  return shape;
}

// ---- On a group ----

// A call of a builtin of the prelude that gives what a new aggregate has, and the rest's values.
static pbw_link add_aggregate(compiler* self, pbw_aggregate_kind kind, pbw_link values) {
  pbw_digesting* job = self->digesting;
  uint32_t number = job->digest.aggregate_count;
  if (number == PBW_DIGEST_MAX_AGGREGATES) {
    job->needs_elements = true;
    return identity(self);
  }
  job->digest.aggregate_count++;
  job->digest.aggregates[number].kind = kind;
  job->aggregated[number] = values;
  pbw_node* index = pbw_compiler_node(self, PBW_NODE_LITERAL, NULL);
  index->literal = pbw_item_int((int64_t)pbw_aggregate_index(number));
  const char* name = kind == PBW_AGGREGATE_COUNT ? "_group_count" : "_group_values";
  if (!job->has_key) name = kind == PBW_AGGREGATE_COUNT ? "_whole_count" : "_whole_values";
  return pbw_link_call(self, name, (pbw_link){index, NULL}, values);
}

// Emits links that aggregate a group, and returns how many there were.
static size_t compile_aggregate(compiler* self, pbw_chain chain) {
  static const char* const kNames[] = {[PBW_AGGREGATE_COUNT] = "length",
                                       [PBW_AGGREGATE_ADD] = "add",
                                       [PBW_AGGREGATE_MIN] = "min",
                                       [PBW_AGGREGATE_MAX] = "max"};
  if (pbw_chain_calls(self, chain, "add", 1)) {
    pbw_chain source = pbw_chain_of(self, pbw_link_argument(*chain.links));
    if (!pbw_chain_iterates(source)) return 0;
    pbw_link values =
        add_aggregate(self, PBW_AGGREGATE_ADD, pbw_chain_join(self, pbw_chain_after(source, 1)));
    compile_instead(self, *chain.links, pbw_link_call(self, "add", values, kNoLink),
                    PBW_UNKNOWN_SHAPE);
    return 1;
  }
  pbw_link values = identity(self);
  size_t map_count = pbw_chain_maps(self, chain, &values);
  chain = pbw_chain_after(chain, map_count);
  for (pbw_aggregate_kind kind = 0; kind < PBW_COUNT(kNames); kind++) {
    if (!pbw_chain_calls(self, chain, kNames[kind], 0)) continue;
    values = add_aggregate(self, kind, values);
    if (kind == PBW_AGGREGATE_ADD && !map_count) {
      // The values cannot fail, so they need not all be had first.
      compile_instead(self, *chain.links, pbw_link_call(self, "add", values, kNoLink),
                      PBW_UNKNOWN_SHAPE);
      return 1;
    }
    bool counts = kind == PBW_AGGREGATE_COUNT;
    pbw_compile_link(self, counts ? values : array_of(self, values), PBW_UNKNOWN_SHAPE);
    if (!counts) pbw_compile_link(self, *chain.links, PBW_UNKNOWN_SHAPE);
    return map_count + 1;
  }
  return 0;
}

// Emits the links that take a group, and returns how many there were.
static size_t compile_on_group(compiler* self, pbw_chain chain) {
  size_t count = compile_aggregate(self, chain);
  if (count) return count;
  const pbw_node* node = chain.links->node;
  bool is_first = pbw_chain_reach(self, chain) == 1 &&
                  (node->kind == PBW_NODE_INDEX ? !node->b->is_slice : !node->a);
  switch (is_first ? PBW_NODE_IDENTITY : node->kind) {
    case PBW_NODE_IDENTITY:
      pbw_compile_link(self, *chain.links, pbw_compile_link(self, *chain.links, PBW_UNKNOWN_SHAPE));
      break;
    // These only hand their input to their parts, and bind no variable that an aggregate could use.
    case PBW_NODE_LITERAL:
    case PBW_NODE_VARIABLE:
    case PBW_NODE_COMMA:
    case PBW_NODE_OPERATOR:
    case PBW_NODE_ALTERNATIVE:
    case PBW_NODE_ARRAY:
    case PBW_NODE_OBJECT:
    case PBW_NODE_IF:
      pbw_compile_link(self, *chain.links, kGroup);
      break;
    default:
      self->digesting->needs_elements = true;
  }
  return 1;
}

// ---- What follows an array ----

static bool recognise_ranks(compiler* self, pbw_chain chain, pbw_digesting* job) {
  int64_t reach = 0;
  if (pbw_chain_calls(self, chain, "min", 0) || pbw_chain_calls(self, chain, "min_by", 1))
    reach = 1;
  if (pbw_chain_calls(self, chain, "max", 0) || pbw_chain_calls(self, chain, "max_by", 1))
    reach = -1;
  if (pbw_chain_calls(self, chain, "sort", 0) || pbw_chain_calls(self, chain, "sort_by", 1)) {
    bool reverses = pbw_chain_calls(self, pbw_chain_after(chain, 1), "reverse", 0);
    reach = pbw_chain_reach(self, pbw_chain_after(chain, 1 + reverses)) * (reverses ? -1 : 1);
  }
  if (!reach || reach > PBW_DIGEST_MAX_KEPT || reach < -PBW_DIGEST_MAX_KEPT) return false;
  job->digest.kind = reach > 0 ? PBW_DIGEST_LOWEST : PBW_DIGEST_HIGHEST;
  job->digest.kept = (uint32_t)(reach > 0 ? reach : -reach);
  return true;
}

// Whether the chain starts with something that has a key.
static bool recognise_keyed(compiler* self, pbw_chain chain, pbw_digesting* job) {
  if (pbw_chain_calls(self, chain, "unique", 0) || pbw_chain_calls(self, chain, "unique_by", 1)) {
    job->digest.kind = PBW_DIGEST_DISTINCT;
  } else if (pbw_chain_calls(self, chain, "group_by", 1)) {
    job->digest.kind = PBW_DIGEST_GROUPS;
  } else if (!recognise_ranks(self, chain, job)) {
    return false;
  }
  job->key = chain.links->node->a ? pbw_link_argument(*chain.links) : identity(self);
  return job->has_key = true;
}

// Emits the use of groups, and returns how many links that stands for.
static size_t compile_groups(compiler* self, pbw_chain chain, pbw_digesting* job) {
  if (!job->has_key) return compile_on_group(self, chain);
  compile_instead(self, *chain.links, pbw_link_call(self, "_group_by_first", job->key, kNoLink),
                  PBW_UNKNOWN_SHAPE);
  pbw_chain rest = pbw_chain_after(chain, 1);
  pbw_link f;
  if (pbw_chain_maps(self, rest, &f)) {
    pbw_compile_link(self, pbw_link_call(self, "map", f, kNoLink), pbw_shape_array(kGroup));
    return 2;
  }
  if (pbw_chain_iterates(rest) && rest.count > 1) {
    pbw_compile_link(self, *rest.links, PBW_UNKNOWN_SHAPE);
    return 2 + compile_on_group(self, pbw_chain_after(rest, 1));
  }
  job->needs_elements = true;
  return 0;
}

// From the rest in the register. Returns how many links of the chain, after the maps, it has done.
static size_t compile_finish(compiler* self, pbw_chain chain, pbw_digesting* job, uint32_t array) {
  bool has_groups = job->digest.kind == PBW_DIGEST_GROUPS;
  for (size_t i = 0; i < job->maps.count; i++)
    pbw_compile_link(self, job->maps.links[i], PBW_UNKNOWN_SHAPE);
  if (has_groups && job->has_key)
    pbw_compile_link(self, pbw_link_call(self, "_enclose_each", kNoLink, kNoLink),
                     PBW_UNKNOWN_SHAPE);
  pbw_operand rest = {.slot = self->slot_count++};
  pbw_emit(self, PBW_OP_MOVE, rest.slot);
  pbw_emit(self, PBW_OP_DRAIN, array + PBW_DIGEST_DONE);
  const struct pbw_builtin* plus = pbw_compile_builtin(self, pbw_bytes_of("+"), 1);
  pbw_emit_with(self, PBW_OP_NATIVE, &rest, 1)->builtin = plus;
  return has_groups ? compile_groups(self, chain, job) : 0;
}

static uint32_t compile_to_slot(compiler* self, pbw_link values, uint32_t element,
                                pbw_shape shape) {
  uint32_t slot = self->slot_count++;
  pbw_compile_link(self, array_of(self, values), shape);
  pbw_emit(self, PBW_OP_MOVE, slot);
  pbw_emit(self, PBW_OP_LOAD, element);
  return slot;
}

// The code that is only planned. Returns the digest.
static const pbw_digest* compile_recipe(compiler* self, pbw_digesting* job, pbw_shape shape) {
  pbw_digest* digest = &job->digest;
  digest->begin = (uint32_t)self->program->code.count;
  for (size_t i = 0; i < job->maps.count; i++) {
    pbw_link f;
    if (pbw_chain_maps(self, pbw_chain_after(job->maps, i), &f))
      shape = pbw_compile_pipe(self, f, shape);
  }
  uint32_t element = self->slot_count++;
  pbw_emit(self, PBW_OP_SAVE, element);
  if (job->has_key) digest->key = compile_to_slot(self, job->key, element, shape);
  for (uint32_t i = 0; i < digest->aggregate_count; i++)
    digest->aggregates[i].slot = compile_to_slot(self, job->aggregated[i], element, shape);
  digest->end = pbw_emit_jump(self, PBW_OP_BACKTRACK, 0);
  pbw_digest* kept = pbw_compiler_new(self, &self->program->arena, 1, sizeof *kept);
  if (kept) *kept = *digest;
  return kept;
}

// An array that was just collected, and where its DIGEST is.
typedef struct collected {
  uint32_t slot;
  uint32_t site;
  pbw_shape element;
} collected;

// Emits the way for a digest, which ends in the jump `*exit`. Returns how many links it stands for,
// or SIZE_MAX if it emitted nothing.
static size_t compile_way(compiler* self, pbw_chain chain, pbw_digesting* job,
                          const collected* array, uint32_t* exit) {
  size_t code_count = self->program->code.count;
  self->digesting = job;
  size_t count = job->maps.count + compile_finish(self, chain, job, array->slot);
  *exit = pbw_emit_jump(self, PBW_OP_JUMP, 0);
  const pbw_digest* digest = job->needs_elements ? NULL : compile_recipe(self, job, array->element);
  self->digesting = NULL;
  if (digest) {
    self->program->code.items[array->site].digest = digest;
    return count;
  }
  self->program->code.count = code_count;
  return SIZE_MAX;
}

// The same links as they were written, which the jump `exit` passes.
static pbw_shape compile_as_written(compiler* self, pbw_chain chain, size_t count, uint32_t exit,
                                    pbw_shape shape) {
  for (size_t i = 0; i < count; i++) shape = pbw_compile_link(self, chain.links[i], shape);
  pbw_emit_target(self, exit);
  return shape;
}

static uint32_t emit_array(compiler* self) {
  uint32_t slot = self->slot_count;
  self->slot_count += PBW_DIGEST_SLOTS;
  pbw_emit(self, PBW_OP_NEW_ARRAY, slot)->is_optional = true;
  return slot;
}

// The links after an array, as far as a digest concerns them. Returns how many it has emitted.
static size_t compile_uses(compiler* self, pbw_chain chain, const collected* array,
                           pbw_shape* shape) {
  pbw_digesting* job = pbw_compiler_new(self, &self->arena, 1, sizeof *job);
  if (!job) return 0;
  pbw_chain maps = {chain.links, 0};
  for (pbw_link f; pbw_chain_maps(self, pbw_chain_after(chain, maps.count), &f);) maps.count++;
  pbw_chain rest = pbw_chain_after(chain, maps.count);
  uint32_t shortcut = pbw_emit_jump(self, PBW_OP_SHORTCUT, array->slot + PBW_DIGEST_DONE), exit = 0;
  size_t count = SIZE_MAX;
  *job = (pbw_digesting){.digest.kind = PBW_DIGEST_GROUPS, .maps = maps};
  recognise_keyed(self, rest, job);
  if (rest.count) count = compile_way(self, rest, job, array, &exit);
  *job = (pbw_digesting){.digest.kind = PBW_DIGEST_ALL, .maps = maps};
  if (count == SIZE_MAX && maps.count) count = compile_way(self, rest, job, array, &exit);
  pbw_emit_target(self, shortcut);
  if (count == SIZE_MAX) return 0;
  *shape = compile_as_written(self, chain, count, exit, *shape);
  return count;
}

// `[...]` or `map(...)`, and what uses it. Returns how many links that is.
static size_t compile_collected(compiler* self, pbw_chain chain, pbw_shape* shape) {
  pbw_link first = *chain.links;
  bool is_map = first.node->kind == PBW_NODE_CALL;
  collected array = {.slot = emit_array(self)};
  uint32_t after = pbw_emit_jump(self, PBW_OP_AFTER, 0), loop_count = self->loop_count;
  if (is_map) {
    pbw_link each = {pbw_compiler_node(self, PBW_NODE_ITERATE, identity(self).node), NULL};
    *shape = compile_instead(self, first, each, *shape);
  }
  array.element = pbw_compile_pipe(self, pbw_link_argument(first), *shape);
  array.site = pbw_emit_jump(self, PBW_OP_DIGEST, array.slot);
  pbw_emit(self, PBW_OP_APPEND, array.slot);
  pbw_emit_target(self, after);
  pbw_emit(self, PBW_OP_DRAIN, array.slot);
  *shape = pbw_shape_array(array.element);
  if (self->loop_count == loop_count) return 1;
  return 1 + compile_uses(self, pbw_chain_after(chain, 1), &array, shape);
}

// What has a key, on a repeated field. That can be read again, so an element that is not digested
// starts the whole job anew, as it was written. Returns how many links it has emitted.
static size_t compile_on_list(compiler* self, pbw_chain chain, pbw_shape* shape) {
  pbw_digesting* job = pbw_compiler_new(self, &self->arena, 1, sizeof *job);
  if (!job || !recognise_keyed(self, chain, job)) return 0;
  size_t code_count = self->program->code.count;
  uint32_t shortcut = pbw_emit_jump(self, PBW_OP_SHORTCUT, 0), exit = 0;
  uint32_t list = self->slot_count++, mark = self->slot_count++;
  pbw_emit(self, PBW_OP_SAVE, list);
  collected array = {.slot = emit_array(self)};
  pbw_emit(self, PBW_OP_MARK, mark);
  uint32_t after = pbw_emit_jump(self, PBW_OP_AFTER, 0);
  pbw_link each = {pbw_compiler_node(self, PBW_NODE_ITERATE, identity(self).node), NULL};
  array.element = compile_instead(self, *chain.links, each, *shape);
  array.site = pbw_emit_jump(self, PBW_OP_DIGEST, array.slot);
  pbw_emit(self, PBW_OP_CUT, mark);
  pbw_emit(self, PBW_OP_LOAD, list);
  uint32_t anew = pbw_emit_jump(self, PBW_OP_JUMP, 0);
  pbw_emit_target(self, after);
  pbw_emit(self, PBW_OP_DRAIN, array.slot);
  size_t count = compile_way(self, chain, job, &array, &exit);
  if (count == SIZE_MAX) {
    self->program->code.count = code_count;
    return 0;
  }
  pbw_emit_target(self, shortcut);
  pbw_emit_target(self, anew);
  *shape = compile_as_written(self, chain, count, exit, *shape);
  return count;
}

// ---- Any pipe ----

static bool starts_array(compiler* self, pbw_chain chain, pbw_shape input) {
  const pbw_node* node = chain.links->node;
  return chain.count > 1 && ((node->kind == PBW_NODE_ARRAY && node->a) ||
                             (input.arrays && pbw_chain_calls(self, chain, "map", 1)));
}

pbw_shape pbw_compile_chain(compiler* self, const pbw_node* pipe, pbw_shape shape) {
  pbw_chain chain = pbw_chain_of(self, (pbw_link){pipe, self->scope});
  bool may_be_field = true;
  for (size_t count; chain.count && self->status == PBW_OK; chain = pbw_chain_after(chain, count)) {
    bool collects = !self->digesting && starts_array(self, chain, shape);
    count = 0;
    if (pbw_shape_is_group(shape)) {
      count = compile_on_group(self, chain);
      shape = PBW_UNKNOWN_SHAPE;
    } else if (shape.kind == PBW_SHAPE_TENSOR_VALUES && !self->digesting &&
               (count = pbw_compile_streamed(self, chain))) {
      shape = PBW_UNKNOWN_SHAPE;
    } else if (collects) {
      count = compile_collected(self, chain, &shape);
    } else if (!self->digesting && shape.arrays == 1 && may_be_field) {
      count = compile_on_list(self, chain, &shape);
    }
    may_be_field = !collects;
    if (count) continue;
    shape = pbw_compile_link(self, *chain.links, shape);
    count = 1;
  }
  if (!pbw_shape_is_group(shape)) return shape;
  self->digesting->needs_elements = true;
  return PBW_UNKNOWN_SHAPE;
}
