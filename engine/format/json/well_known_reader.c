// The well-known types that canonical JSON writes as something other than their fields.
#include "engine/format/common/clock.h"
#include "engine/format/json/parse.h"
#include "engine/lex/chars.h"

typedef pbw_json_parser parser;

static pbw_status read_string(parser* self, const pbw_field* holder, pbw_bytes* text) {
  if (pbw_json_peek(&self->lexer) != '"') return pbw_json_fail_value(self, "a string", holder);
  return pbw_json_read_string(&self->lexer, text);
}

static pbw_status parse_time(parser* self, const pbw_type* type, const pbw_field* holder) {
  const char* at = self->lexer.at;
  pbw_bytes text = {0};
  PBW_TRY(read_string(self, holder, &text));
  bool is_timestamp = type->well_known == kUpb_WellKnown_Timestamp;
  pbw_time time;
  if (!(is_timestamp ? pbw_parse_timestamp(text, &time) : pbw_parse_duration(text, &time))) {
    return pbw_parse_state_fail(
        &self->state, PBW_ERROR_SYNTAX, at, "\"%.*s\" is not %s", PBW_QUOTE(text),
        is_timestamp ? "a timestamp of the years 1 to 9999, such as \"2020-01-31T09:30:00Z\""
                     : "a duration of up to 10,000 years, such as \"1.5s\"");
  }
  pbw_parse_state_number(&self->state, &type->fields[0], (uint64_t)time.seconds);
  pbw_parse_state_number(&self->state, &type->fields[1], (uint64_t)time.nanos);
  return PBW_OK;
}

static pbw_status parse_field_mask(parser* self, const pbw_type* type, const pbw_field* holder) {
  pbw_builder* builder = &self->state.builder;
  const char* at = self->lexer.at;
  pbw_bytes text = {0};
  PBW_TRY(read_string(self, holder, &text));
  if (text.size && memchr(text.data, '_', text.size)) {
    return pbw_parse_state_fail(
        &self->state, PBW_ERROR_SYNTAX, at,
        "in JSON, the paths of a field mask are in camel case, without \"_\"");
  }
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == ',') continue;
    pbw_opening path = pbw_builder_open(builder, type->fields[0].tag);
    for (; i < text.size && text.data[i] != ','; i++) {
      if (pbw_is_upper(text.data[i])) pbw_out_char(builder->out, '_');
      pbw_out_char(builder->out, pbw_to_lower(text.data[i]));
    }
    pbw_builder_close(builder, path);
  }
  return PBW_OK;
}

// The member of a Value's oneof that a token starting with `first` belongs to, or -1.
static int dynamic_kind(int first) {
  enum { kNull, kNumber, kString, kBool, kStruct, kList };
  switch (first) {
    case 'n':
      return kNull;
    case '"':
      return kString;
    case 't':
    case 'f':
      return kBool;
    case '{':
      return kStruct;
    case '[':
      return kList;
    default:
      return first == '-' || pbw_is_digit((char)first) ? kNumber : -1;
  }
}

// Whether a number is an integer above 2^53, from where a double no longer holds every one.
static bool is_wide_integer(const char* at, const char* end) {
  static const char kWidest[] = "9007199254740992";
  at += *at == '-';
  size_t size = (size_t)(end - at);
  if (size < sizeof kWidest - 1) return false;
  for (size_t i = 0; i < size; i++) {
    if (!pbw_is_digit(at[i])) return false;
  }
  return size >= sizeof kWidest || memcmp(at, kWidest, size) > 0;
}

static pbw_status parse_dynamic(parser* self, const pbw_type* type, const pbw_field* holder) {
  int kind = dynamic_kind(pbw_json_peek(&self->lexer));
  if (kind < 0) return pbw_json_fail_value(self, "a JSON value", holder);
  const char *at = self->lexer.at, **wide = self->state.options.wide_integer;
  PBW_TRY(pbw_json_parse_field(self, &type->fields[kind]));
  if (wide && !*wide && is_wide_integer(at, self->lexer.at)) *wide = at;
  return PBW_OK;
}

// ---- Any ----

// Finds the key "@type" of the object that starts here, and reads its URL. Gives PBW_END for an
// empty object.
static pbw_status find_type_key(parser* self, const char** type_key, pbw_bytes* url) {
  pbw_json_lexer* lexer = &self->lexer;
  const char* object = lexer->at++;
  for (bool is_first = true;; is_first = false) {
    pbw_status status = pbw_json_next(lexer, '}', is_first);
    if (status == PBW_END && !is_first) {
      return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, object, "an Any needs the key \"@type\"");
    }
    PBW_TRY(status);
    pbw_json_peek(lexer);
    *type_key = lexer->at;
    pbw_bytes key;
    PBW_TRY(pbw_json_read_key(lexer, &key));
    if (pbw_bytes_equal(key, pbw_bytes_of("@type"))) return pbw_json_read_string(lexer, url);
    PBW_TRY(pbw_json_pass_value(self));
  }
}

// An object whose key "value" holds a well-known type in its own form.
static pbw_status parse_wrapped(parser* self, const pbw_type* type, const char* type_key) {
  pbw_json_lexer* lexer = &self->lexer;
  const char* object = lexer->at++;
  bool has_value = false;
  pbw_status status;
  for (bool first = true; (status = pbw_json_next(lexer, '}', first)) == PBW_OK; first = false) {
    pbw_json_peek(lexer);
    const char* at = lexer->at;
    pbw_bytes key;
    PBW_TRY(pbw_json_read_key(lexer, &key));
    bool is_value = pbw_bytes_equal(key, pbw_bytes_of("value"));
    if (is_value && !has_value) {
      has_value = true;
      if ((status = pbw_json_parse_message(self, type, NULL)) > PBW_END) return status;
    } else if (at == type_key || (!is_value && self->state.options.ignore_unknown)) {
      if (at != type_key) PBW_TRY(pbw_parse_state_skip(&self->state, at, false));
      PBW_TRY(pbw_json_pass_value(self));
    } else {
      object = at;
      has_value = false;
      break;
    }
  }
  if (status > PBW_END) return status;
  if (has_value) return PBW_OK;
  return pbw_json_fail(lexer, PBW_ERROR_SYNTAX, object,
                       "an Any of %s has just the keys \"@type\" and \"value\"",
                       type->full_name.data);
}

// After a first key "@type" and its URL. Gives PBW_END unless the rest is "@value" and its bytes,
// which is how an Any is written whose type the schema lacks.
static pbw_status parse_unresolved(parser* self, const pbw_type* any) {
  pbw_json_lexer* lexer = &self->lexer;
  PBW_TRY(pbw_json_next(lexer, '}', false));
  pbw_bytes key;
  PBW_TRY(pbw_json_read_key(lexer, &key));
  if (!pbw_bytes_equal(key, pbw_bytes_of("@value"))) return PBW_END;
  PBW_TRY(pbw_json_parse_scalar(self, &any->fields[1]));
  if (pbw_json_peek(lexer) != '}') return pbw_json_fail_expected(lexer, "\"}\"");
  lexer->at++;
  return PBW_OK;
}

// Gives PBW_END, having written nothing, for one that is skipped as unknown.
static pbw_status parse_any(parser* self, const pbw_type* any, const pbw_field* holder) {
  pbw_parse_state* state = &self->state;
  if (pbw_json_peek(&self->lexer) != '{') return pbw_json_fail_value(self, "an object", holder);
  const char* object = self->lexer.at;
  const char* type_key = NULL;
  pbw_bytes url = {0};
  pbw_status status = find_type_key(self, &type_key, &url);
  if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
  size_t start = pbw_builder_position(&state->builder);
  pbw_parse_state_bytes(state, &any->fields[0], url);
  bool is_first_key = !memchr(object, '"', (size_t)(type_key - object));
  if (is_first_key && (status = parse_unresolved(self, any)) != PBW_END) return status;
  const pbw_type* type;
  if ((status = pbw_parse_state_resolve(state, type_key, any, url, &type)) > PBW_END) return status;

  self->lexer.at = object;
  if (status == PBW_END) {
    pbw_builder_rewind(&state->builder, start);
    PBW_TRY(pbw_parse_state_skip(state, object, true));
    PBW_TRY(pbw_json_pass_value(self));
    return PBW_END;
  }
  pbw_opening opening = pbw_builder_open(&state->builder, any->fields[1].tag);
  if (type->well_known) {
    PBW_TRY(parse_wrapped(self, type, type_key));
  } else {
    if (state->depth++ > state->options.max_depth) return pbw_parse_state_fail_depth(state, object);
    PBW_TRY(pbw_json_parse_object(self, type, type_key));
    state->depth--;
  }
  pbw_parse_state_close_bytes(state, &any->fields[1], opening);
  return PBW_OK;
}

pbw_status pbw_json_parse_well_known(parser* self, const pbw_type* type, const pbw_field* field) {
  switch (type->well_known) {
    case kUpb_WellKnown_Any:
      return parse_any(self, type, field);
    case kUpb_WellKnown_Timestamp:
    case kUpb_WellKnown_Duration:
      return parse_time(self, type, field);
    case kUpb_WellKnown_FieldMask:
      return parse_field_mask(self, type, field);
    case kUpb_WellKnown_Value:
      return parse_dynamic(self, type, field);
    default:
      // A wrapper, a Struct or a ListValue stands for its only field.
      return pbw_json_parse_field(self, &type->fields[0]);
  }
}
