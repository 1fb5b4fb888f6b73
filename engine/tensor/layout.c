// Binds the names in a pbwalk.TensorLayout to the fields of a type.
#include "engine/tensor/layout.h"

#include "engine/base/nearest.h"
#include "engine/tensor/element.h"

// The field numbers of pbwalk/tensor.proto.
enum {
  LAYOUT_TYPE_FIELD = 1,
  LAYOUT_SHAPE_PATH,
  LAYOUT_RAW_FIELD,
  LAYOUT_ELEMENT,
  LAYOUT_REPEATS_LAST,
  LAYOUT_PACKS_NARROW_ELEMENTS,
  LAYOUT_RAW_HOLDS_STRINGS,
  LAYOUT_PARTIAL_FIELD,
  LAYOUT_EXTERNAL,
  LAYOUT_IGNORES_SURPLUS,
  LAYOUT_NEEDS_TYPE,
  LAYOUT_HAS_ONE_STORAGE,
  LAYOUT_SPARSE,
  SETTING_COUNT
};
enum { ELEMENT_NAME = 1, ELEMENT_NUMBER, ELEMENT_TYPE, ELEMENT_FIELD };
enum { EXTERNAL_FLAG_FIELD = 1, EXTERNAL_FLAG_NUMBER, EXTERNAL_ENTRIES_FIELD, EXTERNAL_LOCATION };
enum { EXTERNAL_INLINE_BELOW = EXTERNAL_LOCATION + PBW_EXTERNAL_PARTS };
enum { EXTERNAL_CRC32C_FIELD = 9, EXTERNAL_PLACE_FIELD, EXTERNAL_HOLDS_STRINGS };
enum { SPARSE_VALUES_FIELD = 1, SPARSE_INDICES_FIELD };

#define KIND(name) (1U << PBW_KIND_##name)
#define INTEGERS (KIND(INT) | KIND(UINT))
#define TEXT (KIND(STRING) | KIND(BYTES))

typedef struct binder {
  pbw_arena* arena;
  const pbw_type* type;
  bool strict;
  pbw_error** error;
  pbw_status status;  // The first failure; after it the rest is skipped.
} binder;

// The last record of each field of one message of the layout.
typedef struct settings {
  pbw_record records[SETTING_COUNT];
} settings;

static void read_settings(pbw_bytes message, settings* out) {
  memset(out, 0, sizeof *out);
  for (pbw_record record; pbw_next_record(&message, &record);) {
    if (PBW_TAG_NUMBER(record.tag) < SETTING_COUNT)
      out->records[PBW_TAG_NUMBER(record.tag)] = record;
  }
}

static pbw_bytes setting_bytes(const settings* given, size_t number) {
  const pbw_record* record = &given->records[number];
  if (PBW_TAG_WIRE_TYPE(record->tag) != PBW_WIRE_LENGTH) return (pbw_bytes){"", 0};
  return (pbw_bytes){record->payload, record->value};
}

static bool reports(const binder* self) { return self->strict && self->status == PBW_OK; }

#define REJECT(self, format, ...)                                                       \
  do {                                                                                  \
    if (reports(self)) {                                                                \
      (self)->status =                                                                  \
          pbw_fail((self)->error, PBW_ERROR_SCHEMA, "tensor layout of \"%s\": " format, \
                   (self)->type->full_name.data, __VA_ARGS__);                          \
    }                                                                                   \
  } while (0)

static void* allocated(binder* self, void* memory) {
  if (!memory && self->status == PBW_OK) {
    self->status = pbw_fail_budget(self->error, self->arena->budget);
  }
  return memory;
}

static const pbw_field* find_field(binder* self, const pbw_type* type, pbw_bytes name) {
  const pbw_field* field = pbw_type_field_by_name(type, name.data, name.size);
  if (field || !reports(self)) return field;
  pbw_nearest nearest;
  pbw_nearest_init(&nearest, name);
  for (size_t i = 0; i < type->field_count; i++) pbw_nearest_offer(&nearest, type->fields[i].name);
  REJECT(self, "\"%s\" has no field \"%.*s\"%s", type->full_name.data, PBW_QUOTE(name),
         pbw_nearest_suggestion(&nearest));
  return NULL;
}

static const pbw_field* require(binder* self, const pbw_field* field, bool fits, const char* what) {
  if (fits) return field;
  REJECT(self, "field \"%s\" must be %s", field->name.data, what);
  return NULL;
}

// A field of the tensor with one of the kinds. NULL also if the name is empty.
static const pbw_field* bind_field(binder* self, pbw_bytes name, unsigned kinds, const char* what) {
  const pbw_field* field = name.size ? find_field(self, self->type, name) : NULL;
  return field ? require(self, field, kinds >> field->kind & 1, what) : NULL;
}

static bool bind_shape(binder* self, pbw_bytes path, pbw_tensor_layout* layout) {
  const pbw_type* type = self->type;
  for (size_t start = 0; start < path.size;) {
    const char* dot = memchr(path.data + start, '.', path.size - start);
    size_t stop = dot ? (size_t)(dot - path.data) : path.size;
    if (layout->shape_path_size == PBW_SHAPE_PATH_MAX || stop + 1 == path.size) {
      REJECT(self, "\"%.*s\" is not a path of up to %d fields", PBW_QUOTE(path),
             PBW_SHAPE_PATH_MAX);
      return false;
    }
    const pbw_field* field = find_field(self, type, (pbw_bytes){path.data + start, stop - start});
    if (!field) return false;
    bool fits =
        dot ? field->message && field->kind != PBW_KIND_MAP : INTEGERS >> field->element_kind & 1;
    if (!require(self, field, fits,
                 dot ? "a message, to lead to the sizes" : "an integer, to be a size")) {
      return false;
    }
    layout->shape_path[layout->shape_path_size++] = field;
    type = field->message;
    start = stop + 1;
  }
  return true;
}

static bool can_hold(const pbw_field* field, const pbw_element_traits* traits) {
  if (field->kind != PBW_KIND_LIST) return field->kind == PBW_KIND_BYTES && traits->bits;
  if (!traits->bits) return TEXT >> field->element_kind & 1;
  return (INTEGERS >> field->element_kind & 1) ||
         (field->element_kind == traits->kind && traits->style == PBW_FLOAT_NATIVE);
}

static bool bind_number(binder* self, const settings* given, const pbw_field* type_field,
                        int64_t* number) {
  *number = (int32_t)given->records[ELEMENT_NUMBER].value;
  if (!type_field || given->records[ELEMENT_NUMBER].tag) return true;
  pbw_bytes name = setting_bytes(given, ELEMENT_NAME);
  const pbw_enum* enumeration = type_field->enumeration;
  if (!enumeration) {
    REJECT(self, "element \"%.*s\" needs a number, since field \"%s\" is not an enum",
           PBW_QUOTE(name), type_field->name.data);
    return false;
  }
  const pbw_enum_value* value = pbw_enum_from_name(enumeration, name.data, name.size);
  if (value) {
    *number = value->number;
  } else if (reports(self)) {
    pbw_nearest nearest;
    pbw_nearest_init(&nearest, name);
    for (size_t i = 0; i < enumeration->value_count; i++) {
      pbw_nearest_offer(&nearest, pbw_bytes_of(enumeration->values[i].name));
    }
    REJECT(self, "\"%s\" has no value \"%.*s\"%s", enumeration->full_name.data, PBW_QUOTE(name),
           pbw_nearest_suggestion(&nearest));
  }
  return value;
}

static void bind_element(binder* self, pbw_bytes message, pbw_tensor_layout* layout) {
  settings given;
  read_settings(message, &given);
  pbw_bytes name = setting_bytes(&given, ELEMENT_NAME);
  const pbw_element_traits* traits = pbw_element_traits_of(given.records[ELEMENT_TYPE].value);
  if (!traits) {
    REJECT(self, "element \"%.*s\" needs a type", PBW_QUOTE(name));
    return;
  }
  pbw_element_layout element = {.type = (pbw_element_type)given.records[ELEMENT_TYPE].value};
  if (!bind_number(self, &given, layout->type_field, &element.number)) return;
  element.name = name.size ? pbw_arena_copy(self->arena, name.data, name.size) : traits->name;
  if (!allocated(self, (void*)element.name)) return;

  pbw_bytes field_name = setting_bytes(&given, ELEMENT_FIELD);
  element.field = bind_field(self, field_name, KIND(LIST) | KIND(BYTES), "a list or bytes");
  if (element.field && !can_hold(element.field, traits)) {
    REJECT(self, "field \"%s\" cannot hold elements of type %s", element.field->name.data,
           traits->name);
    element.field = NULL;
  }
  // Without its field, a tensor that has values there would read as zeros.
  if (field_name.size && !element.field && layout->repeats_last) return;

  for (size_t i = 0; i < layout->elements.count; i++) {
    if (layout->elements.items[i].number != element.number) continue;
    REJECT(
        self, "%s elements \"%s\" and \"%s\"",
        layout->type_field ? "one number selects both" : "it needs a type_field to choose between",
        layout->elements.items[i].name, element.name);
    return;
  }
  pbw_element_layout* slot = allocated(self, PBW_PUSH(self->arena, &layout->elements));
  if (slot) *slot = element;
}

static bool is_entry_list(const pbw_field* field) {
  const pbw_type* entry = field->message;
  return entry && entry->field_count >= 2 && (TEXT >> entry->fields[0].kind & 1) &&
         (TEXT >> entry->fields[1].kind & 1);
}

static const pbw_external_layout* bind_external(binder* self, pbw_bytes message) {
  settings given;
  read_settings(message, &given);
  pbw_external_layout* external = allocated(self, PBW_NEW(self->arena, pbw_external_layout, 1));
  if (!external) return NULL;
  if (!setting_bytes(&given, EXTERNAL_LOCATION).size) {
    REJECT(self, "external data needs a %s", "location");
    return NULL;
  }

  pbw_bytes flag = setting_bytes(&given, EXTERNAL_FLAG_FIELD);
  external->flag =
      bind_field(self, flag, INTEGERS | KIND(ENUM) | KIND(BOOL), "an enum, an integer or a bool");
  external->flag_number = (int32_t)given.records[EXTERNAL_FLAG_NUMBER].value;
  if (flag.size && !external->flag) return NULL;

  pbw_bytes entries = setting_bytes(&given, EXTERNAL_ENTRIES_FIELD);
  if (entries.size) {
    const pbw_field* field = find_field(self, self->type, entries);
    external->entries =
        field ? require(self, field, is_entry_list(field) && field->kind != PBW_KIND_MESSAGE,
                        "a list of string keys and values")
              : NULL;
    if (!external->entries) return NULL;
  }
  for (size_t part = 0; part < PBW_EXTERNAL_PARTS; part++) {
    pbw_bytes name = setting_bytes(&given, EXTERNAL_LOCATION + part);
    if (external->entries) {
      external->keys[part] =
          (pbw_bytes){pbw_arena_copy(self->arena, name.data, name.size), name.size};
      if (!allocated(self, (void*)external->keys[part].data)) return NULL;
    } else {
      external->fields[part] =
          part == PBW_EXTERNAL_LOCATION || part == PBW_EXTERNAL_CHECKSUM
              ? bind_field(self, name, TEXT, "a string")
              : bind_field(self, name, INTEGERS | TEXT, "an integer or a string");
      if (name.size && !external->fields[part]) return NULL;
    }
  }
  external->crc32c =
      bind_field(self, setting_bytes(&given, EXTERNAL_CRC32C_FIELD), INTEGERS, "an integer");
  external->place = bind_field(self, setting_bytes(&given, EXTERNAL_PLACE_FIELD), ~0U, "a field");
  external->holds_strings = given.records[EXTERNAL_HOLDS_STRINGS].value;
  for (pbw_record record; pbw_next_record(&message, &record);) {
    if (record.tag != PBW_LENGTH_TAG(EXTERNAL_INLINE_BELOW)) continue;
    pbw_bytes* path = allocated(self, PBW_PUSH(self->arena, &external->inline_below));
    if (!path) return NULL;
    *path = (pbw_bytes){pbw_arena_copy(self->arena, record.payload, record.value), record.value};
    if (!allocated(self, (void*)path->data)) return NULL;
  }
  return external;
}

static bool bind_sparse(binder* self, pbw_bytes message, pbw_tensor_layout* layout) {
  settings given;
  read_settings(message, &given);
  layout->sparse_values =
      bind_field(self, setting_bytes(&given, SPARSE_VALUES_FIELD), KIND(MESSAGE), "a tensor");
  layout->sparse_indices =
      bind_field(self, setting_bytes(&given, SPARSE_INDICES_FIELD), KIND(MESSAGE), "a tensor");
  if (layout->sparse_values && layout->sparse_indices && layout->shape_path_size) return true;
  REJECT(self, "a sparse one needs a %s", "values_field, an indices_field and a shape_path");
  return false;
}

// Whether the layout can work.
static bool bind_layout(binder* self, pbw_bytes message, pbw_tensor_layout* layout) {
  settings given;
  read_settings(message, &given);
  layout->repeats_last = given.records[LAYOUT_REPEATS_LAST].value;
  layout->ignores_surplus = given.records[LAYOUT_IGNORES_SURPLUS].value;
  layout->needs_type = given.records[LAYOUT_NEEDS_TYPE].value;
  layout->has_one_storage = given.records[LAYOUT_HAS_ONE_STORAGE].value;
  layout->packs_narrow_elements = given.records[LAYOUT_PACKS_NARROW_ELEMENTS].value;
  layout->raw_holds_strings = given.records[LAYOUT_RAW_HOLDS_STRINGS].value;

  pbw_bytes type_field = setting_bytes(&given, LAYOUT_TYPE_FIELD);
  layout->type_field = bind_field(self, type_field, INTEGERS | KIND(ENUM), "an enum or an integer");
  if (type_field.size && !layout->type_field) return false;
  if (!bind_shape(self, setting_bytes(&given, LAYOUT_SHAPE_PATH), layout)) return false;
  if (given.records[LAYOUT_SPARSE].tag)
    return bind_sparse(self, setting_bytes(&given, LAYOUT_SPARSE), layout);
  layout->raw = bind_field(self, setting_bytes(&given, LAYOUT_RAW_FIELD), KIND(BYTES), "bytes");
  layout->partial =
      bind_field(self, setting_bytes(&given, LAYOUT_PARTIAL_FIELD), ~KIND(MAP), "no map");
  if (given.records[LAYOUT_EXTERNAL].tag) {
    layout->external = bind_external(self, setting_bytes(&given, LAYOUT_EXTERNAL));
  }

  for (pbw_record record; pbw_next_record(&message, &record);) {
    if (record.tag != PBW_TAG(LAYOUT_ELEMENT, PBW_WIRE_LENGTH)) continue;
    bind_element(self, (pbw_bytes){record.payload, record.value}, layout);
  }
  if (!layout->elements.count) REJECT(self, "it needs at least one %s", "element");
  return layout->elements.count;
}

pbw_status pbw_tensor_layout_bind(pbw_schema* schema, const pbw_type* type, pbw_bytes layout,
                                  bool strict, const pbw_tensor_layout** bound, pbw_error** error) {
  binder self = {&schema->arena, type, strict, error, PBW_OK};
  pbw_tensor_layout* made = allocated(&self, PBW_NEW(self.arena, pbw_tensor_layout, 1));
  bool works = made && bind_layout(&self, layout, made);
  *bound = works && self.status == PBW_OK ? made : NULL;
  return self.status;
}

pbw_status pbw_layout_get(pbw_reader* reader, const pbw_view* message, const pbw_field* field,
                          pbw_view* value) {
  if (!field) {
    *value = (pbw_view){0};
    return PBW_OK;
  }
  bool use_hints = reader->use_hints;
  reader->use_hints = false;
  pbw_status status = pbw_view_get(reader, message, pbw_view_own_field(message, field), value);
  reader->use_hints = use_hints;
  return status;
}

bool pbw_type_is_tensor(const pbw_type* type) { return pbw_tensor_layout_of(type); }

bool pbw_type_is_dense_tensor(const pbw_type* type) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(type);
  return layout && !layout->sparse_values;
}

pbw_tensor_role pbw_tensor_role_of(const pbw_tensor_head* head, const pbw_field* field) {
  const pbw_tensor_layout* layout = head->layout;
  if (layout->type_field && field->index == layout->type_field->index) return PBW_TENSOR_TYPE;
  if (layout->shape_path_size && field->index == layout->shape_path[0]->index)
    return PBW_TENSOR_SHAPE;
  if (head->storage && field->index == head->storage->index) return PBW_TENSOR_VALUES;
  const pbw_external_layout* external = layout->external;
  if (!external) return PBW_TENSOR_OTHER;
  const pbw_field* const places[] = {external->flag,      external->entries,   external->fields[0],
                                     external->fields[1], external->fields[2], external->fields[3],
                                     external->crc32c,    external->place};
  for (size_t i = 0; i < PBW_COUNT(places); i++) {
    if (places[i] && field->index == places[i]->index) return PBW_TENSOR_PLACE;
  }
  return PBW_TENSOR_OTHER;
}
