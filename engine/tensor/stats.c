// Each block is summed on its own, and then merged with the rest by the formula of Chan, Golub and
// LeVeque, so that precision does not fall with the count or with the distance from zero.
#include "engine/tensor/stats.h"

#include <math.h>

#include "engine/tensor/kernels.h"

enum { kBlock = 4096 };

const char* const pbw_figure_names[] = {"count", "nan", "inf",  "zeros",
                                        "min",   "max", "mean", "std"};

static uint64_t count_finite(const pbw_stats* self) { return self->count - self->nan - self->inf; }

// Finite numbers, and the sums of their distances from `shift`.
typedef struct part {
  uint64_t count;
  long double shift;
  long double sum;
  long double squares;
  long double low;
  long double high;
} part;

static void merge(pbw_stats* self, const part* more) {
  if (!more->count) return;
  long double before = (long double)count_finite(self), added = (long double)more->count;
  long double offset = more->sum / added;
  self->deviations += PBW_MAX(more->squares - more->sum * offset, 0.0L);
  if (before > 0) {
    long double gap = more->shift - self->sum / before + offset;
    self->deviations += gap * gap * before * added / (before + added);
  }
  self->low = before > 0 ? PBW_MIN(self->low, more->low) : more->low;
  self->high = before > 0 ? PBW_MAX(self->high, more->high) : more->high;
  self->sum += more->shift * added + more->sum;
  self->count += more->count;
}

// ---- One number at a time ----

// Without long double arithmetic, which is very slow on these.
static bool count_if_odd(pbw_stats* self, uint8_t kind, uint64_t bits, uint64_t place,
                         uint64_t times) {
  if (kind != PBW_KIND_FLOAT && kind != PBW_KIND_DOUBLE) return false;
  pbw_view number = {.unsigned_integer = bits};
  double value = kind == PBW_KIND_FLOAT ? number.single : number.real;
  if (isfinite(value)) return false;
  if (!self->nan && !self->inf) {
    self->first_odd = place;
    self->odd = value;
  }
  *(isnan(value) ? &self->nan : &self->inf) += times;
  self->count += times;
  return true;
}

static long double value_of(uint8_t kind, uint64_t bits) {
  pbw_view number = {.unsigned_integer = bits};
  if (kind == PBW_KIND_FLOAT) return number.single;
  if (kind == PBW_KIND_DOUBLE) return number.real;
  return kind == PBW_KIND_UINT ? (long double)bits : (long double)number.integer;
}

void pbw_stats_add(pbw_stats* self, const pbw_view* number, uint64_t times) {
  uint64_t bits = pbw_view_bits(number);
  self->kinds |= 1U << number->kind;
  if (!times || count_if_odd(self, number->kind, bits, self->count, times)) return;
  long double value = value_of(number->kind, bits);
  if (value == 0) self->zeros += times;
  merge(self, &(part){.count = times, .shift = value, .low = value, .high = value});
}

// For whatever the kernels cannot take.
static void add_slowly(pbw_stats* self, const pbw_element_traits* traits, const char* data,
                       size_t count) {
  size_t size = pbw_unit_size(traits);
  uint64_t start = self->count, values[128];
  part finite = {0};
  for (size_t i = 0; i < count; i++) {
    size_t at = i % PBW_COUNT(values);
    if (!at) {
      size_t step = PBW_MIN(count - i, PBW_COUNT(values));
      pbw_load_units(data + i * size, size, values, step);
      pbw_element_decode(traits, values, step);
    }
    if (count_if_odd(self, traits->kind, values[at], start + i, 1)) continue;
    long double value = value_of(traits->kind, values[at]);
    if (!finite.count++) finite.shift = finite.low = finite.high = value;
    self->zeros += value == 0;
    finite.low = PBW_MIN(finite.low, value);
    finite.high = PBW_MAX(finite.high, value);
    finite.sum += value - finite.shift;
    finite.squares += (value - finite.shift) * (value - finite.shift);
  }
  merge(self, &finite);
}

// ---- Blocks ----

typedef union block {
  float singles[kBlock];
  double doubles[kBlock];
} block;

// False if a number is not finite, or a double cannot hold its square.
static bool add_finite(pbw_stats* self, bool is_single, const char* data, size_t count) {
  pbw_view first = {.unsigned_integer = pbw_load64(data)};
  double shift = is_single ? first.single : first.real;
  pbw_sums sums =
      (is_single ? pbw_sum_floats : pbw_sum_doubles)(pbw_widest_vectors(), data, count, shift);
  if (!isfinite(sums.squares) || (sums.low < sums.high && sums.squares < 1e-270)) return false;
  self->zeros += sums.zeros;
  merge(self, &(part){count, shift, sums.sum, sums.squares, sums.low, sums.high});
  return true;
}

// Counts the others, and copies the finite numbers to `kept`, which may be `data`. Returns how
// many.
PBW_INLINE size_t sift(pbw_stats* self, size_t size, const char* data, size_t count, char* kept) {
  const uint64_t infinity = size == sizeof(float) ? 0x7F800000 : UINT64_C(0x7FF) << 52;
  const uint64_t sign = UINT64_C(1) << (8 * size - 1);
  bool seeks_first = !self->nan && !self->inf;
  size_t finite = 0, nan = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits =
        size == sizeof(float) ? pbw_load32(data + i * size) : pbw_load64(data + i * size);
    if (PBW_UNLIKELY(seeks_first) && (bits & ~sign) >= infinity) {
      count_if_odd(self, size == sizeof(float) ? PBW_KIND_FLOAT : PBW_KIND_DOUBLE, bits,
                   self->count + i, 0);
      seeks_first = false;
    }
    memcpy(kept + finite * size, &bits, size);
    finite += (bits & ~sign) < infinity;
    nan += (bits & ~sign) > infinity;
  }
  self->nan += nan;
  self->inf += count - finite - nan;
  self->count += count - finite;
  return finite;
}

// Of a multiple of PBW_LANES.
static PBW_NOINLINE void add_block(pbw_stats* self, const pbw_element_traits* traits,
                                   const char* data, size_t count) {
  block wide;
  bool is_single = traits->bits <= 16 || traits->kind == PBW_KIND_FLOAT;
  if (traits->bits <= 16) {
    pbw_widen_to_floats(traits, data, count, wide.singles);
    data = (const char*)&wide;
  } else if (traits->kind != PBW_KIND_FLOAT && traits->kind != PBW_KIND_DOUBLE) {
    if (!pbw_widen_to_doubles(traits, data, count, wide.doubles)) {
      add_slowly(self, traits, data, count);
      return;
    }
    data = (const char*)&wide;
  }
  if (add_finite(self, is_single, data, count)) return;
  char* kept = (char*)&wide;
  count = is_single ? sift(self, sizeof(float), data, count, kept)
                    : sift(self, sizeof(double), data, count, kept);
  size_t done = count - count % PBW_LANES;
  if (done && !add_finite(self, is_single, kept, done)) done = 0;
  traits = pbw_element_traits_of(is_single ? PBW_ELEMENT_FLOAT32 : PBW_ELEMENT_FLOAT64);
  add_slowly(self, traits, kept + done * pbw_unit_size(traits), count - done);
}

// Values that each have a unit to themselves.
static void add_array(pbw_stats* self, const pbw_element_traits* traits, const char* data,
                      size_t count) {
  self->kinds |= 1U << traits->kind;
  for (size_t step; count; count -= step, data += step * pbw_unit_size(traits)) {
    step = count < PBW_LANES ? count : PBW_MIN(count - count % PBW_LANES, (size_t)kBlock);
    (step < PBW_LANES ? add_slowly : add_block)(self, traits, data, step);
  }
}

static void add_packed(pbw_stats* self, const pbw_element_traits* traits, const char* data,
                       size_t count) {
  char patterns[kBlock];
  for (size_t step; count; count -= step, data += kBlock * traits->bits / 8) {
    step = PBW_MIN(count, (size_t)kBlock);
    pbw_unpack_units(traits, data, step, patterns);
    add_array(self, traits, patterns, step);
  }
}

pbw_status pbw_stats_add_list(pbw_stats* self, pbw_reader* reader, const pbw_view* list) {
  uint8_t kind = list->field->element_kind;
  const pbw_element_traits* traits =
      pbw_element_traits_of(kind == PBW_KIND_FLOAT    ? PBW_ELEMENT_FLOAT32
                            : kind == PBW_KIND_DOUBLE ? PBW_ELEMENT_FLOAT64
                            : kind == PBW_KIND_UINT   ? PBW_ELEMENT_UINT64
                                                      : PBW_ELEMENT_INT64);
  pbw_bytes array = {0};
  if (kind == PBW_KIND_FLOAT || kind == PBW_KIND_DOUBLE) array = pbw_view_packed_array(list);
  if (array.size) {
    add_array(self, traits, array.data, array.size / pbw_unit_size(traits));
    return PBW_OK;
  }
  pbw_cursor cursor;
  pbw_cursor_init(&cursor, list);
  for (size_t count = 1; count;) {
    uint64_t values[256];
    PBW_TRY(pbw_cursor_read(reader, &cursor, values, PBW_COUNT(values), &count));
    pbw_store_units((char*)values, pbw_unit_size(traits), values, count);
    add_array(self, traits, (const char*)values, count);
  }
  return PBW_OK;
}

pbw_status pbw_stats_add_elements(pbw_stats* self, pbw_elements* elements) {
  const pbw_tensor_head* head = &elements->head;
  pbw_view implied = {.kind = head->kind};
  if (elements->sparse_values) {
    PBW_TRY(pbw_stats_add_elements(self, elements->sparse_values));
    pbw_stats_add(self, &implied,
                  (head->count - elements->sparse_values->head.count) * head->parts);
    return PBW_OK;
  }
  const pbw_element_traits* traits = pbw_element_traits_of(head->element_type);
  for (size_t count = 1; count;) {
    pbw_bytes units;
    PBW_TRY(pbw_elements_read_units(elements, &units, &count));
    (elements->is_packed ? add_packed : add_array)(self, traits, units.data, count);
  }
  for (size_t i = 0; i < head->parts && elements->stored < head->count; i++) {
    PBW_TRY(pbw_elements_next(elements, &implied));
    pbw_stats_add(self, &implied, head->count - elements->stored);
  }
  return PBW_OK;
}

// ---- Results ----

// In the kind that the numbers had.
static pbw_view extreme_of(const pbw_stats* self, long double value) {
  pbw_view number = {.kind = PBW_KIND_DOUBLE};
  if (self->kinds == 1U << PBW_KIND_FLOAT) {
    number.kind = PBW_KIND_FLOAT;
    number.single = (float)value + 0.0F;
  } else if (self->kinds & (1U << PBW_KIND_FLOAT | 1U << PBW_KIND_DOUBLE)) {
    number.real = (double)value + 0.0;
  } else if (value > INT64_MAX) {
    number = (pbw_view){.kind = PBW_KIND_UINT, .unsigned_integer = (uint64_t)value};
  } else {
    number = (pbw_view){.kind = PBW_KIND_INT, .integer = (int64_t)value};
  }
  return number;
}

void pbw_stats_figures(const pbw_stats* self, pbw_view figures[PBW_FIGURE_COUNT]) {
  const uint64_t counts[] = {self->count, self->nan, self->inf, self->zeros};
  memset(figures, 0, PBW_FIGURE_COUNT * sizeof *figures);
  for (size_t i = 0; i < PBW_COUNT(counts); i++)
    pbw_view_set_scalar(figures++, PBW_KIND_INT, counts[i]);
  if (!count_finite(self)) return;
  long double count = (long double)count_finite(self);
  bool is_constant = self->low == self->high;
  figures[0] = extreme_of(self, self->low);
  figures[1] = extreme_of(self, self->high);
  figures[2].kind = figures[3].kind = PBW_KIND_DOUBLE;
  figures[2].real = (double)(is_constant ? self->low : self->sum / count) + 0.0;
  figures[3].real = is_constant ? 0 : (double)sqrtl(self->deviations / count);
}
