// Printing the values that a text did not have.
#include "engine/base/utf8.h"
#include "engine/format/json/writer.h"
#include "engine/format/text/parse.h"
#include "engine/format/text/writer.h"
#include "engine/format/yaml/writer.h"
#include "engine/revise/reviser.h"

pbw_status pbw_fail_unknown_fields(pbw_reviser* self) {
  return pbw_fail(self->reader->error, PBW_ERROR_DATA,
                  "the result has unknown fields, which %s cannot hold",
                  self->outline.format == PBW_FORMAT_JSON ? "JSON" : "YAML");
}

pbw_bytes pbw_margin_under(pbw_reviser* self, const char* at) {
  pbw_bytes line = pbw_line_before(&self->outline, at);
  char* margin = pbw_arena_alloc(&self->scratch, line.size + 1);
  for (size_t i = 0; margin && i < line.size; i++) margin[i] = line.data[i] == '\t' ? '\t' : ' ';
  return (pbw_bytes){margin, line.size};
}

static void put(pbw_reviser* self, pbw_bytes text) {
  pbw_out_write(&self->patches.texts, text.data, text.size);
}

// ---- The text format ----

// `style` must outlive it.
static pbw_styled_writer text_writer(pbw_reviser* self, const pbw_manner* manner, bool is_inline,
                                     pbw_style* style) {
  *style = manner->style;
  if (is_inline || style->inlines_blocks) style->separator = manner->inline_separator;
  style->is_inline = is_inline;
  return (pbw_styled_writer){.reader = self->reader, .out = &self->patches.texts, .style = style};
}

static pbw_status write_text_value(pbw_styled_writer* writer, const pbw_manner* manner,
                                   pbw_view value) {
  if (value.kind == PBW_KIND_ENUM && manner->enums_as_numbers) value.kind = PBW_KIND_INT;
  return pbw_write_styled_value(writer, &value);
}

static pbw_status write_text_arrival(pbw_reviser* self, const pbw_container* container,
                                     const pbw_arrival* arrival, const pbw_manner* manner,
                                     bool is_inline) {
  pbw_style style;
  pbw_styled_writer writer = text_writer(self, manner, is_inline, &style);
  if (arrival->kind == PBW_ARRIVING_FIELD)
    return pbw_write_styled_field(&writer, &(pbw_member){arrival->field, arrival->value});
  if (arrival->kind == PBW_ARRIVING_FIELDS)
    return pbw_write_styled_fields(&writer, &arrival->value, &(size_t){0});
  if (container->has_named_elements && arrival->label.size) {
    put(self, arrival->label);
  } else if (container->has_named_elements) {
    pbw_write_styled_name(&writer, arrival->field);
  }
  if (arrival->kind == PBW_ARRIVING_ELEMENT)
    return write_text_value(&writer, manner, arrival->value);
  put(self, arrival->body);
  return PBW_OK;
}

// ---- JSON and YAML ----

PBW_NOINLINE static pbw_status write_json_value(pbw_reviser* self, const pbw_field* field,
                                                const pbw_view* value, const pbw_manner* manner,
                                                pbw_yaml_place place) {
  pbw_json_options options = {.schema_names = manner->style.schema_names,
                              .enums_as_numbers = manner->enums_as_numbers,
                              .spells_as_jq = true,
                              .keeps_order = true,
                              .bare_integers = manner->style.bare_integers};
  pbw_out json;
  pbw_out_init_memory(&json, self->scratch.budget);
  pbw_omissions tally;
  pbw_status status = pbw_write_json_field(self->reader, &json, field, value, &options, &tally);
  if (status == PBW_OK && tally.dropped) status = pbw_fail_unknown_fields(self);
  if (status == PBW_OK && !json.failure) {
    status = pbw_restyle_json(&self->patches.texts, pbw_out_bytes(&json), &manner->style, place,
                              self->scratch.budget, self->reader->error);
  }
  return pbw_out_close(&json, status, self->reader->error);
}

static pbw_status write_map_key(pbw_reviser* self, const pbw_view* key, const pbw_style* style) {
  char digits[PBW_NUMBER_MAX];
  pbw_bytes name = pbw_view_bytes(key);
  if (key->kind == PBW_KIND_BOOL) name = pbw_bytes_of(key->integer ? "true" : "false");
  if (key->kind == PBW_KIND_INT) name = pbw_between(digits, pbw_format_int(digits, key->integer));
  if (key->kind == PBW_KIND_UINT)
    name = pbw_between(digits, pbw_format_uint(digits, key->unsigned_integer));
  if (!pbw_utf8_is_valid(name.data, name.size))
    return pbw_fail(self->reader->error, PBW_ERROR_DATA,
                    "a key that is not UTF-8 cannot be written");
  pbw_restyle_key(&self->patches.texts, name, style);
  return PBW_OK;
}

static void choose_flow(const pbw_reviser* self, const pbw_node* container, bool is_inline,
                        pbw_style* style) {
  style->is_flow = !container || !pbw_node_is_block(&self->outline, container);
  style->is_inline = is_inline;
}

static pbw_status write_json_arrival(pbw_reviser* self, const pbw_container* container,
                                     const pbw_arrival* arrival, pbw_manner manner,
                                     bool is_inline) {
  pbw_style* style = &manner.style;
  choose_flow(self, &container->owner->value, is_inline, style);
  const pbw_field* field = arrival->field;
  if (arrival->kind == PBW_ARRIVING_TEXT) {
    put(self, arrival->label);
    put(self, arrival->body);
    return PBW_OK;
  }
  if (arrival->kind == PBW_ARRIVING_FIELD) {
    bool has_own_name = style->schema_names || field->yields_json_name;
    pbw_bytes name = has_own_name ? field->name : field->json_name;
    pbw_restyle_key(&self->patches.texts, arrival->label.size ? arrival->label : name, style);
    return write_json_value(self, field, &arrival->value, &manner, PBW_YAML_AFTER_COLON);
  }
  if (field->kind == PBW_KIND_LIST) {
    if (!style->is_flow) pbw_out_char(&self->patches.texts, '-');
    return write_json_value(self, field, &arrival->value, &manner, PBW_YAML_AFTER_DASH);
  }
  pbw_view key, value;
  PBW_TRY(pbw_view_get_or_default(self->reader, &arrival->value, pbw_map_key(field), &key));
  PBW_TRY(pbw_view_get_or_default(self->reader, &arrival->value, pbw_map_value(field), &value));
  PBW_TRY(write_map_key(self, &key, style));
  return write_json_value(self, pbw_map_value(field), &value, &manner, PBW_YAML_AFTER_COLON);
}

pbw_status pbw_write_arrival(pbw_reviser* self, const pbw_container* container,
                             const pbw_arrival* arrival, const pbw_manner* manner, bool is_inline) {
  if (self->outline.format == PBW_FORMAT_TEXT)
    return write_text_arrival(self, container, arrival, manner, is_inline);
  return write_json_arrival(self, container, arrival, *manner, is_inline);
}

// ---- In the place of an old value ----

// Whether JSON has an object or an array for it.
static pbw_status needs_layout(pbw_reviser* self, const pbw_view* value, bool* answer) {
  *answer = value->kind >= PBW_KIND_LIST;
  if (value->kind != PBW_KIND_MESSAGE) return PBW_OK;
  int form = value->type->well_known;
  const pbw_field* member = NULL;
  if (form == kUpb_WellKnown_Value)
    PBW_TRY(pbw_view_which(self->reader, value, &value->type->oneofs[0], &member));
  *answer = !form || form == kUpb_WellKnown_Any || form == kUpb_WellKnown_Struct ||
            form == kUpb_WellKnown_ListValue || (member && member->message);
  return PBW_OK;
}

// A scalar is spelt as the one before it was.
static pbw_manner manner_of_token(const pbw_reviser* self, const pbw_node* old) {
  char first = old->start < old->end ? *old->start : 0;
  bool is_number = pbw_is_digit(first) || first == '-';
  pbw_manner manner = {pbw_usual_style(), .enums_as_numbers = is_number};
  manner.style.uses_crlf = self->uses_crlf;
  manner.style.is_json = self->outline.format == PBW_FORMAT_JSON;
  manner.style.quote = pbw_is_quote(first) ? first : 0;
  manner.style.bare_integers = manner.style.is_json ? is_number : !manner.style.quote;
  return manner;
}

// A string after "|" or ">" stays in a block if it can, and the comment of that line stays too.
static pbw_status replace_block_scalar(pbw_reviser* self, const pbw_part* part,
                                       const pbw_field* field, const pbw_view* value,
                                       pbw_manner* manner) {
  const pbw_node* old = &part->value;
  const char* header_end = old->start;
  while (header_end < old->end && !pbw_is_space(*header_end)) header_end++;
  const char* line_end = pbw_line_end_after(&self->outline, header_end);
  const char* content = line_end;
  while (content < old->end && pbw_is_space(*content)) content++;
  size_t depth = pbw_line_before(&self->outline, content).size;
  manner->style.allows_literals = content < old->end && depth > manner->style.margin.size;
  manner->style.indent = depth - manner->style.margin.size;
  manner->style.after_literal_mark = pbw_between(header_end, line_end);
  size_t start = pbw_out_bytes(&self->patches.texts).size;
  PBW_TRY(write_json_value(self, field, value, manner, PBW_YAML_ALONE));
  pbw_bytes written = pbw_out_bytes(&self->patches.texts);
  if (written.size > start && written.data[start] != '|')
    put(self, manner->style.after_literal_mark);
  pbw_patches_add(&self->patches, old->start, PBW_MAX(old->end, line_end));
  return PBW_OK;
}

static pbw_status replace_in_block(pbw_reviser* self, pbw_part* part, const pbw_field* field,
                                   const pbw_view* value, pbw_manner* manner, bool is_scalar) {
  const pbw_node* old = &part->value;
  if (!(manner->style.margin = pbw_margin_under(self, part->start)).data)
    return pbw_reviser_fail_memory(self);
  if (is_scalar && old->kind == PBW_YAML_SCALAR && old->yaml->is_block)
    return replace_block_scalar(self, part, field, value, manner);
  if (is_scalar && !old->is_bare && old->start < old->end) {
    PBW_TRY(write_json_value(self, field, value, manner, PBW_YAML_ALONE));
    pbw_patches_add(&self->patches, old->start, old->end);
    return PBW_OK;
  }
  // After an anchor, a block needs a line of its own.
  bool is_compact = !part->key_at && !old->yaml->properties_end;
  manner->style.indents_lists |= !part->key_at;
  PBW_TRY(write_json_value(self, field, value, manner,
                           is_compact ? PBW_YAML_AFTER_DASH : PBW_YAML_AFTER_COLON));
  pbw_patches_add(&self->patches, part->label_end, old->end);
  return PBW_OK;
}

pbw_status pbw_replace_value(pbw_reviser* self, const pbw_node* container, pbw_part* part,
                             const pbw_field* field, const pbw_view* value) {
  const pbw_outline* outline = &self->outline;
  pbw_node* old = &part->value;
  pbw_node_pass(outline, old);
  bool has_layout = value->kind == PBW_KIND_MESSAGE;
  if (outline->format != PBW_FORMAT_TEXT) PBW_TRY(needs_layout(self, value, &has_layout));
  pbw_manner manner = manner_of_token(self, old);
  if (has_layout)
    PBW_TRY(pbw_learn_manner(self, container ? &(pbw_row){*part, .field = field} : NULL, &manner));
  if (container && pbw_node_is_block(outline, container))
    return replace_in_block(self, part, field, value, &manner, !has_layout);
  const char* line = pbw_line_start_before(outline, part->start);
  bool is_inline = container ? !line : !old->is_bare && !pbw_holds(old->start, old->end, '\n');
  if (line) manner.style.margin = pbw_between(line, part->start);
  if (outline->format == PBW_FORMAT_TEXT) {
    pbw_style style;
    pbw_styled_writer writer = text_writer(self, &manner, is_inline, &style);
    PBW_TRY(write_text_value(&writer, &manner, *value));
  } else {
    choose_flow(self, container ? container : old, is_inline, &manner.style);
    if (part->key_at && old->start == old->end)
      put(self, pbw_bytes_of(old->start[-1] == ':' || old->yaml->properties_end ? " " : ": "));
    PBW_TRY(write_json_value(self, field, value, &manner, PBW_YAML_ALONE));
    if (!container && old->start == outline->end)
      pbw_style_break(&self->patches.texts, &manner.style, 0);
  }
  pbw_patches_add(&self->patches, old->start, old->end);
  return PBW_OK;
}
