#include "engine/format/common/base64.h"

#include "engine/format/common/byte_table.h"
#include "engine/os/intrinsics.h"

static const char kAlphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { kInvalid = 0xFF };

#define SEXTET(c)                              \
  ((c) >= 'A' && (c) <= 'Z'   ? (c) - 'A'      \
   : (c) >= 'a' && (c) <= 'z' ? (c) - 'a' + 26 \
   : (c) >= '0' && (c) <= '9' ? (c) - '0' + 52 \
   : (c) == '+' || (c) == '-' ? 62             \
   : (c) == '/' || (c) == '_' ? 63             \
                              : kInvalid)
static const uint32_t kSextets[256] = {PBW_FOR_EACH_BYTE(SEXTET)};

char* pbw_base64_encode_portable(char* to, const char* data, size_t size) {
  const uint8_t* at = (const uint8_t*)data;
  for (; size >= 3; size -= 3, at += 3) {
    uint32_t bits = (uint32_t)at[0] << 16 | (uint32_t)at[1] << 8 | at[2];
    for (int shift = 18; shift >= 0; shift -= 6) *to++ = kAlphabet[bits >> shift & 63];
  }
  if (!size) return to;
  uint32_t bits = (uint32_t)at[0] << 16 | (size == 2 ? (uint32_t)at[1] << 8 : 0);
  to[0] = kAlphabet[bits >> 18];
  to[1] = kAlphabet[bits >> 12 & 63];
  to[2] = to[3] = '=';
  if (size == 2) to[2] = kAlphabet[bits >> 6 & 63];
  return to + 4;
}

char* pbw_base64_decode_portable(char* to, const char* data, size_t size, const char** fault) {
  const uint8_t* at = (const uint8_t*)data;
  if (size && size % 4 == 0 && at[size - 1] == '=') size -= at[size - 2] == '=' ? 2 : 1;
  for (; size >= 4; size -= 4, at += 4) {
    uint32_t a = kSextets[at[0]], b = kSextets[at[1]], c = kSextets[at[2]], d = kSextets[at[3]];
    if ((a | b | c | d) > 63) break;
    uint32_t bits = a << 18 | b << 12 | c << 6 | d;
    for (int shift = 16; shift >= 0; shift -= 8) *to++ = (char)(bits >> shift);
  }
  // What is left is a short last group, or starts with a faulty one.
  uint32_t bits = 0;
  for (size_t i = 0; i < size; i++) {
    if (kSextets[at[i]] == kInvalid || size == 1) {
      *fault = (const char*)at + i;
      return NULL;
    }
    bits = bits << 6 | kSextets[at[i]];
    if (i) *to++ = (char)(bits >> (6 - 2 * i));
  }
  return to;
}

#ifdef PBW_X86_64

#define IN_BOTH_HALVES(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

// Takes 24 bytes a step while 28 can be read, and returns how many it took.
PBW_WITH_AVX2 static size_t encode_vectors(char* to, const char* data, size_t size) {
  const __m256i spread = IN_BOTH_HALVES(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10);
  // What to add to a sextet, by its class: a-z, ten digits, +, / and A-Z.
  const __m256i offsets = IN_BOTH_HALVES('a' - 26, -4, -4, -4, -4, -4, -4, -4, -4, -4, -4, '+' - 62,
                                         '/' - 63, 'A', 0, 0);
  size_t done = 0;
  for (; size - done >= 28; done += 24, to += 32) {
    __m256i bytes =
        _mm256_loadu2_m128i((const void*)(data + done + 12), (const void*)(data + done));
    bytes = _mm256_shuffle_epi8(bytes, spread);
    // Multiplying shifts the two words of each group by different amounts.
    __m256i even = _mm256_mulhi_epu16(_mm256_and_si256(bytes, _mm256_set1_epi32(0x0FC0FC00)),
                                      _mm256_set1_epi32(0x04000040));
    __m256i odd = _mm256_mullo_epi16(_mm256_and_si256(bytes, _mm256_set1_epi32(0x003F03F0)),
                                     _mm256_set1_epi32(0x01000010));
    __m256i sextets = _mm256_or_si256(even, odd);
    __m256i is_upper = _mm256_cmpgt_epi8(_mm256_set1_epi8(26), sextets);
    __m256i classes = _mm256_or_si256(_mm256_subs_epu8(sextets, _mm256_set1_epi8(51)),
                                      _mm256_and_si256(is_upper, _mm256_set1_epi8(13)));
    _mm256_storeu_si256((void*)to, _mm256_add_epi8(sextets, _mm256_shuffle_epi8(offsets, classes)));
  }
  return done;
}

// Where a character is from `low` to `high`, gives it the sextet that counts up from `first`.
PBW_WITH_AVX2 static inline __m256i map_range(__m256i sextets, __m256i text, char low, char high,
                                              int first) {
  __m256i place = _mm256_sub_epi8(text, _mm256_set1_epi8(low));
  __m256i is_inside =
      _mm256_cmpeq_epi8(place, _mm256_min_epu8(place, _mm256_set1_epi8((char)(high - low))));
  return _mm256_blendv_epi8(sextets, _mm256_add_epi8(place, _mm256_set1_epi8((char)first)),
                            is_inside);
}

// Takes 32 characters a step, until some are not of the standard alphabet. Returns how many.
PBW_WITH_AVX2 static size_t decode_vectors(char* to, const char* data, size_t size) {
  const __m256i gather = IN_BOTH_HALVES(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
  size_t done = 0;
  for (; size - done >= 32; done += 32, to += 24) {
    __m256i text = _mm256_loadu_si256((const void*)(data + done));
    __m256i sextets = map_range(_mm256_set1_epi8(-1), text, 'A', 'Z', 0);
    sextets = map_range(sextets, text, 'a', 'z', 26);
    sextets = map_range(sextets, text, '0', '9', 52);
    sextets = map_range(sextets, text, '+', '+', 62);
    sextets = map_range(sextets, text, '/', '/', 63);
    if (_mm256_movemask_epi8(sextets)) break;
    __m256i pairs = _mm256_maddubs_epi16(sextets, _mm256_set1_epi16(0x0140));
    __m256i groups = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00011000));
    __m256i bytes = _mm256_shuffle_epi8(groups, gather);
    _mm_storeu_si128((void*)to, _mm256_castsi256_si128(bytes));
    _mm_storeu_si128((void*)(to + 12), _mm256_extracti128_si256(bytes, 1));
  }
  return done;
}

#elif defined(PBW_AARCH64)

// Takes 48 bytes a step, and returns how many it took.
static size_t encode_vectors(char* to, const char* data, size_t size) {
  const uint8x16x4_t alphabet = vld1q_u8_x4((const uint8_t*)kAlphabet);
  size_t done = 0;
  for (; size - done >= 48; done += 48, to += 64) {
    uint8x16x3_t bytes = vld3q_u8((const uint8_t*)data + done);
    uint8x16_t a = bytes.val[0], b = bytes.val[1], c = bytes.val[2];
    uint8x16x4_t text = {
        {vqtbl4q_u8(alphabet, a >> 2), vqtbl4q_u8(alphabet, (a << 4 | b >> 4) & 63),
         vqtbl4q_u8(alphabet, (b << 2 | c >> 6) & 63), vqtbl4q_u8(alphabet, c & 63)}};
    vst4q_u8((uint8_t*)to, text);
  }
  return done;
}

// Takes 64 characters a step, until some are of neither alphabet. Returns how many.
static size_t decode_vectors(char* to, const char* data, size_t size) {
#define SEXTET_BYTE(c) (uint8_t)SEXTET(c)
  static const uint8_t kSextetBytes[256] = {PBW_FOR_EACH_BYTE(SEXTET_BYTE)};
  const uint8x16x4_t low = vld1q_u8_x4(kSextetBytes), high = vld1q_u8_x4(kSextetBytes + 64);
  size_t done = 0;
  for (; size - done >= 64; done += 64, to += 48) {
    uint8x16x4_t text = vld4q_u8((const uint8_t*)data + done);
    uint8x16_t sextets[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
      // A place beyond a table leaves what was there, so all above ASCII stays invalid.
      sextets[i] = vqtbx4q_u8(vdupq_n_u8(kInvalid), low, text.val[i]);
      sextets[i] = vqtbx4q_u8(sextets[i], high, text.val[i] - 64);
    }
    uint8x16_t a = sextets[0], b = sextets[1], c = sextets[2], d = sextets[3];
    if (vmaxvq_u8(a | b | c | d) > 63) break;
    uint8x16x3_t bytes = {{a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d}};
    vst3q_u8((uint8_t*)to, bytes);
  }
  return done;
}

#endif

void pbw_out_base64(pbw_out* out, const char* data, size_t size) {
  enum { kPart = PBW_OUT_RESERVE_MAX / 4 * 3 };
  while (size && !out->failure) {
    size_t part = PBW_MIN(size, (size_t)kPart);
    char* to = pbw_out_reserve(out, (part + 2) / 3 * 4);
    size_t done = 0;
#ifdef PBW_X86_64
    if (size >= 28 && PBW_CPU_HAS_AVX2) {
      // A step reads four bytes more than it takes.
      done = encode_vectors(to, data, PBW_MIN(size, part + 4));
    }
#elif defined(PBW_AARCH64)
    done = encode_vectors(to, data, part);
#endif
    out->at = pbw_base64_encode_portable(to + done / 3 * 4, data + done, part - done);
    data += part;
    size -= part;
  }
}

char* pbw_base64_decode(char* to, const char* data, size_t size, const char** fault) {
  size_t done = 0;
#ifdef PBW_X86_64
  if (size >= 32 && PBW_CPU_HAS_AVX2) done = decode_vectors(to, data, size);
#elif defined(PBW_AARCH64)
  if (size >= 64) done = decode_vectors(to, data, size);
#endif
  return pbw_base64_decode_portable(to + done / 4 * 3, data + done, size - done, fault);
}
