// Copies of a batch's values that outlive it.
#include "engine/query/plan/sinks.h"

static pbw_status export_cell(const pbw_handover* self, const pbw_item* container,
                              uint32_t source_row, pbw_item* item) {
  const pbw_cell* cell = container->cell;
  PBW_TRY(pbw_container_new(self->runtime, container->view.kind, cell->count, item));
  item->view = container->view;
  for (const pbw_item* part = cell->items; part < cell->items + cell->count; part++) {
    PBW_HELD copy = {0};
    PBW_TRY(part->view.kind >= PBW_ITEM_ARRAY
                ? export_cell(self, part, source_row, &copy)
                : pbw_export_value(self, &part->view, source_row, &copy));
    PBW_TRY(pbw_container_push(self->runtime, item, pbw_item_take(&copy)));
  }
  return PBW_OK;
}

pbw_status pbw_export_value(const pbw_handover* self, const pbw_view* value, uint32_t source_row,
                            pbw_item* item) {
  if (value->kind < PBW_KIND_STRING) {
    *item = (pbw_item){*value, NULL};
    return PBW_OK;
  }
  if (value->kind >= PBW_ITEM_ARRAY) {
    pbw_item container = pbw_item_lent(value);
    return export_cell(self, &container, source_row, item);
  }
  if (value->kind >= PBW_KIND_MESSAGE ||
      (self->holds_strings && pbw_lies_in(self->batch->input.bytes, value))) {
    return self->hold(self->context, source_row, value, item);
  }
  PBW_TRY(pbw_string_copy(self->runtime, pbw_view_bytes(value), item));
  item->view.kind = value->kind;
  item->view.flags = value->flags;
  return PBW_OK;
}

pbw_status pbw_export(const pbw_handover* self, const pbw_term* term, uint32_t row,
                      uint32_t source_row, pbw_item* item) {
  const pbw_batch* batch = self->batch;
  if (term->kind == PBW_TERM_COLUMN) {
    const pbw_stage* stage = &batch->plan->stages[term->column];
    if (stage->rows || pbw_stage_makes_rows(stage))
      return pbw_export_value(self, &batch->columns[term->column].values[row], source_row, item);
    bool is_constant = stage->kind == PBW_STAGE_CONSTANT;
    *item = pbw_item_copy(is_constant ? stage->constant : &batch->around->variables[term->column]);
    return PBW_OK;
  }
  uint8_t kind = term->kind == PBW_TERM_ARRAY ? PBW_ITEM_ARRAY : PBW_ITEM_OBJECT;
  PBW_TRY(pbw_container_new(self->runtime, kind, term->count, item));
  for (uint32_t i = 0; i < term->count; i++) {
    PBW_HELD part = {0};
    PBW_TRY(pbw_export(self, term->parts[i], row, source_row, &part));
    PBW_TRY(pbw_container_push(self->runtime, item, pbw_item_take(&part)));
  }
  return PBW_OK;
}
