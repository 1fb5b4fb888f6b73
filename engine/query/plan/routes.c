#include "engine/query/plan/routes.h"

#include "engine/value/access.h"

static bool has_leading_field(const pbw_routes* routes, const pbw_type* type) {
  for (uint32_t i = 0; i < type->field_count; i++) {
    if (pbw_field_leads(routes, &type->fields[i])) return true;
  }
  return false;
}

static uint64_t find_watched(const pbw_routes* routes, const pbw_type* type) {
  uint64_t watched = 0, oneofs = 0;
  const pbw_field* end = type->fields + type->field_count;
  for (const pbw_field* field = type->fields; field < end; field++) {
    if (!pbw_field_leads(routes, field)) continue;
    watched |= (uint64_t)1 << field->number % 64;
    if (field->oneof) oneofs |= (uint64_t)1 << field->oneof->index % 64;
  }
  for (const pbw_field* field = type->fields; oneofs && field < end; field++) {
    if (field->oneof) watched |= (oneofs >> field->oneof->index % 64 & 1) << field->number % 64;
  }
  return watched;
}

pbw_routes* pbw_routes_new(pbw_arena* arena, const pbw_type* goal, bool use_hints) {
  const pbw_schema* schema = goal->schema;
  pbw_routes* made = pbw_arena_array(arena, 1, sizeof *made + schema->type_count);
  if (!made || !(made->watched = PBW_NEW(arena, uint64_t, schema->type_count))) return NULL;
  made->goal = goal;
  made->use_hints = use_hints;
  // Types may refer to those declared before or after them, so passes go both ways in turn.
  for (bool grew = true, is_forward = true; grew; is_forward = !is_forward) {
    grew = false;
    for (size_t step = 0; step < schema->type_count; step++) {
      size_t i = is_forward ? step : schema->type_count - 1 - step;
      const pbw_type* type = &schema->types[i];
      if (made->leads[i]) continue;
      made->leads[i] = i == goal->index || pbw_type_is_any(type) || has_leading_field(made, type);
      grew |= made->leads[i];
    }
  }
  for (size_t i = 0; i < schema->type_count; i++) {
    if (made->leads[i]) made->watched[i] = find_watched(made, &schema->types[i]);
  }
  return made;
}

pbw_status pbw_routes_follow(pbw_runtime* runtime, const pbw_routes* routes, pbw_item* message) {
  PBW_TRY(pbw_item_open(runtime, message));
  PBW_HELD object = {0};
  const pbw_type* type = message->view.type;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (!pbw_field_leads(routes, field)) continue;
    PBW_HELD value = {0};
    PBW_TRY(pbw_item_field(runtime, message, field, &value));
    if (!value.view.kind) continue;
    if (!object.cell) PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 4, &object));
    PBW_TRY(pbw_container_push(runtime, &object, pbw_item_text(field->name)));
    PBW_TRY(pbw_container_push(runtime, &object, pbw_item_take(&value)));
  }
  pbw_item_set(message, pbw_item_take(&object));
  return PBW_OK;
}
