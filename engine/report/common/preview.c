#include "engine/report/common/preview.h"

#include "engine/report/common/well_known.h"
#include "engine/view/path.h"

#define SHORTENED_LIST 6

// Starts an item between brackets. False, after marking the gap, if there is no room for it.
static bool begin_item(pbw_preview* self, bool is_first) {
  if (self->is_cut) return false;
  if (!is_first) pbw_out_string(self->printer->out, ", ");
  self->is_cut = pbw_printer_position(self->printer) >= self->stop;
  if (self->is_cut) pbw_out_string(self->printer->out, "...");
  return !self->is_cut;
}

static bool begin_scalar(pbw_preview* self, bool is_first, size_t size) {
  pbw_printer* printer = self->printer;
  if (!self->wrap_width) return begin_item(self, is_first);
  if (is_first) return true;
  pbw_out_char(printer->out, ',');
  if (pbw_printer_position(printer) + size + 2 <= self->stop) {
    pbw_out_char(printer->out, ' ');
    return true;
  }
  pbw_out_char(printer->out, '\n');
  self->stop = pbw_printer_position(printer) + self->wrap_width;
  pbw_out_fill(printer->out, ' ', self->wrap_indent);
  return !printer->out->failure;
}

static uint64_t shown_of(const pbw_preview* self, uint64_t count) {
  return count > PBW_LONG_LIST && !self->printer->full ? SHORTENED_LIST : count;
}

static void end_scalars(pbw_preview* self, uint64_t shown, uint64_t count) {
  pbw_printer* printer = self->printer;
  if (shown < count && begin_scalar(self, false, 16)) {
    pbw_printer_begin(printer, PBW_STYLE_NOTE);
    pbw_out_string(printer->out, "... ");
    pbw_out_count(printer->out, count - shown);
    pbw_out_string(printer->out, " more");
    pbw_printer_end(printer);
  }
  pbw_out_char(printer->out, ']');
}

static PBW_NOINLINE pbw_status preview_from(pbw_preview* self, pbw_cursor* cursor, size_t count) {
  uint64_t shown = shown_of(self, count);
  pbw_out_char(self->printer->out, '[');
  for (size_t i = 0; i < shown; i++) {
    pbw_view value;
    PBW_TRY(pbw_cursor_next(self->reader, cursor, &value));
    if (!begin_scalar(self, i == 0, pbw_guess_width(value.kind, value.size))) break;
    pbw_printer_scalar(self->printer, &value);
  }
  end_scalars(self, shown, count);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status preview_scalars(pbw_preview* self, const pbw_view* list) {
  size_t count;
  PBW_TRY(pbw_view_count(self->reader, list, &count));
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  return preview_from(self, &cursor, count);
}

static pbw_status count_run(pbw_reader* reader, pbw_cursor cursor, size_t* count) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(cursor.field->tag);
  if (wire_type != PBW_WIRE_VARINT) {
    *count = (size_t)(cursor.run_end - cursor.run) / (wire_type == PBW_WIRE_FIXED32 ? 4 : 8);
    return PBW_OK;
  }
  uint64_t values[64];
  for (size_t got = 1; got;)
    PBW_TRY(pbw_cursor_read(reader, &cursor, values, PBW_COUNT(values), &got));
  *count = cursor.index;
  return PBW_OK;
}

pbw_status pbw_preview_run(pbw_preview* self, const pbw_field* field, pbw_bytes run) {
  pbw_cursor cursor = {.field = field, .run = run.data, .run_end = run.data + run.size};
  size_t count;
  PBW_TRY(count_run(self->reader, cursor, &count));
  return preview_from(self, &cursor, count);
}

pbw_status pbw_preview_elements(pbw_preview* self, pbw_elements* elements) {
  pbw_printer* printer = self->printer;
  const pbw_tensor_head* head = &elements->head;
  pbw_printer_begin(printer, PBW_STYLE_SYMBOL);
  pbw_out_tensor_type(printer->out, head);
  pbw_printer_end(printer);
  pbw_out_string(printer->out, " [");
  uint64_t shown = shown_of(self, head->count);
  for (uint64_t i = 0; i < shown; i++) {
    pbw_view value;
    PBW_TRY(pbw_elements_next(elements, &value));
    if (value.kind == PBW_KIND_MESSAGE) value = pbw_view_as_bytes(&value);
    if (!begin_scalar(self, i == 0, pbw_guess_width(value.kind, value.size) * head->parts)) break;
    if (head->parts == 2) {
      pbw_out_char(printer->out, '(');
      pbw_printer_scalar(printer, &value);
      pbw_out_string(printer->out, ", ");
      PBW_TRY(pbw_elements_next(elements, &value));
    }
    pbw_printer_scalar(printer, &value);
    if (head->parts == 2) pbw_out_char(printer->out, ')');
  }
  end_scalars(self, shown, head->count);
  return PBW_OK;
}

static pbw_status preview_messages(pbw_preview* self, const pbw_view* list, uint64_t depth) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_out_char(self->printer->out, '[');
  pbw_view element;
  pbw_status status;
  for (size_t i = 0; (status = pbw_cursor_next(self->reader, &cursor, &element)) == PBW_OK; i++) {
    if (!begin_item(self, i == 0)) break;
    PBW_TRY(pbw_preview_value(self, &element, depth));
  }
  pbw_out_char(self->printer->out, ']');
  return status == PBW_END ? PBW_OK : status;
}

// The map of a Struct.
static pbw_status preview_object(pbw_preview* self, const pbw_view* map, uint64_t depth) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  pbw_out_char(self->printer->out, '{');
  for (size_t i = 0; i < entries.count && begin_item(self, i == 0); i++) {
    pbw_printer_key(self->printer, &entries.items[i].key);
    pbw_out_string(self->printer->out, ": ");
    PBW_TRY(pbw_preview_value(self, &entries.items[i].value, depth));
  }
  pbw_out_char(self->printer->out, '}');
  return PBW_OK;
}

// What stands after a name or a key.
static pbw_status preview_named(pbw_preview* self, pbw_view* value, uint64_t depth) {
  PBW_TRY(pbw_settle_hint(self->reader, value));
  value->flags &= (uint8_t)~PBW_VIEW_HINTED;
  if (!self->keeps_fields) PBW_TRY(pbw_unwrap_well_known(self->reader, value));
  pbw_out_string(self->printer->out, value->kind == PBW_KIND_MESSAGE ? " " : ": ");
  return pbw_preview_value(self, value, depth);
}

static pbw_status preview_entries(pbw_preview* self, const pbw_view* map, uint64_t depth) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  for (size_t i = 0; i < entries.count && (i == 0 || begin_item(self, false)); i++) {
    pbw_printer_name(self->printer, map->field);
    pbw_path_key(self->printer->out, &entries.items[i].key);
    PBW_TRY(preview_named(self, &entries.items[i].value, depth));
  }
  return PBW_OK;
}

static pbw_status preview_members(pbw_preview* self, const pbw_view* message, pbw_elements* tensor,
                                  uint64_t depth) {
  pbw_printer* printer = self->printer;
  pbw_members members;
  PBW_TRY(pbw_view_members(self->reader, &self->reader->scratch, message, &members));
  if (!members.count && !members.has_unknown && !tensor) {
    pbw_out_string(printer->out, "{}");
    return PBW_OK;
  }
  pbw_out_string(printer->out, "{ ");
  for (size_t i = 0; i < members.count && begin_item(self, i == 0); i++) {
    pbw_member* member = &members.items[i];
    if (member->value.kind == PBW_KIND_MAP) {
      PBW_TRY(preview_entries(self, &member->value, depth + 1));
      continue;
    }
    pbw_printer_name(printer, member->field);
    if (tensor && pbw_tensor_role_of(&tensor->head, member->field) == PBW_TENSOR_VALUES) {
      pbw_out_string(printer->out, ": ");
      PBW_TRY(pbw_preview_elements(self, tensor));
      tensor = NULL;
    } else {
      PBW_TRY(preview_named(self, &member->value, depth + 1));
    }
  }
  if (tensor && tensor->head.count && begin_item(self, members.count == 0)) {
    pbw_out_string(printer->out, "elements: ");
    PBW_TRY(pbw_preview_elements(self, tensor));
  }
  if (members.has_unknown && begin_item(self, members.count == 0)) {
    pbw_out_string(printer->out, "unknown fields");
    self->hides_fault = true;
  }
  pbw_out_string(printer->out, " }");
  return PBW_OK;
}

static PBW_NOINLINE pbw_status preview_tensor(pbw_preview* self, const pbw_view* message,
                                              uint64_t depth) {
  pbw_elements tensor;
  pbw_error* reason;
  PBW_TRY(pbw_try_elements(self->reader, &self->reader->scratch, message, self->path,
                           self->printer->full ? PBW_READS_ALL : PBW_READS_FIRST, &tensor,
                           &reason));
  pbw_status status = preview_members(self, message, tensor.state ? &tensor : NULL, depth);
  self->hides_fault |= reason != NULL;
  pbw_error_free(reason);
  pbw_elements_close(&tensor);
  return status;
}

static PBW_NOINLINE pbw_status preview_any(pbw_preview* self, const pbw_view* any, uint64_t depth) {
  pbw_view content;
  pbw_bytes url;
  PBW_TRY(pbw_any_content(self->reader, any, &content, &url));
  if (!content.kind) return preview_members(self, any, NULL, depth);
  pbw_out_string(self->printer->out, "{ [");
  pbw_out_printable(self->printer->out, url.data, url.size);
  pbw_out_string(self->printer->out, "] ");
  if (begin_item(self, true)) PBW_TRY(pbw_preview_value(self, &content, depth + 1));
  pbw_out_string(self->printer->out, " }");
  return PBW_OK;
}

static pbw_status preview_settled(pbw_preview* self, const pbw_view* value, uint64_t depth) {
  pbw_reader* reader = self->reader;
  if (value->kind < PBW_KIND_MESSAGE) {
    pbw_printer_scalar(self->printer, value);
    return PBW_OK;
  }
  bool is_unwrapped =
      value->kind != PBW_KIND_MESSAGE && !self->keeps_fields && pbw_leads_to_values(value->field);
  if (value->kind == PBW_KIND_LIST && !is_unwrapped) {
    return pbw_holds_messages(value->field, reader) ? preview_messages(self, value, depth)
                                                    : preview_scalars(self, value);
  }
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, value);
  if (value->kind == PBW_KIND_LIST) return preview_messages(self, value, depth + 1);
  if (value->kind == PBW_KIND_MAP) return preview_object(self, value, depth + 1);
  return value->type->well_known == kUpb_WellKnown_Any ? preview_any(self, value, depth)
         : pbw_tensor_layout_of(value->type)           ? preview_tensor(self, value, depth)
                                                       : preview_members(self, value, NULL, depth);
}

pbw_status pbw_preview_value(pbw_preview* self, const pbw_view* given, uint64_t depth) {
  pbw_reader* reader = self->reader;
  pbw_view value = *given;
  PBW_TRY(pbw_settle_hint(reader, &value));
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = self->keeps_fields ? PBW_OK : pbw_unwrap_well_known(reader, &value);
  if (status == PBW_OK) status = preview_settled(self, &value, depth);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}
