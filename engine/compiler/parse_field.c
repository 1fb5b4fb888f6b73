// Fields, with the messages that maps and groups imply, and extend blocks.
#include "engine/compiler/buffer.h"
#include "engine/compiler/names.h"
#include "engine/compiler/parser.h"
#include "engine/compiler/scalars.h"

static bool parse_label(pbw_parser* p, pbw_ir_field* field, const pbw_ir_location* location) {
  pbw_proto_lexer* lexer = &p->lexer;
  field->label = pbw_lex_at_word(lexer, "optional")   ? PBW_LABEL_OPTIONAL
                 : pbw_lex_at_word(lexer, "repeated") ? PBW_LABEL_REPEATED
                 : pbw_lex_at_word(lexer, "required") ? PBW_LABEL_REQUIRED
                                                      : 0;
  if (!field->label) return true;
  if (field->oneof) return pbw_lex_fail(lexer, "a field in a oneof cannot have a label");
  if (p->file->edition >= PBW_EDITION_2023 && field->label != PBW_LABEL_REPEATED) {
    return pbw_lex_fail(lexer, "editions have no label \"%.*s\"; use features.field_presence",
                        PBW_QUOTE(lexer->token.text));
  }
  field->is_proto3_optional =
      p->file->edition == PBW_EDITION_PROTO3 && field->label == PBW_LABEL_OPTIONAL;
  pbw_parse_mark(p, location, PBW_D_FIELD_LABEL);
  pbw_lex_next(lexer);
  return true;
}

static bool respell_unstable(pbw_proto_lexer* lexer, uint8_t* type) {
  const char* const* names = pbw_ir_unstable_type_names;
  for (int each = 0; each < PBW_IR_TYPE_LIMIT; each++) {
    if (!names[each] || !pbw_ir_is(lexer->token.text, names[each])) continue;
    *type = (uint8_t)each;
    return true;
  }
  return !names[*type] || pbw_lex_fail(lexer, "this edition calls that type \"%s\"", names[*type]);
}

static bool parse_field_type(pbw_parser* p, pbw_ir_field* field) {
  pbw_proto_lexer* lexer = &p->lexer;
  field->type = pbw_ir_type_named(lexer->token.text);
  if (p->file->edition == PBW_EDITION_UNSTABLE) PBW_STEP(respell_unstable(lexer, &field->type));
  if (!field->type) return pbw_lex_dotted(lexer, true, &field->type_name, "a field's type");
  if (field->type == PBW_IR_TYPE_GROUP && p->file->edition >= PBW_EDITION_2023) {
    return pbw_lex_fail(lexer,
                        "editions have no groups; use features.message_encoding = DELIMITED");
  }
  field->type_name.at = pbw_lex_offset(lexer);
  pbw_lex_next(lexer);
  return true;
}

static bool parse_entry_field(pbw_parser* p, pbw_ir_message* entry, const char* name) {
  pbw_ir_field* field =
      PBW_IR_ADD(p->compiler, PBW_IR_FIELD, pbw_ir_field, &entry->scope.node, &entry->fields);
  field->node.name = pbw_bytes_of(name);
  field->node.at = field->number_at = pbw_lex_offset(&p->lexer);
  field->number = (int32_t)entry->fields.count;
  field->label = PBW_LABEL_OPTIONAL;
  return parse_field_type(p, field);
}

// <key, value>
static bool parse_map_type(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_field* field,
                           pbw_ir_message** entry) {
  pbw_proto_lexer* lexer = &p->lexer;
  if (field->oneof) return pbw_lex_fail(lexer, "a map cannot be in a oneof");
  if (field->label) return pbw_lex_fail(lexer, "a map cannot have a label");
  if (field->is_extension) return pbw_lex_fail(lexer, "a map cannot be an extension");
  if (p->depth == PBW_MAX_MESSAGE_NESTING) {
    return pbw_lex_fail(lexer, "the entries of this map would be nested deeper than %d levels",
                        PBW_MAX_MESSAGE_NESTING);
  }
  field->label = PBW_LABEL_REPEATED;
  *entry = PBW_IR_ADD(p->compiler, PBW_IR_MESSAGE, pbw_ir_message, holder->node, holder->messages);
  pbw_lex_next(lexer);
  return parse_entry_field(p, *entry, "key") && pbw_lex_expect(lexer, ',') &&
         parse_entry_field(p, *entry, "value") && pbw_lex_expect(lexer, '>');
}

// The key and the value share the features that are set on the map.
static void finish_map_entry(pbw_compiler* c, pbw_ir_field* field, pbw_ir_message* entry) {
  pbw_ir_node* node = &entry->scope.node;
  node->name = field->type_name.name = pbw_map_entry_name(c, field->node.name);
  node->at = field->node.at;
  entry->is_map_entry = true;
  pbw_ir_put_number(c, &pbw_ir_options_of(c, node)->wire, PBW_MESSAGE_OPTION_MAP_ENTRY, true);
  for (size_t i = 0; field->node.options && i < field->node.options->written.count; i++) {
    pbw_ir_option option = field->node.options->written.items[i];
    const pbw_ir_option_part* first = option.parts.items;
    if (first->is_extension || !pbw_ir_is(first->reference.name, "features")) continue;
    option.location = option.container_location = NULL;
    PBW_IR_EACH(pbw_ir_node, member, entry->fields) {
      pbw_ir_options* options = pbw_ir_options_of(c, member);
      *PBW_IR_PUSH(c, &c->arena, &options->written) = option;
    }
  }
}

// Sets `entry` for a map.
static bool parse_type_or_map(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_field* field,
                              const pbw_ir_location* location, pbw_ir_message** entry) {
  pbw_proto_lexer* lexer = &p->lexer;
  const pbw_lexeme first = lexer->token;
  const uint32_t at = pbw_lex_offset(lexer);
  if (!pbw_lex_take_word(lexer, "map")) {
    PBW_STEP(parse_field_type(p, field));
  } else {
    field->type_name = (pbw_ir_reference){first.text, at};
    if (lexer->token.symbol == '<') PBW_STEP(parse_map_type(p, holder, field, entry));
  }
  if (!field->label && !field->oneof && p->file->edition == PBW_EDITION_PROTO2) {
    return pbw_ir_fail_at(p->compiler, &field->node, at,
                          "a proto2 field needs a label: optional, repeated or required");
  }
  if (!field->label) field->label = PBW_LABEL_OPTIONAL;
  pbw_parse_span(p, location, field->type ? PBW_D_FIELD_TYPE : PBW_D_FIELD_TYPE_NAME, PBW_NO_INDEX,
                 &first, &lexer->previous);
  return true;
}

static bool parse_group(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_field* field,
                        pbw_ir_location* location, const pbw_lexeme* first,
                        const pbw_lexeme* name) {
  pbw_compiler* c = p->compiler;
  if (!pbw_is_upper(name->text.data[0])) {
    pbw_ir_fail(c, &field->node, "the name of a group must start with a capital letter");
  }
  pbw_ir_location* group_location = pbw_parse_span(p, holder->location, holder->messages_number,
                                                   holder->messages->count, first, first);
  pbw_parse_span(p, group_location, PBW_D_NAME, PBW_NO_INDEX, name, name);
  pbw_parse_span(p, location, PBW_D_FIELD_TYPE_NAME, PBW_NO_INDEX, name, name);
  pbw_ir_message* group =
      PBW_IR_ADD(c, PBW_IR_MESSAGE, pbw_ir_message, holder->node, holder->messages);
  group->scope.node.name = field->type_name.name = name->text;
  group->scope.node.at = field->node.at;
  field->node.name = pbw_lower_name(c, name->text);
  PBW_STEP(pbw_parse_message_body(p, group, group_location));
  pbw_parse_end(p, location);
  return true;
}

// [label] type name = number [options] ( ";" | group body )
bool pbw_parse_field(pbw_parser* p, const pbw_parse_field_place* place, pbw_ir_location* location) {
  pbw_proto_lexer* lexer = &p->lexer;
  const pbw_lexeme first = lexer->token;
  pbw_ir_field* field =
      PBW_IR_ADD(p->compiler, PBW_IR_FIELD, pbw_ir_field, place->holder->node, place->list);
  field->oneof = place->oneof;
  field->extendee = place->extendee;
  field->is_extension = place->extendee.name.data != NULL;
  pbw_ir_message* entry = NULL;
  PBW_STEP(parse_label(p, field, location));
  PBW_STEP(parse_type_or_map(p, place->holder, field, location, &entry));

  const pbw_lexeme name = lexer->token;
  PBW_STEP(pbw_parse_name(p, &field->node, location, "the name of the field"));
  if (!pbw_lex_take(lexer, '=')) return pbw_lex_expected(lexer, "\"=\" and the field's number");
  pbw_parse_mark(p, location, PBW_D_FIELD_NUMBER);
  field->number_at = pbw_lex_offset(lexer);
  uint64_t number;
  PBW_STEP(pbw_lex_integer(lexer, PBW_IR_TYPE_INT32, &number, "the field's number"));
  field->number = (int32_t)number;
  PBW_STEP(pbw_parse_option_list(p, &field->node, location, PBW_D_FIELD_OPTIONS));

  if (field->type == PBW_IR_TYPE_GROUP) {
    return parse_group(p, place->holder, field, location, &first, &name);
  }
  if (entry) finish_map_entry(p->compiler, field, entry);
  return pbw_parse_finish(p, location);
}

typedef struct extend_block {
  pbw_parse_field_place place;
  pbw_lexeme extendee_first;
  pbw_lexeme extendee_last;
} extend_block;

static bool parse_extension(pbw_parser* p, void* context, pbw_ir_location* block_location) {
  const extend_block* block = context;
  pbw_ir_location* location =
      pbw_parse_begin(p, block_location, PBW_NO_INDEX, block->place.list->count);
  pbw_parse_span(p, location, PBW_D_FIELD_EXTENDEE, PBW_NO_INDEX, &block->extendee_first,
                 &block->extendee_last);
  return pbw_parse_field(p, &block->place, location);
}

// extend Type { field... }
bool pbw_parse_extend(pbw_parser* p, const pbw_parse_parent* holder, pbw_ir_list* extensions,
                      int32_t number) {
  pbw_proto_lexer* lexer = &p->lexer;
  pbw_ir_location* location = pbw_parse_begin(p, holder->location, number, PBW_NO_INDEX);
  pbw_lex_next(lexer);
  extend_block block = {{.holder = holder, .list = extensions}, .extendee_first = lexer->token};
  if (pbw_ir_type_named(lexer->token.text)) return pbw_lex_expected(lexer, "a message to extend");
  PBW_STEP(pbw_lex_dotted(lexer, true, &block.place.extendee, "a message to extend"));
  block.extendee_last = lexer->previous;
  uint32_t count = extensions->count;
  PBW_STEP(pbw_parse_block(p, parse_extension, &block, location));
  if (extensions->count == count) {
    pbw_ir_fail_at(p->compiler, holder->node, block.place.extendee.at,
                   "an extend block needs at least one field");
  }
  return true;
}
