// gzip and zlib. Either reads both, one member after another.
#define ZLIB_CONST
#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "engine/envelope/gzip_writer.h"
#include "engine/wire/wire.h"

enum {
  kEitherWindow = MAX_WBITS + 32,
  kLargestStep = 1 << 20,  // zlib counts in 32 bits.
};

// ---- Decoding ----

static bool may_start_member(char byte) { return byte == 0x1F || (byte & 0x8F) == Z_DEFLATED; }

static pbw_status decode(pbw_decoder* self, char* data, size_t capacity, size_t* size,
                         pbw_error** error) {
  pbw_input* packed = &self->packed;
  if (self->place == PBW_AFTER_MEMBER) PBW_TRY(pbw_find_member(packed, may_start_member, error));
  if (!self->state && !(self->state = calloc(1, sizeof(z_stream)))) return pbw_fail_memory(error);
  z_stream* zlib = self->state;
  if (self->place != PBW_IN_MEMBER &&
      (zlib->state ? inflateReset(zlib) : inflateInit2(zlib, kEitherWindow)) != Z_OK)
    return pbw_fail_memory(error);
  zlib->next_in = (const Bytef*)packed->at;
  zlib->avail_in = (uInt)PBW_MIN(pbw_input_window(packed).size, (size_t)kLargestStep);
  zlib->next_out = (Bytef*)data;
  zlib->avail_out = (uInt)PBW_MIN(capacity, (size_t)kLargestStep);
  int result = inflate(zlib, Z_NO_FLUSH);
  *size = (size_t)((char*)zlib->next_out - data);
  packed->at = (const char*)zlib->next_in;
  self->place = result == Z_STREAM_END ? PBW_AFTER_MEMBER : PBW_IN_MEMBER;
  if (result == Z_MEM_ERROR) return pbw_fail_memory(error);
  if (result == Z_DATA_ERROR || result == Z_NEED_DICT)
    return pbw_fail_packed(packed, zlib->msg ? zlib->msg : "it needs a dictionary", error);
  return result == Z_BUF_ERROR ? pbw_await_packed(packed, error) : PBW_OK;
}

static void free_decoder(void* zlib) {
  inflateEnd(zlib);
  free(zlib);
}

// ---- Recognising ----

static pbw_status sniff_gzip(pbw_input* input, bool* answer, pbw_error** error) {
  (void)error;
  *answer = pbw_input_starts_with(input, "\x1F\x8B\x08", 3);
  return PBW_OK;
}

// The first byte gives the window's size, from 0x08 to the usual 0x78, and the second a checksum.
static bool has_zlib_header(pbw_input* input) {
  return pbw_input_fill(input, 1) && (input->at[0] & 0x8F) == Z_DEFLATED &&
         pbw_input_fill(input, 2) && (input->at[0] << 8 | (uint8_t)input->at[1]) % 31 == 0;
}

static int try_inflating(z_stream* zlib, const char* data, size_t size) {
  zlib->next_in = (const Bytef*)data;
  zlib->avail_in = (uInt)size;
  int result = Z_OK;
  while (result == Z_OK && zlib->avail_in) {
    Bytef discarded[1024];
    zlib->next_out = discarded;
    zlib->avail_out = sizeof discarded;
    result = inflate(zlib, Z_NO_FLUSH);
  }
  zlib->next_out = NULL;
  return result;
}

// Whether the first records are sound, though the last may be cut.
static bool may_be_message(pbw_bytes bytes) {
  const char* at = pbw_find_early_fault(bytes);
  pbw_wire_fault fault = {0};
  if (at) pbw_diagnose_record(at, bytes.data + bytes.size, &fault);
  return !at || fault.is_cut;
}

// Its two-byte header is also a valid field, so a little of it is inflated on trial.
static pbw_status sniff_zlib(pbw_input* input, bool* answer, pbw_error** error) {
  // Other bytes hardly ever inflate as far as the first figure without a fault. But the header of a
  // small window is also how many messages start, and a run of one letter inflates for ever. So
  // there it takes the second figure, and up to the third while the bytes may be a message.
  enum { kConvincingSize = 48, kStep = 256, kLongestTrial = 256 << 10 };
  *answer = false;
  if (!has_zlib_header(input)) return PBW_OK;
  bool is_usual = input->at[0] == 0x78;
  size_t goal = is_usual ? kConvincingSize : kStep;
  size_t tried = 0;
  z_stream zlib = {0};
  int result = inflateInit(&zlib);
  while (result == Z_OK && tried < goal && pbw_input_fill(input, tried + 1)) {
    pbw_bytes window = pbw_input_window(input);
    size_t size = PBW_MIN(window.size, goal) - tried;
    result = try_inflating(&zlib, window.data + tried, size);
    tried += size;
    if (tried == goal && !is_usual && goal < kLongestTrial && may_be_message(window)) goal *= 2;
  }
  inflateEnd(&zlib);
  *answer = result == Z_STREAM_END || (result == Z_OK && tried >= kConvincingSize &&
                                       (is_usual || pbw_find_early_fault(pbw_input_window(input))));
  return result == Z_MEM_ERROR ? pbw_fail_memory(error) : PBW_OK;
}

// ---- Encoding zlib, which cannot be cut into members ----

static int encode(pbw_encoder* self, pbw_bytes bytes, pbw_flush flush) {
  static const int kFlushes[] = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH};
  if (!self->state && !(self->state = calloc(1, sizeof(z_stream)))) return ENOMEM;
  z_stream* zlib = self->state;
  if (!zlib->state && deflateInit(zlib, Z_DEFAULT_COMPRESSION) != Z_OK) return ENOMEM;
  char buffer[16 << 10];
  int failure = 0;
  zlib->next_in = (const Bytef*)bytes.data;
  do {
    uInt step = zlib->avail_in = (uInt)PBW_MIN(bytes.size, (size_t)kLargestStep);
    zlib->next_out = (Bytef*)buffer;
    zlib->avail_out = sizeof buffer;
    deflate(zlib, step < bytes.size ? Z_NO_FLUSH : kFlushes[flush]);
    bytes.size -= step - zlib->avail_in;
    size_t size = sizeof buffer - zlib->avail_out;
    if (size) failure = self->sink.write(self->sink.context, buffer, size);
  } while (!failure && (bytes.size || zlib->avail_out == 0));
  zlib->next_out = NULL;
  return failure;
}

static void free_encoder(void* zlib) {
  deflateEnd(zlib);
  free(zlib);
}

const pbw_codec pbw_gzip_codec = {"gzip",       ".gz .gzip",     sniff_gzip,           decode,
                                  free_decoder, pbw_gzip_encode, pbw_gzip_free_encoder};
const pbw_codec pbw_zlib_codec = {"zlib",       ".zlib .zz .z", sniff_zlib,  decode,
                                  free_decoder, encode,         free_encoder};
