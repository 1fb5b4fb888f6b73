// Binds a pbwalk.Flat.
#include "engine/hints/binder.h"

enum { kSpread = 1, kRows = 2, kTypes = 3 };

// It has no path if the schema lacks one of the fields.
static pbw_status bind_spread(pbw_binder* self, const pbw_type* type, pbw_bytes path,
                              pbw_spread* spread) {
  const pbw_field** fields = PBW_NEW(&self->schema->arena, const pbw_field*, path.size + 1);
  if (!fields) return pbw_fail_memory(self->error);
  *spread = (pbw_spread){0};
  for (size_t count = 0;; type = fields[count++]->message) {
    const char* dot = memchr(path.data, '.', path.size);
    pbw_bytes name = {path.data, dot ? (size_t)(dot - path.data) : path.size};
    const pbw_field* field = fields[count] = pbw_binder_field(self, type, name);
    if (!field) return PBW_OK;
    if (count && type->field_count > 1) {
      return pbw_binder_mismatch(self, name, "%s has other fields, which would have no column",
                                 type->full_name.data);
    }
    bool is_map = field->kind == PBW_KIND_MAP && pbw_map_key(field)->kind == PBW_KIND_STRING;
    if (field->oneof || field->is_extension || (dot ? field->kind != PBW_KIND_MESSAGE : !is_map)) {
      return pbw_binder_mismatch(
          self, name, "%s is not %s", pbw_field_full_name(field),
          dot ? "a single message outside any oneof" : "a map with string keys");
    }
    if (!dot) {
      *spread = (pbw_spread){fields, count + 1};
      return PBW_OK;
    }
    path = (pbw_bytes){dot + 1, path.size - name.size - 1};
  }
}

pbw_status pbw_bind_flat(pbw_binder* self, const pbw_type* type, pbw_bytes hint,
                         const pbw_flat** bound) {
  pbw_arena* arena = &self->schema->arena;
  PBW_VECTOR(pbw_spread) spreads = {0};
  pbw_record path;
  for (pbw_bytes rest = hint; pbw_hints_next(&rest, kSpread, &path);) {
    pbw_spread* spread = PBW_PUSH(arena, &spreads);
    if (!spread) return pbw_fail_memory(self->error);
    PBW_TRY(bind_spread(self, type, pbw_hints_bytes(path), spread));
    if (!spread->length) spreads.count--;
  }
  pbw_bytes rows = pbw_hints_bytes(pbw_hints_last(hint, kRows));
  pbw_bytes types = pbw_hints_bytes(pbw_hints_last(hint, kTypes));
  if (rows.size && spreads.count)
    return pbw_binder_mismatch(self, rows, "a flat hint has `rows` or `spread`, but not both");
  if (types.size && !rows.size) return pbw_binder_mismatch(self, types, "`types` needs `rows`");
  pbw_flat* flat = PBW_NEW(arena, pbw_flat, 1);
  rows.data = pbw_arena_copy(arena, rows.data, rows.size);
  types.data = pbw_arena_copy(arena, types.data, types.size);
  if (!flat || !rows.data || !types.data) return pbw_fail_memory(self->error);
  *flat = (pbw_flat){spreads.items, spreads.count, rows, types.size ? types.data : NULL};
  *bound = flat;
  return PBW_OK;
}
