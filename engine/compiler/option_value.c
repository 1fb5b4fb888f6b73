// The values of options that are not messages.
#include <math.h>

#include "engine/compiler/options.h"
#include "engine/compiler/scalars.h"
#include "engine/compiler/symbols.h"

static PBW_COLD bool fail_value(pbw_option_reader* r, const pbw_ir_field* field, const char* what) {
  pbw_compiler* c = r->compiler;
  return pbw_lex_expected(&r->lexer,
                          pbw_ir_check(c, pbw_arena_format(&c->arena, "%s for \"%.*s\"", what,
                                                           PBW_QUOTE(field->node.name))));
}

static bool read_integer(pbw_option_reader* r, const pbw_ir_field* field, uint64_t* bits) {
  const pbw_lexeme* token = &r->lexer.token;
  if (token->kind != PBW_LEXEME_INTEGER && token->symbol != '-') {
    return fail_value(r, field, "an integer");
  }
  PBW_STEP(pbw_lex_integer(&r->lexer, field->type, bits, "an integer"));
  if (field->type == PBW_IR_TYPE_SINT32 || field->type == PBW_IR_TYPE_SINT64) {
    *bits = pbw_zigzag((int64_t)*bits);
  }
  return true;
}

static bool is_word(const pbw_lexeme* token, bool any_case, const char* word) {
  return any_case ? pbw_equals_folded(token->text, word) : pbw_ir_is(token->text, word);
}

static bool read_real(pbw_option_reader* r, const pbw_ir_field* field, bool in_braces,
                      uint64_t* bits) {
  const pbw_lexeme* token = &r->lexer.token;
  bool is_negative = pbw_lex_take(&r->lexer, '-');
  bool is_integer = token->kind == PBW_LEXEME_INTEGER;
  uint64_t magnitude;
  double value;
  if (is_integer && !in_braces && pbw_lexeme_magnitude(token, &magnitude) &&
      (!is_negative || pbw_ir_type_holds(PBW_IR_TYPE_INT64, true, magnitude))) {
    // Rounded once, and an integer has no negative zero.
    value = field->type == PBW_IR_TYPE_FLOAT ? (float)magnitude : (double)magnitude;
    is_negative = is_negative && magnitude;
  } else if (token->kind == PBW_LEXEME_FLOAT || (is_integer && pbw_lexeme_is_decimal(token))) {
    value = pbw_lexeme_float(token);
  } else if (is_word(token, in_braces, "inf") || (in_braces && is_word(token, true, "infinity"))) {
    value = INFINITY;
  } else if (is_word(token, in_braces, "nan")) {
    value = NAN;
    is_negative = is_negative && in_braces;
  } else {
    return fail_value(r, field, is_integer ? "a decimal number" : "a number");
  }
  pbw_lex_next(&r->lexer);
  if (is_negative) value = -value;
  float narrow = pbw_narrow_to_float(value);
  *bits = field->type == PBW_IR_TYPE_FLOAT ? pbw_load32(&narrow) : pbw_load64(&value);
  return true;
}

static bool read_bool(pbw_option_reader* r, const pbw_ir_field* field, bool in_braces,
                      uint64_t* bits) {
  static const char* const kWords[] = {"false", "true", "False", "True", "f", "t"};
  const pbw_lexeme* token = &r->lexer.token;
  bool ok = in_braces && token->kind == PBW_LEXEME_INTEGER && pbw_lexeme_magnitude(token, bits) &&
            *bits <= 1;
  for (size_t i = 0; !ok && i < (in_braces ? PBW_COUNT(kWords) : 2); i++) {
    ok = pbw_ir_is(token->text, kWords[i]);
    *bits = i % 2;
  }
  if (!ok) return fail_value(r, field, "true or false");
  pbw_lex_next(&r->lexer);
  return true;
}

static bool read_enum(pbw_option_reader* r, const pbw_ir_field* field, bool in_braces,
                      uint64_t* bits) {
  pbw_proto_lexer* lexer = &r->lexer;
  const pbw_ir_enum* enumeration = field->enumeration;
  const char* enum_name = pbw_ir_scope_name(&enumeration->scope).data;
  if (in_braces && (lexer->token.kind == PBW_LEXEME_INTEGER || lexer->token.symbol == '-')) {
    uint32_t at = pbw_lex_offset(lexer);
    PBW_STEP(pbw_lex_integer(lexer, PBW_IR_TYPE_INT32, bits, "an integer"));
    return !pbw_is_closed_in_cpp(field) || pbw_find_enum_number(enumeration, (int32_t)*bits) ||
           pbw_ir_fail_at(r->compiler, r->node, at, "the enum \"%s\" has no value numbered %d",
                          enum_name, (int32_t)*bits);
  }
  if (lexer->token.kind != PBW_LEXEME_WORD) return fail_value(r, field, "an enum value's name");
  pbw_bytes name = lexer->token.text;
  const pbw_ir_enum_value* value = pbw_table_find(&enumeration->scope.symbols, name);
  if (!value) {
    return pbw_ir_fail_at(r->compiler, r->node, pbw_lex_offset(lexer),
                          "the enum \"%s\" has no value \"%.*s\"%s", enum_name, PBW_QUOTE(name),
                          pbw_suggest_among(r->compiler, enumeration->values, name));
  }
  *bits = (uint64_t)(int64_t)value->number;
  pbw_lex_next(lexer);
  return true;
}

bool pbw_read_option_scalar(pbw_option_reader* r, const pbw_ir_field* field, bool in_braces,
                            pbw_record* record) {
  *record = (pbw_record){.tag = pbw_ir_tag(field)};
  pbw_bytes text;
  switch (field->type) {
    case PBW_IR_TYPE_DOUBLE:
    case PBW_IR_TYPE_FLOAT:
      return read_real(r, field, in_braces, &record->value);
    case PBW_IR_TYPE_BOOL:
      return read_bool(r, field, in_braces, &record->value);
    case PBW_IR_TYPE_ENUM:
      return read_enum(r, field, in_braces, &record->value);
    case PBW_IR_TYPE_STRING:
    case PBW_IR_TYPE_BYTES:
      if (r->lexer.token.kind != PBW_LEXEME_STRING) return fail_value(r, field, "a string");
      PBW_STEP(pbw_lex_string(&r->lexer, &text, "a string"));
      record->payload = text.data;
      record->value = text.size;
      return true;
    default:
      return read_integer(r, field, &record->value);
  }
}
