#include "engine/tensor/walk.h"

#include "engine/tensor/external.h"
#include "engine/view/path.h"

void pbw_trail_write_path(pbw_out* out, const pbw_trail* trail) {
  if (!trail) return;
  pbw_trail_write_path(out, trail->outer);
  pbw_path_field(out, trail->field);
  if (trail->field->kind == PBW_KIND_LIST) pbw_path_index(out, trail->index);
  if (trail->field->kind == PBW_KIND_MAP) pbw_path_key(out, trail->key);
}

typedef struct walker {
  pbw_reader* reader;
  bool (*leads)(const pbw_field* field);
  pbw_status (*visit)(void* context, const pbw_view* tensor, const pbw_trail* trail);
  void* context;
} walker;

static pbw_status walk_value(const walker* self, const pbw_view* value, pbw_trail* trail,
                             uint64_t depth) {
  pbw_reader* reader = self->reader;
  pbw_view inner;
  if (value->kind == PBW_KIND_MESSAGE) {
    if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, value);
    if (value->type->is_tensor) PBW_TRY(self->visit(self->context, value, trail));
    for (size_t i = 0; i < value->type->field_count; i++) {
      const pbw_field* field = &value->type->fields[i];
      if (!self->leads(field)) continue;
      PBW_TRY(pbw_view_get(reader, value, field, &inner));
      pbw_trail step = {.outer = trail, .message = value, .field = field};
      PBW_TRY(walk_value(self, &inner, &step, depth + 1));
    }
  } else if (value->kind == PBW_KIND_LIST) {
    pbw_cursor cursor;
    pbw_cursor_init(&cursor, value);
    pbw_status status;
    for (; (status = pbw_cursor_next(reader, &cursor, &inner)) == PBW_OK; trail->index++)
      PBW_TRY(walk_value(self, &inner, trail, depth));
    if (status != PBW_END) return status;
  } else if (value->kind == PBW_KIND_MAP) {
    pbw_mark mark = pbw_arena_mark(&reader->scratch);
    pbw_entries entries;
    PBW_TRY(pbw_view_entries(reader, &reader->scratch, value, &entries));
    for (size_t i = 0; i < entries.count; i++) {
      trail->key = &entries.items[i].key;
      PBW_TRY(walk_value(self, &entries.items[i].value, trail, depth));
    }
    pbw_arena_release(&reader->scratch, mark);
  }
  return PBW_OK;
}

pbw_status pbw_trace_tensors(pbw_reader* reader, const pbw_view* message,
                             pbw_status (*visit)(void* context, const pbw_view* tensor,
                                                 const pbw_trail* trail),
                             void* context) {
  return walk_value(&(walker){reader, pbw_field_reaches_tensor, visit, context}, message, NULL, 0);
}

typedef struct filter {
  bool (*is_wanted)(const pbw_type* type);
  const pbw_tensor_visitor* visitor;
} filter;

static pbw_status visit_if_wanted(void* context, const pbw_view* tensor, const pbw_trail* trail) {
  (void)trail;
  const filter* self = context;
  return self->is_wanted(tensor->type) ? self->visitor->visit(self->visitor->context, tensor)
                                       : PBW_OK;
}

static pbw_status walk_wanted(pbw_reader* reader, const pbw_view* message,
                              bool (*leads)(const pbw_field* field), filter wanted) {
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status =
      walk_value(&(walker){reader, leads, visit_if_wanted, &wanted}, message, NULL, 0);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

pbw_status pbw_walk_tensors(pbw_reader* reader, const pbw_view* message,
                            bool (*is_wanted)(const pbw_type* type),
                            const pbw_tensor_visitor* visitor) {
  return walk_wanted(reader, message, pbw_field_reaches_tensor, (filter){is_wanted, visitor});
}

pbw_status pbw_walk_external_tensors(pbw_reader* reader, const pbw_view* message,
                                     const pbw_tensor_visitor* visitor) {
  return walk_wanted(reader, message, pbw_field_reaches_external,
                     (filter){pbw_type_has_external_data, visitor});
}
