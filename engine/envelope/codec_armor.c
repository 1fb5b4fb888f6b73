// Armor: bytes written as hex or base64. Lines may break anywhere.
#include <errno.h>
#include <stdlib.h>

#include "engine/base/utf8.h"
#include "engine/envelope/codec.h"
#include "engine/format/common/base64.h"
#include "engine/format/common/hex.h"
#include "engine/lex/chars.h"

// ---- Decoding ----

// The digits of a byte, or of three, that is not complete yet.
typedef struct digits {
  char held[4];
  size_t count;
  bool is_padded;   // "=" came last.
  bool is_escaped;  // A backslash did.
} digits;

// Decodes from `*at` until `end` or a fault, which it returns, and moves `*at` and `*to` on. There
// is room for three bytes more than the text can yield.
typedef const char* run_decoder(pbw_decoder* self, digits* state, const char** at, const char* end,
                                char** to);

static const char kNoDigit[] = "this is not a hex digit";
static const char kLoneDigit[] = "a byte has only one hex digit";

static const char* decode_hex_run(pbw_decoder* self, digits* state, const char** at,
                                  const char* end, char** to) {
  for (; *at < end; ++*at) {
    char c = **at;
    if (pbw_is_hex(c)) {
      if (c > '9') self->spelling.is_upper = c < 'a';
      if (state->count) *(*to)++ = (char)(pbw_hex_value(*state->held) << 4 | pbw_hex_value(c));
      *state->held = c;
      state->count ^= 1;
    } else if (pbw_to_lower(c) == 'x') {
      // "0x", and "\x" as in C and SQL. Otherwise the zero went to complete the byte before it.
      if (state->count ? *state->held != '0' : !state->is_escaped)
        return *state->held == '0' || state->count ? kLoneDigit : kNoDigit;
      state->count = 0;
    } else if (c != '\n' && c != '\r') {
      // "8 1" is more likely two bytes without their zeros than one.
      if (!c || !strchr(" \t,:\\", c)) return kNoDigit;
      if (state->count) return kLoneDigit;
    }
    if (c != '\n' && c != '\r') state->is_escaped = c == '\\';
  }
  return NULL;
}

// Two to four digits.
static char* decode_group(digits* state, char* to) {
  const char* fault;
  to = pbw_base64_decode_portable(to, state->held, state->count, &fault);
  state->count = 0;
  return to;
}

// Whole groups of digits, as far as they go.
static void decode_groups(pbw_decoder* self, const char** at, const char* end, char** to) {
  const char* line_end = memchr(*at, '\n', (size_t)(end - *at));
  size_t size = (size_t)((line_end ? line_end : end) - *at) & ~(size_t)3;
  while (size && (*at)[size - 1] == '=') size -= 4;
  const char* stop = *at + size;
  pbw_base64_decode(*to, *at, size, &stop);
  size = (size_t)(stop - *at) & ~(size_t)3;
  self->spelling.is_url = self->spelling.is_url || memchr(*at, '-', size) || memchr(*at, '_', size);
  *at += size;
  *to += size / 4 * 3;
}

static const char kPaddedTooSoon[] = "more base64 follows its padding";

static const char* decode_base64_run(pbw_decoder* self, digits* state, const char** at,
                                     const char* end, char** to) {
  for (bool is_fresh = true; *at < end; ++*at) {
    if (is_fresh && !state->count && !state->is_padded) {
      decode_groups(self, at, end, to);
      if (*at == end) break;
      is_fresh = false;
    }
    char c = **at;
    is_fresh |= c == '\n';
    if (pbw_is_space(c)) continue;
    if (c == '=') {
      if (state->count == 1) return "this padding is out of place";
      *to = decode_group(state, *to);
      state->is_padded = true;
      continue;
    }
    if (!pbw_is_word(c) && c != '+' && c != '/' && c != '-') return "this is not base64";
    if (state->is_padded && !self->has_pieces) return kPaddedTooSoon;
    state->is_padded = false;
    self->spelling.is_url |= c == '-' || c == '_';
    state->held[state->count++] = c;
    if (state->count == 4) *to = decode_group(state, *to);
  }
  return NULL;
}

static pbw_status fail_here(const pbw_decoder* self, const char* fault, pbw_error** error) {
  pbw_status status = pbw_fail(error, PBW_ERROR_DATA, "%s", fault);
  pbw_error_set_line(error, self->position.lines + 1, self->position.columns + 1);
  if (fault != kPaddedTooSoon || self->position.columns) return status;
  return pbw_advise(error, status, "; if each line is a message, read it with {}", "framing",
                    "lines");
}

static pbw_status finish(pbw_decoder* self, digits* state, char** to, pbw_error** error) {
  PBW_TRY(pbw_input_take_failure(&self->packed, error));
  if (state->count == 1) return fail_here(self, "the text ends inside a byte", error);
  if (!state->count) return PBW_END;
  self->spelling.is_unpadded = true;
  *to = decode_group(state, *to);
  return PBW_OK;
}

static pbw_status decode(pbw_decoder* self, run_decoder* decode_run, char* data, size_t capacity,
                         size_t* size, pbw_error** error) {
  pbw_input* text = &self->packed;
  if (!self->state && !(self->state = malloc(sizeof(digits)))) return pbw_fail_memory(error);
  digits* state = self->state;
  if (self->place == PBW_BEFORE_MEMBER) {
    *state = (digits){0};
    self->spelling = (pbw_spelling){0};
    self->place = PBW_IN_MEMBER;
    if (pbw_input_starts_with(text, PBW_UTF8_BOM, 3)) text->at += 3;
  }
  char* to = data;
  pbw_status status = PBW_OK;
  if (pbw_input_fill(text, 1)) {
    // No text yields more bytes than it has, but decoding base64 writes a little further.
    const char* start = text->at;
    size_t count = PBW_MIN(pbw_input_window(text).size, capacity - pbw_base64_room(0) - 3);
    const char* fault = decode_run(self, state, &text->at, start + count, &to);
    pbw_text_position_pass(&self->position, (pbw_bytes){start, (size_t)(text->at - start)});
    if (fault) status = fail_here(self, fault, error);
  } else {
    status = finish(self, state, &to, error);
  }
  *size = (size_t)(to - data);
  return status;
}

static pbw_status decode_hex(pbw_decoder* self, char* data, size_t capacity, size_t* size,
                             pbw_error** error) {
  return decode(self, decode_hex_run, data, capacity, size, error);
}

static pbw_status decode_base64(pbw_decoder* self, char* data, size_t capacity, size_t* size,
                                pbw_error** error) {
  return decode(self, decode_base64_run, data, capacity, size, error);
}

// ---- Encoding. The output is one line, with its end. ----

// A sink that passes on what the plain writers wrote, in the encoder's spelling.
static int write_respelt(void* encoder, const char* data, size_t size) {
  const pbw_encoder* self = encoder;
  pbw_spelling spelling = self->spelling;
  pbw_out out;
  pbw_out_init_sink(&out, &self->sink);
  for (size_t i = 0; i < size; i++) {
    char c = spelling.is_upper ? pbw_to_upper(data[i]) : data[i];
    if (spelling.is_url && (c == '+' || c == '/')) c = c == '+' ? '-' : '_';
    if (c != '=' || !spelling.is_unpadded) pbw_out_char(&out, c);
  }
  return pbw_out_close_to_errno(&out);
}

static void start_text(pbw_encoder* self, pbw_out* out) {
  bool is_plain = !self->spelling.is_upper && !self->spelling.is_url && !self->spelling.is_unpadded;
  pbw_out_init_sink(out, is_plain ? &self->sink : &(pbw_sink){write_respelt, self});
}

static int encode_hex(pbw_encoder* self, pbw_bytes bytes, pbw_flush flush) {
  pbw_out out;
  start_text(self, &out);
  pbw_out_hex(&out, bytes.data, bytes.size);
  if (flush == PBW_FLUSH_FINISH) pbw_out_char(&out, '\n');
  return pbw_out_close_to_errno(&out);
}

// Up to two bytes wait for the rest of their group.
static int encode_base64(pbw_encoder* self, pbw_bytes bytes, pbw_flush flush) {
  if (!self->state && !(self->state = calloc(1, sizeof(digits)))) return ENOMEM;
  digits* waiting = self->state;
  pbw_out out;
  start_text(self, &out);
  while (bytes.size) {
    size_t taken = waiting->count ? 0 : bytes.size / 3 * 3;
    pbw_out_base64(&out, bytes.data, taken);
    if (!taken) waiting->held[waiting->count++] = bytes.data[taken++];
    if (waiting->count == 3) pbw_out_base64(&out, waiting->held, 3);
    waiting->count %= 3;
    bytes = (pbw_bytes){bytes.data + taken, bytes.size - taken};
  }
  if (flush == PBW_FLUSH_FINISH) {
    pbw_out_base64(&out, waiting->held, waiting->count);
    pbw_out_char(&out, '\n');
  }
  return pbw_out_close_to_errno(&out);
}

static const pbw_codec kHex = {"hex", NULL, NULL, decode_hex, free, encode_hex, free};
static const pbw_codec kBase64 = {"base64", NULL, NULL, decode_base64, free, encode_base64, free};

const pbw_codec* pbw_armor_of(pbw_format format) {
  return format == PBW_FORMAT_HEX ? &kHex : format == PBW_FORMAT_BASE64 ? &kBase64 : NULL;
}
