// Printing the result of an edit anew, in the manner of its file as a whole.
#include "engine/base/utf8.h"
#include "engine/edit/edit.h"
#include "engine/format/formats.h"
#include "engine/format/json/lexer.h"
#include "engine/format/json/writer.h"
#include "engine/format/text/writer.h"
#include "engine/format/yaml/writer.h"
#include "engine/lex/chars.h"
#include "engine/value/access.h"

static size_t mark_size(pbw_bytes text) {
  size_t size = strlen(PBW_UTF8_BOM);
  return text.size >= size && memcmp(text.data, PBW_UTF8_BOM, size) == 0 ? size : 0;
}

// How the source's lines end and start. An item of a JSON array has a margin.
typedef struct line_style {
  bool has_crlf;
  pbw_bytes margin;
  pbw_out* out;
} line_style;

// A sink that writes lines so. No writer leaves a line break inside a string.
static int write_in_style(void* context, const char* data, size_t size) {
  const line_style* style = context;
  pbw_out* out = style->out;
  for (const char* line_end; size && (line_end = memchr(data, '\n', size));) {
    pbw_out_write(out, data, (size_t)(line_end - data));
    pbw_out_string(out, style->has_crlf ? "\r\n" : "\n");
    pbw_out_write(out, style->margin.data, style->margin.size);
    size -= (size_t)(line_end + 1 - data);
    data = line_end + 1;
  }
  pbw_out_write(out, data, size);
  return out->failure;
}

static bool uses_crlf(pbw_bytes source) {
  const char* line_end = source.size ? memchr(source.data, '\n', source.size) : NULL;
  return line_end && line_end > source.data && line_end[-1] == '\r';
}

// JSON with those options, or else text. Hints play no part in either.
static pbw_status write_result(const pbw_edit* edit, const pbw_json_options* json,
                               line_style style) {
  pbw_machine* machine = edit->machine;
  PBW_HELD message = pbw_item_copy(&edit->result);
  PBW_TRY(pbw_item_flatten(&machine->runtime, &message));
  pbw_out translated;
  pbw_out_init_sink(&translated, &(pbw_sink){write_in_style, &style});
  pbw_out* target = style.has_crlf || style.margin.size ? &translated : style.out;
  pbw_reader* reader = pbw_reader_of(&machine->runtime, &message);
  reader->use_hints = false;
  pbw_omissions tally = {0};
  pbw_status status =
      json ? pbw_write_json(reader, target, &message.view, json, &tally)
           : pbw_write_text(reader, target, &message.view, &(pbw_text_options){0}, &tally.dropped);
  reader->use_hints = machine->program->settings.use_hints;
  if (status == PBW_OK && json && tally.dropped) {
    status = pbw_fail(machine->runtime.error, PBW_ERROR_DATA,
                      "the result has unknown fields, which JSON cannot hold");
  }
  return pbw_out_close(&translated, status, machine->runtime.error);
}

// ---- JSON ----

// What stands before the last brace, if that starts its line.
static pbw_bytes margin_of(pbw_bytes source) {
  const char* brace = source.size ? memrchr(source.data, '}', source.size) : NULL;
  const char* start = brace;
  while (brace && start > source.data && (start[-1] == ' ' || start[-1] == '\t')) start--;
  bool starts_line = brace && start > source.data && start[-1] == '\n';
  return (pbw_bytes){start, starts_line ? (size_t)(brace - start) : 0};
}

// As the first member is indented.
static pbw_json_style style_of(pbw_bytes source) {
  pbw_json_style style = {0};
  const char* brace = source.size ? memchr(source.data, '{', source.size) : NULL;
  if (!brace) return style;
  bool has_break = false;
  for (const char* at = brace + 1; at < source.data + source.size && pbw_is_space(*at); at++) {
    has_break |= *at == '\n';
    style.indent = *at == '\n' ? 0 : PBW_MIN(style.indent + 1, 16U);
    style.use_tabs = *at == '\t';
  }
  return has_break ? style : (pbw_json_style){0};
}

// The search for the first field of a source whose name has two spellings.
typedef struct spelling_search {
  pbw_json_lexer lexer;
  bool is_found;
  bool is_schema_name;
} spelling_search;

// `type` is that of the messages in the value, or NULL. The source has been read once, so its depth
// is within the limit.
static pbw_status search_spelling(spelling_search* self, const pbw_type* type, bool is_map) {
  pbw_json_lexer* lexer = &self->lexer;
  int opener = pbw_json_peek(lexer);
  if (!type || type->well_known || (opener != '{' && opener != '[')) {
    return pbw_json_skip_value(lexer, 0, UINT64_MAX);
  }
  lexer->at++;
  for (bool is_first = true; !self->is_found; is_first = false) {
    pbw_status status = pbw_json_next(lexer, opener == '{' ? '}' : ']', is_first);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    pbw_bytes key = {0};
    if (opener == '{') PBW_TRY(pbw_json_read_key(lexer, &key));
    if (opener == '[' || is_map) {
      PBW_TRY(search_spelling(self, type, false));
      continue;
    }
    const pbw_field* field = pbw_field_named(type, key);
    if (field && *key.data != '[' && !pbw_bytes_equal(field->name, field->json_name)) {
      self->is_found = true;
      self->is_schema_name = pbw_bytes_equal(key, field->name);
    } else if (field && field->kind == PBW_KIND_MAP) {
      PBW_TRY(search_spelling(self, pbw_map_value(field)->message, true));
    } else {
      PBW_TRY(search_spelling(self, field ? field->message : NULL, false));
    }
  }
  return PBW_OK;
}

static pbw_status spells_as_schema(const pbw_edit* edit, pbw_bytes source, bool* answer) {
  if (!source.size) return PBW_OK;
  pbw_machine* machine = edit->machine;
  pbw_arena* scratch = pbw_runtime_scratch(&machine->runtime);
  pbw_mark mark = pbw_arena_mark(scratch);
  pbw_text text = {.data = source.data, .size = source.size};
  spelling_search search = {0};
  pbw_status status = pbw_json_lexer_init(&search.lexer, &text, scratch, machine->runtime.error);
  if (status == PBW_OK) status = search_spelling(&search, edit->input.view.type, false);
  pbw_arena_release(scratch, mark);
  *answer = search.is_schema_name;
  return status;
}

static pbw_status reprint_json(const pbw_edit* edit, pbw_bytes source, pbw_out* out) {
  pbw_json_options options = {.style = style_of(source)};
  line_style lines = {uses_crlf(source), margin_of(source), out};
  if (lines.margin.size >= options.style.indent) lines.margin.size = 0;
  options.style.indent -= (uint32_t)lines.margin.size;
  PBW_TRY(spells_as_schema(edit, source, &options.schema_names));
  pbw_out_write(out, source.data, mark_size(source));
  PBW_TRY(write_result(edit, &options, lines));
  size_t end = source.size;
  while (end && pbw_is_space(source.data[end - 1])) end--;
  if (end < source.size) pbw_out_write(out, source.data + end, source.size - end);
  return PBW_OK;
}

// ---- Text and YAML ----

// The comments and blank lines before the first field, which may name the schema.
static size_t head_size(pbw_bytes text) {
  size_t head = mark_size(text);
  bool is_comment = false;
  for (size_t i = head; i < text.size; i++) {
    is_comment = text.data[i] != '\n' && (is_comment || text.data[i] == '#');
    if (text.data[i] == '\n') head = i + 1;
    if (!is_comment && !pbw_is_space(text.data[i])) return head;
  }
  return is_comment ? text.size : head;
}

static pbw_status reprint_yaml(const pbw_edit* edit, pbw_bytes source, pbw_out* out) {
  pbw_runtime* runtime = &edit->machine->runtime;
  pbw_style style = pbw_usual_style();
  style.allows_literals = true;
  style.uses_crlf = uses_crlf(source);
  // What parts it from the document before.
  bool has_marker = source.size > 2 && (memcmp(source.data, "---", 3) == 0 || *source.data == '%');
  if (has_marker) pbw_out_string(out, style.uses_crlf ? "---\r\n" : "---\n");
  pbw_out json;
  pbw_out_init_memory(&json, &runtime->budget);
  pbw_status status =
      write_result(edit, &(pbw_json_options){.spells_as_jq = true}, (line_style){.out = &json});
  if (status == PBW_OK && !json.failure) {
    status = pbw_restyle_json(out, pbw_out_bytes(&json), &style, PBW_YAML_ALONE, &runtime->budget,
                              runtime->error);
  }
  pbw_style_break(out, &style, 0);
  return pbw_out_close(&json, status, runtime->error);
}

pbw_status pbw_edit_reprint(const pbw_edit* edit, pbw_format format, pbw_bytes source,
                            pbw_out* out) {
  if (format == PBW_FORMAT_JSON) return reprint_json(edit, source, out);
  size_t head = head_size(source);
  pbw_out_write(out, source.data, head);
  if (head > mark_size(source) && source.data[head - 1] != '\n') {
    pbw_out_string(out, uses_crlf(source) ? "\r\n" : "\n");
  }
  if (format == PBW_FORMAT_YAML)
    return reprint_yaml(edit, (pbw_bytes){source.data + head, source.size - head}, out);
  return write_result(edit, NULL, (line_style){uses_crlf(source), .out = out});
}

pbw_status pbw_edit_show(const pbw_edit* edit, const pbw_item* message, pbw_out* out) {
  pbw_machine* machine = edit->machine;
  PBW_HELD flat = pbw_item_copy(message);
  PBW_TRY(pbw_item_flatten(&machine->runtime, &flat));
  pbw_reader* reader = pbw_reader_of(&machine->runtime, &flat);
  pbw_text_write_options options = {.struct_size = sizeof options, .readable = true};
  reader->use_hints = false;
  pbw_status status = pbw_formats[PBW_FORMAT_TEXT].write(reader, out, &flat.view, &options, NULL);
  reader->use_hints = machine->program->settings.use_hints;
  return status;
}
