#include "engine/infer/evidence.h"

#include <math.h>
#include <stdlib.h>

pbw_status pbw_inference_new(const pbw_limits* limits, pbw_inference** inference,
                             pbw_error** error) {
  // More than most schemas have, so that folding seldom comes before all the evidence.
  enum { kFirstFolding = 4096 };
  pbw_inference* self = *inference = malloc(sizeof *self);
  if (!self) return pbw_fail_memory(error);
  *self = (pbw_inference){.limits = *limits, .next_folding = kFirstFolding};
  pbw_budget_init(&self->budget, limits->max_memory);
  pbw_arena_init(&self->arena, &self->budget);
  pbw_arena_init(&self->scratch, &self->budget);
  if ((self->root = pbw_node_new(self)) != NULL) return PBW_OK;
  pbw_status status = pbw_fail_budget(error, &self->budget);
  pbw_inference_free(self);
  *inference = NULL;
  return status;
}

void pbw_inference_free(pbw_inference* inference) {
  if (!inference) return;
  pbw_arena_free(&inference->arena);
  pbw_arena_free(&inference->scratch);
  free(inference);
}

bool pbw_inference_takes(const pbw_inference* inference, pbw_format format) {
  return !inference->message_count || inference->is_text == (format == PBW_FORMAT_TEXT);
}

pbw_node* pbw_node_new(pbw_inference* self) {
  enum { kFirstSlots = 8 };
  pbw_node* node = PBW_NEW(&self->arena, pbw_node, 1);
  if (!node || !(node->slots = PBW_NEW(&self->arena, pbw_seen_field*, kFirstSlots))) return NULL;
  node->mask = kFirstSlots - 1;
  return node;
}

bool pbw_node_insert(pbw_inference* self, pbw_node* node, pbw_seen_field* field) {
  if (2 * node->field_count > node->mask) {
    pbw_seen_field** old = node->slots;
    uint32_t old_count = node->mask + 1;
    pbw_seen_field** slots = PBW_NEW(&self->arena, pbw_seen_field*, 2 * (size_t)old_count);
    if (!slots) return false;
    node->slots = slots;
    node->mask = 2 * old_count - 1;
    for (uint32_t i = 0; i < old_count; i++) {
      if (old[i]) slots[pbw_slot_of(node, old[i]->tag)] = old[i];
    }
  }
  node->slots[pbw_slot_of(node, field->tag)] = field;
  node->field_count++;
  return true;
}

pbw_seen_field* pbw_node_add(pbw_inference* self, pbw_node* node, uint32_t tag) {
  pbw_seen_field* field = pbw_arena_alloc(&self->arena, sizeof *field);
  if (!field) return NULL;
  *field = (pbw_seen_field){.tag = tag,
                            .least = INT64_MAX,
                            .most = INT64_MIN,
                            .least_real = INFINITY,
                            .most_real = -INFINITY};
  self->field_count++;
  return pbw_node_insert(self, node, field) ? field : NULL;
}

void pbw_note_sample(pbw_seen_field* field, pbw_bytes payload) {
  if (field->sample_size || !payload.size) return;
  field->sample_size = (uint8_t)PBW_MIN(payload.size, sizeof field->sample);
  memcpy(field->sample, payload.data, field->sample_size);
}

static int compare_fields(const void* a, const void* b) {
  const pbw_seen_field *left = *(pbw_seen_field* const*)a, *right = *(pbw_seen_field* const*)b;
  if (left->rank != right->rank) return left->rank < right->rank ? -1 : 1;
  return (left->tag > right->tag) - (left->tag < right->tag);
}

pbw_seen_field** pbw_node_sorted(pbw_inference* self, const pbw_node* node) {
  pbw_seen_field** fields = PBW_NEW(&self->scratch, pbw_seen_field*, node->field_count + 1);
  if (!fields) return NULL;
  for (uint32_t i = 0, count = 0; i <= node->mask; i++) {
    if (node->slots[i]) fields[count++] = node->slots[i];
  }
  qsort((void*)fields, node->field_count, sizeof(pbw_seen_field*), compare_fields);
  return fields;
}

static bool reach(pbw_inference* self, pbw_node* node, pbw_node* parent,
                  const pbw_seen_field* entrance, pbw_nodes* reached) {
  if (node->walk == self->walk_count) return true;
  node->walk = self->walk_count;
  node->depth = parent ? parent->depth + 1 : 0;
  node->parent = parent;
  node->entrance = entrance;
  pbw_node** place = PBW_PUSH(&self->scratch, reached);
  if (place) *place = node;
  return place != NULL;
}

bool pbw_reach_nodes(pbw_inference* self, pbw_nodes* reached) {
  *reached = (pbw_nodes){0};
  self->walk_count++;
  if (!reach(self, self->root, NULL, NULL, reached)) return false;
  for (size_t i = 0; i < reached->count; i++) {
    pbw_node* node = reached->items[i];
    pbw_seen_field** fields = pbw_node_sorted(self, node);
    if (!fields) return false;
    for (pbw_seen_field* field; (field = *fields++) != NULL;) {
      field->child = pbw_node_resolve(field->child);
      field->guess = pbw_guess_field(self, field);
      if (field->guess == PBW_GUESS_MESSAGE && !pbw_obstacle_of(self, node, field) &&
          !reach(self, field->child, node, field, reached))
        return false;
    }
  }
  return true;
}
