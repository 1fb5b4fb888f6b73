#include "engine/report/diff/ignore.h"

#include "engine/base/nearest.h"
#include "engine/base/utf8.h"
#include "engine/report/common/well_known.h"

typedef enum step_kind { STEP_NAME, STEP_INDEX, STEP_EACH } step_kind;

typedef struct pbw_ignore_step {
  step_kind kind;
  pbw_bytes name;  // Of a field, or a map's key. Also the digits of an index.
  size_t index;
  bool at_any_depth;
  bool is_last;
  bool was_matched;
} step;

// ---- Parsing ----

typedef struct parser {
  pbw_arena* arena;
  pbw_text text;
  const char* at;
  pbw_error** error;
} parser;

static pbw_status fail_syntax(const parser* self, const char* expected) {
  return pbw_fail_at(
      self->error, PBW_ERROR_SYNTAX, &self->text, (size_t)(self->at - self->text.data),
      "expected %s; a path to ignore looks like .a.b[].c, .a[\"key\"] or ..name", expected);
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool accept(parser* self, const char* token) {
  size_t size = strlen(token);
  if (strncmp(self->at, token, size) != 0) return false;
  self->at += size;
  return true;
}

// The escapes of JSON, except pairs of surrogates.
static pbw_status parse_escape(parser* self, char** to) {
  static const char letters[] = "\"\\/bfnrt";
  static const char digits[] = "0123456789abcdef";
  const char* letter = *self->at ? strchr(letters, *self->at) : NULL;
  if (letter) {
    *(*to)++ = "\"\\/\b\f\n\r\t"[letter - letters];
    self->at++;
    return PBW_OK;
  }
  if (!accept(self, "u")) return fail_syntax(self, "an escape");
  uint32_t code_point = 0;
  for (int i = 0; i < 4; i++, self->at++) {
    const char* digit = is_word(*self->at) ? strchr(digits, *self->at | 0x20) : NULL;
    if (!digit) return fail_syntax(self, "a hexadecimal digit");
    code_point = code_point * 16 + (uint32_t)(digit - digits);
  }
  *to = pbw_utf8_encode(*to, code_point);
  return PBW_OK;
}

// After the opening quote.
static pbw_status parse_string(parser* self, pbw_bytes* string) {
  char* start = pbw_arena_alloc(self->arena, strlen(self->at) + 1);
  if (!start) return pbw_fail_budget(self->error, self->arena->budget);
  char* to = start;
  while (!accept(self, "\"")) {
    if (!*self->at) return fail_syntax(self, "a closing quote");
    if (accept(self, "\\")) {
      PBW_TRY(parse_escape(self, &to));
    } else {
      *to++ = *self->at++;
    }
  }
  *string = (pbw_bytes){start, (size_t)(to - start)};
  return PBW_OK;
}

static pbw_status parse_step(parser* self, step* next) {
  if (accept(self, "\"")) return parse_string(self, &next->name);
  bool is_bracketed = accept(self, "[");
  next->name.data = self->at;
  if (!is_bracketed) {
    while (is_word(*self->at)) self->at++;
    next->name.size = (size_t)(self->at - next->name.data);
    return next->name.size ? PBW_OK : fail_syntax(self, "a field's name");
  }
  if (accept(self, "\"")) {
    PBW_TRY(parse_string(self, &next->name));
  } else {
    for (; is_digit(*self->at) && next->name.size < 18; next->name.size++) {
      next->index = next->index * 10 + (size_t)(*self->at++ - '0');
    }
    next->kind = next->name.size ? STEP_INDEX : STEP_EACH;
  }
  return accept(self, "]") ? PBW_OK : fail_syntax(self, "\"]\"");
}

static void skip_joints(parser* self) {
  while (accept(self, " ") || accept(self, "|") || accept(self, "?")) continue;
}

// ---- Checking against the schema ----

// What a path has led to. With neither member set, it could be anything.
typedef struct position {
  const pbw_type* type;
  const pbw_field* field;  // A list or a map, or a scalar if `is_scalar`.
  bool is_scalar;
  bool may_be_key;  // Nothing is known, so a name need not be a field's.
} position;

pbw_status pbw_require_field_somewhere(const pbw_schema* schema, pbw_bytes name,
                                       pbw_error** error) {
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (int pass = 0; pass < 2; pass++) {
    for (const pbw_type* type = schema->types; type < schema->types + schema->type_count; type++) {
      for (size_t i = 0; i < type->field_count; i++) {
        if (pbw_field_is_named(&type->fields[i], name)) return PBW_OK;
        if (pass) pbw_nearest_offer(&nearest, type->fields[i].name);
      }
    }
  }
  return pbw_fail(error, PBW_ERROR_NOT_FOUND, "no message type has a field \"%.*s\"%s",
                  PBW_QUOTE(name), pbw_nearest_suggestion(&nearest));
}

static position one_value_of(const pbw_field* field) {
  if (field->kind == PBW_KIND_MAP) {
    if (field->hint && field->hint->keyed.count) return (position){.may_be_key = true};
    field = pbw_map_value(field);
  }
  const pbw_type* type =
      field->hint && field->hint->message ? field->hint->message : field->message;
  if (!type) return (position){.field = field, .is_scalar = true};
  return type->well_known == kUpb_WellKnown_Any ? (position){.may_be_key = true}
                                                : (position){.type = type};
}

// "elements" stands for a tensor's values, and "unknown_fields" for a message's, as in a query.
static bool is_function(pbw_bytes name) {
  return pbw_bytes_equal(name, pbw_bytes_of("elements")) ||
         pbw_bytes_equal(name, pbw_bytes_of("unknown_fields"));
}

// A Struct, a ListValue or a Value, from which a path may go straight to a key or an index.
static bool holds_values(const pbw_type* type) {
  return type->field_count && pbw_leads_to_values(&type->fields[type->field_count - 1]);
}

static bool is_field_of(const pbw_type* type, pbw_bytes name) {
  const pbw_field* field;
  return pbw_type_find_field(type, name.data, name.size, &field, NULL) == PBW_OK;
}

static pbw_status check_step(const pbw_schema* schema, const step* next, bool is_word_step,
                             position* where, pbw_error** error) {
  if (next->at_any_depth) *where = (position){0};
  if (where->field && !where->is_scalar) {
    bool is_implied = where->field->kind == PBW_KIND_LIST && next->kind == STEP_NAME;
    *where = one_value_of(where->field);
    if (!is_implied) return PBW_OK;
  }
  if (where->is_scalar) {
    return pbw_fail(error, PBW_ERROR_TYPE, "\"%s\" has nothing inside it", where->field->name.data);
  }
  if (!where->type) {
    bool is_field = is_word_step && !where->may_be_key && !is_function(next->name);
    *where = (position){.may_be_key = true};
    return is_field ? pbw_require_field_somewhere(schema, next->name, error) : PBW_OK;
  }
  if (holds_values(where->type) &&
      (next->kind != STEP_NAME || !is_field_of(where->type, next->name))) {
    *where = (position){.may_be_key = true};
    return PBW_OK;
  }
  if (next->kind != STEP_NAME) {
    return pbw_fail(error, PBW_ERROR_TYPE, "\"%s\" is not a list or a map",
                    where->type->full_name.data);
  }
  if (next->is_last && is_function(next->name)) return PBW_OK;
  const pbw_field* field;
  PBW_TRY(pbw_type_find_field(where->type, next->name.data, next->name.size, &field, error));
  *where = field->kind >= PBW_KIND_LIST ? (position){.field = field} : one_value_of(field);
  return PBW_OK;
}

static void set_bit(pbw_ignore_state* state, size_t bit) {
  state->words[bit / 64] |= UINT64_C(1) << bit % 64;
}

pbw_status pbw_ignores_add(pbw_ignores* ignores, pbw_arena* arena, const pbw_type* type,
                           const char* name, const char* path, pbw_ignore_state* root,
                           pbw_error** error) {
  parser self = {arena, {name, path, strlen(path), 0}, path, error};
  position where = type->well_known == kUpb_WellKnown_Any ? (position){.may_be_key = true}
                                                          : (position){.type = type};
  size_t first = ignores->count;
  if (accept(&self, ". |")) skip_joints(&self);
  for (bool is_last = false; !is_last;) {
    step next = {.at_any_depth = accept(&self, "..") || (self.at == path && is_word(*path))};
    skip_joints(&self);
    accept(&self, ".");
    bool is_word_step = is_word(*self.at);
    PBW_TRY(parse_step(&self, &next));
    skip_joints(&self);
    is_last = next.is_last = !*self.at;
    pbw_status status = check_step(type->schema, &next, is_word_step, &where, error);
    if (status != PBW_OK) {
      pbw_error_set_file(error, name);
      return status;
    }
    if (ignores->count == PBW_IGNORE_MAX_STEPS) {
      return pbw_fail(error, PBW_ERROR_LIMIT, "the paths to ignore have more than %d steps in all",
                      PBW_IGNORE_MAX_STEPS);
    }
    step* slot = PBW_PUSH(arena, ignores);
    if (!slot) return pbw_fail_budget(error, arena->budget);
    *slot = next;
  }
  set_bit(root, first);
  return PBW_OK;
}

// ---- Matching ----

static bool key_is_named(const pbw_view* key, pbw_bytes name) {
  if (key->kind == PBW_KIND_STRING) return pbw_bytes_equal(pbw_view_bytes(key), name);
  if (key->kind == PBW_KIND_BOOL)
    return pbw_bytes_equal(pbw_bytes_of(key->integer ? "true" : "false"), name);
  char digits[PBW_NUMBER_MAX];
  char* end = key->kind == PBW_KIND_UINT ? pbw_format_uint(digits, key->unsigned_integer)
                                         : pbw_format_int(digits, key->integer);
  return pbw_bytes_equal((pbw_bytes){digits, (size_t)(end - digits)}, name);
}

static bool matches(const step* next, const pbw_diff_step* edge) {
  if (edge->field) return next->kind == STEP_NAME && pbw_field_is_named(edge->field, next->name);
  if (next->kind == STEP_EACH) return true;
  if (edge->key) return key_is_named(edge->key, next->name);
  return next->kind == STEP_INDEX && next->index == edge->index;
}

bool pbw_ignores_end_in_index(const pbw_ignores* ignores, const pbw_ignore_state* from) {
  for (size_t i = 0; i < ignores->count; i++) {
    const step* next = &ignores->items[i];
    if (from->words[i / 64] >> i % 64 & 1 && next->is_last && next->kind != STEP_NAME) return true;
  }
  return false;
}

bool pbw_ignores_follow(const pbw_ignores* ignores, const pbw_ignore_state* from,
                        const pbw_diff_step* edge, pbw_ignore_state* to) {
  *to = (pbw_ignore_state){0};
  bool is_index = !edge->field && !edge->key, is_complete = false;
  for (size_t i = 0; i < ignores->count; i++) {
    if (!(from->words[i / 64] >> i % 64 & 1)) continue;
    step* next = &ignores->items[i];
    // Before a name, "[]" may be left out.
    if (next->at_any_depth || (is_index && next->kind == STEP_NAME)) set_bit(to, i);
    if (!matches(next, edge)) {
      if (edge->field && pbw_leads_to_values(edge->field)) set_bit(to, i);
      continue;
    }
    next->was_matched = true;
    is_complete |= next->is_last;
    if (!next->is_last) set_bit(to, i + 1);
  }
  return is_complete;
}

bool pbw_ignores_was_matched(const pbw_ignores* ignores, size_t path) {
  const step* last = ignores->items;
  while (!last->is_last || path--) last++;
  return last->was_matched;
}
