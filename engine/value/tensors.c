#include "engine/value/tensors.h"

#include <inttypes.h>

#include "engine/tensor/npy.h"
#include "engine/tensor/store.h"
#include "engine/value/access.h"
#include "engine/value/coerce.h"
#include "engine/value/elements.h"
#include "engine/value/number.h"

// ---- Arrays of arrays ----

// A walk over the values at the bottom of nested arrays.
typedef struct nest {
  pbw_runtime* runtime;
  uint64_t shape[PBW_NPY_RANK_MAX];
  size_t rank;
  size_t depth;
  uint64_t index;  // Of the value that is being visited.
  pbw_status (*visit)(struct nest* self, const pbw_item* value);
  void* context;
} nest;

// Goes by the first array at each level.
static pbw_status measure(pbw_runtime* runtime, const pbw_item* array, nest* self) {
  *self = (nest){.runtime = runtime};
  PBW_HELD first = pbw_item_copy(array);
  while (pbw_item_class(&first) == PBW_CLASS_ARRAY) {
    if (self->rank == PBW_NPY_RANK_MAX) {
      return pbw_raise(runtime, PBW_ERROR_TYPE, "the arrays are nested more than %d deep",
                       PBW_NPY_RANK_MAX);
    }
    size_t length = 0;
    PBW_TRY(pbw_item_length(runtime, &first, &length));
    self->shape[self->rank++] = length;
    if (first.view.kind == PBW_ITEM_ELEMENTS) break;
    PBW_TRY(pbw_item_index(runtime, &first, &(pbw_item){.view.kind = PBW_KIND_INT}));
  }
  return PBW_OK;
}

static pbw_status walk_nest(void* context, const pbw_item* item) {
  nest* self = context;
  bool is_array = pbw_item_class(item) == PBW_CLASS_ARRAY;
  if (self->depth == self->rank && !is_array) {
    PBW_TRY(self->visit(self, item));
    self->index++;
    return PBW_OK;
  }
  size_t length = 0;
  if (is_array) PBW_TRY(pbw_item_length(self->runtime, item, &length));
  if (!is_array || self->depth == self->rank || length != self->shape[self->depth]) {
    return pbw_raise(self->runtime, PBW_ERROR_TYPE,
                     "the arrays differ in length or depth at element %" PRIu64, self->index);
  }
  self->depth++;
  PBW_TRY(pbw_each_element(self->runtime, item, walk_nest, self));
  self->depth--;
  return PBW_OK;
}

static pbw_status each_value(nest* self, const pbw_item* array,
                             pbw_status (*visit)(nest* self, const pbw_item* value),
                             void* context) {
  self->index = 0;
  self->visit = visit;
  self->context = context;
  return walk_nest(self, array);
}

// ---- One value ----

static pbw_status refuse_value(pbw_runtime* runtime, const char* type_name, uint64_t index,
                               const pbw_item* value, const char* reason) {
  return pbw_raise(runtime, pbw_item_is_numeric(value) ? PBW_ERROR_RANGE : PBW_ERROR_TYPE,
                   "cannot put %s in element %" PRIu64 " of a tensor of %s: %s",
                   pbw_describe_item(runtime, value), index, type_name, reason);
}

static pbw_status encode(pbw_runtime* runtime, pbw_element_type type, const char* type_name,
                         uint64_t index, const pbw_item* value, uint64_t* pattern) {
  // Such as "NaN", as it is printed.
  pbw_item number = *value;
  if (value->view.kind == PBW_KIND_STRING && !pbw_number_parse_word(pbw_item_bytes(value), &number))
    number = *value;
  const char* reason = pbw_element_encode(pbw_element_traits_of(type), &number.view, pattern);
  return reason ? refuse_value(runtime, type_name, index, value, reason) : PBW_OK;
}

// A string is given as for the field that holds such strings: as text, or else in base64.
static pbw_status store_string(nest* self, pbw_store* store, const pbw_item* value) {
  if (pbw_item_class(value) != PBW_CLASS_STRING && !pbw_view_has_payload(&value->view))
    return refuse_value(self->runtime, store->element->name, self->index, value, "it is no string");
  PBW_HELD string = pbw_item_copy(value);
  if (value->view.kind != PBW_KIND_BYTES)
    PBW_TRY(pbw_coerce(self->runtime, (pbw_target){store->field, true}, &string, 0));
  pbw_store_string(store, pbw_item_bytes(&string));
  return PBW_OK;
}

static pbw_status store_value(nest* self, const pbw_item* value) {
  pbw_store* store = self->context;
  if (!store->traits->bits) return store_string(self, store, value);
  uint64_t pattern = 0;
  PBW_TRY(encode(self->runtime, store->element->type, store->element->name, self->index, value,
                 &pattern));
  pbw_store_number(store, pattern);
  return PBW_OK;
}

// ---- Assigning ----

typedef struct assignment {
  pbw_runtime* runtime;
  const pbw_type* type;
  const pbw_tensor_layout* layout;
  const pbw_element_layout* element;
  bool sets_type;
  const uint64_t* shape;
  size_t rank;
  bool sets_shape;
  nest values;
} assignment;

// What is wrong with a tensor that is assigned to is for `try` to catch.
static pbw_status raise_from(pbw_runtime* runtime, pbw_reader* reader, pbw_status status,
                             pbw_error* error) {
  reader->error = runtime->error;
  return status == PBW_OK ? PBW_OK : pbw_raise_error(runtime, status, error);
}

// The tensor without its values, as wire bytes.
static pbw_status strip(const assignment* self, pbw_item* tensor) {
  for (const pbw_field* field = self->type->fields;
       field < self->type->fields + self->type->field_count; field++) {
    if (!pbw_layout_stores_in(self->layout, field)) continue;
    PBW_HELD nothing = {0};
    PBW_TRY(pbw_coerce(self->runtime, (pbw_target){field, false}, &nothing, 0));
    // Clearing a member of a oneof clears the others.
    const pbw_field* member = field;
    if (field->oneof) PBW_TRY(pbw_item_which(self->runtime, tensor, field->oneof, &member));
    if (member && member->index == field->index)
      PBW_TRY(pbw_patch_put(self->runtime, tensor, field, &nothing));
  }
  return PBW_OK;
}

// One that has none yet takes that of the array.
static pbw_status choose_element(assignment* self, const pbw_item* tensor, const pbw_array* array) {
  pbw_runtime* runtime = self->runtime;
  pbw_reader* reader = pbw_reader_of(runtime, tensor);
  pbw_view tag, partial;
  PBW_TRY(pbw_layout_get(reader, &tensor->view, self->layout->type_field, &tag));
  PBW_TRY(pbw_layout_get(reader, &tensor->view, self->layout->partial, &partial));
  if (partial.kind) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "cannot assign to a part of a tensor: \"%s\" is set",
                     self->layout->partial->name.data);
  }
  pbw_error* error = NULL;
  reader->error = &error;
  pbw_status status = pbw_tensor_find_element(reader, &tensor->view, &self->element);
  self->sets_type = status == PBW_ERROR_TYPE && (!tag.kind || !tag.integer);
  if (!self->sets_type) return raise_from(runtime, reader, status, error);
  reader->error = runtime->error;
  pbw_error_free(error);
  if (!array) {
    return pbw_raise(runtime, status, "the tensor has no type yet; set \"%s\" first",
                     self->layout->type_field->name.data);
  }
  if ((self->element = pbw_layout_element(self->layout, array->type))) return PBW_OK;
  return pbw_raise(runtime, status, "\"%s\" cannot hold %s", self->type->full_name.data,
                   pbw_element_type_name(array->type));
}

// The last size of nested arrays counts the parts of complex numbers.
static pbw_status choose_shape(assignment* self, const pbw_item* tensor, const pbw_array* array) {
  pbw_runtime* runtime = self->runtime;
  nest* values = &self->values;
  const pbw_element_traits* traits = pbw_element_traits_of(self->element->type);
  pbw_reader* reader = pbw_reader_of(runtime, tensor);
  pbw_arena* scratch = pbw_runtime_scratch(runtime);
  if (array && pbw_element_traits_of(array->type)->parts != traits->parts) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "cannot put an array of %s in a tensor of %s",
                     pbw_element_type_name(array->type), self->element->name);
  }
  bool brings_shape = array || values->rank > 1 || !self->layout->shape_path_size;
  pbw_tensor_head head = {0};
  pbw_error* error = NULL;
  reader->error = brings_shape ? NULL : &error;
  pbw_status status = pbw_tensor_describe(reader, scratch, &tensor->view, &head);
  PBW_TRY(raise_from(runtime, reader, brings_shape ? PBW_OK : status, error));
  if (status == PBW_ERROR_MEMORY) return pbw_runtime_fail_memory(runtime);
  self->shape = array ? array->shape : head.shape;
  self->rank = array ? array->rank : head.rank;
  if (brings_shape && !array) {
    uint64_t* shape = PBW_NEW(scratch, uint64_t, values->rank);
    if (!shape) return pbw_runtime_fail_memory(runtime);
    self->shape = memcpy(shape, values->shape, values->rank * sizeof *shape);
    shape[(self->rank = values->rank) - 1] /= traits->parts;
  }
  self->sets_shape =
      status != PBW_OK || self->rank != head.rank ||
      (head.rank && memcmp(self->shape, head.shape, head.rank * sizeof *head.shape) != 0);
  if (!pbw_layout_has_room(self->layout, self->shape, self->rank)) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "\"%s\" has no way to tell the array's shape",
                     self->type->full_name.data);
  }
  uint64_t needed = pbw_shape_product(self->shape, self->rank) * traits->parts;
  uint64_t given = pbw_shape_product(values->shape, values->rank);
  if (needed == given) return PBW_OK;
  return pbw_raise(runtime, PBW_ERROR_RANGE,
                   "the tensor's shape needs %" PRIu64 " value%s, but the array has %" PRIu64,
                   needed, needed == 1 ? "" : "s", given);
}

// Values of the very type keep their bits.
static pbw_status store_all(assignment* self, const pbw_item* array, pbw_store* store) {
  if (array->view.kind == PBW_ITEM_ELEMENTS) {
    PBW_HELD cursor = {0};
    PBW_TRY(pbw_item_open_elements(self->runtime, array, &cursor));
    pbw_elements* elements = pbw_cursor_elements(self->runtime, &cursor);
    if (elements->head.element_type == self->element->type && !elements->sparse_values)
      return pbw_store_elements(store, elements);
  }
  return each_value(&self->values, array, store_value, store);
}

// A message of the tensor's type that has only the new type, shape and values.
static PBW_NOINLINE pbw_status encode_all(assignment* self, const pbw_item* array,
                                          pbw_item* fresh) {
  pbw_runtime* runtime = self->runtime;
  pbw_store store;
  pbw_store_begin(&store, &runtime->budget, self->layout, self->element, self->shape, self->rank,
                  pbw_shape_product(self->values.shape, self->values.rank));
  pbw_status status = store.out.failure ? PBW_OK : store_all(self, array, &store);
  status = pbw_store_finish(&store, status, runtime->error);
  PBW_TRY(pbw_string_from_out(runtime, status, &store.out, fresh));
  fresh->view = pbw_view_of_wire(self->type, pbw_item_bytes(fresh));
  return PBW_OK;
}

static pbw_status copy_field(pbw_runtime* runtime, const pbw_item* from, const pbw_field* field,
                             pbw_item* to) {
  field = pbw_view_own_field(&from->view, field);
  PBW_HELD value = {0};
  PBW_TRY(pbw_item_field(runtime, from, field, &value));
  PBW_TRY(pbw_item_expand(runtime, field->kind == PBW_KIND_LIST ? &value : &(pbw_item){0}));
  return pbw_patch_put(runtime, to, field, &value);
}

static pbw_status assign(assignment* self, pbw_item* tensor, const pbw_item* array) {
  pbw_runtime* runtime = self->runtime;
  const pbw_tensor_layout* layout = self->layout;
  PBW_TRY(measure(runtime, array, &self->values));
  PBW_TRY(strip(self, tensor));
  PBW_HELD bare = pbw_item_copy(tensor);
  PBW_TRY(pbw_item_flatten(runtime, &bare));
  PBW_TRY(choose_element(self, &bare, pbw_item_shaped_array(array)));
  const pbw_field* storage = pbw_layout_storage(layout, self->element);
  if (!storage) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "\"%s\" has no field for values of %s",
                     self->type->full_name.data, self->element->name);
  }
  PBW_TRY(choose_shape(self, &bare, pbw_item_shaped_array(array)));
  PBW_HELD fresh = {0};
  PBW_TRY(encode_all(self, array, &fresh));
  if (self->sets_type) PBW_TRY(copy_field(runtime, &fresh, layout->type_field, tensor));
  if (self->sets_shape && layout->shape_path_size)
    PBW_TRY(copy_field(runtime, &fresh, layout->shape_path[0], tensor));
  return copy_field(runtime, &fresh, storage, tensor);
}

pbw_status pbw_tensor_assign(pbw_runtime* runtime, pbw_item* tensor, const pbw_item* array) {
  const pbw_type* type = tensor->view.type;
  assignment self = {.runtime = runtime, .type = type, .layout = pbw_tensor_layout_of(type)};
  if (!self.layout) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "no hint describes \"%s\" as a tensor",
                     type->full_name.data);
  }
  if (self.layout->sparse_values) {
    return pbw_raise(runtime, PBW_ERROR_TYPE,
                     "cannot assign the elements of a sparse tensor; assign those of its .%s",
                     self.layout->sparse_values->name.data);
  }
  if (pbw_item_class(array) != PBW_CLASS_ARRAY) {
    return pbw_raise(runtime, PBW_ERROR_TYPE, "elements takes an array, not %s",
                     pbw_describe_item(runtime, array));
  }
  pbw_mark mark = pbw_arena_mark(pbw_runtime_scratch(runtime));
  pbw_status status = assign(&self, tensor, array);
  pbw_arena_release(pbw_runtime_scratch(runtime), mark);
  return status;
}

// ---- Assigning one value ----

// The raw bytes, if the query made them and nothing else can see them. Else NULL.
static char* own_bytes(const pbw_item* tensor, const pbw_field* raw) {
  bool is_own = tensor->view.kind == PBW_ITEM_PATCH && tensor->cell->references == 1;
  const pbw_item* bytes = is_own ? pbw_patch_find(tensor, raw) : NULL;
  return bytes && bytes->view.kind == PBW_KIND_BYTES && bytes->cell &&
                 bytes->cell->role == PBW_CELL_TEXT && bytes->cell->references == 1
             ? (char*)bytes->view.data
             : NULL;
}

pbw_status pbw_tensor_assign_one(pbw_runtime* runtime, pbw_item* tensor, int64_t index,
                                 const pbw_item* value) {
  const pbw_tensor_layout* layout = pbw_tensor_layout_of(tensor->view.type);
  if (!layout || !layout->raw) return PBW_END;
  PBW_HELD cursor = {0};
  PBW_TRY(pbw_item_open_elements(runtime, tensor, &cursor));
  const pbw_elements old = *pbw_cursor_elements(runtime, &cursor);
  pbw_item_release(&cursor);
  const pbw_element_traits* traits = pbw_element_traits_of(old.head.element_type);
  uint64_t count = old.head.count * old.head.parts, pattern = 0;
  uint64_t place = (uint64_t)index + (index < 0 ? count : 0);
  if (!traits->bits || place >= count) return PBW_END;
  PBW_TRY(encode(runtime, old.head.element_type, old.head.type_name, place, value, &pattern));
  if (old.head.storage != layout->raw || !own_bytes(tensor, layout->raw)) {
    PBW_HELD elements = {0};
    PBW_TRY(pbw_item_elements(runtime, tensor, &elements));
    PBW_TRY(pbw_tensor_assign(runtime, tensor, &elements));
  }
  char* bytes = own_bytes(tensor, layout->raw);
  if (!bytes) return PBW_END;
  if (!old.is_packed) {
    memcpy(bytes + place * pbw_unit_size(traits), &pattern, pbw_unit_size(traits));
    return PBW_OK;
  }
  unsigned shift = place * traits->bits % 8;
  uint8_t* unit = (uint8_t*)bytes + place * traits->bits / 8;
  *unit = (uint8_t)((*unit & ~(((1U << traits->bits) - 1) << shift)) | pattern << shift);
  return PBW_OK;
}

// ---- .npy ----

static pbw_status refuse_npy(pbw_runtime* runtime, const pbw_item* item) {
  return pbw_raise(runtime, PBW_ERROR_TYPE,
                   "cannot write %s as npy; select a tensor, or an array of numbers",
                   pbw_describe_item(runtime, item));
}

static pbw_status print_elements(pbw_runtime* runtime, pbw_out* out, const pbw_item* item) {
  PBW_HELD cursor = {0};
  PBW_TRY(pbw_item_open_elements(runtime, item, &cursor));
  pbw_elements* elements = pbw_cursor_elements(runtime, &cursor);
  size_t width = 0;
  if (elements->head.kind == PBW_KIND_BYTES) {
    PBW_TRY(pbw_npy_measure_strings(elements, &width, runtime->error));
    pbw_item_release(&cursor);
    PBW_TRY(pbw_item_open_elements(runtime, item, &cursor));
    elements = pbw_cursor_elements(runtime, &cursor);
  }
  const pbw_tensor_head* head = &elements->head;
  if (head->rank <= PBW_NPY_RANK_MAX) return pbw_npy_write(out, elements, width);
  return pbw_raise(runtime, PBW_ERROR_TYPE, "the tensor has %zu dimensions, and NumPy allows %d",
                   head->rank, PBW_NPY_RANK_MAX);
}

// A bit for each kind, and one for a negative integer.
enum { kNegative = 1 << PBW_KIND_NULL };

static pbw_status note_kind(nest* self, const pbw_item* value) {
  uint8_t kind = value->view.kind == PBW_KIND_ENUM ? PBW_KIND_INT : value->view.kind;
  if (kind != PBW_KIND_BOOL && !pbw_item_is_numeric(value)) return refuse_npy(self->runtime, value);
  bool is_negative = kind == PBW_KIND_INT && value->view.integer < 0;
  if (kind == PBW_KIND_UINT && value->view.integer >= 0) kind = PBW_KIND_INT;
  *(unsigned*)self->context |= 1U << kind | (is_negative ? kNegative : 0);
  return PBW_OK;
}

static pbw_element_type type_for(unsigned kinds) {
  if (kinds == 1U << PBW_KIND_BOOL) return PBW_ELEMENT_BOOL;
  if (kinds == 1U << PBW_KIND_FLOAT) return PBW_ELEMENT_FLOAT32;
  if (!kinds || kinds & (1U << PBW_KIND_FLOAT | 1U << PBW_KIND_DOUBLE)) return PBW_ELEMENT_FLOAT64;
  return kinds & 1U << PBW_KIND_UINT && !(kinds & kNegative) ? PBW_ELEMENT_UINT64
                                                             : PBW_ELEMENT_INT64;
}

typedef struct npy_printer {
  pbw_out* out;
  pbw_element_type type;
} npy_printer;

static pbw_status print_value(nest* self, const pbw_item* value) {
  const npy_printer* printer = self->context;
  uint64_t pattern = 0;
  PBW_TRY(encode(self->runtime, printer->type, pbw_element_type_name(printer->type), self->index,
                 value, &pattern));
  pbw_out_write(printer->out, (const char*)&pattern, pbw_element_type_widened_size(printer->type));
  return PBW_OK;
}

static pbw_status print_array(pbw_runtime* runtime, pbw_out* out, const pbw_item* array) {
  nest values;
  unsigned kinds = 0;
  PBW_TRY(measure(runtime, array, &values));
  PBW_TRY(each_value(&values, array, note_kind, &kinds));
  npy_printer printer = {out, type_for(kinds)};
  pbw_npy_write_header(out, printer.type, 0, values.shape, values.rank);
  return each_value(&values, array, print_value, &printer);
}

static pbw_status print_npy(pbw_runtime* runtime, pbw_out* out, const pbw_item* item) {
  PBW_HELD opened = pbw_item_copy(item);
  PBW_TRY(pbw_item_open(runtime, &opened));
  bool is_tensor = pbw_item_is_message(&opened) && pbw_type_is_tensor(opened.view.type);
  return (is_tensor || pbw_item_shaped_array(item) ? print_elements : print_array)(runtime, out,
                                                                                   &opened);
}

pbw_status pbw_item_print_npy(pbw_runtime* runtime, pbw_out* out, const pbw_item* item) {
  pbw_status status = print_npy(runtime, out, item);
  if (!runtime->is_raised) return status;
  // The query has ended, so it is not one of its errors.
  runtime->is_raised = false;
  PBW_HELD raised = pbw_item_take(&runtime->raised);
  return pbw_fail(runtime->error, status, "%.*s", (int)raised.view.size, raised.view.data);
}
