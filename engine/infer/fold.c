// Giving a recursive structure one type.
//
// A node is folded into one above it if the two agree at every depth, and have enough in common to
// rule out chance. That is unification: making two nodes one makes their fields' nodes one, and so
// on. It is tried without changing the evidence, and then done.
#include "engine/infer/evidence.h"

enum { kMostSteps = 20 << 20 };  // Of all trials together, so that no graph takes quadratic time.

typedef struct pair {
  pbw_node* upper;
  pbw_node* lower;
} pair;

typedef struct folder {
  pbw_inference* inference;
  PBW_VECTOR(pair) pending;
  pbw_nodes touched;  // By the trial.
  size_t steps;
  bool has_failed;  // Memory ran out.
} folder;

// What a trial found.
typedef struct likeness {
  size_t shared;         // Fields that both have.
  size_t shared_leaves;  // Those of them that hold no message.
  size_t extra;          // Fields that only the lower has.
  bool repeats_cycle;    // The lower has a field that leads around the cycle again.
} likeness;

static void add_pair(folder* self, pbw_node* upper, pbw_node* lower) {
  pair* place = PBW_PUSH(&self->inference->scratch, &self->pending);
  if (place) *place = (pair){upper, lower};
  self->has_failed |= !place;
}

// ---- The trial ----

static pbw_node* first_of(folder* self, pbw_node* node) {
  node = pbw_node_resolve(node);
  if (node->trial_first) return node->trial_first;
  pbw_node** place = PBW_PUSH(&self->inference->scratch, &self->touched);
  if (place) *place = node->trial_first = node;
  self->has_failed |= !place;
  return node;
}

// The field with that number in any of the nodes, preferring one that has had content.
static const pbw_seen_field* find_counterpart(folder* self, const pbw_node* nodes,
                                              uint32_t number) {
  const pbw_seen_field* found = NULL;
  for (; nodes; nodes = nodes->trial_next) {
    self->steps++;
    for (uint32_t wire_type = 0; wire_type <= PBW_WIRE_FIXED32; wire_type++) {
      const pbw_seen_field* field = pbw_node_find(nodes, PBW_TAG(number, wire_type));
      if (field && field->guess != PBW_GUESS_EMPTY) return field;
      if (field) found = field;
    }
  }
  return found;
}

// Little evidence may make one guess of a payload where more would make another.
static bool agree(const folder* self, const pbw_seen_field* a, const pbw_seen_field* b) {
  if (a->tag != b->tag) return false;
  if (a->guess == b->guess || a->guess == PBW_GUESS_EMPTY || b->guess == PBW_GUESS_EMPTY)
    return true;
  if (a->guess == PBW_GUESS_MESSAGE || b->guess == PBW_GUESS_MESSAGE) return false;
  if (!self->inference->is_text) return true;
  return (a->guess == PBW_GUESS_INTEGER || a->guess == PBW_GUESS_REAL) &&
         (b->guess == PBW_GUESS_INTEGER || b->guess == PBW_GUESS_REAL);
}

// Otherwise its fields have no guesses.
static bool was_reached(const folder* self, pbw_node* node) {
  return pbw_node_resolve(node)->walk == self->inference->walk_count;
}

static bool compare_fields(folder* self, const pbw_node* upper, const pbw_node* lower,
                           const pbw_seen_field* entrance, likeness* found) {
  for (uint32_t i = 0; i <= lower->mask; i++) {
    const pbw_seen_field* field = lower->slots[i];
    if (!field) continue;
    const pbw_seen_field* other = find_counterpart(self, upper, PBW_TAG_NUMBER(field->tag));
    found->extra += !other;
    if (!other) continue;
    if (!agree(self, field, other)) return false;
    if (field->guess != other->guess) continue;
    found->shared++;
    if (field->guess == PBW_GUESS_MESSAGE) {
      if (!was_reached(self, other->child) || !was_reached(self, field->child)) return false;
      found->repeats_cycle |= other == entrance || other->is_recursive;
      add_pair(self, other->child, field->child);
    } else {
      found->shared_leaves++;
    }
  }
  return !lower->is_overfull;
}

static bool try_pair(folder* self, pair nodes, const pbw_seen_field* entrance, likeness* found) {
  pbw_node* upper = first_of(self, nodes.upper);
  pbw_node* lower = first_of(self, nodes.lower);
  if (upper == lower) return true;
  if (self->has_failed || upper->is_overfull ||
      upper->field_count + found->extra > PBW_MOST_FIELDS_OF_TYPE / 2)
    return false;
  pbw_node* last = lower;
  for (pbw_node* each = lower; each; last = each, each = each->trial_next) {
    self->steps++;
    if (!compare_fields(self, upper, each, entrance, found)) return false;
    each->trial_first = upper;
  }
  last->trial_next = upper->trial_next;
  upper->trial_next = lower;
  return self->steps < kMostSteps;
}

// `entrance` is the field that leads to `lower`.
static bool are_one_type(folder* self, pbw_node* upper, pbw_node* lower,
                         const pbw_seen_field* entrance) {
  likeness found = {0};
  bool do_agree = true;
  self->pending.count = self->touched.count = 0;
  add_pair(self, upper, lower);
  for (size_t i = 0; do_agree && i < self->pending.count; i++)
    do_agree = try_pair(self, self->pending.items[i], entrance, &found);
  for (size_t i = 0; i < self->touched.count; i++)
    self->touched.items[i]->trial_first = self->touched.items[i]->trial_next = NULL;
  if (!do_agree || self->has_failed) return false;
  if (found.repeats_cycle && (found.shared_leaves || found.shared >= 3))
    return 2 * found.shared >= found.extra;
  if (upper->is_merged && !found.extra) return found.shared >= 2;
  return found.shared >= 8 && found.shared >= 3 * found.extra;
}

// ---- Merging ----

static void merge_fields(folder* self, pbw_seen_field* into, const pbw_seen_field* from) {
  into->marks |= from->marks;
  into->size_bits |= from->size_bits;
  into->is_recursive |= from->is_recursive;
  into->least = PBW_MIN(into->least, from->least);
  into->most = PBW_MAX(into->most, from->most);
  into->least_real = PBW_MIN(into->least_real, from->least_real);
  into->most_real = PBW_MAX(into->most_real, from->most_real);
  into->longest_varint = PBW_MAX(into->longest_varint, from->longest_varint);
  for (size_t i = 0; i < PBW_TALLY_COUNT; i++) into->tallies[i] += from->tallies[i];
  pbw_note_sample(into, (pbw_bytes){from->sample, from->sample_size});
  if (into->guess == PBW_GUESS_EMPTY) {
    into->guess = from->guess;
    into->child = from->child;
  } else if (into->guess == PBW_GUESS_MESSAGE && from->guess == PBW_GUESS_MESSAGE) {
    add_pair(self, into->child, from->child);
  } else if (from->guess != PBW_GUESS_EMPTY && PBW_TAG_WIRE_TYPE(into->tag) == PBW_WIRE_LENGTH) {
    // Neither's node would hold the other's fields.
    into->marks |= PBW_SEEN_NO_MESSAGE;
    into->child = NULL;
    if (into->guess == PBW_GUESS_MESSAGE) into->guess = from->guess;
  }
}

// The node that is nearer to the root stays.
static void merge(folder* self, pbw_node* upper, pbw_node* lower) {
  self->pending.count = 0;
  add_pair(self, upper, lower);
  for (size_t i = 0; i < self->pending.count && !self->has_failed; i++) {
    pbw_node* into = pbw_node_resolve(self->pending.items[i].upper);
    pbw_node* from = pbw_node_resolve(self->pending.items[i].lower);
    if (into == from) continue;
    if (from->depth < into->depth) {
      pbw_node* nearer = from;
      from = into;
      into = nearer;
    }
    from->alias = into;
    into->is_merged = true;
    into->disorder += from->disorder;
    for (uint32_t slot = 0; slot <= from->mask; slot++) {
      pbw_seen_field* field = from->slots[slot];
      pbw_seen_field* other = field ? pbw_node_find(into, field->tag) : NULL;
      if (other) merge_fields(self, other, field);
      if (field && !other) self->has_failed |= !pbw_node_insert(self->inference, into, field);
    }
  }
}

// ---- The search ----

static void fold_node(folder* self, pbw_node* node) {
  pbw_node* parent = pbw_node_resolve(node->parent);
  pbw_seen_field* entrance = pbw_node_find(parent, node->entrance->tag);
  for (pbw_node* above = parent; above && self->steps++ < kMostSteps;
       above = pbw_node_resolve(above->parent)) {
    if (!are_one_type(self, above, node, entrance)) continue;
    entrance->is_recursive = true;
    merge(self, above, node);
    return;
  }
}

bool pbw_fold_nodes(pbw_inference* inference) {
  pbw_mark mark = pbw_arena_mark(&inference->scratch);
  folder self = {.inference = inference};
  pbw_nodes nodes;
  self.has_failed = !pbw_reach_nodes(inference, &nodes);
  for (size_t i = 1; !self.has_failed && i < nodes.count; i++) {
    if (!nodes.items[i]->alias) fold_node(&self, nodes.items[i]);
  }
  // More evidence must reach the nodes that stayed.
  for (size_t i = 0; !self.has_failed && i < nodes.count; i++) {
    const pbw_node* node = nodes.items[i];
    for (uint32_t slot = 0; slot <= node->mask; slot++) {
      if (node->slots[slot]) node->slots[slot]->child = pbw_node_resolve(node->slots[slot]->child);
    }
  }
  pbw_arena_release(&inference->scratch, mark);
  return !self.has_failed;
}

pbw_status pbw_fold_if_grown(pbw_inference* self, pbw_error** error) {
  if (PBW_LIKELY(self->field_count < self->next_folding)) return PBW_OK;
  self->next_folding = 2 * self->field_count;
  return pbw_fold_nodes(self) ? PBW_OK : pbw_fail_budget(error, &self->budget);
}
