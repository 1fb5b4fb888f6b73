#include "engine/format/common/parse_state.h"

#include "engine/base/nearest.h"
#include "engine/base/utf8.h"
#include "engine/lex/chars.h"
#include "engine/schema/any.h"

void pbw_parse_state_init(pbw_parse_state* state, const pbw_text* text,
                          const pbw_read_options* options, pbw_out* wire, pbw_error** error) {
  *state = (pbw_parse_state){.builder.out = wire,
                             .scratch.budget = wire->budget,
                             .options = *options,
                             .pace.poll = options->poll,
                             .text = text,
                             .end = text->data + text->size,
                             .error = error};
}

pbw_status pbw_parse_state_finish(pbw_parse_state* state, pbw_status status) {
  pbw_arena_free(&state->scratch);
  status = pbw_pace_conclude(&state->pace, status, state->error);
  return pbw_builder_finish(&state->builder, status, state->error);
}

pbw_status pbw_parse_state_fail(pbw_parse_state* state, pbw_status status, const char* at,
                                const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status = pbw_vfail(state->error, status, state->text, (size_t)(at - state->text->data), format,
                     arguments);
  va_end(arguments);
  return status;
}

pbw_status pbw_parse_state_fail_memory(pbw_parse_state* state) {
  return pbw_fail_budget(state->error, state->scratch.budget);
}

pbw_status pbw_parse_state_fail_depth(pbw_parse_state* state, const char* at) {
  return pbw_fail_depth(state->error, state->text, (size_t)(at - state->text->data), "messages are",
                        state->options.max_depth);
}

pbw_status pbw_parse_state_skip(pbw_parse_state* state, const char* at, bool is_value) {
  pbw_skips* skips = state->options.skips;
  if (!skips) return PBW_OK;
  pbw_skip* skip = PBW_PUSH(skips->arena, skips);
  if (!skip) return pbw_fail_budget(state->error, skips->arena->budget);
  *skip = (pbw_skip){(size_t)(at - state->text->data), is_value};
  return PBW_OK;
}

// For an edit, skipping would mean deleting.
static pbw_status advise_keeping(pbw_parse_state* state, pbw_status status) {
  return pbw_advise(state->error, status, "; {} leaves it in place", "keep_unknown", "true");
}

static pbw_status fail_name(pbw_parse_state* state, const char* at, pbw_bytes owner,
                            const char* what, pbw_nearest* nearest, bool can_be_skipped) {
  pbw_status status =
      pbw_parse_state_fail(state, PBW_ERROR_NOT_FOUND, at, "%s has no %s \"%.*s\"%s", owner.data,
                           what, PBW_QUOTE(nearest->word), pbw_nearest_suggestion(nearest));
  if (nearest->best.data || !can_be_skipped) return status;
  if (state->options.can_keep_unknown) return advise_keeping(state, status);
  return pbw_advise(state->error, status, "; {} skips it", "ignore_unknown", "true");
}

pbw_status pbw_parse_state_fail_field(pbw_parse_state* state, const char* at, const pbw_type* type,
                                      pbw_bytes name, bool is_json, bool can_be_skipped) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (size_t i = 0; i < type->field_count; i++) {
    const pbw_field* field = &type->fields[i];
    pbw_nearest_offer(&nearest, is_json ? field->json_name : field->text_name);
    pbw_nearest_offer(&nearest, field->name);
  }
  return fail_name(state, at, type->full_name, "field", &nearest, can_be_skipped);
}

pbw_status pbw_parse_state_fail_enum(pbw_parse_state* state, const char* at,
                                     const pbw_enum* enumeration, pbw_bytes name) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (size_t i = 0; i < enumeration->value_count; i++) {
    const pbw_enum_value* value = &enumeration->values[i];
    pbw_nearest_offer(&nearest, (pbw_bytes){value->name, value->name_size});
  }
  return fail_name(state, at, enumeration->full_name, "value", &nearest, true);
}

pbw_status pbw_parse_state_fail_range(pbw_parse_state* state, const char* at, pbw_bytes number,
                                      const pbw_field* field) {
  return pbw_parse_state_fail(state, PBW_ERROR_RANGE, at,
                              "%.*s is out of range for the %s field \"%s\"", PBW_QUOTE(number),
                              pbw_field_type_name(field->type), field->name.data);
}

static void describe_token(pbw_out* out, const char* at, const char* end) {
  if (at == end) {
    pbw_out_string(out, "the end of the input");
  } else if (*at == '"') {
    pbw_out_string(out, "a string");
  } else if (*at == '\0') {
    pbw_out_string(out, "a NUL byte");
  } else {
    uint32_t code_point;
    const char* stop = at + PBW_MAX(pbw_utf8_decode(at, (size_t)(end - at), &code_point), 1);
    if (pbw_is_word(*at) || *at == '-') {
      while (stop < end && stop - at < 60 && (pbw_is_word(*stop) || *stop == '.')) stop++;
    }
    pbw_out_format(out, "\"%.*s\"", (int)(stop - at), at);
    // It may be invisible, or look like the character that was meant.
    if (stop - at > 1 && code_point >= 0x80) pbw_out_format(out, " (U+%04X)", code_point);
  }
}

pbw_status pbw_fail_expected(pbw_error** error, const pbw_text* text, const char* at,
                             const char* what, const pbw_field* field, const char* advice) {
  pbw_out message;
  pbw_out_init_memory(&message, NULL);
  if (field) pbw_out_format(&message, " for \"%.*s\"", PBW_QUOTE(field->name));
  pbw_out_string(&message, ", found ");
  describe_token(&message, at, text->data + text->size);
  if (advice) pbw_out_format(&message, "; %s", advice);
  pbw_status status = pbw_out_finish(&message, error);
  if (status == PBW_OK) {
    status = pbw_fail_at(error, PBW_ERROR_SYNTAX, text, (size_t)(at - text->data),
                         "expected %s%.*s", what, (int)pbw_out_bytes(&message).size, message.begin);
  }
  pbw_out_free(&message);
  return status;
}

pbw_status pbw_parse_state_resolve(pbw_parse_state* state, const char* at, const pbw_type* any,
                                   pbw_bytes url, const pbw_type** type) {
  pbw_bytes name = pbw_any_type_name(url);
  if (!name.data || name.data == url.data + 1) {
    return pbw_parse_state_fail(
        state, PBW_ERROR_SYNTAX, at,
        "the type URL \"%.*s\" needs a prefix, such as \"type.googleapis.com/\"", PBW_QUOTE(url));
  }
  PBW_TRY(pbw_any_find_type(any, url, type, state->error));
  if (*type) return PBW_OK;
  if (state->options.ignore_unknown) return PBW_END;
  const pbw_schema* schema = any->schema->owner;
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (size_t i = 0; i < schema->type_count; i++) {
    pbw_nearest_offer(&nearest, schema->types[i].full_name);
  }
  pbw_status status =
      pbw_parse_state_fail(state, PBW_ERROR_NOT_FOUND, at, "the schema has no type \"%.*s\"%s",
                           PBW_QUOTE(name), pbw_nearest_suggestion(&nearest));
  if (nearest.best.data) return status;
  status = pbw_advise(state->error, status, "; give both its file and the message's with {}",
                      "schema", NULL);
  if (state->options.can_keep_unknown) return advise_keeping(state, status);
  return pbw_advise(state->error, status, "; {} skips the Any", "ignore_unknown", "true");
}

pbw_status pbw_seen_fields_fail(pbw_parse_state* state, const char* at,
                                const pbw_seen_fields* given, const pbw_field* field) {
  const pbw_type* type = field->parent;
  for (size_t i = 0; i < type->field_count && !pbw_seen_fields_has(given, field->index); i++) {
    if (type->fields[i].oneof != field->oneof || !pbw_seen_fields_has(given, i)) continue;
    return pbw_parse_state_fail(
        state, PBW_ERROR_SYNTAX, at,
        "\"%s\" and \"%s\" are both given, but the oneof \"%s\" holds only one",
        type->fields[i].name.data, field->name.data, pbw_oneof_name(field->oneof));
  }
  return pbw_parse_state_fail(state, PBW_ERROR_SYNTAX, at, "the field \"%s\" is given twice",
                              field->name.data);
}
