#include "engine/query/machine/routes.h"

#include "engine/value/access.h"

static bool type_leads(const pbw_routes* routes, const pbw_type* type) {
  // Nothing is known of a variant's hints, or of the types of another schema.
  return type && (type != type->original || type->schema != routes->goal->schema ||
                  routes->leads[type->index]);
}

static bool field_leads(const pbw_routes* routes, const pbw_field* field) {
  const pbw_hint* hint = routes->use_hints ? field->hint : NULL;
  return type_leads(routes, field->message) ||
         (hint && (hint->keyed.count || type_leads(routes, hint->message)));
}

static bool has_leading_field(const pbw_routes* routes, const pbw_type* type) {
  for (uint32_t i = 0; i < type->field_count; i++) {
    if (field_leads(routes, &type->fields[i])) return true;
  }
  return false;
}

pbw_status pbw_routes_to(pbw_machine* machine, const pbw_type* goal, const pbw_routes** routes) {
  *routes = pbw_table_find(&machine->routes, (pbw_bytes){(const char*)&goal, sizeof goal});
  if (*routes) return PBW_OK;
  const pbw_schema* schema = goal->schema;
  pbw_routes* made = pbw_arena_array(&machine->runtime.arena, 1, sizeof *made + schema->type_count);
  if (!made) return pbw_runtime_fail_memory(&machine->runtime);
  made->goal = goal;
  made->use_hints = machine->program->settings.use_hints;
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
  pbw_table_entry* entry = pbw_table_insert(&machine->routes, &machine->runtime.arena,
                                            (pbw_bytes){(const char*)&made->goal, sizeof goal});
  if (!entry) return pbw_runtime_fail_memory(&machine->runtime);
  // The address is a key only while no other type can have it.
  pbw_schema_retain(schema);
  *routes = entry->value = made;
  return PBW_OK;
}

pbw_status pbw_routes_follow(pbw_machine* machine, const pbw_routes* routes, pbw_item* message) {
  PBW_TRY(pbw_item_open(&machine->runtime, message));
  PBW_HELD object = {0};
  const pbw_type* type = message->view.type;
  for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
    if (!field_leads(routes, field)) continue;
    PBW_HELD value = {0};
    PBW_TRY(pbw_item_field(&machine->runtime, message, field, &value));
    if (!value.view.kind) continue;
    if (!object.cell) PBW_TRY(pbw_container_new(&machine->runtime, PBW_ITEM_OBJECT, 4, &object));
    PBW_TRY(pbw_container_push(&machine->runtime, &object, pbw_item_text(field->name)));
    PBW_TRY(pbw_container_push(&machine->runtime, &object, pbw_item_take(&value)));
  }
  pbw_item_set(message, pbw_item_take(&object));
  return PBW_OK;
}
