// The keys and the paths to ignore of a comparison: reading them, and warning of unused ones.
#include "engine/report/diff/walk.h"
#include "engine/schema/reach.h"

// What an error calls the text that an option gave.
static const char* name_of_option(const pbw_differ* self, const char* option) {
  pbw_out out;
  pbw_out_init_memory(&out, NULL);
  pbw_out_advice(&out, &self->options->speller, "{}", &(pbw_advice){option, NULL});
  const char* name = pbw_arena_copy(self->arena, out.begin, pbw_out_bytes(&out).size);
  pbw_out_free(&out);
  return name ? name : option;
}

static pbw_status read_key(const pbw_schema* schema, const char* text, pbw_diff_key* key,
                           pbw_error** error) {
  if (*text == '.') text++;
  const char* dot = strrchr(text, '.');
  key->name = pbw_bytes_of(dot ? dot + 1 : text);
  if (!dot) return pbw_require_field_somewhere(schema, key->name, error);
  const pbw_field* field;
  PBW_TRY(pbw_schema_find_type(schema, text, (size_t)(dot - text), &key->type, error));
  return pbw_type_find_field(key->type, key->name.data, key->name.size, &field, error);
}

pbw_status pbw_diff_read_options(pbw_differ* self, const pbw_type* type) {
  const pbw_diff_options* options = self->options;
  if (!(self->keys = PBW_NEW(self->arena, pbw_diff_key, options->key_count)))
    return pbw_fail_budget(self->error, self->arena->budget);
  for (size_t i = 0; i < options->key_count; i++) {
    pbw_status status = read_key(type->schema, options->keys[i], &self->keys[i], self->error);
    if (status == PBW_OK) continue;
    pbw_error_set_file(self->error, name_of_option(self, "key"));
    return status;
  }
  for (size_t i = 0; i < options->ignore_count; i++) {
    PBW_TRY(pbw_ignores_add(&self->ignores, self->arena, type, name_of_option(self, "ignore"),
                            options->ignore[i], &self->root_ignores, self->error));
  }
  return PBW_OK;
}

// ---- Keys ----

// The first key of the options that the type has, and its field; or NULL.
static pbw_diff_key* find_key(const pbw_differ* self, const pbw_type* type,
                              const pbw_field** field) {
  for (pbw_diff_key* key = self->keys; key < self->keys + self->options->key_count; key++) {
    if (key->type && key->type != type->original) continue;
    for (*field = type->fields; *field < type->fields + type->field_count; ++*field) {
      if (pbw_field_is_named(*field, key->name)) return key;
    }
  }
  return NULL;
}

const pbw_field* pbw_diff_key_of(const pbw_differ* self, const pbw_type* type, bool* is_given) {
  const pbw_field* field;
  if ((*is_given = find_key(self, type, &field))) return field;
  const pbw_field* hinted = type->hints && !self->options->no_hints ? type->hints->key : NULL;
  return hinted ? &type->fields[hinted->index] : NULL;
}

bool pbw_differ_use_key(pbw_differ* self, const pbw_type* type) {
  const pbw_field* field;
  pbw_diff_key* key = find_key(self, type, &field);
  if (key) key->was_used = true;
  return key;
}

// Marks each key that some list in or below a message of the type would pair up by.
static pbw_status mark_usable_keys(pbw_differ* self, const pbw_type* root) {
  const pbw_schema* schema = root->schema;
  pbw_type_queue queue;
  if (!pbw_type_queue_init(&queue, schema)) return pbw_fail_memory(self->error);
  pbw_type_queue_add(&queue, root->original);
  bool holds_any_type = false;
  for (const pbw_type* type; (type = pbw_type_queue_take(&queue));) {
    holds_any_type |= type->well_known == kUpb_WellKnown_Any;
    for (const pbw_field* field = type->fields; field < type->fields + type->field_count; field++) {
      const pbw_hint* hint = self->options->no_hints ? NULL : field->hint;
      holds_any_type |= hint && hint->keyed.count;
      const pbw_type* inner = hint && hint->message ? hint->message : field->message;
      if (!inner) continue;
      const pbw_field* key_field;
      pbw_diff_key* key = field->kind == PBW_KIND_LIST ? find_key(self, inner, &key_field) : NULL;
      if (key) key->is_usable = true;
      pbw_type_queue_add(&queue, inner->original);
    }
    for (size_t i = 0; holds_any_type && queue.count < schema->type_count; i++)
      pbw_type_queue_add(&queue, &schema->types[i]);
  }
  pbw_type_queue_free(&queue);
  return PBW_OK;
}

// ---- Options in vain ----

static pbw_status warn(pbw_differ* self, const char* option, const char* text, const char* reason) {
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "\"%s\" has no effect: %s", text, reason);
  pbw_error_set_file(&warning, name_of_option(self, option));
  return pbw_warn(&self->options->warnings, warning, self->error);
}

pbw_status pbw_differ_warn_of_unused(pbw_differ* self, const pbw_type* type, bool is_complete) {
  const pbw_diff_options* options = self->options;
  // Equal parts are passed over unread, so what went unused is only known of the others.
  bool is_known = is_complete && self->count;
  if (options->key_count) PBW_TRY(mark_usable_keys(self, type));
  for (size_t i = 0; i < options->key_count; i++) {
    const pbw_diff_key* key = &self->keys[i];
    if (key->was_used || (key->is_usable && !is_known)) continue;
    PBW_TRY(warn(self, "key", options->keys[i],
                 key->is_usable ? "no list pairs up by it where the inputs differ"
                                : "no list or stream in these inputs can pair up by it"));
  }
  for (size_t i = 0; i < options->ignore_count && is_known; i++) {
    if (pbw_ignores_was_matched(&self->ignores, i)) continue;
    PBW_TRY(warn(self, "ignore", options->ignore[i], "it matches nothing where the inputs differ"));
  }
  return PBW_OK;
}
