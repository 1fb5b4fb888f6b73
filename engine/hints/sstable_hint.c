// Binds a pbwalk.SortedTable.
#include "engine/hints/binder.h"

enum { kKeyField = 1, kHeader, kUnsupportedField, kFileField, kFilePart };
enum { kPartText = 1, kPartField, kPartHeaderField, kPartDigits };
enum { kMostDigits = 20 };

// The layout that is being bound. It is left out unless it is whole.
typedef struct table_binder {
  pbw_binder* binder;
  bool is_whole;
} table_binder;

// The field of `type` that one of the hint's names, or NULL.
static pbw_status bind_field(table_binder* self, const pbw_type* type, pbw_bytes hint,
                             uint32_t number, bool is_text, const pbw_field** field) {
  pbw_bytes name = pbw_hints_bytes(pbw_hints_last(hint, number));
  if (!name.size) return PBW_OK;
  *field = type ? pbw_binder_field(self->binder, type, name) : NULL;
  uint8_t kind = *field ? (*field)->kind : PBW_KIND_NULL;
  bool fits = is_text ? kind == PBW_KIND_STRING || kind == PBW_KIND_BYTES
                      : kind && kind < PBW_KIND_STRING &&
                            PBW_TAG_WIRE_TYPE((*field)->tag) == PBW_WIRE_VARINT;
  self->is_whole &= fits;
  if (!type) return pbw_binder_mismatch(self->binder, name, "this needs the table's header");
  if (fits || !*field) return PBW_OK;
  return pbw_binder_mismatch(self->binder, name, "%s must be %s", pbw_field_full_name(*field),
                             is_text ? "a string or bytes" : "a varint");
}

static pbw_status bind_part(table_binder* self, const pbw_type* type, pbw_bytes hint,
                            pbw_sstable_layout* layout) {
  pbw_arena* arena = &self->binder->schema->arena;
  pbw_bytes text = pbw_hints_bytes(pbw_hints_last(hint, kPartText));
  pbw_file_part* part = PBW_PUSH(arena, &layout->file_parts);
  if (!part) return pbw_fail_memory(self->binder->error);
  *part = (pbw_file_part){
      .text = pbw_arena_copy(arena, text.data, text.size),
      .digits = (int)PBW_MIN(pbw_hints_last(hint, kPartDigits).value, (uint64_t)kMostDigits),
      .is_in_header = pbw_hints_last(hint, kPartHeaderField).value != 0};
  if (!part->text) return pbw_fail_memory(self->binder->error);
  return part->is_in_header
             ? bind_field(self, layout->header, hint, kPartHeaderField, false, &part->field)
             : bind_field(self, type, hint, kPartField, false, &part->field);
}

pbw_status pbw_bind_sstable(pbw_binder* binder, const pbw_type* type, pbw_bytes hint,
                            const pbw_sstable_layout** bound) {
  table_binder self = {binder, true};
  pbw_sstable_layout* layout = PBW_NEW(&binder->schema->arena, pbw_sstable_layout, 1);
  if (!layout) return pbw_fail_memory(binder->error);
  pbw_bytes header = pbw_hints_bytes(pbw_hints_last(hint, kHeader));
  if (header.size && !(layout->header = pbw_binder_type(binder, header))) return PBW_OK;
  PBW_TRY(bind_field(&self, type, hint, kKeyField, true, &layout->key));
  PBW_TRY(bind_field(&self, type, hint, kFileField, true, &layout->file));
  PBW_TRY(bind_field(&self, layout->header, hint, kUnsupportedField, false, &layout->unsupported));
  for (pbw_record part; pbw_hints_next(&hint, kFilePart, &part);)
    PBW_TRY(bind_part(&self, type, pbw_hints_bytes(part), layout));
  if (self.is_whole) *bound = layout;
  return PBW_OK;
}
