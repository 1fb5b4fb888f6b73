// Reading and editing fields. The first arguments are a message and a field's number.
#include <math.h>

#include "bindings/node/core/core.h"

typedef struct place {
  const handle* owner;
  pbw_message* message;
  const pbw_field* field;
  const char* name;
} place;

static place place_of(call* c) {
  const handle* owner = as_handle(c, c->argv[0]);
  uint32_t number = (uint32_t)as_number(c, c->argv[1]);
  const pbw_field* field = pbw_type_field_by_number(pbw_message_type(owner->pointer), number);
  return (place){owner, owner->owned, field, pbw_field_key(field)};
}

static const pbw_field* entry_field(const pbw_field* map, uint32_t number) {
  return pbw_type_field_by_number(pbw_field_message_type(map), number);
}

// ---- To JavaScript ----

static bool is_small_integer(const pbw_field* field, const pbw_value* value) {
  bool is_integer = value->kind == PBW_KIND_INT || value->kind == PBW_KIND_UINT;
  return is_integer && pbw_field_number_size(field) < sizeof(int64_t);
}

static double small_integer(const pbw_value* value) {
  return value->kind == PBW_KIND_UINT ? (double)value->unsigned_integer : (double)value->integer;
}

// What the field declares comes bare: an enum's number, or a message's handle. What hints have made
// of it goes by the tape.
static napi_value make_value(call* c, const handle* owner, const pbw_field* field,
                             const pbw_value* value) {
  napi_value made = NULL;
  pbw_kind kind = value->kind;
  if (is_small_integer(field, value) || (kind == PBW_KIND_ENUM && pbw_field_enum(field))) {
    napi_create_double(c->env, small_integer(value), &made);
  } else if (kind == PBW_KIND_INT) {
    napi_create_bigint_int64(c->env, value->integer, &made);
  } else if (kind == PBW_KIND_UINT) {
    napi_create_bigint_uint64(c->env, value->unsigned_integer, &made);
  } else if (kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE) {
    napi_create_double(c->env, value->real, &made);
  } else if (kind == PBW_KIND_BOOL) {
    made = make_bool(c, value->integer);
  } else if (kind == PBW_KIND_BYTES || (kind == PBW_KIND_STRING && as_flag(c, c->argv[3]))) {
    made = make_bytes(c, value->data, value->size);
  } else if (kind == PBW_KIND_STRING) {
    made = make_string(c, value->data, value->size);
  } else if (kind == PBW_KIND_MESSAGE && pbw_field_message_type(field)) {
    made = make_message(c->env, value->message, owner);
  } else if (kind != PBW_KIND_NULL) {
    c->out.parent = owner;
    put_value(&c->out, value);
  }
  return made;
}

// ---- From JavaScript ----

static pbw_value as_value(call* c, napi_value given) {
  const double kSafest = 9007199254740991;
  pbw_value value = {0};
  napi_valuetype type = type_of(c, given);
  if (type == napi_boolean) {
    value = (pbw_value){PBW_KIND_BOOL, .integer = as_flag(c, given)};
  } else if (type == napi_number) {
    double real = as_number(c, given);
    bool is_integer = fabs(real) <= kSafest && real == trunc(real) && (real != 0 || !signbit(real));
    value = is_integer ? (pbw_value){PBW_KIND_INT, .integer = (int64_t)real}
                       : (pbw_value){PBW_KIND_DOUBLE, .real = real};
  } else if (type == napi_bigint) {
    bool fits;
    value.kind = PBW_KIND_INT;
    napi_get_value_bigint_int64(c->env, given, &value.integer, &fits);
    if (!fits) value = (pbw_value){PBW_KIND_UINT, .unsigned_integer = as_count(c, given)};
  } else if (type == napi_external) {
    value = (pbw_value){PBW_KIND_MESSAGE, .message = as_pointer(c, given)};
  } else if (type == napi_string || type == napi_object) {
    pbw_bytes bytes = as_bytes(c, given);
    value = (pbw_value){type == napi_string ? PBW_KIND_STRING : PBW_KIND_BYTES, .data = bytes.data,
                        .size = bytes.size};
  }
  return value;
}

static pbw_value* as_values(call* c, napi_value array) {
  size_t count = length_of(c, array);
  pbw_value* values = allocate(c, count, sizeof *values);
  for (size_t i = 0; values && i < count; i++) values[i] = as_value(c, element(c, array, i));
  return values;
}

// ---- Reading ----

// An index or a key may follow, and then whether a string is wanted as bytes. Gives undefined if
// there is no such element.
static napi_value get(call* c) {
  place at = place_of(c);
  pbw_kind kind = pbw_field_kind(at.field);
  pbw_value key = as_value(c, c->argv[2]), value;
  if (!OK(c, kind == PBW_KIND_LIST
                 ? pbw_field_get_at(at.field, at.message, key.integer, &value, &c->error)
             : kind == PBW_KIND_MAP
                 ? pbw_field_lookup(at.field, at.message, &key, &value, &c->error)
                 : pbw_field_get(at.field, at.message, &value, &c->error))) {
    if (kind == PBW_KIND_LIST && c->error && pbw_error_status(c->error) == PBW_ERROR_RANGE) {
      pbw_error_free(c->error);
      c->error = NULL;
    }
    return NULL;
  }
  return make_value(c, at.owner, kind == PBW_KIND_MAP ? entry_field(at.field, 2) : at.field,
                    &value);
}

static napi_value has(call* c) {
  place at = place_of(c);
  bool is_set;
  return OK(c, pbw_field_has(at.field, at.message, &is_set, &c->error)) ? make_bool(c, is_set)
                                                                        : NULL;
}

static napi_value count(call* c) {
  place at = place_of(c);
  size_t found;
  napi_value made = NULL;
  if (OK(c, pbw_field_count(at.field, at.message, &found, &c->error)))
    napi_create_double(c->env, (double)found, &made);
  return made;
}

// ---- As plain values ----

typedef struct walk {
  call* call;
  int depth;
  bool has_unknown;
} walk;

// A count is known only after what it counts, and a failure leaves a container unfinished.
static void set_count(tape* out, size_t entry, size_t total) {
  double number = (double)total;
  if (!out->is_broken) memcpy(out->bytes.data + entry + 1, &number, sizeof number);
}

static void put_fields(walk* self, const pbw_message* message);

static void put_plain(walk* self, const pbw_field* field, const pbw_value* value) {
  tape* out = &self->call->out;
  if (value->kind == PBW_KIND_MESSAGE) {
    put_fields(self, value->message);
    pbw_message_release(value->message);
  } else if (value->kind == PBW_KIND_ENUM && value->data) {
    put_bytes(out, TAG_STRING, value->data, value->size);
  } else if (value->kind == PBW_KIND_ENUM || is_small_integer(field, value)) {
    put(out, TAG_NUMBER, small_integer(value));
  } else {
    put_value(out, value);
  }
}

static void put_elements(walk* self, const pbw_message* message, const pbw_field* field,
                         bool only_keys) {
  call* c = self->call;
  bool is_map = pbw_field_kind(field) == PBW_KIND_MAP;
  size_t entry = c->out.bytes.size, total = 0;
  put(&c->out, is_map && !only_keys ? TAG_OBJECT : TAG_LIST, 0);
  pbw_iterator* iterator;
  if (!OK(c, pbw_message_iterate(message, pbw_field_key(field), &iterator, &c->error))) return;
  pbw_value key, value;
  for (; OK(c, pbw_iterator_next(iterator, &key, only_keys ? NULL : &value, &c->error)); total++) {
    if (is_map) put_plain(self, entry_field(field, 1), &key);
    if (!only_keys) put_plain(self, is_map ? entry_field(field, 2) : field, &value);
  }
  pbw_iterator_free(iterator);
  set_count(&c->out, entry, total);
}

static int note_unknown(void* self, const char* data, size_t size) {
  (void)data;
  ((walk*)self)->has_unknown |= size > 0;
  return 0;
}

// The fields that are set, or NULL. Only a type with many needs more memory than `few`.
enum { kFewFields = 32 };
static const pbw_field** set_fields(call* c, const pbw_message* message, const pbw_field** few,
                                    size_t* total) {
  if (!OK(c, pbw_message_fields(message, few, kFewFields, total, &c->error))) return NULL;
  if (*total <= kFewFields) return few;
  const pbw_field** all = (const pbw_field**)allocate(c, *total, sizeof *all);
  return OK(c, pbw_message_fields(message, all, *total, total, &c->error)) ? all : NULL;
}

static void put_fields(walk* self, const pbw_message* message) {
  call* c = self->call;
  const pbw_field* few[kFewFields];
  size_t entry = c->out.bytes.size, total = 0, done = 0;
  put(&c->out, TAG_FIELDS, 0);
  put_type(&c->out, pbw_message_type(message));
  if (self->depth == kDeepest) put_refusal(&c->out, PBW_ERROR_LIMIT, "messages nest too deeply");
  const pbw_field** fields = self->depth < kDeepest ? set_fields(c, message, few, &total) : NULL;
  pbw_sink unknown = {note_unknown, self};
  if (!fields || !OK(c, pbw_message_unknown(message, &unknown, &c->error))) return;
  self->depth++;
  pbw_value value;
  for (; done < total && OK(c, pbw_field_get(fields[done], message, &value, &c->error)); done++) {
    put(&c->out, TAG_NUMBER, pbw_field_number(fields[done]));
    if (value.kind == PBW_KIND_LIST || value.kind == PBW_KIND_MAP) {
      put_elements(self, message, fields[done], false);
    } else {
      put_plain(self, fields[done], &value);
    }
  }
  self->depth--;
  set_count(&c->out, entry, done);
}

static napi_value to_dict(call* c) {
  walk self = {c, 0, false};
  put_fields(&self, as_pointer(c, c->argv[0]));
  if (self.has_unknown) put_warning(&c->out, "the object loses unknown fields");
  return NULL;
}

static napi_value keys(call* c) {
  place at = place_of(c);
  put_elements(&(walk){c, 0, false}, at.message, at.field, true);
  return NULL;
}

static napi_value field_names(call* c) {
  const pbw_field* few[kFewFields];
  size_t total;
  const pbw_field** fields = set_fields(c, as_pointer(c, c->argv[0]), few, &total);
  if (fields) put(&c->out, TAG_LIST, (double)total);
  for (size_t i = 0; fields && i < total; i++) put_text(&c->out, pbw_field_key(fields[i]));
  return NULL;
}

// ---- Editing ----

napi_value end_edit(call* c) {
  const handle* edited = as_handle(c, c->argv[0]);
  // JavaScript has copies of the strings that it read. A failure leaves the memory as it was.
  if (pbw_message_should_reclaim(edited->pointer)) pbw_message_reclaim(edited->owned, NULL);
  settle_account(c->env, edited);
  return NULL;
}

static napi_value set(call* c) {
  place at = place_of(c);
  pbw_value value = as_value(c, c->argv[2]);
  return OK(c, pbw_field_set(at.field, at.message, &value, &c->error)) ? end_edit(c) : NULL;
}

static napi_value clear_field(call* c) {
  place at = place_of(c);
  return OK(c, pbw_message_clear_field(at.message, at.name, &c->error)) ? end_edit(c) : NULL;
}

static napi_value set_at(call* c) {
  place at = place_of(c);
  int64_t index = (int64_t)as_number(c, c->argv[2]);
  pbw_value value = as_value(c, c->argv[3]);
  return OK(c, pbw_message_set_at(at.message, at.name, index, &value, &c->error)) ? end_edit(c)
                                                                                  : NULL;
}

// A start, how many to remove and the new values follow.
static napi_value splice(call* c) {
  place at = place_of(c);
  const pbw_value* values = as_values(c, c->argv[4]);
  return OK(c, pbw_message_splice(at.message, at.name, as_count(c, c->argv[2]),
                                  as_count(c, c->argv[3]), values, length_of(c, c->argv[4]),
                                  &c->error))
             ? end_edit(c)
             : NULL;
}

// Keys, values and whether they replace the others follow.
static napi_value put_all(call* c) {
  place at = place_of(c);
  const pbw_value *names = as_values(c, c->argv[2]), *values = as_values(c, c->argv[3]);
  return OK(c, pbw_message_put_all(at.message, at.name, names, values, length_of(c, c->argv[2]),
                                   as_flag(c, c->argv[4]), &c->error))
             ? end_edit(c)
             : NULL;
}

static napi_value delete_key(call* c) {
  place at = place_of(c);
  pbw_value key = as_value(c, c->argv[2]);
  bool was_present;
  if (!OK(c, pbw_message_delete(at.message, at.name, &key, &was_present, &c->error))) return NULL;
  end_edit(c);
  return make_bool(c, was_present);
}

const function kFieldFunctions[] = {
    {"get", get},
    {"has", has},
    {"count", count},
    {"toDict", to_dict},
    {"keys", keys},
    {"fieldNames", field_names},
    {"set", set},
    {"clearField", clear_field},
    {"setAt", set_at},
    {"splice", splice},
    {"putAll", put_all},
    {"deleteKey", delete_key},
    {0},
};
