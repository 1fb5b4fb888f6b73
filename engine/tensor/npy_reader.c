#include <inttypes.h>

#include "engine/base/utf8.h"
#include "engine/tensor/element.h"
#include "engine/tensor/npy.h"

typedef struct parser {
  pbw_bytes file;
  const char* name;
  pbw_arena* arena;
  pbw_error** error;
  const char* at;  // In the header.
  const char* end;

  pbw_bytes type;  // Such as "<f4".
  bool has_order;
  bool is_fortran;
  uint64_t* shape;  // NULL until it is read.
  size_t rank;
  size_t item_size;
} parser;

static PBW_PRINTF(2) pbw_status fail(const parser* self, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pbw_status status = pbw_vfail(self->error, PBW_ERROR_DATA, NULL, 0, format, arguments);
  va_end(arguments);
  pbw_error_set_file(self->error, self->name);
  pbw_error_set_offset(self->error, (uint64_t)(self->at - self->file.data));
  return status;
}

// ---- The header ----

static bool take(parser* self, const char* word) {
  while (self->at < self->end && (*self->at == ' ' || *self->at == '\n')) self->at++;
  size_t size = strlen(word);
  if ((size_t)(self->end - self->at) < size || memcmp(self->at, word, size) != 0) return false;
  self->at += size;
  return true;
}

static bool take_string(parser* self, pbw_bytes* string) {
  if (!take(self, "'") && !take(self, "\"")) return false;
  const char* close = memchr(self->at, self->at[-1], (size_t)(self->end - self->at));
  if (!close) return false;
  *string = (pbw_bytes){self->at, (size_t)(close - self->at)};
  self->at = close + 1;
  return true;
}

// Of at most 18 digits.
static bool take_digits(const char** at, const char* end, uint64_t* number) {
  const char* start = *at;
  for (*number = 0; *at < end && *at - start < 18 && (unsigned)(**at - '0') < 10; ++*at)
    *number = *number * 10 + (unsigned)(**at - '0');
  return *at > start;
}

static bool take_shape(parser* self, uint64_t* shape) {
  if (!take(self, "(")) return false;
  self->shape = shape;
  for (self->rank = 0; !take(self, ")");) {
    if (self->rank == PBW_NPY_RANK_MAX || !take_digits(&self->at, self->end, &shape[self->rank]))
      return false;
    self->rank++;
    take(self, "L");  // As Python 2 wrote it.
    if (!take(self, ",")) return take(self, ")");
  }
  return true;
}

static bool take_pair(parser* self, uint64_t* shape) {
  pbw_bytes key;
  if (!take_string(self, &key) || !take(self, ":")) return false;
  if (pbw_bytes_equal(key, pbw_bytes_of("descr"))) return take_string(self, &self->type);
  if (pbw_bytes_equal(key, pbw_bytes_of("shape"))) return take_shape(self, shape);
  if (!pbw_bytes_equal(key, pbw_bytes_of("fortran_order"))) return false;
  self->is_fortran = take(self, "True");
  return self->has_order = self->is_fortran || take(self, "False");
}

static pbw_status find_header(parser* self) {
  self->end = self->file.data + self->file.size;
  if (take(self, "PK\3\4"))
    return fail(self, "this is an .npz archive; save one array with numpy.save");
  if (!take(self, "\x93NUMPY")) return fail(self, "this is not an .npy file");
  size_t left = (size_t)(self->end - self->at);
  if (left && (*self->at < 1 || *self->at > 3))
    return fail(self, "version %d of the .npy format is not supported", (uint8_t)*self->at);
  size_t prefix = left && *self->at == 1 ? 4 : 6, size = 0;
  if (left >= prefix) memcpy(&size, self->at + 2, prefix - 2);
  if (left < prefix + size) return fail(self, "the .npy file ends inside its header");
  self->at += prefix;
  self->end = self->at + size;
  return PBW_OK;
}

static pbw_status read_header(parser* self) {
  uint64_t* shape = PBW_NEW(self->arena, uint64_t, PBW_NPY_RANK_MAX);
  if (!shape) return pbw_fail_budget(self->error, self->arena->budget);
  bool is_open = take(self, "{"), is_closed = false;
  while (is_open && !(is_closed = take(self, "}"))) {
    if (!take_pair(self, shape)) break;
    if (!(is_open = take(self, ","))) is_closed = take(self, "}");
  }
  if (is_closed && self->type.data && self->shape && self->has_order) return PBW_OK;
  if (!self->type.data && take(self, "["))
    return fail(self, "the array has named fields; save one of them");
  return fail(self, "the .npy header does not give a type, an order and a shape");
}

static pbw_status find_type(parser* self, pbw_array* array) {
  static const struct {
    char code;
    uint8_t size;
    pbw_element_type type;
  } kTypes[] = {
      {'b', 1, PBW_ELEMENT_BOOL},      {'i', 1, PBW_ELEMENT_INT8},
      {'i', 2, PBW_ELEMENT_INT16},     {'i', 4, PBW_ELEMENT_INT32},
      {'i', 8, PBW_ELEMENT_INT64},     {'u', 1, PBW_ELEMENT_UINT8},
      {'u', 2, PBW_ELEMENT_UINT16},    {'u', 4, PBW_ELEMENT_UINT32},
      {'u', 8, PBW_ELEMENT_UINT64},    {'f', 2, PBW_ELEMENT_FLOAT16},
      {'f', 4, PBW_ELEMENT_FLOAT32},   {'f', 8, PBW_ELEMENT_FLOAT64},
      {'c', 8, PBW_ELEMENT_COMPLEX64}, {'c', 16, PBW_ELEMENT_COMPLEX128},
  };
  pbw_bytes type = self->type;
  self->at = type.data;
  uint64_t size = 0;
  if (type.size > 2 && *type.data && strchr("<>|=", *type.data)) {
    const char *at = type.data + 2, *end = type.data + type.size;
    if (!take_digits(&at, end, &size) || at < end) size = 0;
  }
  char code = size ? type.data[1] : '\0';
  self->item_size = code == 'U' ? 4 * size : size;
  array->is_text = code == 'U';
  if (code == 'S' || code == 'U') array->type = PBW_ELEMENT_STRING;
  for (size_t i = 0; i < PBW_COUNT(kTypes); i++) {
    if (kTypes[i].code == code && kTypes[i].size == size) array->type = kTypes[i].type;
  }
  if (array->type) return PBW_OK;
  return fail(self,
              "the array's type, \"%.*s\", is none of NumPy's numbers or strings; convert it with "
              "astype",
              PBW_QUOTE(type));
}

// ---- The elements ----

// From the first index changing fastest to the last.
static void transpose(const parser* self, const pbw_array* array, char* to) {
  uint64_t index[PBW_NPY_RANK_MAX] = {0}, strides[PBW_NPY_RANK_MAX];
  size_t size = self->item_size, rank = 0;
  uint64_t shape[PBW_NPY_RANK_MAX], stride = size;
  for (size_t i = 0; i < array->rank; stride *= array->shape[i++]) {
    if (array->shape[i] == 1) continue;
    shape[rank] = array->shape[i];
    strides[rank++] = stride;
  }
  for (uint64_t i = 0, from = 0; i < array->count; i++) {
    memcpy(to + i * size, array->data.data + from, size);
    for (size_t axis = rank; axis--;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

static pbw_status reorder(const parser* self, pbw_array* array) {
  size_t unit = array->is_text ? 4 : pbw_unit_size(pbw_element_traits_of(array->type));
  bool swaps = *self->type.data == '>' && unit > 1;
  if (!array->count || (!swaps && !self->is_fortran)) return PBW_OK;
  char* copy = pbw_arena_alloc(self->arena, array->data.size);
  if (!copy) return pbw_fail_budget(self->error, self->arena->budget);
  if (self->is_fortran) transpose(self, array, copy);
  if (!self->is_fortran) memcpy(copy, array->data.data, array->data.size);
  for (char* at = copy; swaps && at < copy + array->data.size; at += unit) {
    uint64_t bits = 0;
    memcpy(&bits, at, unit);
    bits = __builtin_bswap64(bits) >> (64 - 8 * unit);
    memcpy(at, &bits, unit);
  }
  array->data.data = copy;
  return PBW_OK;
}

// NumPy pads each with zeros, and holds text as UTF-32.
static pbw_status gather_strings(const parser* self, pbw_array* array) {
  pbw_bytes* strings = PBW_NEW(self->arena, pbw_bytes, array->count + 1);
  char* text = pbw_arena_alloc(self->arena, array->is_text ? array->data.size + 1 : 1);
  if (!strings || !text) return pbw_fail_budget(self->error, self->arena->budget);
  for (uint64_t i = 0; i < array->count; i++) {
    pbw_bytes string = {array->data.data + i * self->item_size, self->item_size};
    while (string.size && !string.data[string.size - 1]) string.size--;
    strings[i] = array->is_text ? (pbw_bytes){text, 0} : string;
    for (size_t at = 0; array->is_text && at < string.size; at += 4) {
      uint32_t character = pbw_load32(string.data + at);
      if (character > 0x10FFFF || character >> 11 == 0xD800 >> 11)
        return fail(self, "string %" PRIu64 " of the array is not valid Unicode", i);
      text = pbw_utf8_encode(text, character);
      strings[i].size = (size_t)(text - strings[i].data);
    }
  }
  array->data = (pbw_bytes){(const char*)strings, array->count * sizeof *strings};
  return PBW_OK;
}

pbw_status pbw_npy_parse(pbw_bytes file, const char* name, pbw_arena* arena, pbw_array* array,
                         pbw_error** error) {
  if (!file.size) file.data = "";
  parser self = {.file = file, .name = name, .arena = arena, .error = error, .at = file.data};
  *array = (pbw_array){0};
  PBW_TRY(find_header(&self));
  PBW_TRY(read_header(&self));
  PBW_TRY(find_type(&self, array));
  array->shape = self.shape;
  array->rank = self.rank;
  array->count = pbw_shape_product(self.shape, self.rank);
  array->data = (pbw_bytes){self.end, (size_t)(file.data + file.size - self.end)};
  self.at = self.end;
  uint64_t needed;
  if (__builtin_mul_overflow(array->count, self.item_size, &needed) || array->count == UINT64_MAX)
    return fail(&self, "the array's shape claims more elements than can exist");
  if (needed != array->data.size) {
    return fail(&self, "the array's type and shape need %" PRIu64 " bytes, but the file has %zu",
                needed, array->data.size);
  }
  PBW_TRY(reorder(&self, array));
  return array->type == PBW_ELEMENT_STRING ? gather_strings(&self, array) : PBW_OK;
}
