// YAML has ProtoJSON's mapping, so it is read by way of JSON. The schema decides what each scalar
// becomes. Each token gets a line of its own, by which a fault finds its way back to the YAML.
#include "engine/base/quote.h"
#include "engine/format/json/parse.h"
#include "engine/format/yaml/document.h"
#include "engine/format/yaml/scalars.h"
#include "engine/lex/chars.h"
#include "engine/schema/any.h"

typedef pbw_yaml_node node;

typedef struct token {
  size_t offset;   // In the JSON.
  const char* at;  // In the YAML.
} token;

typedef struct translator {
  const pbw_text* text;
  pbw_out* json;
  PBW_VECTOR(token) tokens;
  pbw_arena lasting;  // The document and the tokens.
  pbw_arena scratch;
  pbw_error** error;
} translator;

static pbw_status put_message(translator* self, const node* given, const pbw_type* type,
                              const pbw_field* holder);
static pbw_status put_field(translator* self, const node* given, const pbw_field* field);

static size_t offset_of(const translator* self, const node* value) {
  return (size_t)(value->outer - self->text->data);
}

static pbw_status start_token(translator* self, const node* given) {
  token* added = PBW_PUSH(&self->lasting, &self->tokens);
  if (!added) return pbw_fail_budget(self->error, self->lasting.budget);
  if (self->tokens.count > 1) pbw_out_char(self->json, '\n');
  *added = (token){pbw_out_bytes(self->json).size, given->outer};
  return self->json->failure ? pbw_out_finish(self->json, self->error) : PBW_OK;
}

static pbw_status start_value(translator* self, const node* given) {
  const node* value = pbw_yaml_resolve(given);
  if (value->tag != PBW_YAML_FOREIGN_TAG) return start_token(self, given);
  return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset_of(self, value),
                     "only YAML's standard tags have a meaning here");
}

static bool is_null(const node* given) {
  const node* value = pbw_yaml_resolve(given);
  return value->is_plain && pbw_yaml_is_null(value->value);
}

static pbw_status put_null(translator* self, const node* given) {
  PBW_TRY(start_token(self, given));
  pbw_out_string(self->json, "null");
  return PBW_OK;
}

static pbw_status fail_kind(translator* self, const node* given, const char* wanted,
                            const pbw_field* field) {
  static const char* const kKinds[] = {"a scalar", "a mapping", "a sequence"};
  const char* found = is_null(given) ? "nothing" : kKinds[pbw_yaml_resolve(given)->kind];
  return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset_of(self, given),
                     "expected %s%s%s%s, found %s", wanted, field ? " for \"" : "",
                     field ? field->name.data : "", field ? "\"" : "", found);
}

// ---- Scalars ----

// Base64 may be folded over lines.
static void put_without_spaces(pbw_out* json, pbw_bytes text) {
  pbw_out_char(json, '"');
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    if (!pbw_is_space(c)) pbw_out_char(json, pbw_is_plain(c, '"') ? c : '?');
  }
  pbw_out_char(json, '"');
}

// As the field takes it. What it cannot take becomes a string, for the JSON reader to refuse.
static pbw_status put_typed(translator* self, const node* scalar, const pbw_field* field,
                            bool is_key) {
  pbw_out* json = self->json;
  pbw_bytes text = scalar->value;
  uint8_t kind = field ? field->element_kind : PBW_KIND_STRING;
  bool truth = false;
  bool is_bool = scalar->is_plain && kind == PBW_KIND_BOOL && pbw_yaml_bool(text, true, &truth);
  pbw_yaml_number number = scalar->is_plain && kind != PBW_KIND_BOOL && kind <= PBW_KIND_ENUM
                               ? pbw_yaml_classify_number(text)
                               : PBW_YAML_NO_NUMBER;
  if (number == PBW_YAML_AMBIGUOUS) {
    return pbw_fail_at(self->error, PBW_ERROR_SYNTAX, self->text, offset_of(self, scalar),
                       "%.*s is octal in YAML 1.1 and decimal in 1.2; drop its leading zeros, or "
                       "start it with 0o",
                       PBW_QUOTE(text));
  }
  if (is_bool || number) {
    bool is_quoted = is_key && number != PBW_YAML_NOT_FINITE;
    if (is_quoted) pbw_out_char(json, '"');
    if (is_bool) pbw_out_string(json, truth ? "true" : "false");
    if (number) pbw_yaml_number_to_json(json, text);
    if (is_quoted) pbw_out_char(json, '"');
  } else if (kind == PBW_KIND_BYTES) {
    put_without_spaces(json, text);
  } else {
    pbw_out_json_string(json, text.data, text.size);
  }
  return PBW_OK;
}

// `field` is NULL for a string.
static pbw_status put_scalar(translator* self, const node* given, const pbw_field* field,
                             const pbw_field* holder) {
  const node* value = pbw_yaml_resolve(given);
  if (value->kind != PBW_YAML_SCALAR) return fail_kind(self, given, "a scalar", holder);
  if (is_null(value)) return put_null(self, given);
  PBW_TRY(start_value(self, given));
  return put_typed(self, value, field, false);
}

// With no schema to decide, YAML 1.2's core schema does.
static void put_untyped_scalar(pbw_out* json, const node* scalar) {
  bool truth;
  if (is_null(scalar)) {
    pbw_out_string(json, "null");
  } else if (scalar->is_plain && pbw_yaml_bool(scalar->value, false, &truth)) {
    pbw_out_string(json, truth ? "true" : "false");
  } else if (scalar->is_plain && !memchr(scalar->value.data, '_', scalar->value.size) &&
             pbw_yaml_classify_number(scalar->value)) {
    pbw_yaml_number_to_json(json, scalar->value);
  } else {
    pbw_out_json_string(json, scalar->value.data, scalar->value.size);
  }
}

// ---- Collections ----

// `field` is that of a map's keys, or NULL.
static pbw_status put_key(translator* self, const pbw_yaml_keys* keys, size_t index,
                          const pbw_field* field) {
  if (index) pbw_out_char(self->json, ',');
  PBW_TRY(start_value(self, keys->items[index]));
  PBW_TRY(put_typed(self, pbw_yaml_resolve(keys->items[index]), field, true));
  pbw_out_char(self->json, ':');
  return PBW_OK;
}

static pbw_status open_object(translator* self, const node* given, const pbw_type* type,
                              const pbw_field* holder, pbw_yaml_keys* keys) {
  const node* value = pbw_yaml_resolve(given);
  *keys = (pbw_yaml_keys){0};
  if (value->kind != PBW_YAML_MAPPING) return fail_kind(self, given, "a mapping", holder);
  PBW_TRY(start_value(self, given));
  pbw_out_char(self->json, '{');
  return pbw_yaml_list_keys(self->text, value, type, &self->scratch, keys, self->error);
}

static pbw_status close_object(translator* self, pbw_mark mark) {
  pbw_out_char(self->json, '}');
  pbw_arena_release(&self->scratch, mark);
  return PBW_OK;
}

// One value of the field, or one of any kind if that is NULL.
static pbw_status put_element(translator* self, const node* given, const pbw_field* field) {
  if (field && !field->message) return put_scalar(self, given, field, field);
  return put_message(self, given, field ? field->message : NULL, field);
}

static pbw_status put_list(translator* self, const node* given, const pbw_field* field) {
  const node* value = pbw_yaml_resolve(given);
  if (value->kind != PBW_YAML_SEQUENCE) return fail_kind(self, given, "a sequence", field);
  PBW_TRY(start_value(self, given));
  pbw_out_char(self->json, '[');
  for (const node* element = value->first; element; element = element->next) {
    PBW_TRY(put_element(self, element, field));
    if (element->next) pbw_out_char(self->json, ',');
  }
  pbw_out_char(self->json, ']');
  return PBW_OK;
}

static pbw_status put_map(translator* self, const node* given, const pbw_field* map) {
  pbw_mark mark = pbw_arena_mark(&self->scratch);
  pbw_yaml_keys keys;
  PBW_TRY(open_object(self, given, NULL, map, &keys));
  for (size_t i = 0; i < keys.count; i++) {
    PBW_TRY(put_key(self, &keys, i, map ? pbw_map_key(map) : NULL));
    PBW_TRY(put_element(self, keys.items[i]->next, map ? pbw_map_value(map) : NULL));
  }
  return close_object(self, mark);
}

static pbw_status put_untyped(translator* self, const node* given) {
  const node* value = pbw_yaml_resolve(given);
  if (value->kind == PBW_YAML_MAPPING) return put_map(self, given, NULL);
  if (value->kind == PBW_YAML_SEQUENCE) return put_list(self, given, NULL);
  PBW_TRY(start_value(self, given));
  if (value->is_plain && pbw_yaml_classify_number(value->value) == PBW_YAML_NOT_FINITE) {
    return pbw_fail_at(self->error, PBW_ERROR_RANGE, self->text, offset_of(self, given),
                       "a google.protobuf.Value holds only finite numbers");
  }
  put_untyped_scalar(self->json, value);
  return PBW_OK;
}

static pbw_status put_field(translator* self, const node* given, const pbw_field* field) {
  if (is_null(given)) return put_null(self, given);
  if (field->kind == PBW_KIND_LIST) return put_list(self, given, field);
  if (field->kind == PBW_KIND_MAP) return put_map(self, given, field);
  return put_element(self, given, field);
}

// ---- Messages ----

static bool is_named(const node* key, const char* name) {
  return pbw_bytes_equal(pbw_yaml_resolve(key)->value, pbw_bytes_of(name));
}

// `content` is NULL if the Any names no type that is known.
static pbw_status find_content(translator* self, const node* mapping, const pbw_type* any,
                               const pbw_type** content) {
  *content = NULL;
  if (mapping->kind != PBW_YAML_MAPPING) return PBW_OK;
  pbw_yaml_keys keys;
  PBW_TRY(pbw_yaml_list_keys(self->text, mapping, NULL, &self->scratch, &keys, self->error));
  for (size_t i = 0; i < keys.count; i++) {
    if (is_named(keys.items[i], "@type")) {
      pbw_bytes url = pbw_yaml_resolve(keys.items[i]->next)->value;
      return pbw_any_find_type(any, url, content, self->error);
    }
  }
  return PBW_OK;
}

static pbw_status put_object(translator* self, const node* given, const pbw_type* type,
                             const pbw_field* holder) {
  pbw_mark mark = pbw_arena_mark(&self->scratch);
  bool is_any = type->well_known == kUpb_WellKnown_Any;
  if (is_any) PBW_TRY(find_content(self, pbw_yaml_resolve(given), type, &type));
  bool has_fields = type && !type->well_known;
  pbw_yaml_keys keys;
  PBW_TRY(open_object(self, given, has_fields ? type : NULL, holder, &keys));
  for (size_t i = 0; i < keys.count; i++) {
    const node* key = keys.items[i];
    PBW_TRY(put_key(self, &keys, i, NULL));
    const pbw_field* field =
        has_fields ? pbw_json_find_field(type, pbw_yaml_resolve(key)->value) : NULL;
    if (is_any && (is_named(key, "@type") || is_named(key, "@value"))) {
      PBW_TRY(put_scalar(self, key->next, NULL, NULL));
    } else if (type && !has_fields && is_named(key, "value")) {
      PBW_TRY(put_message(self, key->next, type, NULL));
    } else {
      // The key of a value that no field takes is refused or skipped, whatever follows it.
      PBW_TRY(field ? put_field(self, key->next, field) : put_null(self, key->next));
    }
  }
  return close_object(self, mark);
}

static pbw_status put_message(translator* self, const node* given, const pbw_type* type,
                              const pbw_field* holder) {
  switch (type ? type->well_known : kUpb_WellKnown_Value) {
    case kUpb_WellKnown_Unspecified:
    case kUpb_WellKnown_Any:
      return put_object(self, given, type, holder);
    case kUpb_WellKnown_Timestamp:
    case kUpb_WellKnown_Duration:
    case kUpb_WellKnown_FieldMask:
      return put_scalar(self, given, NULL, holder);
    case kUpb_WellKnown_Value:
      return put_untyped(self, given);
    case kUpb_WellKnown_Struct:
    case kUpb_WellKnown_ListValue:
      return put_field(self, given, &type->fields[0]);
    default:
      return put_scalar(self, given, &type->fields[0], holder);
  }
}

// ---- The document ----

// The offset in the YAML of the token that holds that offset of the JSON.
static size_t trace_back(const translator* self, size_t offset) {
  size_t low = 0;
  for (size_t high = self->tokens.count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(self->tokens.items[middle].offset <= offset ? &low : &high) = middle;
  }
  return (size_t)(self->tokens.items[low].at - self->text->data);
}

static pbw_status read_json(translator* self, const pbw_type* type, const pbw_read_options* options,
                            pbw_out* wire) {
  pbw_bytes json = pbw_out_bytes(self->json);
  pbw_error* failure = NULL;
  pbw_status status =
      pbw_read_json(&(pbw_text){NULL, json.data, json.size, 0}, type, options, wire, &failure);
  uint64_t line = failure && !*pbw_error_file(failure) ? pbw_error_line(failure) : 0;
  if (line && line <= self->tokens.count) {
    size_t offset = (size_t)(self->tokens.items[line - 1].at - self->text->data);
    status = pbw_fail_from(self->error, status, self->text, offset, failure);
    pbw_error_free(failure);
  } else if (failure) {
    pbw_error_append(self->error, failure);
  }
  for (size_t i = 0; options->skips && i < options->skips->count; i++) {
    pbw_skip* skip = &options->skips->items[i];
    skip->offset = trace_back(self, skip->offset);
  }
  const char** wide = options->wide_integer;
  if (wide && *wide) *wide = self->text->data + trace_back(self, (size_t)(*wide - json.data));
  return status;
}

// Writes nothing for a text without a document. `type` may be NULL.
static pbw_status translate(translator* self, const pbw_type* type,
                            const pbw_read_options* options) {
  pbw_arena_init(&self->lasting, self->json->budget);
  pbw_arena_init(&self->scratch, self->json->budget);
  const node* root;
  PBW_TRY(pbw_yaml_load(self->text, options, &self->lasting, &root, self->error));
  if (root) PBW_TRY(put_message(self, root, type, NULL));
  return pbw_out_finish(self->json, self->error);
}

static pbw_status finish(translator* self, pbw_status status) {
  pbw_arena_free(&self->lasting);
  pbw_arena_free(&self->scratch);
  return status;
}

pbw_status pbw_read_yaml(const pbw_text* text, const pbw_type* type,
                         const pbw_read_options* options, pbw_out* wire, pbw_error** error) {
  pbw_out json;
  pbw_out_init_memory(&json, wire->budget);
  translator self = {.text = text, .json = &json, .error = error};
  pbw_status status = translate(&self, type, options);
  if (status == PBW_OK && self.tokens.count) status = read_json(&self, type, options, wire);
  pbw_out_free(&json);
  return finish(&self, status);
}

pbw_status pbw_yaml_to_json(const pbw_text* text, const pbw_read_options* options, pbw_out* json,
                            pbw_error** error) {
  translator self = {.text = text, .json = json, .error = error};
  return finish(&self, translate(&self, NULL, options));
}
