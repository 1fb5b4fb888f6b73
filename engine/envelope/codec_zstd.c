// Zstandard, one frame after another.
#include <errno.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "engine/base/limits.h"
#include "engine/envelope/codec.h"
#include "engine/wire/wire.h"

static const char kMagic[] = "\x28\xB5\x2F\xFD";

// Such a frame holds data of some tool's, as pzstd writes before each real one.
static bool may_start_skippable(char byte) { return (byte & 0xF0) == 0x50; }

static bool may_start_frame(char byte) { return byte == *kMagic || may_start_skippable(byte); }

static pbw_status sniff(pbw_input* input, bool* answer, pbw_error** error) {
  (void)error;
  enum { kSkippableHeaderSize = 8, kLongestSkip = 64 << 10 };
  *answer = false;
  if (pbw_input_starts_with(input, kMagic, 4)) {
    // The mark is also a field and the start of another.
    pbw_input_fill(input, 32);
    pbw_bytes bytes = pbw_input_window(input);
    size_t size =
        pbw_find_early_fault(bytes) ? 0 : ZSTD_findFrameCompressedSize(bytes.data, bytes.size);
    *answer = !ZSTD_isError(size);
  } else if (pbw_input_fill(input, 1) && may_start_skippable(*input->at) &&
             pbw_input_fill(input, kSkippableHeaderSize) &&
             (pbw_load32(input->at) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
    size_t end = kSkippableHeaderSize + (size_t)pbw_load32(input->at + 4);
    *answer = end < kLongestSkip && pbw_input_fill(input, end + 4) &&
              memcmp(input->at + end, kMagic, 4) == 0;
  }
  return PBW_OK;
}

// The frame says how much history to keep, and that must fit in memory.
static bool start_decoding(pbw_decoder* self) {
  if (!(self->state = ZSTD_createDCtx())) return false;
  ZSTD_bounds bounds = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax);
  int bits = 63 - __builtin_clzll(self->max_memory | 1);
  ZSTD_DCtx_setParameter(self->state, ZSTD_d_windowLogMax,
                         PBW_MAX(bounds.lowerBound, PBW_MIN(bits, bounds.upperBound)));
  return true;
}

static pbw_status decode(pbw_decoder* self, char* data, size_t capacity, size_t* size,
                         pbw_error** error) {
  pbw_input* packed = &self->packed;
  if (self->place == PBW_AFTER_MEMBER) PBW_TRY(pbw_find_member(packed, may_start_frame, error));
  if (!self->state && !start_decoding(self)) return pbw_fail_memory(error);
  if (self->place != PBW_IN_MEMBER) ZSTD_DCtx_reset(self->state, ZSTD_reset_session_only);
  ZSTD_inBuffer in = {packed->at, pbw_input_window(packed).size, 0};
  // In steps, so that the limit on expansion is looked at.
  ZSTD_outBuffer out = {data, PBW_MIN(capacity, (size_t)1 << 20), 0};
  size_t result = ZSTD_decompressStream(self->state, &out, &in);
  packed->at += in.pos;
  *size = out.pos;
  self->place = result == 0 ? PBW_AFTER_MEMBER : PBW_IN_MEMBER;
  switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
      return result && !in.pos && !out.pos ? pbw_await_packed(packed, error) : PBW_OK;
    case ZSTD_error_memory_allocation:
      return pbw_fail_memory(error);
    case ZSTD_error_frameParameter_windowTooLarge:
      if (self->max_memory >> 31) break;
      return pbw_fail_budget(error, &(pbw_budget){.limit = self->max_memory, .over_limit = true});
    default:
      break;
  }
  return pbw_fail_packed(packed, ZSTD_getErrorName(result), error);
}

static void free_decoder(void* state) { ZSTD_freeDCtx(state); }

static int encode(pbw_encoder* self, pbw_bytes bytes, pbw_flush flush) {
  static const ZSTD_EndDirective kFlushes[] = {ZSTD_e_continue, ZSTD_e_flush, ZSTD_e_end};
  if (!self->state) {
    if (!(self->state = ZSTD_createCCtx())) return ENOMEM;
    ZSTD_CCtx_setParameter(self->state, ZSTD_c_checksumFlag, 1);
  }
  char buffer[16 << 10];
  ZSTD_inBuffer in = {bytes.data, bytes.size, 0};
  int failure = 0;
  for (size_t left = 1; !failure && (in.pos < in.size || (flush && left));) {
    ZSTD_outBuffer out = {buffer, sizeof buffer, 0};
    left = ZSTD_compressStream2(self->state, &out, &in, kFlushes[flush]);
    if (ZSTD_isError(left)) return ENOMEM;  // Nothing else can fail.
    if (out.pos) failure = self->sink.write(self->sink.context, buffer, out.pos);
  }
  return failure;
}

static void free_encoder(void* state) { ZSTD_freeCCtx(state); }

const pbw_codec pbw_zstd_codec = {"zstd",       ".zst .zstd", sniff,       decode,
                                  free_decoder, encode,       free_encoder};
