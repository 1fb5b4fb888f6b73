// Learning how a text is written. Of each trait, the first example counts.
#include "engine/format/text/parse.h"
#include "engine/revise/reviser.h"

// How many parts are looked at.
enum { kPartsOfExample = 64, kPartsOfFile = 4096 };

// The bits of `known`, each named after a member of the manner or of its style.
enum {
  trait_indent,
  trait_uses_tabs,
  trait_quote,
  trait_colon,
  trait_is_tight,
  trait_pads_blocks,
  trait_pads_lists,
  trait_inlines_blocks,
  trait_inlines_lists,
  trait_schema_names,
  trait_bare_integers,
  trait_quotes_keys,
  trait_indents_lists,
  trait_before_block,
  trait_uses_angles,
  trait_separator,
  trait_ends_fields,
  trait_lists_scalars,
  trait_lists_blocks,
  trait_inline_separator,
  trait_enums_as_numbers,
};

#define KNOWS(manner, trait) ((manner)->known >> trait_##trait & 1)
#define LEARN_AT(trait, member, value)                               \
  do {                                                               \
    if (!KNOWS(self->manner, trait)) self->manner->member = (value); \
    self->manner->known |= 1U << trait_##trait;                      \
  } while (0)
#define LEARN(trait, value) LEARN_AT(trait, style.trait, value)

typedef struct learner {
  const pbw_outline* outline;
  pbw_manner* manner;
  size_t parts_left;
} learner;

static bool has_format(const learner* self, pbw_format format) {
  return self->outline->format == format;
}

static void learn_from_label(learner* self, const pbw_part* part, const pbw_field* field) {
  if (field && !field->is_extension && !pbw_bytes_equal(field->name, field->json_name)) {
    if (pbw_bytes_equal(part->key, field->name)) LEARN(schema_names, true);
    if (pbw_bytes_equal(part->key, field->json_name)) LEARN(schema_names, false);
  }
  if (has_format(self, PBW_FORMAT_YAML)) {
    if (part->key.size && pbw_is_letter(*part->key.data)) LEARN(quotes_keys, *part->key_at == '"');
    return;
  }
  // A longer gap lines up a column.
  pbw_bytes gap = pbw_between(part->label_end, part->value.start);
  if (gap.size > strlen(" : ") || memchr(gap.data, '\n', gap.size)) return;
  bool is_text = has_format(self, PBW_FORMAT_TEXT);
  if (!is_text || part->value.kind == PBW_YAML_SCALAR || (field && !field->message)) {
    LEARN(colon, gap);
  } else if (field) {
    LEARN(before_block, gap);
  }
  if (!is_text || !field || field->kind < PBW_KIND_LIST) return;
  if (field->message) LEARN(lists_blocks, part->value.kind == PBW_YAML_SEQUENCE);
  if (!field->message) LEARN(lists_scalars, part->value.kind == PBW_YAML_SEQUENCE);
}

static void learn_from_scalar(learner* self, const pbw_node* node, const pbw_field* field) {
  if (node->start == node->end) return;
  char quote = pbw_is_quote(*node->start) ? *node->start : 0;
  if (has_format(self, PBW_FORMAT_TEXT) && quote) LEARN(quote, quote);
  if (!field || *node->start == 'n') return;
  // Other strings may have quotes because they must.
  if (node->yaml && field->element_kind == PBW_KIND_STRING && node->yaml->value.size > 3 &&
      pbw_is_letter(*node->yaml->value.data)) {
    LEARN(quote, quote);
  }
  bool is_wide = field->type == PBW_TYPE_INT64 || field->type == PBW_TYPE_UINT64 ||
                 field->type == PBW_TYPE_SINT64 || field->type == PBW_TYPE_FIXED64 ||
                 field->type == PBW_TYPE_SFIXED64;
  if (is_wide) LEARN(bare_integers, !quote);
  if (field->enumeration) LEARN_AT(enums_as_numbers, enums_as_numbers, pbw_is_digit(*node->start));
}

// From how a container starts. True if that is on one line.
static bool learn_from_opening(learner* self, const pbw_part* owner, const pbw_part* first,
                               bool is_root) {
  const pbw_outline* outline = self->outline;
  const pbw_node* node = &owner->value;
  bool is_block = node->kind == PBW_YAML_MAPPING;
  const char* line = pbw_line_start_before(outline, first->start);
  bool is_inline = !node->is_bare && !line;
  if (is_block && !is_root) LEARN(inlines_blocks, is_inline);
  if (!is_block && first->value.kind == PBW_YAML_SCALAR) LEARN(inlines_lists, is_inline);
  if (is_block && !node->is_bare) LEARN(uses_angles, *node->start == '<');
  if (is_inline && is_block) LEARN(pads_blocks, node->start[1] == ' ');
  if (is_inline && !is_block) LEARN(pads_lists, node->start[1] == ' ');
  if (!line || (node->is_bare && (is_root || !owner->key_at))) return is_inline;
  size_t inner = (size_t)(first->start - line);
  size_t outer = node->is_bare ? pbw_line_before(outline, owner->start).size
                               : pbw_indentation_at(outline, node->start).size;
  if (is_root) {
    // An item of an array starts after its margin, so only its last line shows that.
    const char* end = outline->end;
    while (pbw_is_space(end[-1])) end--;
    if (!node->yaml) outer = pbw_indentation_at(outline, end - 1).size;
  }
  if (node->is_bare && !is_block) LEARN(indents_lists, inner > outer);
  if (inner > outer) {
    LEARN(indent, inner - outer);
    LEARN(uses_tabs, first->start[-1] == '\t');
  }
  return false;
}

static const pbw_field* field_of(const learner* self, const pbw_part* part, const pbw_type* type,
                                 const pbw_field* holder) {
  if (!part->key_at) return holder;
  if (has_format(self, PBW_FORMAT_TEXT)) return type ? pbw_text_find_field(type, part->key) : NULL;
  if (!type || type->well_known) return NULL;
  return type->is_map_entry ? &type->fields[1]
                            : pbw_outline_find_field(self->outline, type, part->key);
}

// PBW_END once it has seen enough. `type` is that of the messages in the value, or NULL.
static pbw_status learn_from_part(learner* self, pbw_part* owner, const pbw_field* field,
                                  const pbw_type* type, bool is_root) {
  if (!self->parts_left--) return PBW_END;
  if (owner->key_at) learn_from_label(self, owner, field);
  if (owner->value.kind == PBW_YAML_SCALAR) learn_from_scalar(self, &owner->value, field);
  if (!pbw_node_is_container(&owner->value)) return PBW_OK;
  bool has_fields = has_format(self, PBW_FORMAT_TEXT) && owner->value.kind == PBW_YAML_MAPPING;
  bool is_inline = false;
  char separator = 0;
  pbw_parts parts = pbw_parts_of(owner);
  for (size_t count = 0;; count++) {
    pbw_part part;
    pbw_status status = pbw_parts_next(self->outline, &parts, &part);
    if (status == PBW_END && count && has_fields && !is_inline) LEARN(ends_fields, separator);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    if (!count) is_inline = learn_from_opening(self, owner, &part, is_root);
    if (count && has_fields && is_inline) LEARN_AT(inline_separator, inline_separator, separator);
    if (count && has_fields && !is_inline && !is_root) LEARN(separator, separator);
    if (separator && is_inline) LEARN(is_tight, part.start == part.floor);
    const pbw_field* inner = field_of(self, &part, type, field);
    PBW_TRY(learn_from_part(self, &part, inner, inner ? inner->message : NULL, false));
    pbw_parts_close(self->outline, &parts, &part);
    separator = part.separator;
  }
}

static pbw_status learn(pbw_reviser* reviser, pbw_part example, const pbw_field* field,
                        bool is_root, pbw_manner* manner) {
  learner self = {&reviser->outline, manner, is_root ? kPartsOfFile : kPartsOfExample};
  const pbw_type* type = is_root ? reviser->job->old_message.type : field ? field->message : NULL;
  pbw_status status = learn_from_part(&self, &example, field, type, is_root);
  return status == PBW_END ? PBW_OK : status;
}

static pbw_status learn_from_file(pbw_reviser* self) {
  pbw_format format = self->outline.format;
  pbw_manner* manner = &self->file_manner;
  pbw_style* style = &manner->style;
  *style = pbw_usual_style();
  style->uses_crlf = self->uses_crlf;
  style->is_json = format == PBW_FORMAT_JSON;
  style->bare_integers = format == PBW_FORMAT_YAML;
  style->inlines_lists = style->pads_blocks = format == PBW_FORMAT_TEXT;
  if (style->is_json) style->colon = pbw_bytes_of(":");
  PBW_TRY(learn(self, self->root, NULL, true, manner));
  if (!KNOWS(manner, is_tight)) style->is_tight = style->colon.size == 1;
  self->has_file_manner = true;
  return PBW_OK;
}

pbw_status pbw_learn_manner(pbw_reviser* self, const pbw_row* example, pbw_manner* manner) {
  if (!self->has_file_manner) PBW_TRY(learn_from_file(self));
  if (example && example->part.start != self->latest_example) {
    self->latest_example = example->part.start;
    self->latest_manner = self->file_manner;
    self->latest_manner.known = 0;
    PBW_TRY(learn(self, example->part, example->field, false, &self->latest_manner));
  }
  *manner = example ? self->latest_manner : self->file_manner;
  return PBW_OK;
}
