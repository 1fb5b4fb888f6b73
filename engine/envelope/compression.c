#include "engine/envelope/compression.h"

#include <inttypes.h>

#include "engine/base/limits.h"
#include "engine/wire/wire.h"

enum {
  kGzipWindow = MAX_WBITS + 16,
  kEitherWindow = MAX_WBITS + 32,
  kLargestStep = 1 << 20,  // zlib counts in 32 bits.
  // Every input counts as this much longer. A file of zeros inflates 1,030 times, so at the default
  // limit it passes up to about 2 GiB, the size of the largest usual message.
  kHeadStart = 2 << 20,
};

pbw_status pbw_inflater_init(pbw_inflater* inflater, pbw_input* packed, uint64_t max_expansion,
                             pbw_error** error) {
  *inflater = (pbw_inflater){.packed = packed, .max_expansion = max_expansion};
  return inflateInit2(&inflater->zlib, kEitherWindow) == Z_OK ? PBW_OK : pbw_fail_memory(error);
}

void pbw_inflater_restart(pbw_inflater* inflater, pbw_input* packed) {
  inflateReset(&inflater->zlib);
  inflater->packed = packed;
  inflater->is_between_members = false;
}

void pbw_inflater_free(pbw_inflater* inflater) { inflateEnd(&inflater->zlib); }

// Passes the zeros that tape formats pad with. False at the end.
static bool find_member(pbw_input* packed) {
  while (pbw_input_fill(packed, 1) && *packed->at == 0) packed->at++;
  return packed->at < packed->end;
}

static bool may_start_member(uint8_t byte) { return byte == 0x1F || (byte & 0x8F) == Z_DEFLATED; }

static pbw_status inflate_step(pbw_inflater* self, char* data, size_t capacity, size_t* size,
                               pbw_error** error) {
  pbw_input* packed = self->packed;
  z_stream* zlib = &self->zlib;
  zlib->next_in = (const Bytef*)packed->at;
  zlib->avail_in = (uInt)PBW_MIN(pbw_input_window(packed).size, (size_t)kLargestStep);
  zlib->next_out = (Bytef*)data;
  zlib->avail_out = (uInt)PBW_MIN(capacity, (size_t)kLargestStep);
  int result = inflate(zlib, Z_NO_FLUSH);
  *size = (size_t)((char*)zlib->next_out - data);
  self->produced += *size;
  self->consumed += (uint64_t)((const char*)zlib->next_in - packed->at);
  packed->at = (const char*)zlib->next_in;
  pbw_input_trim(packed);

  if (result == Z_MEM_ERROR) return pbw_fail_memory(error);
  if (result == Z_DATA_ERROR || result == Z_NEED_DICT) {
    return pbw_fail(error, PBW_ERROR_DATA,
                    "the compressed data is corrupt within its first %" PRIu64 " bytes: %s",
                    pbw_input_offset(packed), zlib->msg ? zlib->msg : "it needs a dictionary");
  }
  if (self->produced / self->max_expansion > self->consumed + kHeadStart) {
    pbw_status status =
        pbw_fail(error, PBW_ERROR_LIMIT, "the compressed data inflates more than %" PRIu64 " times",
                 self->max_expansion);
    return pbw_advise_limit(error, status, "max_expansion");
  }
  self->is_between_members = result == Z_STREAM_END;
  if (result == Z_BUF_ERROR && !pbw_input_fill(packed, 1)) {
    PBW_TRY(pbw_input_take_failure(packed, error));
    return pbw_fail(error, PBW_ERROR_DATA, "the compressed data is cut after %" PRIu64 " bytes",
                    pbw_input_offset(packed));
  }
  return PBW_OK;
}

pbw_status pbw_inflater_read(void* inflater, char* data, size_t capacity, size_t* size,
                             pbw_error** error) {
  pbw_inflater* self = inflater;
  *size = 0;
  while (*size == 0) {
    if (self->is_between_members) {
      if (!find_member(self->packed)) return pbw_input_take_failure(self->packed, error);
      if (!may_start_member((uint8_t)*self->packed->at)) {
        return pbw_fail(error, PBW_ERROR_DATA,
                        "the compressed data is whole, but something else follows its %" PRIu64
                        " bytes",
                        pbw_input_offset(self->packed));
      }
      pbw_inflater_restart(self, self->packed);
    }
    PBW_TRY(inflate_step(self, data, capacity, size, error));
  }
  return PBW_OK;
}

pbw_status pbw_inflate_whole(pbw_bytes packed, uint64_t max_expansion, pbw_out* out,
                             pbw_error** error) {
  pbw_input input;
  pbw_input_init_whole(&input, NULL, packed);
  pbw_inflater inflater;
  pbw_status status = pbw_inflater_init(&inflater, &input, max_expansion, error);
  for (size_t size = 1; status == PBW_OK && size && !out->failure; out->at += size) {
    char* room = pbw_out_reserve(out, PBW_OUT_RESERVE_MAX);
    status = pbw_inflater_read(&inflater, room, (size_t)(out->end - room), &size, error);
  }
  pbw_inflater_free(&inflater);
  return status;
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

pbw_status pbw_starts_as_zlib(pbw_input* input, bool* answer, pbw_error** error) {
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

pbw_status pbw_deflater_init(pbw_deflater* deflater, pbw_compression compression,
                             const pbw_sink* sink, pbw_error** error) {
  *deflater = (pbw_deflater){.sink = *sink};
  int window = compression == PBW_COMPRESSION_GZIP ? kGzipWindow : MAX_WBITS;
  int result = deflateInit2(&deflater->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window, 8,
                            Z_DEFAULT_STRATEGY);
  return result == Z_OK ? PBW_OK : pbw_fail_memory(error);
}

void pbw_deflater_free(pbw_deflater* deflater) { deflateEnd(&deflater->zlib); }

static int drain(pbw_deflater* self, int flush) {
  char buffer[16 << 10];
  int failure = 0;
  do {
    self->zlib.next_out = (Bytef*)buffer;
    self->zlib.avail_out = sizeof buffer;
    deflate(&self->zlib, flush);
    size_t size = sizeof buffer - self->zlib.avail_out;
    if (size) failure = self->sink.write(self->sink.context, buffer, size);
  } while (!failure && self->zlib.avail_out == 0);
  self->zlib.next_out = NULL;
  return failure;
}

int pbw_deflater_write(void* deflater, const char* data, size_t size) {
  pbw_deflater* self = deflater;
  int failure = 0;
  for (size_t done = 0; done < size && !failure; done += kLargestStep) {
    self->zlib.next_in = (const Bytef*)data + done;
    self->zlib.avail_in = (uInt)PBW_MIN(size - done, (size_t)kLargestStep);
    failure = drain(self, Z_NO_FLUSH);
  }
  return failure;
}

int pbw_deflater_flush(pbw_deflater* deflater) { return drain(deflater, Z_SYNC_FLUSH); }

int pbw_deflater_finish(pbw_deflater* deflater) { return drain(deflater, Z_FINISH); }
