#include "engine/tensor/walk.h"

typedef struct walker {
  pbw_reader* reader;
  bool (*is_wanted)(const pbw_type* type);
  const pbw_tensor_visitor* visitor;
  bool* leads;  // By type index: whether a message of the type can hold a wanted tensor.
} walker;

static void find_leads(const walker* self, const pbw_schema* schema) {
  bool* leads = self->leads;
  bool grew = false;
  for (size_t i = 0; i < schema->type_count; i++)
    grew |= leads[i] = self->is_wanted(&schema->types[i]);
  while (grew) {
    grew = false;
    for (size_t i = 0; i < schema->type_count; i++) {
      const pbw_type* type = &schema->types[i];
      for (size_t j = 0; !leads[i] && j < type->field_count; j++) {
        const pbw_type* inner = type->fields[j].message;
        if (inner && leads[inner->index]) grew = leads[i] = true;
      }
    }
  }
}

static pbw_status walk_value(const walker* self, const pbw_view* value, uint64_t depth) {
  pbw_reader* reader = self->reader;
  pbw_view inner;
  if (value->kind == PBW_KIND_MESSAGE) {
    if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, value);
    if (value->type->is_tensor && self->is_wanted(value->type))
      PBW_TRY(self->visitor->visit(self->visitor->context, value));
    for (size_t i = 0; i < value->type->field_count; i++) {
      const pbw_field* field = &value->type->fields[i];
      if (!field->message || !self->leads[field->message->index]) continue;
      PBW_TRY(pbw_view_get(reader, value, field, &inner));
      PBW_TRY(walk_value(self, &inner, depth + 1));
    }
  } else if (value->kind == PBW_KIND_LIST) {
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, value);
    pbw_status status;
    while ((status = pbw_cursor_next(reader, &cursor, &inner)) == PBW_OK) {
      PBW_TRY(walk_value(self, &inner, depth));
    }
    if (status != PBW_END) return status;
  } else if (value->kind == PBW_KIND_MAP) {
    pbw_mark mark = pbw_arena_mark(&reader->scratch);
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(reader, &reader->scratch, value, &entries));
    for (size_t i = 0; i < entries.count; i++)
      PBW_TRY(walk_value(self, &entries.items[i].value, depth));
    pbw_arena_release(&reader->scratch, mark);
  }
  return PBW_OK;
}

pbw_status pbw_walk_tensors(pbw_reader* reader, const pbw_view* message,
                            bool (*is_wanted)(const pbw_type* type),
                            const pbw_tensor_visitor* visitor) {
  const pbw_schema* schema = message->type->schema;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  walker self = {reader, is_wanted, visitor, PBW_NEW(&reader->scratch, bool, schema->type_count)};
  if (!self.leads) return pbw_reader_fail_memory(reader);
  find_leads(&self, schema);
  pbw_status status = walk_value(&self, message, 0);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}
