#include "engine/tensor/checksum.h"

#include <inttypes.h>

#include "engine/lex/chars.h"
#include "engine/view/memo.h"

typedef struct known_file {
  bool is_hashed;
  char digits[PBW_CHECKSUM_DIGITS];
} known_file;

void pbw_checksum_finish(SHA1_CTX* hash, char digits[PBW_CHECKSUM_DIGITS]) {
  uint8_t digest[SHA1_DIGEST_LENGTH];
  SHA1Final(digest, hash);
  for (size_t i = 0; i < PBW_CHECKSUM_DIGITS; i++)
    digits[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 15];
}

static PBW_NOINLINE pbw_status hash_file(pbw_reader* reader, const pbw_view* tensor,
                                         pbw_bytes location, int fd, uint64_t size,
                                         known_file* file) {
  SHA1_CTX hash;
  SHA1Init(&hash);
  char block[16 << 10];
  for (uint64_t at = 0; at < size; at += sizeof block) {
    size_t step = PBW_MIN(size - at, sizeof block);
    PBW_TRY(pbw_external_read(reader, tensor, location, fd, at, block, step));
    // Whoever set the pace reports that it has stopped.
    if (pbw_pace_pass(&reader->pace, step, NULL) != PBW_OK) return PBW_OK;
    SHA1Update(&hash, (const uint8_t*)block, step);
  }
  pbw_checksum_finish(&hash, file->digits);
  file->is_hashed = true;
  return PBW_OK;
}

pbw_status pbw_checksum_verify(pbw_reader* reader, const pbw_view* tensor,
                               const pbw_external* external, int fd) {
  pbw_bytes stated = external->checksum;
  if (!stated.size) return PBW_OK;
  pbw_file_info info;
  int failure = pbw_fd_info(fd, &info);
  if (failure) return pbw_fail_errno(reader->error, failure, "read external data", NULL);
  const char* topic = pbw_arena_format(&reader->kept, "SHA-1 %" PRIx64, pbw_file_version(&info));
  known_file* file = topic ? pbw_memo_of_reader(reader, topic, sizeof *file) : NULL;
  if (!file) return pbw_reader_fail_memory(reader);
  if (!file->is_hashed) PBW_TRY(hash_file(reader, tensor, external->location, fd, info.size, file));
  if (!file->is_hashed) return PBW_OK;
  bool is_same = stated.size == PBW_CHECKSUM_DIGITS;
  for (size_t i = 0; is_same && i < stated.size; i++)
    is_same = pbw_to_lower(stated.data[i]) == file->digits[i];
  if (is_same) return PBW_OK;
  return pbw_reader_fail_in(
      reader, PBW_ERROR_DATA, tensor,
      "external data \"%.*s\" has the SHA-1 %.*s, but the checksum is \"%.*s\"",
      PBW_QUOTE(external->location), PBW_CHECKSUM_DIGITS, file->digits, PBW_QUOTE(stated));
}
