// A symbol and all that it holds, as JSON. Each kind has the same keys every time.
#include "engine/base/quote.h"
#include "engine/format/json/writer.h"
#include "engine/message/document.h"
#include "pbwalk/reflect.h"

static const pbw_json_style kCompact = {0};

static void write_key(pbw_out* out, const char* key) { pbw_out_format(out, ",\"%s\":", key); }

// Null for no data.
static void write_text(pbw_out* out, const char* key, pbw_bytes text) {
  write_key(out, key);
  if (text.data) {
    pbw_out_json_string(out, text.data, text.size);
  } else {
    pbw_out_string(out, "null");
  }
}

static void write_name(pbw_out* out, const char* key, const char* name) {
  write_text(out, key, name ? pbw_bytes_of(name) : (pbw_bytes){0});
}

static void write_type(pbw_out* out, const char* key, const pbw_type* type) {
  write_name(out, key, type ? pbw_type_full_name(type) : NULL);
}

static void write_flag(pbw_out* out, const char* key, bool flag) {
  write_key(out, key);
  pbw_out_string(out, flag ? "true" : "false");
}

static void write_number(pbw_out* out, const char* key, int64_t number) {
  write_key(out, key);
  pbw_out_int(out, number);
}

// ---- What each kind has of its own. The names of a field's facts are the bindings'. ----

static void write_field(pbw_out* out, const pbw_field* field) {
  const pbw_oneof* oneof = pbw_field_oneof(field);
  const pbw_enum* enumeration = pbw_field_enum(field);
  write_name(out, "json_name", pbw_field_json_name(field));
  write_number(out, "number", pbw_field_number(field));
  write_name(out, "type", pbw_field_type_name(pbw_field_declared_type(field)));
  write_flag(out, "is_list", pbw_field_kind(field) == PBW_KIND_LIST);
  write_flag(out, "is_map", pbw_field_kind(field) == PBW_KIND_MAP);
  write_flag(out, "has_presence", pbw_field_has_presence(field));
  write_flag(out, "is_required", pbw_field_is_required(field));
  write_flag(out, "is_packed", pbw_field_is_packed(field));
  write_name(out, "oneof", oneof ? pbw_oneof_name(oneof) : NULL);
  write_type(out, "message_type", pbw_field_message_type(field));
  write_name(out, "enum", enumeration ? pbw_enum_full_name(enumeration) : NULL);
  if (pbw_field_is_extension(field)) write_type(out, "extends", pbw_field_parent(field));
}

static void write_members(pbw_out* out, const pbw_oneof* oneof) {
  write_key(out, "fields");
  pbw_out_char(out, '[');
  for (size_t i = 0; i < pbw_oneof_field_count(oneof); i++)
    pbw_out_format(out, "%s\"%s\"", i ? "," : "", pbw_field_name(pbw_oneof_field(oneof, i)));
  pbw_out_char(out, ']');
}

static void write_facts(pbw_out* out, const pbw_symbol* symbol) {
  switch (symbol->kind) {
    case PBW_SYMBOL_FILE:
      write_name(out, "package", symbol->package);
      write_name(out, "syntax", symbol->syntax);
      break;
    case PBW_SYMBOL_IMPORT:
      write_name(out, "import_kind", *symbol->import_kind ? symbol->import_kind : NULL);
      break;
    case PBW_SYMBOL_MESSAGE:
      write_flag(out, "is_map_entry", pbw_type_is_map_entry(symbol->type));
      break;
    case PBW_SYMBOL_FIELD:
    case PBW_SYMBOL_EXTENSION:
      write_field(out, symbol->field);
      break;
    case PBW_SYMBOL_ONEOF:
      write_members(out, symbol->oneof);
      break;
    case PBW_SYMBOL_ENUM:
      write_flag(out, "is_closed", pbw_enum_is_closed(symbol->enumeration));
      break;
    case PBW_SYMBOL_ENUM_VALUE:
      write_number(out, "number", symbol->number);
      break;
    case PBW_SYMBOL_METHOD:
      write_type(out, "request", symbol->request);
      write_type(out, "response", symbol->response);
      write_flag(out, "request_streams", symbol->request_streams);
      write_flag(out, "response_streams", symbol->response_streams);
      break;
    case PBW_SYMBOL_EXTENSION_RANGE:
    case PBW_SYMBOL_RESERVED_RANGE:
      write_number(out, "first", symbol->number);
      write_number(out, "last", symbol->last_number);
      break;
    case PBW_SYMBOL_SERVICE:
    case PBW_SYMBOL_RESERVED_NAME:
      break;
  }
}

// ---- What all have ----

static void write_source(pbw_out* out, const pbw_symbol* symbol) {
  write_name(out, "file", symbol->file->full_name);
  if (symbol->line) write_number(out, "line", symbol->line);
  if (!symbol->line) write_name(out, "line", NULL);
  pbw_bytes none = {0};
  write_text(out, "leading_comment", symbol->leading_comment.size ? symbol->leading_comment : none);
  write_text(out, "trailing_comment",
             symbol->trailing_comment.size ? symbol->trailing_comment : none);
  write_key(out, "detached_comments");
  pbw_out_char(out, '[');
  for (size_t i = 0; i < symbol->detached_comment_count; i++) {
    if (i) pbw_out_char(out, ',');
    pbw_out_json_string(out, symbol->detached_comments[i].data, symbol->detached_comments[i].size);
  }
  pbw_out_char(out, ']');
}

static pbw_status write_view(pbw_out* out, const pbw_message* options, const pbw_field* field,
                             pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(options, &view, &reader, error));
  write_key(out, "options");
  PBW_TRY(pbw_write_typed_json(reader, out, &view, &kCompact, 0));
  if (!field) return PBW_OK;
  if (field->message || field->kind == PBW_KIND_LIST) {
    write_name(out, "default", NULL);
    return PBW_OK;
  }
  pbw_view_default(reader, field, &view);
  write_key(out, "default");
  return pbw_write_typed_json(reader, out, &view, &kCompact, 0);
}

// Also a field's default, which is written among its options.
static pbw_status write_options(pbw_out* out, const pbw_symbol* symbol, pbw_error** error) {
  if (symbol->kind >= PBW_SYMBOL_IMPORT && symbol->kind != PBW_SYMBOL_EXTENSION_RANGE)
    return PBW_OK;
  pbw_message* options;
  PBW_TRY(pbw_symbol_options(symbol, &options, error));
  pbw_status status = write_view(out, options, symbol->field, error);
  pbw_message_release(options);
  return status;
}

#define IN(kind) (1U << PBW_SYMBOL_##kind)

static const struct group {
  const char* key;
  pbw_symbol_kind kind;
  unsigned parents;
} kGroups[] = {
    {"imports", PBW_SYMBOL_IMPORT, IN(FILE)},
    {"fields", PBW_SYMBOL_FIELD, IN(MESSAGE)},
    {"oneofs", PBW_SYMBOL_ONEOF, IN(MESSAGE)},
    {"values", PBW_SYMBOL_ENUM_VALUE, IN(ENUM)},
    {"methods", PBW_SYMBOL_METHOD, IN(SERVICE)},
    {"messages", PBW_SYMBOL_MESSAGE, IN(FILE) | IN(MESSAGE)},
    {"enums", PBW_SYMBOL_ENUM, IN(FILE) | IN(MESSAGE)},
    {"services", PBW_SYMBOL_SERVICE, IN(FILE)},
    {"extensions", PBW_SYMBOL_EXTENSION, IN(FILE) | IN(MESSAGE)},
    {"extension_ranges", PBW_SYMBOL_EXTENSION_RANGE, IN(MESSAGE)},
    {"reserved_ranges", PBW_SYMBOL_RESERVED_RANGE, IN(MESSAGE) | IN(ENUM)},
    {"reserved_names", PBW_SYMBOL_RESERVED_NAME, IN(MESSAGE) | IN(ENUM)},
};

// The compiler has bounded the depth.
static pbw_status write_symbol(pbw_out* out, const pbw_symbol* symbol, pbw_error** error) {
  pbw_out_format(out, "{\"kind\":\"%s\"", pbw_symbol_kind_name(symbol->kind));
  if (*symbol->name) write_name(out, "name", symbol->name);
  if (*symbol->full_name) write_name(out, "full_name", symbol->full_name);
  write_facts(out, symbol);
  PBW_TRY(write_options(out, symbol, error));
  write_source(out, symbol);
  for (const struct group* group = kGroups; group < kGroups + PBW_COUNT(kGroups); group++) {
    if (!(group->parents & 1U << symbol->kind)) continue;
    write_key(out, group->key);
    pbw_out_char(out, '[');
    size_t count = 0;
    for (const pbw_symbol* child = symbol->first_child; child; child = child->next) {
      if (child->kind != group->kind) continue;
      if (count++) pbw_out_char(out, ',');
      PBW_TRY(write_symbol(out, child, error));
    }
    pbw_out_char(out, ']');
  }
  pbw_out_char(out, '}');
  return PBW_OK;
}

pbw_status pbw_symbol_write_json(const pbw_symbol* symbol, const pbw_sink* sink,
                                 pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  pbw_status status = write_symbol(&out, symbol, error);
  pbw_out_char(&out, '\n');
  return pbw_out_close(&out, status, error);
}
