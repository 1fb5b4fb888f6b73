// Options as they are written, and the two that look like options but are not: default and
// json_name.
#include <math.h>

#include "engine/base/number.h"
#include "engine/compiler/parser.h"
#include "engine/compiler/scalars.h"

bool pbw_parse_option_is(const pbw_ir_option* option, const char* name) {
  const pbw_ir_option_part* part = option->parts.items;
  return option->parts.count == 1 && !part->is_extension && pbw_ir_is(part->reference.name, name);
}

bool pbw_parse_option_is_true(const pbw_parser* p, const pbw_ir_option* option) {
  pbw_bytes value = {p->file->text.data + option->value_at, option->value_end - option->value_at};
  return pbw_ir_is(value, "true");
}

static bool parse_name_part(pbw_proto_lexer* lexer, pbw_ir_option_part* part) {
  *part = (pbw_ir_option_part){.reference.at = pbw_lex_offset(lexer)};
  if (!pbw_lex_take(lexer, '(')) {
    return pbw_lex_word(lexer, &part->reference.name, "the name of an option");
  }
  part->is_extension = true;
  uint32_t at = part->reference.at;
  PBW_STEP(pbw_lex_dotted(lexer, true, &part->reference, "the name of an extension"));
  part->reference.at = at;
  return pbw_lex_expect(lexer, ')');
}

static bool skip_braces(pbw_proto_lexer* lexer) {
  uint32_t open_at = pbw_lex_offset(lexer);
  size_t depth = 0;
  do {
    if (lexer->token.kind == PBW_LEXEME_END) {
      pbw_lex_expected(lexer, "\"}\"");
      pbw_note(lexer->compiler->error, &lexer->file->text, open_at, "this brace is not closed");
      return false;
    }
    if (lexer->token.symbol == '{') depth++;
    if (lexer->token.symbol == '}') depth--;
    pbw_lex_next(lexer);
  } while (depth);
  return true;
}

static bool skip_value(pbw_proto_lexer* lexer) {
  const pbw_lexeme* token = &lexer->token;
  if (token->symbol == '{') return skip_braces(lexer);
  if (token->kind == PBW_LEXEME_STRING) {
    while (token->kind == PBW_LEXEME_STRING) pbw_lex_next(lexer);
    return true;
  }
  bool is_negative = pbw_lex_take(lexer, '-');
  // protoc ignores a sign before braces.
  if (token->symbol == '{') return skip_braces(lexer);
  bool is_number = token->kind == PBW_LEXEME_INTEGER || token->kind == PBW_LEXEME_FLOAT ||
                   pbw_lex_at_word(lexer, "inf") || pbw_lex_at_word(lexer, "nan");
  if (!is_number && (is_negative || token->kind != PBW_LEXEME_WORD)) {
    return pbw_lex_expected(lexer, is_negative ? "a number" : "the value of the option");
  }
  pbw_lex_next(lexer);
  return true;
}

// name = value
static bool parse_assignment(pbw_parser* p, pbw_ir_node* node, pbw_ir_location* container,
                             pbw_ir_location* location) {
  pbw_compiler* c = p->compiler;
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_option option = {.location = location, .container_location = container};
  do {
    PBW_STEP(parse_name_part(lexer, PBW_IR_PUSH(c, &c->arena, &option.parts)));
  } while (pbw_lex_take(lexer, '.'));
  PBW_STEP(pbw_lex_expect(lexer, '='));
  option.value_at = pbw_lex_offset(lexer);
  PBW_STEP(skip_value(lexer));
  pbw_bytes last = lexer->previous.text;
  option.value_end = (uint32_t)(last.data + last.size - p->file->text.data);
  pbw_ir_options* options = pbw_ir_options_of(c, node);
  *PBW_IR_PUSH(c, &c->arena, &options->written) = option;
  return true;
}

bool pbw_parse_option_statement(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                                int32_t number) {
  pbw_ir_location* container = pbw_parse_begin(p, location, number, PBW_NO_INDEX);
  pbw_ir_location* own = pbw_parse_begin(p, location, number, PBW_NO_INDEX);
  pbw_lex_next(&p->lexer);
  PBW_STEP(parse_assignment(p, node, container, own) && pbw_parse_finish(p, own));
  pbw_parse_end(p, container);
  return true;
}

static bool parse_float_default(pbw_proto_lexer* lexer, char* text, char** end) {
  const pbw_lexeme* token = &lexer->token;
  if (pbw_lex_take(lexer, '-')) *text++ = '-';
  double value;
  uint64_t magnitude;
  if (token->kind == PBW_LEXEME_INTEGER && pbw_lexeme_magnitude(token, &magnitude)) {
    value = (double)magnitude;
  } else if (token->kind == PBW_LEXEME_INTEGER && !pbw_lexeme_is_decimal(token)) {
    return pbw_lex_fail(lexer, "%.*s does not fit in 64 bits", PBW_QUOTE(token->text));
  } else if (token->kind == PBW_LEXEME_INTEGER || token->kind == PBW_LEXEME_FLOAT) {
    value = pbw_lexeme_float(token);
  } else if (pbw_lex_at_word(lexer, "inf") || pbw_lex_at_word(lexer, "nan")) {
    value = pbw_lex_at_word(lexer, "inf") ? INFINITY : NAN;
  } else {
    return pbw_lex_expected(lexer, "a number as the default");
  }
  *end = pbw_format_double_as_protoc(text, value);
  pbw_lex_next(lexer);
  return true;
}

static bool parse_number_default(pbw_parser* p, pbw_ir_field* field) {
  const pbw_ir_type* type = &pbw_ir_types[field->type];
  char* text = pbw_ir_alloc(p->compiler, PBW_NUMBER_MAX + 1);
  char* end = text;
  if (pbw_ir_is_integer(field->type)) {
    uint64_t bits;
    PBW_STEP(pbw_lex_integer(&p->lexer, field->type, &bits, "an integer as the default"));
    end = type->is_signed ? pbw_format_int(text, (int64_t)bits) : pbw_format_uint(text, bits);
  } else {
    PBW_STEP(parse_float_default(&p->lexer, text, &end));
  }
  field->default_value = (pbw_bytes){text, (size_t)(end - text)};
  return true;
}

static bool parse_default_value(pbw_parser* p, pbw_ir_field* field) {
  pbw_proto_lexer* lexer = &p->lexer;
  switch (field->type) {
    case PBW_IR_TYPE_STRING:
    case PBW_IR_TYPE_BYTES:
      return pbw_lex_string(lexer, &field->default_value, "a string as the default");
    case PBW_IR_TYPE_GROUP:
      return pbw_lex_fail(lexer, "a group cannot have a default");
    case PBW_IR_TYPE_BOOL:
      if (!pbw_lex_at_word(lexer, "true") && !pbw_lex_at_word(lexer, "false")) {
        return pbw_lex_expected(lexer, "true or false as the default");
      }
      break;
    case 0:  // A named type: linking will tell whether this suits it.
      break;
    default:
      return parse_number_default(p, field);
  }
  field->default_value = lexer->token.text;
  pbw_lex_next(lexer);
  return true;
}

static bool parse_default(pbw_parser* p, pbw_ir_field* field, const pbw_ir_location* location) {
  if (field->default_value.data) return pbw_lex_fail(&p->lexer, "the default is already set");
  pbw_lex_next(&p->lexer);
  PBW_STEP(pbw_lex_expect(&p->lexer, '='));
  pbw_ir_location* value = pbw_parse_begin(p, location, PBW_D_FIELD_DEFAULT, PBW_NO_INDEX);
  field->default_at = pbw_lex_offset(&p->lexer);
  PBW_STEP(parse_default_value(p, field));
  pbw_parse_end(p, value);
  return true;
}

static bool parse_json_name(pbw_parser* p, pbw_ir_field* field, const pbw_ir_location* location) {
  if (field->json_name.data) return pbw_lex_fail(&p->lexer, "json_name is already set");
  pbw_ir_location* whole = pbw_parse_begin(p, location, PBW_D_FIELD_JSON_NAME, PBW_NO_INDEX);
  field->json_name_at = pbw_lex_offset(&p->lexer);
  pbw_lex_next(&p->lexer);
  PBW_STEP(pbw_lex_expect(&p->lexer, '='));
  pbw_ir_location* value = pbw_parse_begin(p, location, PBW_D_FIELD_JSON_NAME, PBW_NO_INDEX);
  PBW_STEP(pbw_lex_string(&p->lexer, &field->json_name, "a string as the JSON name"));
  pbw_parse_end(p, value);
  pbw_parse_end(p, whole);
  return true;
}

bool pbw_parse_option_list(pbw_parser* p, pbw_ir_node* node, const pbw_ir_location* location,
                           int32_t number) {
  pbw_proto_lexer* lexer = &p->lexer;
  if (lexer->token.symbol != '[') return true;
  pbw_ir_location* container = pbw_parse_begin(p, location, number, PBW_NO_INDEX);
  pbw_lex_next(lexer);
  do {
    if (node->kind == PBW_IR_FIELD && pbw_lex_at_word(lexer, "default")) {
      PBW_STEP(parse_default(p, (pbw_ir_field*)node, location));
    } else if (node->kind == PBW_IR_FIELD && pbw_lex_at_word(lexer, "json_name")) {
      PBW_STEP(parse_json_name(p, (pbw_ir_field*)node, location));
    } else {
      pbw_ir_location* own = pbw_parse_begin(p, location, number, PBW_NO_INDEX);
      PBW_STEP(parse_assignment(p, node, container, own));
      pbw_parse_end(p, own);
    }
  } while (pbw_lex_take(lexer, ','));
  if (!pbw_lex_take(lexer, ']')) return pbw_lex_expected(lexer, "\",\" or \"]\"");
  pbw_parse_end(p, container);
  return true;
}
