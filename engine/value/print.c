#include "engine/value/print.h"

#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/format/text/writer.h"
#include "engine/format/yaml/writer.h"
#include "engine/value/access.h"
#include "engine/value/compare.h"
#include "engine/value/elements.h"
#include "engine/value/splice.h"
#include "engine/value/tensors.h"

// ---- JSON ----

typedef struct json_printer {
  pbw_runtime* runtime;
  pbw_out* out;
  pbw_json_style style;
  bool sorts_keys;
  uint64_t* dropped;  // Counts unknown fields. May be NULL.
} json_printer;

static pbw_status print_json(const json_printer* self, const pbw_item* item, size_t level);

static pbw_status print_container(const json_printer* self, const pbw_item* container,
                                  size_t level) {
  const pbw_cell* cell = container->cell;
  bool is_object = container->view.kind == PBW_ITEM_OBJECT;
  size_t count = cell->count >> is_object;
  size_t* sorted = NULL;
  if (is_object && self->sorts_keys) {
    PBW_TRY(pbw_items_sort(self->runtime, cell->items, count, 2, &sorted));
  }
  pbw_json_punctuation(self->out, &self->style, is_object ? '{' : '[');
  for (size_t i = 0; i < count && !self->out->failure; i++) {
    const pbw_item* item = &cell->items[(sorted ? sorted[i] : i) << is_object];
    if (i) pbw_json_punctuation(self->out, &self->style, ',');
    pbw_json_break(self->out, &self->style, level + 1);
    if (is_object) pbw_json_key(self->out, &self->style, pbw_item_bytes(item++));
    PBW_TRY(print_json(self, item, level + 1));
  }
  if (count) pbw_json_break(self->out, &self->style, level);
  pbw_json_punctuation(self->out, &self->style, is_object ? '}' : ']');
  return PBW_OK;
}

static PBW_NOINLINE pbw_status print_elements(const json_printer* self, const pbw_item* elements,
                                              size_t level) {
  PBW_HELD cursor = {0};
  PBW_TRY(pbw_item_open_elements(self->runtime, elements, &cursor));
  pbw_json_punctuation(self->out, &self->style, '[');
  for (size_t i = 0; i < elements->view.size && !self->out->failure; i++) {
    PBW_HELD value = {0};
    PBW_TRY(pbw_cursor_next_element(self->runtime, &cursor, &value));
    if (i) pbw_json_punctuation(self->out, &self->style, ',');
    pbw_json_break(self->out, &self->style, level + 1);
    PBW_TRY(print_json(self, &value, level + 1));
  }
  if (elements->view.size) pbw_json_break(self->out, &self->style, level);
  pbw_json_punctuation(self->out, &self->style, ']');
  return PBW_OK;
}

static pbw_status print_json(const json_printer* self, const pbw_item* item, size_t level) {
  pbw_runtime* runtime = self->runtime;
  uint8_t kind = item->view.kind;
  if (kind < (self->sorts_keys ? PBW_KIND_MESSAGE : PBW_ITEM_ARRAY)) {
    return pbw_tally_typed_json(pbw_reader_of(runtime, item), self->out, &item->view, &self->style,
                                level, self->dropped ? self->dropped : &(uint64_t){0});
  }
  PBW_TRY(pbw_runtime_descend(runtime, level));
  if (kind == PBW_ITEM_ELEMENTS) return print_elements(self, item, level);
  PBW_HELD held = pbw_item_copy(item);
  if (kind == PBW_ITEM_PATCH) {
    PBW_TRY(pbw_item_flatten(runtime, &held));
    return print_json(self, &held, level);
  }
  PBW_TRY(pbw_item_expand(runtime, &held));
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(runtime));
  pbw_status status = print_container(self, &held, level);
  pbw_arena_release(pbw_runtime_scratch(runtime), mark);
  return status;
}

pbw_status pbw_item_to_json(pbw_runtime* runtime, pbw_item* item) {
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  pbw_status status = print_json(&(json_printer){.runtime = runtime, .out = &out}, item, 0);
  pbw_item_release(item);
  return pbw_string_from_out(runtime, status, &out, item);
}

pbw_status pbw_item_to_string(pbw_runtime* runtime, pbw_item* item) {
  if (pbw_item_class(item) == PBW_CLASS_NUMBER) {
    char text[PBW_JQ_NUMBER_MAX];
    char* end = pbw_format_number(text, item);
    pbw_item_release(item);
    return pbw_string_copy(runtime, (pbw_bytes){text, (size_t)(end - text)}, item);
  }
  PBW_TRY(pbw_item_simplify(runtime, item));
  return item->view.kind == PBW_KIND_STRING ? PBW_OK : pbw_item_to_json(runtime, item);
}

// ---- Raw strings ----

static void print_for_terminal(pbw_out* out, pbw_bytes text) {
  size_t start = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] != '\n' && text.data[i] != '\t') continue;
    pbw_out_printable(out, text.data + start, i - start);
    pbw_out_char(out, text.data[i]);
    start = i + 1;
  }
  if (start < text.size) pbw_out_printable(out, text.data + start, text.size - start);
}

// False if it is no string. Bytes that should be text and are not keep their marked JSON form.
static bool print_raw(pbw_out* out, const pbw_item* item, const pbw_print_options* options) {
  const pbw_view* view = &item->view;
  if (view->kind == PBW_KIND_STRING && options->printable) {
    print_for_terminal(out, pbw_item_bytes(item));
  } else if (view->kind == PBW_KIND_STRING) {
    pbw_out_write(out, view->data, view->size);
  } else if (view->kind == PBW_KIND_BYTES && !(view->flags & PBW_VIEW_NOT_TEXT)) {
    (view->flags & PBW_VIEW_HEX ? pbw_out_hex : pbw_out_base64)(out, view->data, view->size);
  } else if (pbw_item_class(item) == PBW_CLASS_NUMBER) {
    out->at = pbw_format_number(pbw_out_reserve(out, PBW_JQ_NUMBER_MAX), item);
  } else if (view->kind == PBW_KIND_ENUM) {
    pbw_out_string(out, pbw_item_enum_value(item)->name);
  } else {
    return false;
  }
  return true;
}

// ---- YAML ----

// The values that JSON would have. Each result is a document.
static pbw_status print_yaml(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                             const pbw_print_options* options) {
  pbw_out json;
  pbw_out_init_memory(&json, &runtime->budget);
  pbw_status status =
      print_json(&(json_printer){runtime, &json, {0}, options->sort_keys, NULL}, item, 0);
  if (status == PBW_OK && !json.failure) {
    pbw_out_string(out, "---\n");
    status = pbw_json_to_yaml(out, pbw_out_bytes(&json), PBW_MIN(options->indent, 16U),
                              &runtime->budget, runtime->error);
  }
  return pbw_out_close(&json, status, runtime->error);
}

// ---- Text and binary ----

static pbw_status fail_format(pbw_runtime* runtime, const pbw_item* item, const char* format,
                              const char* advice) {
  return pbw_fail(runtime->error, PBW_ERROR_TYPE, "cannot write %s %s; %s",
                  pbw_describe_item(runtime, item), format, advice);
}

static pbw_status print_text(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                             const pbw_print_options* options, bool is_element) {
  PBW_HELD held = pbw_item_copy(item);
  PBW_TRY(pbw_item_flatten(runtime, &held));
  pbw_class class_ = pbw_item_class(&held);
  if (held.view.kind == PBW_KIND_MESSAGE) {
    // Without hints, so that the text can be read back.
    pbw_reader* reader = pbw_reader_of(runtime, &held);
    uint64_t dropped = 0;
    reader->use_hints = false;
    pbw_status status = pbw_write_text(reader, out, &held.view, &(pbw_text_options){0}, &dropped);
    reader->use_hints = runtime->settings->use_hints;
    return status;
  }
  if (class_ == PBW_CLASS_ARRAY && !is_element) {
    PBW_TRY(pbw_item_expand(runtime, &held));
    for (size_t i = 0; i < held.cell->count; i++) {
      if (i && pbw_item_is_message(&held.cell->items[i])) pbw_out_char(out, '\n');
      PBW_TRY(print_text(runtime, out, &held.cell->items[i], options, true));
    }
  } else if (class_ >= PBW_CLASS_ARRAY) {
    return fail_format(runtime, item, "in the text format", "select messages or scalars");
  } else if (class_ != PBW_CLASS_NULL) {
    if (!options->raw || !print_raw(out, &held, options)) pbw_write_text_scalar(out, &held.view);
    if (!options->no_newline || is_element) pbw_out_char(out, '\n');
  }
  return PBW_OK;
}

static pbw_status print_binary(pbw_runtime* runtime, pbw_out* out, const pbw_item* item) {
  if (item->view.kind == PBW_KIND_STRING || item->view.kind == PBW_KIND_BYTES) {
    PBW_HELD stored = pbw_item_copy(item);
    if (item->view.flags & PBW_ITEM_REPAIRED) {
      PBW_TRY(pbw_runtime_report(runtime, pbw_string_restore(runtime, &stored), 0));
    }
    pbw_out_write(out, stored.view.data, stored.view.size);
    return PBW_OK;
  }
  if (!pbw_item_is_message(item)) {
    return fail_format(runtime, item, "in binary", "select a message, bytes or a string");
  }
  PBW_TRY(pbw_require_real_numbers(item->view.type, runtime->error));
  pbw_rope rope;
  pbw_status status = pbw_splice(runtime, item, &rope);
  for (size_t i = 0; status == PBW_OK && i < rope.pieces.count; i++) {
    pbw_out_write(out, rope.pieces.items[i].data, rope.pieces.items[i].size);
  }
  pbw_rope_free(&rope);
  return status;
}

static pbw_status print_armored(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                                const pbw_print_options* options) {
  pbw_out binary;
  pbw_out_init_memory(&binary, &runtime->budget);
  pbw_status status = print_binary(runtime, &binary, item);
  pbw_bytes bytes = pbw_out_bytes(&binary);
  if (status == PBW_OK && !binary.failure) {
    (options->format == PBW_FORMAT_HEX ? pbw_out_hex : pbw_out_base64)(out, bytes.data, bytes.size);
    if (!options->no_newline) pbw_out_char(out, '\n');
  }
  return pbw_out_close(&binary, status, runtime->error);
}

pbw_status pbw_item_print(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                          const pbw_print_options* options) {
  if (options->format == PBW_FORMAT_BINARY) return print_binary(runtime, out, item);
  if (options->format == PBW_FORMAT_HEX || options->format == PBW_FORMAT_BASE64)
    return print_armored(runtime, out, item, options);
  if (options->format == PBW_FORMAT_NPY) return pbw_item_print_npy(runtime, out, item);
  if (options->format == PBW_FORMAT_TEXT) return print_text(runtime, out, item, options, false);
  if (!options->raw || !print_raw(out, item, options)) {
    if (options->format == PBW_FORMAT_YAML) return print_yaml(runtime, out, item, options);
    pbw_json_style style = {PBW_MIN(options->indent, 16U), options->use_tabs, options->colour};
    PBW_TRY(print_json(&(json_printer){runtime, out, style, options->sort_keys, NULL}, item, 0));
  }
  if (!options->no_newline) pbw_out_char(out, '\n');
  return PBW_OK;
}

pbw_status pbw_item_print_cell(pbw_runtime* runtime, pbw_out* out, const pbw_item* item,
                               bool is_raw, uint64_t* dropped) {
  if (is_raw && print_raw(out, item, &(pbw_print_options){0})) return PBW_OK;
  return print_json(&(json_printer){.runtime = runtime, .out = out, .dropped = dropped}, item, 0);
}
