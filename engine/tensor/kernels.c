#include "engine/tensor/kernels.h"

#include <math.h>

#include "engine/os/intrinsics.h"
#include "engine/wire/wire.h"

// ---- Sums. Number i goes to lane i % PBW_LANES, so that every form rounds alike. ----

typedef struct lanes {
  double sum[PBW_LANES];
  double squares[PBW_LANES];
} lanes;

PBW_INLINE pbw_sums finish(const lanes* each, pbw_sums total) {
  for (size_t i = 0; i < PBW_LANES; i++) {
    total.sum += each->sum[i];
    total.squares += each->squares[i];
  }
  // Which of the two zeros won depends on the order of the comparisons.
  total.low += 0.0;
  total.high += 0.0;
  return total;
}

PBW_INLINE pbw_sums sum_portably(const char* data, size_t count, double shift, bool is_single) {
  lanes each = {{0}, {0}};
  pbw_sums total = {.low = INFINITY, .high = -INFINITY};
  for (size_t i = 0; i < count; i++) {
    float single = 0;
    double value = 0;
    if (is_single) memcpy(&single, data + i * sizeof single, sizeof single);
    if (!is_single) memcpy(&value, data + i * sizeof value, sizeof value);
    if (is_single) value = single;
    total.low = PBW_MIN(value, total.low);
    total.high = PBW_MAX(value, total.high);
    total.zeros += value == 0;
    double offset = value - shift, square = offset * offset;
    each.sum[i % PBW_LANES] += offset;
    each.squares[i % PBW_LANES] += square;
  }
  return finish(&each, total);
}

#ifdef PBW_X86_64

typedef struct quarter {
  __m256d sum;
  __m256d squares;
} quarter;

PBW_WITH_AVX2 PBW_INLINE void add_four(quarter* to, __m256d values, __m256d shift) {
  __m256d offsets = values - shift;
  to->sum += offsets;
  to->squares += offsets * offsets;
}

PBW_WITH_AVX2 PBW_INLINE pbw_sums finish_quarters(const quarter quarters[4], pbw_sums total) {
  lanes each;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++) {
    _mm256_storeu_pd(each.sum + 4 * i, quarters[i].sum);
    _mm256_storeu_pd(each.squares + 4 * i, quarters[i].squares);
  }
  return finish(&each, total);
}

PBW_WITH_AVX2 static pbw_sums sum_floats_avx2(const char* data, size_t count, double shift) {
  const __m256d shifts = _mm256_set1_pd(shift);
  const __m256 zero = _mm256_setzero_ps();
  quarter quarters[4] = {0};
  __m256 low = _mm256_set1_ps(INFINITY), high = -low;
  __m256i zeros = _mm256_setzero_si256();
  for (const char* end = data + count * sizeof(float); data < end; data += 64) {
    __builtin_prefetch(data + 2048);
    __m256 a = _mm256_loadu_ps((const void*)data), b = _mm256_loadu_ps((const void*)(data + 32));
    low = _mm256_min_ps(low, _mm256_min_ps(a, b));
    high = _mm256_max_ps(high, _mm256_max_ps(a, b));
    zeros = _mm256_sub_epi32(zeros, _mm256_add_epi32((__m256i)(a == zero), (__m256i)(b == zero)));
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
      add_four(&quarters[i], _mm256_cvtps_pd(_mm_loadu_ps((const void*)(data + 16 * i))), shifts);
  }
  pbw_sums total = {.low = INFINITY, .high = -INFINITY};
  for (int i = 0; i < 8; i++) {
    total.low = PBW_MIN(low[i], total.low);
    total.high = PBW_MAX(high[i], total.high);
    total.zeros += ((__v8su)zeros)[i];
  }
  return finish_quarters(quarters, total);
}

// Widening floats costs more than fetching them, unless the vectors are this wide.
PBW_WITH_AVX512 static pbw_sums sum_floats_avx512(const char* data, size_t count, double shift) {
  const __m512d shifts = _mm512_set1_pd(shift);
  __m512d sums[2] = {0}, squares[2] = {0};
  __m512 low = _mm512_set1_ps(INFINITY), high = -low;
  __m512i zeros = _mm512_setzero_si512();
  for (const char* end = data + count * sizeof(float); data < end; data += 64) {
    __builtin_prefetch(data + 4096);
    __m512 all = _mm512_loadu_ps(data);
    low = _mm512_min_ps(low, all);
    high = _mm512_max_ps(high, all);
    __mmask16 is_zero = _mm512_cmp_ps_mask(all, _mm512_setzero_ps(), _CMP_EQ_OQ);
    zeros = _mm512_mask_add_epi32(zeros, is_zero, zeros, _mm512_set1_epi32(1));
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
      __m512d offsets = _mm512_cvtps_pd(_mm256_loadu_ps((const void*)(data + 32 * i))) - shifts;
      __m512d square = offsets * offsets;
      sums[i] += offsets;
      squares[i] += square;
    }
  }
  lanes each;
#pragma GCC unroll 2
  for (size_t i = 0; i < 2; i++) {
    _mm512_storeu_pd(each.sum + 8 * i, sums[i]);
    _mm512_storeu_pd(each.squares + 8 * i, squares[i]);
  }
  return finish(&each, (pbw_sums){.low = _mm512_reduce_min_ps(low),
                                  .high = _mm512_reduce_max_ps(high),
                                  .zeros = (uint64_t)_mm512_reduce_add_epi32(zeros)});
}

PBW_WITH_AVX2 static pbw_sums sum_doubles_avx2(const char* data, size_t count, double shift) {
  const __m256d shifts = _mm256_set1_pd(shift), zero = _mm256_setzero_pd();
  quarter quarters[4] = {0};
  __m256d low = _mm256_set1_pd(INFINITY), high = -low;
  __m256i zeros = _mm256_setzero_si256();
  for (const char* end = data + count * sizeof(double); data < end; data += 128) {
    pbw_prefetch_ahead(data);
#pragma GCC unroll 2
    for (size_t i = 0; i < 4; i += 2) {
      __m256d a = _mm256_loadu_pd((const void*)(data + 32 * i));
      __m256d b = _mm256_loadu_pd((const void*)(data + 32 * i + 32));
      low = _mm256_min_pd(low, _mm256_min_pd(a, b));
      high = _mm256_max_pd(high, _mm256_max_pd(a, b));
      zeros -= (__m256i)(a == zero) + (__m256i)(b == zero);
      add_four(&quarters[i], a, shifts);
      add_four(&quarters[i + 1], b, shifts);
    }
  }
  pbw_sums total = {.low = INFINITY, .high = -INFINITY};
  for (int i = 0; i < 4; i++) {
    total.low = PBW_MIN(low[i], total.low);
    total.high = PBW_MAX(high[i], total.high);
    total.zeros += (uint64_t)zeros[i];
  }
  return finish_quarters(quarters, total);
}

#elif defined(PBW_AARCH64)

typedef struct eighth {
  float64x2_t sum;
  float64x2_t squares;
} eighth;

// A fused multiply-add would round unlike the other forms. ISO C mode keeps gcc from making one.
PBW_INLINE void add_two(eighth* to, float64x2_t values, double shift) {
  float64x2_t offsets = values - shift, squares = offsets * offsets;
  to->sum += offsets;
  to->squares += squares;
}

PBW_INLINE pbw_sums finish_eighths(const eighth eighths[8], pbw_sums total) {
  lanes each;
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; i++) {
    vst1q_f64(each.sum + 2 * i, eighths[i].sum);
    vst1q_f64(each.squares + 2 * i, eighths[i].squares);
  }
  return finish(&each, total);
}

static pbw_sums sum_floats_neon(const char* data, size_t count, double shift) {
  eighth eighths[8] = {0};
  float32x4_t low = vdupq_n_f32(INFINITY), high = -low;
  uint32x4_t zeros = vdupq_n_u32(0);
  for (const char* end = data + count * sizeof(float); data < end; data += 64) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
      float32x4_t four = vreinterpretq_f32_u8(vld1q_u8((const uint8_t*)data + 16 * i));
      low = vminq_f32(low, four);
      high = vmaxq_f32(high, four);
      zeros -= vceqzq_f32(four);
      add_two(&eighths[2 * i], vcvt_f64_f32(vget_low_f32(four)), shift);
      add_two(&eighths[2 * i + 1], vcvt_high_f64_f32(four), shift);
    }
  }
  pbw_sums total = {.low = vminvq_f32(low), .high = vmaxvq_f32(high), .zeros = vaddlvq_u32(zeros)};
  return finish_eighths(eighths, total);
}

static pbw_sums sum_doubles_neon(const char* data, size_t count, double shift) {
  eighth eighths[8] = {0};
  float64x2_t low = vdupq_n_f64(INFINITY), high = -low;
  uint64x2_t zeros = vdupq_n_u64(0);
  for (const char* end = data + count * sizeof(double); data < end; data += 128) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
      float64x2_t two = vreinterpretq_f64_u8(vld1q_u8((const uint8_t*)data + 16 * i));
      low = vminq_f64(low, two);
      high = vmaxq_f64(high, two);
      zeros -= vceqzq_f64(two);
      add_two(&eighths[i], two, shift);
    }
  }
  pbw_sums total = {.low = vminvq_f64(low), .high = vmaxvq_f64(high), .zeros = vaddvq_u64(zeros)};
  return finish_eighths(eighths, total);
}

#endif

pbw_vectors pbw_widest_vectors(void) {
#ifdef PBW_X86_64
  if (PBW_CPU_HAS_AVX2) return PBW_CPU_HAS_AVX512 ? PBW_VECTORS_WIDE : PBW_VECTORS_USUAL;
#elif defined(PBW_AARCH64)
  return PBW_VECTORS_USUAL;
#endif
  return PBW_VECTORS_NONE;
}

pbw_sums pbw_sum_floats(pbw_vectors vectors, const char* data, size_t count, double shift) {
#ifdef PBW_X86_64
  if (vectors == PBW_VECTORS_WIDE) return sum_floats_avx512(data, count, shift);
  if (vectors) return sum_floats_avx2(data, count, shift);
#elif defined(PBW_AARCH64)
  if (vectors) return sum_floats_neon(data, count, shift);
#endif
  (void)vectors;
  return sum_portably(data, count, shift, true);
}

pbw_sums pbw_sum_doubles(pbw_vectors vectors, const char* data, size_t count, double shift) {
#ifdef PBW_X86_64
  if (vectors) return sum_doubles_avx2(data, count, shift);
#elif defined(PBW_AARCH64)
  if (vectors) return sum_doubles_neon(data, count, shift);
#endif
  (void)vectors;
  return sum_portably(data, count, shift, false);
}

// ---- Widening. These loops have no branch, and the compiler makes vector code of each twin. ----

// The inner loop's fixed length is what lets it.
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name that it declares.
#define FOR_EACH_LANE(i, count)                            \
  for (size_t row_ = 0; row_ < (count); row_ += PBW_LANES) \
    for (size_t lane_ = 0, i = row_; lane_ < PBW_LANES; lane_++, i++)
// NOLINTEND(bugprone-macro-parentheses)

PBW_INLINE uint32_t load_pattern(const char* data, size_t size, size_t index) {
  uint16_t pair;
  if (size == 1) return (uint8_t)data[index];
  memcpy(&pair, data + 2 * index, sizeof pair);
  return pair;
}

PBW_INLINE uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
  uint32_t mask = -(uint32_t)condition;
  return (yes & mask) | (no & ~mask);
}

PBW_INLINE float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// A normal number's bits move up and get float32's bias. A subnormal one is a multiple of `step`.
PBW_INLINE void widen_narrow(const pbw_element_traits* traits, const char* restrict data,
                             size_t size, size_t count, float* restrict values) {
  const uint32_t kInfinity = 0x7F800000, kQuiet = 0x00400000;
  const uint32_t width = traits->exponent_bits + traits->mantissa_bits;
  const uint32_t sign = 1U << width, one = 1U << traits->mantissa_bits;
  const uint32_t up = 23U - traits->mantissa_bits, rebias = (127U - traits->bias) << 23;
  const uint32_t lacks_zero = !traits->mantissa_bits;
  const float step = ldexpf(1, 1 - traits->bias - traits->mantissa_bits - (int)lacks_zero);
  const uint32_t infinity = traits->style == PBW_FLOAT_IEEE ? sign - one : UINT32_MAX;
  const int32_t largest = (int32_t)(traits->style == PBW_FLOAT_IEEE         ? infinity
                                    : traits->style == PBW_FLOAT_NAN_AT_TOP ? sign - 2
                                                                            : sign);
  const uint32_t odd_nan = traits->style == PBW_FLOAT_NAN_AT_MINUS_ZERO ? sign : UINT32_MAX;
  FOR_EACH_LANE(i, count) {
    uint32_t pattern = load_pattern(data, size, i), magnitude = pattern & (sign - 1);
    float small = (float)(int32_t)(magnitude + lacks_zero) * step;
    uint32_t bits =
        choose((int32_t)magnitude < (int32_t)one, pbw_load32(&small), (magnitude << up) + rebias);
    bits = choose(magnitude == infinity, kInfinity, bits);
    bits |= choose(((int32_t)magnitude > largest) | (pattern == odd_nan), kInfinity | kQuiet, 0);
    values[i] = float_of(bits | (pattern & sign) << (31 - width));
  }
}

PBW_INLINE void widen_integers(const pbw_element_traits* traits, const char* restrict data,
                               size_t size, size_t count, float* restrict values) {
  const uint32_t mask = (1U << traits->bits) - 1;
  const uint32_t sign = traits->kind == PBW_KIND_INT ? 1U << (traits->bits - 1) : 0;
  FOR_EACH_LANE(i, count)
  values[i] = (float)(int32_t)(((load_pattern(data, size, i) & mask) ^ sign) - sign);
}

PBW_INLINE void widen_to_floats(const pbw_element_traits* traits, const char* restrict data,
                                size_t count, float* restrict values) {
  if (traits->kind == PBW_KIND_BOOL) {
    FOR_EACH_LANE(i, count) values[i] = (float)(int32_t)(data[i] != 0);
  } else if (traits->kind != PBW_KIND_FLOAT) {
    if (traits->bits == 16) widen_integers(traits, data, 2, count, values);
    if (traits->bits != 16) widen_integers(traits, data, 1, count, values);
  } else if (traits->bits != 16) {
    widen_narrow(traits, data, 1, count, values);
  } else if (traits->exponent_bits == 8) {
    FOR_EACH_LANE(i, count) values[i] = float_of(load_pattern(data, 2, i) << 16);
  } else {
    widen_narrow(traits, data, 2, count, values);
  }
}

PBW_INLINE bool widen_to_doubles(const pbw_element_traits* traits, const char* restrict data,
                                 size_t count, double* restrict values) {
  bool is_signed = traits->kind == PBW_KIND_INT;
  if (traits->bits == 32) {
    const uint32_t flip = is_signed ? 0 : 1U << 31;
    const double offset = flip;
    FOR_EACH_LANE(i, count) values[i] = (int32_t)(pbw_load32(data + 4 * i) ^ flip) + offset;
    return true;
  }
  // The doubles from 2^52 on count in ones, so a number below that becomes their mantissa.
  const uint64_t bias = is_signed ? UINT64_C(1) << 51 : 0;
  const double offset = 0x1p52 + (double)bias;
  uint64_t seen = 0;
  FOR_EACH_LANE(i, count) {
    uint64_t bits = pbw_load64(data + 8 * i) + bias;
    seen |= bits;
    bits |= UINT64_C(0x433) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    values[i] = value - offset;
  }
  return !(seen >> 52);
}

#ifdef PBW_X86_64

PBW_WITH_AVX2 static void widen_to_floats_avx2(const pbw_element_traits* traits,
                                               const char* restrict data, size_t count,
                                               float* restrict values) {
  widen_to_floats(traits, data, count, values);
}

PBW_WITH_AVX2 static bool widen_to_doubles_avx2(const pbw_element_traits* traits,
                                                const char* restrict data, size_t count,
                                                double* restrict values) {
  return widen_to_doubles(traits, data, count, values);
}

#endif

void pbw_widen_to_floats(const pbw_element_traits* traits, const char* data, size_t count,
                         float* values) {
#ifdef PBW_X86_64
  if (PBW_CPU_HAS_AVX2) {
    widen_to_floats_avx2(traits, data, count, values);
    return;
  }
#endif
  widen_to_floats(traits, data, count, values);
}

bool pbw_widen_to_doubles(const pbw_element_traits* traits, const char* data, size_t count,
                          double* values) {
#ifdef PBW_X86_64
  if (PBW_CPU_HAS_AVX2) return widen_to_doubles_avx2(traits, data, count, values);
#endif
  return widen_to_doubles(traits, data, count, values);
}
