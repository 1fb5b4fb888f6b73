#include <inttypes.h>

#include "engine/tensor/element.h"
#include "engine/tensor/npy.h"

enum { kBatch = 256 };

void pbw_npy_write_header(pbw_out* out, pbw_element_type type, size_t width, const uint64_t* shape,
                          size_t rank) {
  enum { kPrefixSize = 10, kAlignment = 64 };
  assert(rank <= PBW_NPY_RANK_MAX);
  const pbw_element_traits* traits = pbw_element_traits_of(type);
  const char* code = !traits->bits                   ? "S"
                     : traits->parts > 1             ? "c"
                     : traits->kind == PBW_KIND_BOOL ? "b"
                     : traits->kind == PBW_KIND_INT  ? "i"
                     : traits->kind == PBW_KIND_UINT ? "u"
                                                     : "f";
  char text[128 + PBW_NPY_RANK_MAX * 24];
  char* at = stpcpy(stpcpy(stpcpy(text, "{'descr': '"), traits->bits > 8 ? "<" : "|"), code);
  at = pbw_format_uint(at, traits->bits ? pbw_unit_size(traits) * traits->parts : width);
  at = stpcpy(at, "', 'fortran_order': False, 'shape': (");
  for (size_t i = 0; i < rank; i++)
    at = stpcpy(pbw_format_uint(at, shape[i]), i + 1 < rank ? ", " : rank == 1 ? "," : "");
  size_t size = (size_t)(stpcpy(at, "), }") - text);
  size_t padding = -(kPrefixSize + size + 1) % kAlignment;
  uint16_t header_size = (uint16_t)(size + padding + 1);
  pbw_out_write(out, "\x93NUMPY\1\0", kPrefixSize - sizeof header_size);
  pbw_out_write(out, (const char*)&header_size, sizeof header_size);
  pbw_out_write(out, text, size);
  pbw_out_fill(out, ' ', padding);
  pbw_out_char(out, '\n');
}

pbw_status pbw_npy_measure_strings(pbw_elements* elements, size_t* width, pbw_error** error) {
  *width = 1;
  for (uint64_t i = 0; i < elements->head.count; i++) {
    pbw_view string;
    PBW_TRY(pbw_elements_next(elements, &string));
    *width = PBW_MAX(*width, string.size);
    if (!string.size || string.data[string.size - 1]) continue;
    return pbw_fail(error, PBW_ERROR_DATA,
                    "string %" PRIu64 " of the tensor ends in a zero byte, which NumPy would drop",
                    i);
  }
  return PBW_OK;
}

static pbw_status write_strings(pbw_out* out, pbw_elements* elements, size_t width) {
  for (uint64_t i = 0; i < elements->head.count && !out->failure; i++) {
    pbw_view string;
    PBW_TRY(pbw_elements_next(elements, &string));
    pbw_out_write(out, string.data, string.size);
    pbw_out_fill(out, '\0', width - PBW_MIN(string.size, width));
  }
  return PBW_OK;
}

// Those that are stored, as they are.
static pbw_status copy_units(pbw_out* out, pbw_elements* elements) {
  for (size_t count = 1; count && !out->failure;) {
    pbw_bytes units;
    PBW_TRY(pbw_elements_read_units(elements, &units, &count));
    pbw_out_write(out, units.data, units.size);
  }
  return PBW_OK;
}

static pbw_status write_decoded(pbw_out* out, pbw_elements* elements, pbw_element_type type) {
  const pbw_element_traits* traits = pbw_element_traits_of(type);
  for (size_t count = 1; count && !out->failure;) {
    uint64_t values[kBatch];
    PBW_TRY(pbw_elements_read(elements, values, kBatch, &count));
    for (size_t i = 0; type == PBW_ELEMENT_FLOAT16 && i < count; i++) {
      pbw_view widened = {.kind = PBW_KIND_FLOAT, .unsigned_integer = values[i]};
      pbw_element_encode(traits, &widened, &values[i]);
    }
    pbw_store_units((char*)values, pbw_unit_size(traits), values, count);
    pbw_out_write(out, (const char*)values, count * pbw_unit_size(traits));
  }
  return PBW_OK;
}

pbw_status pbw_npy_write(pbw_out* out, pbw_elements* elements, size_t width) {
  pbw_element_type stored = elements->head.element_type;
  pbw_element_type type = stored == PBW_ELEMENT_FLOAT16 ? stored : pbw_element_type_widened(stored);
  pbw_npy_write_header(out, type, width, elements->head.shape, elements->head.rank);
  if (type == PBW_ELEMENT_STRING) return write_strings(out, elements, width);
  if (type == stored && type != PBW_ELEMENT_BOOL && !elements->sparse_values)
    PBW_TRY(copy_units(out, elements));
  return write_decoded(out, elements, type);
}
