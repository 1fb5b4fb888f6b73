#include "engine/query/compile/chain.h"

typedef pbw_query_compiler compiler;

static const pbw_node kIdentity = {.kind = PBW_NODE_IDENTITY, .offset = PBW_NO_OFFSET};

pbw_node* pbw_compiler_node(compiler* self, pbw_node_kind kind, const pbw_node* a) {
  pbw_node* node = pbw_compiler_new(self, &self->arena, 1, sizeof *node);
  if (!node) node = &self->spare_node;
  *node = (pbw_node){.kind = kind, .offset = PBW_NO_OFFSET, .a = (pbw_node*)a};
  return node;
}

// A literal integer, which may be negative.
static bool read_integer(const pbw_node* node, int64_t* integer) {
  bool is_negative = node->kind == PBW_NODE_OPERATOR && !node->b && *node->name.data == '-';
  if (is_negative) node = node->a;
  if (node->kind != PBW_NODE_LITERAL || node->literal.view.kind != PBW_KIND_INT) return false;
  *integer = is_negative ? -node->literal.view.integer : node->literal.view.integer;
  return *integer > -INT32_MAX && *integer < INT32_MAX;
}

static bool is_constant(const pbw_node* key) {
  if (!key->is_slice) return key->kind == PBW_NODE_LITERAL || read_integer(key, &(int64_t){0});
  return is_constant(key->a->next) && is_constant(key->a->next->next->next);
}

// ---- Flattening ----

typedef struct flattener {
  compiler* compiler;
  pbw_link* links;
  size_t count;
  size_t promised;  // Links that are still to come.
} flattener;

static const pbw_binding* binding_of(compiler* self, pbw_link call) {
  const pbw_binding* scope = self->scope;
  self->scope = call.scope;
  const pbw_binding* binding = pbw_compiler_look_up(self, PBW_BINDING_FUNCTION, call.node->name,
                                                    pbw_list_length(call.node->a));
  self->scope = scope;
  return binding;
}

// What a call of a function or a parameter stands for, if it is expanded in place.
static bool expand(compiler* self, pbw_link* link) {
  const pbw_binding* binding = link->node->kind == PBW_NODE_CALL ? binding_of(self, *link) : NULL;
  if (!binding || binding->kind < PBW_BINDING_INLINE) return false;
  const pbw_binding* scope = self->scope;
  self->scope = link->scope;
  link->node = pbw_compiler_enter(self, binding, link->node);
  link->scope = self->scope;
  self->scope = scope;
  return true;
}

static void flatten(flattener* self, pbw_link link) {
  while (pbw_compiler_spend(self->compiler) && expand(self->compiler, &link)) continue;
  const pbw_node* node = link.node;
  if (node->kind == PBW_NODE_IDENTITY) return;
  bool is_step =
      node->kind == PBW_NODE_ITERATE || (node->kind == PBW_NODE_INDEX && is_constant(node->b));
  bool splits = node->kind == PBW_NODE_PIPE || (is_step && node->a->kind != PBW_NODE_IDENTITY);
  if (!splits || self->count + self->promised + 2 > PBW_CHAIN_MAX ||
      self->compiler->status != PBW_OK) {
    self->links[self->count++] = link;
    return;
  }
  self->promised++;
  flatten(self, (pbw_link){node->a, link.scope});
  self->promised--;
  if (is_step) {
    pbw_node* step = pbw_compiler_node(self->compiler, node->kind, NULL);
    *step = *node;
    step->a = (pbw_node*)&kIdentity;
    self->links[self->count++] = (pbw_link){step, link.scope};
  } else {
    flatten(self, (pbw_link){node->b, link.scope});
  }
}

pbw_chain pbw_chain_of(compiler* self, pbw_link pipe) {
  static const pbw_link kNoLink = {&kIdentity, NULL};
  flattener all = {.compiler = self,
                   .links = pbw_compiler_new(self, &self->arena, PBW_CHAIN_MAX, sizeof pipe)};
  if (all.links) flatten(&all, pipe);
  return (pbw_chain){all.links ? all.links : &kNoLink, all.count};
}

// A node that stands for the link in the scope that this adds to.
static pbw_node* enclose(compiler* self, const char* name, pbw_link link) {
  pbw_binding* binding = pbw_compiler_bind(self, PBW_BINDING_INLINE, pbw_bytes_of(name), 0);
  binding->argument = link.node;
  binding->scope = link.scope;
  pbw_node* call = pbw_compiler_node(self, PBW_NODE_CALL, NULL);
  call->name = binding->name;
  return call;
}

static pbw_link combine(compiler* self, pbw_node_kind kind, pbw_link first, pbw_link second) {
  const pbw_binding* scope = self->scope;
  self->scope = NULL;
  pbw_node* a = first.node ? enclose(self, "1", first) : NULL;
  pbw_node* b = second.node ? enclose(self, "2", second) : NULL;
  pbw_node* both = pbw_compiler_node(self, kind, a);
  if (b) *(kind == PBW_NODE_CALL ? &a->next : &both->b) = b;
  pbw_link combined = {both, self->scope};
  self->scope = scope;
  return combined;
}

pbw_link pbw_chain_join(compiler* self, pbw_chain chain) {
  if (chain.count <= 1) return chain.count ? *chain.links : (pbw_link){&kIdentity, NULL};
  return combine(self, PBW_NODE_PIPE, *chain.links,
                 pbw_chain_join(self, pbw_chain_after(chain, 1)));
}

pbw_link pbw_link_call(compiler* self, const char* name, pbw_link first, pbw_link second) {
  pbw_link call = combine(self, PBW_NODE_CALL, first, second);
  ((pbw_node*)call.node)->name = pbw_bytes_of(name);
  return call;
}

// ---- Recognising ----

static bool starts_with(pbw_chain chain, pbw_node_kind kind) {
  return chain.count && chain.links->node->kind == kind;
}

bool pbw_chain_calls(compiler* self, pbw_chain chain, const char* name, uint32_t arity) {
  if (!starts_with(chain, PBW_NODE_CALL)) return false;
  const pbw_node* call = chain.links->node;
  return pbw_bytes_equal(call->name, pbw_bytes_of(name)) && pbw_list_length(call->a) == arity &&
         !binding_of(self, *chain.links);
}

bool pbw_chain_iterates(pbw_chain chain) {
  return starts_with(chain, PBW_NODE_ITERATE) && chain.links->node->a->kind == PBW_NODE_IDENTITY;
}

bool pbw_chain_maps(compiler* self, pbw_chain chain, pbw_link* f) {
  if (pbw_chain_calls(self, chain, "map", 1)) {
    *f = pbw_link_argument(*chain.links);
    return true;
  }
  if (!starts_with(chain, PBW_NODE_ARRAY) || !chain.links->node->a) return false;
  pbw_chain content = pbw_chain_of(self, pbw_link_argument(*chain.links));
  if (!pbw_chain_iterates(content)) return false;
  *f = pbw_chain_join(self, pbw_chain_after(content, 1));
  return true;
}

static bool is_open(const pbw_node* bound) {
  return bound->kind == PBW_NODE_LITERAL && !bound->literal.view.kind;
}

int64_t pbw_chain_reach(compiler* self, pbw_chain chain) {
  int64_t start = 0, end = 0;
  if (pbw_chain_calls(self, chain, "first", 0)) return 1;
  if (pbw_chain_calls(self, chain, "last", 0)) return -1;
  if (pbw_chain_calls(self, chain, "limit", 2)) {
    pbw_chain count = pbw_chain_of(self, pbw_link_argument(*chain.links));
    pbw_chain source =
        pbw_chain_of(self, (pbw_link){chain.links->node->a->next, chain.links->scope});
    bool is_plain = source.count == 1 && pbw_chain_iterates(source) && count.count == 1;
    return is_plain && read_integer(count.links->node, &end) && end > 0 ? end : 0;
  }
  if (!starts_with(chain, PBW_NODE_INDEX) || chain.links->node->a->kind != PBW_NODE_IDENTITY)
    return 0;
  const pbw_node* key = chain.links->node->b;
  if (!key->is_slice) return read_integer(key, &start) ? start + (start >= 0) : 0;
  const pbw_node *from = key->a->next, *to = from->next->next;
  if (!is_open(from) && !read_integer(from, &start)) return 0;
  if (start < 0) return is_open(to) ? start : 0;
  return read_integer(to, &end) && end > 0 ? end : 0;
}

// ---- Emitting ----

pbw_shape pbw_compile_pipe(compiler* self, pbw_link pipe, pbw_shape input) {
  const pbw_binding* scope = self->scope;
  self->scope = pipe.scope;
  pbw_shape shape = pbw_compile_node(self, pipe.node, input);
  self->scope = scope;
  return shape;
}

pbw_shape pbw_compile_link(compiler* self, pbw_link link, pbw_shape input) {
  self->link = link.node->kind == PBW_NODE_PIPE ? NULL : link.node;
  return pbw_compile_pipe(self, link, input);
}
