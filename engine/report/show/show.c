#include "engine/report/show/show.h"

#include <stdlib.h>

#include "engine/report/common/preview.h"
#include "engine/report/common/well_known.h"
#include "engine/report/show/damage.h"
#include "engine/report/show/direct.h"
#include "engine/view/path.h"

#define DEFAULT_WIDTH 100
#define MAX_WIDTH 400
#define NO_INDEX SIZE_MAX

typedef struct show_state {
  pbw_reader* reader;
  const char* path;
  pbw_printer printer;
  pbw_out trial;  // A value is tried here, to see whether it fits on its line.
  pbw_draft* draft;
  uint32_t width;
  const pbw_speller* speller;
  bool salvage;
  uint64_t line_start;
  uint64_t damage_count;
  uint64_t missing;  // From a cut input. The outermost field knows best.
} show_state;

static pbw_status show_message(show_state* self, const pbw_view* message, uint64_t depth);

// ---- Lines. The fields of a message at depth N are indented N levels. ----

static void begin_line(show_state* self, uint64_t depth) {
  self->line_start = pbw_printer_position(&self->printer);
  pbw_out_fill(self->printer.out, ' ', 2 * depth);
}

static void end_line(show_state* self) { pbw_out_char(self->printer.out, '\n'); }

static void close_block(show_state* self, uint64_t depth) {
  begin_line(self, depth);
  pbw_out_string(self->printer.out, "}\n");
}

static pbw_preview wrapping(show_state* self, uint64_t depth) {
  uint32_t width = pbw_show_width_at(self->width, depth);
  return (pbw_preview){.printer = &self->printer,
                       .reader = self->reader,
                       .path = self->path,
                       .stop = self->line_start + width,
                       .wrap_width = width,
                       .wrap_indent = (uint32_t)(2 * depth + 4)};
}

// Finishes the line with the separator and a message or a list of them, or gives PBW_END if that
// does not fit.
static PBW_NOINLINE pbw_status try_line(show_state* self, const char* separator,
                                        const pbw_view* value, uint64_t depth) {
  uint64_t used = pbw_printer_position(&self->printer) - self->line_start + strlen(separator);
  uint64_t width = pbw_show_width_at(self->width, depth);
  if (used >= width) return PBW_END;
  if (value->kind == PBW_KIND_MESSAGE && pbw_view_has_payload(value) && value->size > width - used)
    return PBW_END;

  self->trial.at = self->trial.begin;
  pbw_printer printer = {
      .out = &self->trial, .colour = self->printer.colour, .full = self->printer.full};
  pbw_preview preview = {
      .printer = &printer, .reader = self->reader, .path = self->path, .stop = width - used};
  // A fault or a limit will come up again, in its place, when the value is shown as a block.
  pbw_muted muted = pbw_reader_mute(self->reader, NULL);
  pbw_status status = pbw_preview_value(&preview, value, depth + 1);
  pbw_reader_unmute(self->reader, muted);
  if (status == PBW_ERROR_MEMORY || self->trial.failure) {
    return pbw_fail_budget(self->reader->error, self->reader->scratch.budget);
  }
  if (status != PBW_OK || preview.is_cut || preview.hides_fault ||
      pbw_printer_position(&printer) > preview.stop) {
    return PBW_END;
  }
  pbw_bytes line = pbw_out_bytes(&self->trial);
  pbw_out_string(self->printer.out, separator);
  pbw_out_write(self->printer.out, line.data, line.size);
  self->printer.hidden += printer.hidden;
  end_line(self);
  return PBW_OK;
}

// ---- Known fields ----

static void begin_field(show_state* self, const pbw_field* field, size_t index, uint64_t depth) {
  begin_line(self, depth);
  pbw_printer_name(&self->printer, field);
  if (index == NO_INDEX) return;
  pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
  pbw_path_index(self->printer.out, index);
  pbw_printer_end(&self->printer);
}

static PBW_NOINLINE pbw_status show_scalars(show_state* self, const pbw_view* value,
                                            uint64_t depth) {
  pbw_out_string(self->printer.out, ": ");
  pbw_preview preview = wrapping(self, depth);
  PBW_TRY(pbw_preview_value(&preview, value, depth + 1));
  end_line(self);
  return PBW_OK;
}

static pbw_status show_block(show_state* self, const pbw_view* message, uint64_t depth) {
  pbw_out_string(self->printer.out, " {");
  if (message->flags & PBW_VIEW_HINTED) {
    pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
    pbw_out_format(self->printer.out, "  # bytes that hold a %s", message->type->full_name.data);
    pbw_printer_end(&self->printer);
  }
  end_line(self);
  PBW_TRY(show_message(self, message, depth + 1));
  close_block(self, depth);
  return PBW_OK;
}

// ---- Well-known types ----

static pbw_status show_value(show_state* self, pbw_view* value, uint64_t depth);

// Damage is marked among a message's fields, so then those are shown.
static pbw_status unwrap(show_state* self, pbw_view* value) {
  bool is_sound = !self->salvage || !pbw_view_span_count(value);
  if (!is_sound && pbw_view_has_payload(value))
    PBW_TRY(pbw_parses_as(self->reader, value->type, pbw_view_bytes(value), &is_sound));
  return is_sound ? pbw_unwrap_well_known(self->reader, value) : PBW_OK;
}

static pbw_status show_object_members(show_state* self, const pbw_view* map, uint64_t depth) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  for (size_t i = 0; i < entries.count && !self->printer.out->failure; i++) {
    begin_line(self, depth);
    pbw_printer_key(&self->printer, &entries.items[i].key);
    PBW_TRY(show_value(self, &entries.items[i].value, depth));
  }
  return PBW_OK;
}

static pbw_status show_array_elements(show_state* self, const pbw_view* list, uint64_t depth) {
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_view element;
  for (size_t i = 0; !self->printer.out->failure; i++) {
    pbw_status status = pbw_cursor_next(self->reader, &cursor, &element);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    begin_line(self, depth);
    pbw_printer_begin(&self->printer, PBW_STYLE_NOTE);
    pbw_path_index(self->printer.out, i);
    pbw_printer_end(&self->printer);
    PBW_TRY(show_value(self, &element, depth));
  }
  return PBW_OK;
}

// The map of a Struct, or the list of a ListValue, with a line for each of its values.
static pbw_status show_dynamic(show_state* self, const pbw_view* value, uint64_t depth) {
  if (depth > self->reader->limits.max_depth) return pbw_reader_fail_depth(self->reader, value);
  return value->kind == PBW_KIND_MAP ? show_object_members(self, value, depth)
                                     : show_array_elements(self, value, depth);
}

static pbw_status show_dynamic_block(show_state* self, const pbw_view* value, uint64_t depth) {
  bool is_object = value->kind == PBW_KIND_MAP;
  pbw_out_string(self->printer.out, is_object ? ": {\n" : ": [\n");
  PBW_TRY(show_dynamic(self, value, depth + 1));
  begin_line(self, depth);
  pbw_out_string(self->printer.out, is_object ? "}\n" : "]\n");
  return PBW_OK;
}

// Gives PBW_END, having written nothing, for a message that must be shown by its fields.
static PBW_NOINLINE pbw_status show_well_known(show_state* self, pbw_view value, uint64_t depth) {
  pbw_mark mark = pbw_arena_mark(&self->reader->scratch);
  PBW_TRY(unwrap(self, &value));
  pbw_status status = PBW_END;
  if (value.kind < PBW_KIND_MESSAGE) {
    status = show_scalars(self, &value, depth);
  } else if (value.kind != PBW_KIND_MESSAGE) {
    status = try_line(self, ": ", &value, depth);
    if (status == PBW_END) status = show_dynamic_block(self, &value, depth);
  }
  pbw_arena_release(&self->reader->scratch, mark);
  return status;
}

// ---- Values ----

// What follows a name: one value, or a list of scalars.
static pbw_status show_value(show_state* self, pbw_view* value, uint64_t depth) {
  PBW_TRY(pbw_settle_hint(self->reader, value));
  if (value->kind != PBW_KIND_MESSAGE) return show_scalars(self, value, depth);
  if (!self->printer.colour &&
      pbw_show_directly(&self->draft, self->reader, self->printer.out, value, self->width, depth,
                        pbw_printer_position(&self->printer) - self->line_start)) {
    return PBW_OK;
  }
  pbw_status status = pbw_stands_for_value(value) ? show_well_known(self, *value, depth) : PBW_END;
  if (status == PBW_END) status = try_line(self, " ", value, depth);
  return status == PBW_END ? show_block(self, value, depth) : status;
}

static PBW_NOINLINE pbw_status show_messages(show_state* self, const pbw_view* list,
                                             uint64_t depth) {
  begin_field(self, list->field, NO_INDEX, depth);
  pbw_status status = try_line(self, ": ", list, depth);
  if (status != PBW_END) return status;
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  pbw_view element;
  for (size_t i = 0; !self->printer.out->failure &&
                     (status = pbw_cursor_next(self->reader, &cursor, &element)) == PBW_OK;
       i++) {
    if (i == 0) {
      pbw_printer_word(&self->printer, PBW_STYLE_NOTE, "[0]");
    } else {
      begin_field(self, list->field, i, depth);
    }
    PBW_TRY(show_value(self, &element, depth));
  }
  return status == PBW_END ? PBW_OK : status;
}

static PBW_NOINLINE pbw_status show_map(show_state* self, const pbw_view* map, uint64_t depth) {
  pbw_entries entries;
  PBW_TRY(pbw_view_entries(self->reader, &self->reader->scratch, map, &entries));
  for (size_t i = 0; i < entries.count && !self->printer.out->failure; i++) {
    begin_field(self, map->field, NO_INDEX, depth);
    pbw_printer_begin(&self->printer, PBW_STYLE_TEXT);
    pbw_path_key(self->printer.out, &entries.items[i].key);
    pbw_printer_end(&self->printer);
    PBW_TRY(show_value(self, &entries.items[i].value, depth));
  }
  return PBW_OK;
}

static pbw_status show_member(show_state* self, pbw_member* member, uint64_t depth) {
  pbw_view* value = &member->value;
  if (value->kind == PBW_KIND_MAP) return show_map(self, value, depth);
  if (value->kind == PBW_KIND_LIST && pbw_holds_messages(member->field, self->reader)) {
    return show_messages(self, value, depth);
  }
  begin_field(self, member->field, NO_INDEX, depth);
  return show_value(self, value, depth);
}

// ---- Tensors ----

static PBW_NOINLINE pbw_status show_elements(show_state* self, pbw_elements* tensor,
                                             const pbw_field* field, uint64_t depth) {
  begin_line(self, depth);
  pbw_printer_word(&self->printer, PBW_STYLE_NAME, field ? field->name.data : "elements");
  pbw_out_string(self->printer.out, ": ");
  pbw_preview preview = wrapping(self, depth);
  PBW_TRY(pbw_preview_elements(&preview, tensor));
  end_line(self);
  return PBW_OK;
}

static PBW_NOINLINE pbw_status show_tensor(show_state* self, const pbw_view* message,
                                           pbw_members* members, uint64_t depth) {
  pbw_elements tensor;
  pbw_error* reason;
  pbw_status status =
      pbw_try_elements(self->reader, &self->reader->scratch, message, self->path,
                       self->printer.full ? PBW_READS_ALL : PBW_READS_FIRST, &tensor, &reason);
  bool is_pending = tensor.state;
  for (size_t i = 0; status == PBW_OK && i < members->count; i++) {
    const pbw_field* field = members->items[i].field;
    if (is_pending && pbw_tensor_role_of(&tensor.head, field) == PBW_TENSOR_VALUES) {
      status = show_elements(self, &tensor, field, depth);
      is_pending = false;
    } else {
      status = show_member(self, &members->items[i], depth);
    }
  }
  if (status == PBW_OK && is_pending && tensor.head.count)
    status = show_elements(self, &tensor, NULL, depth);
  if (status == PBW_OK && reason) {
    begin_line(self, depth);
    pbw_printer_begin(&self->printer, PBW_STYLE_WARNING);
    pbw_out_string(self->printer.out, "# not decoded: ");
    pbw_error* spelt = pbw_error_spell(reason, self->speller);
    pbw_out_string(self->printer.out, pbw_error_message(spelt));
    pbw_error_free(spelt);
    pbw_printer_end(&self->printer);
    end_line(self);
  }
  pbw_error_free(reason);
  pbw_elements_close(&tensor);
  return status;
}

// ---- Unknown fields ----

static void show_records(show_state* self, pbw_bytes records, const pbw_type* type,
                         uint64_t depth) {
  pbw_printer* printer = &self->printer;
  for (pbw_record record; !printer->out->failure && pbw_next_record(&records, &record);) {
    pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record.tag);
    pbw_bytes payload = {record.payload, record.value};
    // Without a schema this is a guess, and one that may stop at the limit of depth.
    bool is_block = (wire_type == PBW_WIRE_GROUP ||
                     (wire_type == PBW_WIRE_LENGTH && !pbw_is_plain_text(payload))) &&
                    depth < self->reader->limits.max_depth && pbw_is_whole_records(payload);
    begin_line(self, depth);
    pbw_printer_begin(printer, PBW_STYLE_WARNING);
    pbw_out_uint(printer->out, PBW_TAG_NUMBER(record.tag));
    pbw_printer_end(printer);
    pbw_out_string(printer->out, is_block ? " {" : ": ");
    if (!is_block) pbw_printer_record(printer, &record);
    if (type) {
      const pbw_field* field = pbw_field_numbered(type, PBW_TAG_NUMBER(record.tag));
      pbw_printer_begin(printer, PBW_STYLE_WARNING);
      pbw_out_string(printer->out, "  # unknown field");
      if (field)
        pbw_out_format(printer->out, ": not a value that \"%s\" can hold", field->name.data);
      pbw_printer_end(printer);
    }
    end_line(self);
    if (!is_block) continue;
    show_records(self, payload, NULL, depth + 1);
    close_block(self, depth);
  }
}

static PBW_NOINLINE pbw_status show_unknown(show_state* self, const pbw_view* message,
                                            uint64_t depth) {
  pbw_spans unknown = {0};
  PBW_TRY(pbw_view_unknown(self->reader, &self->reader->scratch, message, &unknown));
  for (size_t i = 0; i < unknown.count; i++)
    show_records(self, unknown.items[i], message->type, depth);
  return PBW_OK;
}

// ---- Damage ----

static void mark_damage(show_state* self, const pbw_damage* damage, uint64_t depth) {
  pbw_out* out = self->printer.out;
  const pbw_origin* origin = self->reader->origin;
  self->damage_count++;
  begin_line(self, depth);
  pbw_printer_begin(&self->printer, PBW_STYLE_ERROR);
  pbw_out_string(out, "!! damaged");
  uintptr_t offset = origin ? (uintptr_t)damage->at - (uintptr_t)origin->bytes.data : 0;
  if (origin && !origin->is_derived && offset <= origin->bytes.size) {
    pbw_out_string(out, " at byte ");
    pbw_out_uint(out, origin->offset + offset);
  }
  if (damage->field) pbw_out_format(out, ", in \"%s\"", damage->field->name.data);
  pbw_out_format(out, ": %s", damage->is_cut ? "cut short" : damage->reason);
  if (damage->is_cut && self->missing) {
    pbw_out_string(out, " by at least ");
    pbw_out_counted(out, self->missing, "byte");
  } else if (!damage->is_cut && !damage->remains.kind && !damage->run.data) {
    pbw_out_string(out, "; ");
    pbw_out_counted(out, damage->lost, "byte");
    pbw_out_string(out, " not shown");
  }
  pbw_printer_end(&self->printer);
  end_line(self);
}

// The index that a damaged element would have if it came after the sound ones.
static PBW_NOINLINE pbw_status index_after(show_state* self, const pbw_view* sound,
                                           const pbw_damage* damage, size_t* index) {
  *index = NO_INDEX;
  if (damage->field->kind != PBW_KIND_LIST || !damage->lost) return PBW_OK;
  pbw_view list;
  PBW_TRY(pbw_view_get(self->reader, sound, damage->field, &list));
  return pbw_view_count(self->reader, &list, index);
}

static PBW_NOINLINE pbw_status show_damage(show_state* self, const pbw_view* sound,
                                           const pbw_damage* damage, uint64_t depth) {
  uint64_t marked = self->damage_count;
  self->missing = PBW_MAX(self->missing, damage->missing);
  if (damage->run.data) {
    begin_field(self, damage->field, NO_INDEX, depth);
    pbw_out_string(self->printer.out, ": ");
    pbw_preview preview = wrapping(self, depth);
    PBW_TRY(pbw_preview_run(&preview, damage->field, damage->run));
    end_line(self);
  } else if (damage->remains.kind) {
    size_t index;
    PBW_TRY(index_after(self, sound, damage, &index));
    begin_field(self, damage->field, index, depth);
    PBW_TRY(damage->remains.kind == PBW_KIND_MESSAGE ? show_block(self, &damage->remains, depth)
                                                     : show_scalars(self, &damage->remains, depth));
  }
  // A cut shows at every level. The innermost mark is the exact one.
  if (self->damage_count == marked) mark_damage(self, damage, depth);
  return PBW_OK;
}

// ---- Messages ----

static PBW_NOINLINE pbw_status show_any(show_state* self, const pbw_view* any, uint64_t depth,
                                        bool* is_shown) {
  pbw_view content;
  pbw_bytes url;
  PBW_TRY(pbw_any_content(self->reader, any, &content, &url));
  *is_shown = content.kind;
  if (!content.kind) return PBW_OK;
  begin_line(self, depth);
  pbw_printer_begin(&self->printer, PBW_STYLE_NAME);
  pbw_out_char(self->printer.out, '[');
  pbw_out_printable(self->printer.out, url.data, url.size);
  pbw_out_char(self->printer.out, ']');
  pbw_printer_end(&self->printer);
  return show_value(self, &content, depth);
}

static pbw_status show_message(show_state* self, const pbw_view* message, uint64_t depth) {
  pbw_reader* reader = self->reader;
  if (depth > reader->limits.max_depth) return pbw_reader_fail_depth(reader, message);
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_view sound = *message;
  pbw_damages damages = {0};
  if (self->salvage) PBW_TRY(pbw_set_damage_aside(reader, &sound, &damages));
  if (sound.type->well_known == kUpb_WellKnown_Any && !damages.count) {
    bool is_shown;
    PBW_TRY(show_any(self, &sound, depth, &is_shown));
    if (is_shown) return PBW_OK;
  }

  pbw_members members;
  PBW_TRY(pbw_view_members(reader, &reader->scratch, &sound, &members));
  if (pbw_tensor_layout_of(sound.type) && !damages.count) {
    PBW_TRY(show_tensor(self, &sound, &members, depth));
  } else {
    for (size_t i = 0; i < members.count; i++) PBW_TRY(show_member(self, &members.items[i], depth));
  }
  if (members.has_unknown) PBW_TRY(show_unknown(self, &sound, depth));
  for (size_t i = 0; i < damages.count; i++)
    PBW_TRY(show_damage(self, &sound, &damages.items[i], depth));
  pbw_arena_release(&reader->scratch, mark);
  return PBW_OK;
}

static pbw_status show_root(show_state* self, const pbw_view* message) {
  pbw_view value = *message;
  if (pbw_stands_for_value(&value)) PBW_TRY(unwrap(self, &value));
  if (value.kind == PBW_KIND_MESSAGE) return show_message(self, message, 0);
  if (value.kind > PBW_KIND_MESSAGE) return show_dynamic(self, &value, 0);
  pbw_printer_scalar(&self->printer, &value);
  end_line(self);
  return PBW_OK;
}

pbw_status pbw_show(const pbw_subject* subject, const pbw_show_options* options, pbw_out* out,
                    uint64_t* damage_count) {
  pbw_reader* reader = subject->reader;
  show_state self = {.reader = reader,
                     .path = subject->path,
                     .printer = {.out = out, .colour = options->colour, .full = options->full},
                     .width = options->width ? PBW_MIN(options->width, MAX_WIDTH) : DEFAULT_WIDTH,
                     .speller = &options->speller,
                     .salvage = options->salvage};
  pbw_out_init_memory(&self.trial, reader->scratch.budget);
  reader->use_hints = !options->no_hints;
  if (options->title) {
    pbw_printer_begin(&self.printer, PBW_STYLE_NOTE);
    pbw_out_string(out, "# ");
    pbw_out_printable(out, options->title, strlen(options->title));
    pbw_printer_end(&self.printer);
    end_line(&self);
  }
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = show_root(&self, &subject->view);
  pbw_arena_release(&reader->scratch, mark);
  free(self.draft);
  *damage_count += self.damage_count;
  return pbw_out_close(&self.trial, status, reader->error);
}
