#include "engine/schema/reach.h"

#include <stdlib.h>

#include "engine/wire/wire.h"

// A type with a field of some other type.
typedef struct holder {
  pbw_type* type;
  const struct holder* next;
} holder;

enum { kMarkCount = 5 };

static unsigned count_marks(const pbw_type* type) {
  return (unsigned)type->reaches_upb_quirk + type->reaches_required + type->reaches_tensor +
         type->reaches_external + type->reaches_rules;
}

bool pbw_schema_mark_reach(pbw_schema* schema, pbw_arena* scratch) {
  const holder** holders_of = PBW_NEW(scratch, const holder*, schema->type_count);
  // A type waits here once for each mark that it gains.
  pbw_type** marked = PBW_NEW(scratch, pbw_type*, kMarkCount * schema->type_count);
  if (!holders_of || !marked) return false;
  size_t count = 0;
  for (pbw_type* type = schema->types; type < schema->types + schema->type_count; type++) {
    type->reaches_upb_quirk = type->is_map_entry || type->is_message_set;
    for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
      type->reaches_upb_quirk |=
          field->kind == PBW_KIND_LIST &&
          (field->is_closed_enum || PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_GROUP);
    }
    type->reaches_required = type->has_required;
    type->reaches_tensor = type->is_tensor;
    type->reaches_external = type->may_be_external;
    type->reaches_rules = type->hints && type->hints->rules.count;
    if (count_marks(type)) marked[count++] = type;
    for (uint32_t i = 0; i < type->field_count; i++) {
      const pbw_type* held = type->fields[i].message;
      if (!held) continue;
      holder* added = pbw_arena_alloc(scratch, sizeof *added);
      if (!added) return false;
      *added = (holder){type, holders_of[held->index]};
      holders_of[held->index] = added;
    }
  }
  while (count) {
    const pbw_type* held = marked[--count];
    for (const holder* h = holders_of[held->index]; h; h = h->next) {
      unsigned before = count_marks(h->type);
      h->type->reaches_upb_quirk |= held->reaches_upb_quirk;
      h->type->reaches_required |= held->reaches_required;
      h->type->reaches_tensor |= held->reaches_tensor;
      h->type->reaches_external |= held->reaches_external;
      h->type->reaches_rules |= held->reaches_rules;
      if (count_marks(h->type) > before) marked[count++] = h->type;
    }
  }
  return true;
}

bool pbw_type_queue_init(pbw_type_queue* queue, const pbw_schema* schema) {
  const pbw_type** types = calloc(schema->type_count, sizeof *types + sizeof(bool));
  if (types) *queue = (pbw_type_queue){types, .was_added = (bool*)(types + schema->type_count)};
  return types != NULL;
}

void pbw_type_queue_free(pbw_type_queue* queue) { free((void*)queue->types); }

void pbw_type_queue_add(pbw_type_queue* queue, const pbw_type* type) {
  if (!type || queue->was_added[type->index]) return;
  queue->was_added[type->index] = true;
  queue->types[queue->count++] = type;
}
