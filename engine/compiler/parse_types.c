// Messages and enums, and the statements that only they hold.
#include "engine/compiler/names.h"
#include "engine/compiler/parser.h"

static bool parse_bound(pbw_parser* p, bool is_signed, int64_t* bound) {
  uint64_t bits;
  if (!is_signed && p->lexer.token.symbol) return pbw_lex_expected(&p->lexer, "a field number");
  PBW_STEP(pbw_lex_integer(&p->lexer, PBW_IR_TYPE_INT32, &bits, "a number or a range"));
  *bound = (int64_t)bits;
  return true;
}

// number [to (number | max)]
static bool parse_range(pbw_parser* p, pbw_ir_range* range, pbw_ir_location* location) {
  pbw_proto_lexer* lexer = &p->lexer;
  const bool is_signed = range->node.parent->kind == PBW_IR_ENUM;
  const pbw_lexeme first = lexer->token;
  range->node.at = pbw_lex_offset(lexer);
  PBW_STEP(parse_bound(p, is_signed, &range->first));
  pbw_parse_span(p, location, PBW_D_RANGE_START, PBW_NO_INDEX, &first, &lexer->previous);
  if (pbw_lex_take_word(lexer, "to")) {
    pbw_ir_location* end = pbw_parse_begin(p, location, PBW_D_RANGE_END, PBW_NO_INDEX);
    range->ends_at_max = pbw_lex_take_word(lexer, "max");
    range->last = is_signed ? INT32_MAX : PBW_MAX_FIELD_NUMBER;
    if (!range->ends_at_max) PBW_STEP(parse_bound(p, is_signed, &range->last));
    pbw_parse_end(p, end);
  } else {
    range->last = range->first;
    pbw_parse_span(p, location, PBW_D_RANGE_END, PBW_NO_INDEX, &first, &first);
  }
  pbw_parse_end(p, location);
  // Its exclusive end would not fit a descriptor.
  if (!is_signed && range->last == INT32_MAX) {
    return pbw_ir_fail(p->compiler, &range->node, "the range goes past the largest field number");
  }
  return true;
}

static bool parse_ranges(pbw_parser* p, pbw_ir_kind kind, pbw_ir_node* parent, pbw_ir_list* list,
                         const pbw_ir_location* location) {
  do {
    pbw_ir_location* own = pbw_parse_begin(p, location, PBW_NO_INDEX, list->count);
    PBW_STEP(parse_range(p, PBW_IR_ADD(p->compiler, kind, pbw_ir_range, parent, list), own));
  } while (pbw_lex_take(&p->lexer, ','));
  return true;
}

static bool parse_reserved_names(pbw_parser* p, pbw_ir_node* parent, pbw_ir_list* list,
                                 const pbw_ir_location* location) {
  pbw_proto_lexer* lexer = &p->lexer;
  do {
    pbw_ir_location* own = pbw_parse_begin(p, location, PBW_NO_INDEX, list->count);
    pbw_ir_node* node = PBW_IR_ADD(p->compiler, PBW_IR_RESERVED, pbw_ir_node, parent, list);
    node->at = pbw_lex_offset(lexer);
    PBW_STEP(p->file->edition >= PBW_EDITION_2023
                 ? pbw_lex_word(lexer, &node->name, "a name without quotes, as editions have it")
                 : pbw_lex_string(lexer, &node->name, "a name in quotes, as before editions"));
    if (!pbw_is_identifier(node->name) || pbw_is_digit(node->name.data[0])) {
      pbw_ir_warn(p->compiler, node, node->at, "the reserved name \"%.*s\" is not an identifier",
                  PBW_QUOTE(node->name));
    }
    pbw_parse_end(p, own);
  } while (pbw_lex_take(lexer, ','));
  return true;
}

// reserved (range, ... | name, ...) ;    The names' number follows the ranges' in both descriptors.
static bool parse_reserved(pbw_parser* p, pbw_ir_node* parent, pbw_ir_list* ranges,
                           pbw_ir_list* names, const pbw_ir_location* location,
                           int32_t ranges_number) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_lex_next(lexer);
  bool has_names = lexer->token.kind == PBW_LEXEME_STRING || lexer->token.kind == PBW_LEXEME_WORD;
  pbw_ir_location* own = pbw_parse_span(p, location, ranges_number + has_names, PBW_NO_INDEX,
                                        &lexer->previous, &lexer->previous);
  PBW_STEP(has_names ? parse_reserved_names(p, parent, names, own)
                     : parse_ranges(p, PBW_IR_RESERVED, parent, ranges, own));
  return pbw_parse_finish(p, own);
}

// extensions range, ... [options] ;
static bool parse_extensions(pbw_parser* p, pbw_ir_message* message,
                             const pbw_ir_location* location) {
  pbw_ir_list* list = &message->extension_ranges;
  const pbw_ir_node* last_before = list->last;
  uint32_t index = list->count;
  pbw_ir_location* own = pbw_parse_begin(p, location, PBW_D_MESSAGE_EXTENSION_RANGE, PBW_NO_INDEX);
  pbw_lex_next(&p->lexer);
  PBW_STEP(parse_ranges(p, PBW_IR_EXTENSION_RANGE, &message->scope.node, list, own));

  // Each range gets the options, with locations of its own.
  const pbw_proto_lexer at_options = p->lexer;
  const unsigned errors = p->compiler->error_count;
  for (pbw_ir_node* range = last_before ? last_before->next : list->first;
       range && p->compiler->error_count == errors; range = range->next) {
    p->lexer = at_options;
    pbw_ir_location** link = p->last_location;
    const pbw_ir_location* unlisted = pbw_parse_begin(p, own, PBW_NO_INDEX, index++);
    if (unlisted) *(p->last_location = link) = NULL;
    PBW_STEP(pbw_parse_option_list(p, range, unlisted, PBW_D_RANGE_OPTIONS));
  }
  return pbw_parse_finish(p, own);
}

static bool parse_member(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_oneof* oneof) {
  pbw_ir_list* fields = &((pbw_ir_message*)holder->node)->fields;
  pbw_parse_field_place place = {.holder = holder, .list = fields, .oneof = oneof};
  return pbw_parse_field(p, &place,
                         pbw_parse_begin(p, holder->location, PBW_D_MESSAGE_FIELD, fields->count));
}

static pbw_ir_oneof* add_oneof(pbw_compiler* c, pbw_ir_message* message) {
  pbw_ir_oneof* oneof =
      PBW_IR_ADD(c, PBW_IR_ONEOF, pbw_ir_oneof, &message->scope.node, &message->oneofs);
  oneof->index = message->oneofs.count - 1;
  return oneof;
}

static bool parse_oneof_statement(pbw_parser* p, void* context, pbw_ir_location* location) {
  const pbw_parse_parent* holder = context;
  pbw_ir_node* oneof = ((pbw_ir_message*)holder->node)->oneofs.last;
  return pbw_lex_at_word(&p->lexer, "option")
             ? pbw_parse_option_statement(p, oneof, location, PBW_D_ONEOF_OPTIONS)
             : parse_member(p, holder, (pbw_ir_oneof*)oneof);
}

// oneof name { (option | field)... }
static bool parse_oneof(pbw_parser* p, pbw_parse_parent* holder) {
  pbw_ir_oneof* oneof = add_oneof(p->compiler, (pbw_ir_message*)holder->node);
  pbw_ir_location* location =
      pbw_parse_begin(p, holder->location, PBW_D_MESSAGE_ONEOF, oneof->index);
  pbw_lex_next(&p->lexer);
  return pbw_parse_name(p, &oneof->node, location, "the name of the oneof") &&
         pbw_parse_block(p, parse_oneof_statement, holder, location);
}

static bool parse_message_statement(pbw_parser* p, void* context, pbw_ir_location* location) {
  pbw_parse_parent* holder = context;
  pbw_ir_message* message = (pbw_ir_message*)holder->node;
  const pbw_proto_lexer* lexer = &p->lexer;
  if (lexer->token.symbol == ';') return pbw_parse_take_end(p, ';', NULL);
  if (pbw_parse_at_type(p)) return pbw_parse_type(p, holder, &message->enums, PBW_D_MESSAGE_ENUM);
  if (pbw_lex_at_word(lexer, "oneof")) return parse_oneof(p, holder);
  if (pbw_lex_at_word(lexer, "extensions")) return parse_extensions(p, message, location);
  if (pbw_lex_at_word(lexer, "extend")) {
    return pbw_parse_extend(p, holder, &message->extensions, PBW_D_MESSAGE_EXTENSION);
  }
  if (pbw_lex_at_word(lexer, "option")) {
    return pbw_parse_option_statement(p, holder->node, location, PBW_D_MESSAGE_OPTIONS);
  }
  if (pbw_lex_at_word(lexer, "reserved")) {
    return parse_reserved(p, holder->node, &message->reserved_ranges, &message->reserved_names,
                          location, PBW_D_MESSAGE_RESERVED_RANGE);
  }
  return parse_member(p, holder, NULL);
}

// Each `optional` field of proto3 is alone in a oneof, named so as to clash with nothing.
static void add_synthetic_oneofs(pbw_compiler* c, pbw_ir_message* message) {
  pbw_mark mark = pbw_arena_mark(&c->scratch);
  pbw_table taken = {0};
  PBW_IR_EACH(pbw_ir_field, field, message->fields) {
    if (!field->is_proto3_optional || !field->node.name.size) continue;
    if (!taken.count) {
      PBW_IR_EACH(pbw_ir_node, each, message->fields) {
        pbw_ir_insert(c, &taken, &c->scratch, each->name)->value = each;
      }
      PBW_IR_EACH(pbw_ir_node, each, message->oneofs) {
        pbw_ir_insert(c, &taken, &c->scratch, each->name)->value = each;
      }
    }
    pbw_bytes name = field->node.name;
    if (name.data[0] != '_') name = pbw_ir_join(c, (pbw_bytes){0}, "_", name);
    while (pbw_table_find(&taken, name)) name = pbw_ir_join(c, (pbw_bytes){0}, "X", name);
    field->oneof = add_oneof(c, message);
    field->oneof->node.name = name;
    field->oneof->node.at = field->node.at;
    pbw_ir_insert(c, &taken, &c->scratch, name)->value = field->oneof;
  }
  pbw_arena_release(&c->scratch, mark);
}

static void widen_to_message_set(pbw_ir_list* ranges) {
  PBW_IR_EACH(pbw_ir_range, range, *ranges) {
    if (range->ends_at_max) range->last = INT32_MAX - 1;
  }
}

bool pbw_parse_message_body(pbw_parser* p, pbw_ir_message* message, pbw_ir_location* location) {
  pbw_ir_node* node = &message->scope.node;
  if (p->depth == PBW_MAX_MESSAGE_NESTING) {
    return pbw_ir_fail(p->compiler, node, "messages cannot be nested deeper than %d levels",
                       PBW_MAX_MESSAGE_NESTING);
  }
  pbw_parse_parent holder = {node, location, &message->messages, PBW_D_MESSAGE_NESTED};
  p->depth++;
  bool ok = pbw_parse_block(p, parse_message_statement, &holder, location);
  p->depth--;
  for (size_t i = 0; node->options && i < node->options->written.count; i++) {
    const pbw_ir_option* option = &node->options->written.items[i];
    if (pbw_parse_option_is(option, "map_entry")) {
      pbw_ir_fail_at(p->compiler, node, option->parts.items->reference.at,
                     "map_entry cannot be set by hand; write map<Key, Value>");
    } else if (pbw_parse_option_is(option, "message_set_wire_format") &&
               pbw_parse_option_is_true(p, option)) {
      widen_to_message_set(&message->extension_ranges);
      widen_to_message_set(&message->reserved_ranges);
    }
  }
  if (p->file->edition == PBW_EDITION_PROTO3) add_synthetic_oneofs(p->compiler, message);
  return ok;
}

// name = number [options] ;
static bool parse_enum_value(pbw_parser* p, pbw_ir_enum* enumeration,
                             const pbw_ir_location* parent) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_list* values = &enumeration->values;
  pbw_ir_location* location = pbw_parse_begin(p, parent, PBW_D_ENUM_VALUE, values->count);
  pbw_ir_enum_value* value = PBW_IR_ADD(p->compiler, PBW_IR_ENUM_VALUE, pbw_ir_enum_value,
                                        &enumeration->scope.node, values);
  PBW_STEP(pbw_parse_name(p, &value->node, location, "the name of an enum value"));
  if (!pbw_lex_take(lexer, '=')) return pbw_lex_expected(lexer, "\"=\" and the value's number");
  pbw_ir_location* number = pbw_parse_begin(p, location, PBW_D_VALUE_NUMBER, PBW_NO_INDEX);
  value->number_at = pbw_lex_offset(lexer);
  uint64_t bits;
  PBW_STEP(pbw_lex_integer(lexer, PBW_IR_TYPE_INT32, &bits, "the value's number"));
  value->number = (int32_t)bits;
  pbw_parse_end(p, number);
  return pbw_parse_option_list(p, &value->node, location, PBW_D_VALUE_OPTIONS) &&
         pbw_parse_finish(p, location);
}

static bool parse_enum_statement(pbw_parser* p, void* context, pbw_ir_location* location) {
  pbw_ir_enum* enumeration = context;
  pbw_ir_node* node = &enumeration->scope.node;
  if (pbw_parse_take_end(p, ';', NULL)) return true;
  if (pbw_lex_at_word(&p->lexer, "option")) {
    return pbw_parse_option_statement(p, node, location, PBW_D_ENUM_OPTIONS);
  }
  if (pbw_lex_at_word(&p->lexer, "reserved")) {
    return parse_reserved(p, node, &enumeration->reserved_ranges, &enumeration->reserved_names,
                          location, PBW_D_ENUM_RESERVED_RANGE);
  }
  return parse_enum_value(p, enumeration, location);
}

static uint8_t visibility_here(const pbw_parser* p) {
  if (p->file->edition < PBW_EDITION_2024) return 0;
  return pbw_lex_at_word(&p->lexer, "export")  ? PBW_VISIBILITY_EXPORT
         : pbw_lex_at_word(&p->lexer, "local") ? PBW_VISIBILITY_LOCAL
                                               : 0;
}

bool pbw_parse_at_type(const pbw_parser* p) {
  return pbw_lex_at_word(&p->lexer, "message") || pbw_lex_at_word(&p->lexer, "enum") ||
         visibility_here(p);
}

// [export | local] (message | enum) name { ... }
bool pbw_parse_type(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_list* enums,
                    int32_t enums_number) {
  pbw_compiler* c = p->compiler;
  pbw_proto_lexer* lexer = &p->lexer;
  uint8_t visibility = visibility_here(p);
  if (visibility) pbw_lex_next(lexer);
  if (pbw_lex_at_word(lexer, "message")) {
    pbw_ir_location* location =
        pbw_parse_begin(p, holder->location, holder->messages_number, holder->messages->count);
    pbw_ir_message* message =
        PBW_IR_ADD(c, PBW_IR_MESSAGE, pbw_ir_message, holder->node, holder->messages);
    message->scope.node.visibility = visibility;
    pbw_lex_next(lexer);
    return pbw_parse_name(p, &message->scope.node, location, "the name of the message") &&
           pbw_parse_message_body(p, message, location);
  }
  if (!pbw_lex_at_word(lexer, "enum")) {
    return pbw_lex_expected(lexer, "\"message\" or \"enum\" after \"export\" or \"local\"");
  }
  pbw_ir_location* location = pbw_parse_begin(p, holder->location, enums_number, enums->count);
  pbw_ir_enum* enumeration = PBW_IR_ADD(c, PBW_IR_ENUM, pbw_ir_enum, holder->node, enums);
  enumeration->scope.node.visibility = visibility;
  pbw_lex_next(lexer);
  PBW_STEP(pbw_parse_name(p, &enumeration->scope.node, location, "the name of the enum") &&
           pbw_parse_block(p, parse_enum_statement, enumeration, location));
  enumeration->end_at = pbw_lex_offset(lexer);
  return true;
}
