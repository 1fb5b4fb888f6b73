// Writes what relocate.c planned, a block at a time.
#include "engine/tensor/relocate.h"

enum { kBlock = 1 << 20 };

typedef struct copier {
  pbw_relocation* plan;
  pbw_out* out;
  SHA1_CTX* hash;  // Or NULL.
  char* block;
} copier;

static pbw_status put(const copier* self, const char* data, uint64_t size) {
  pbw_relocation* plan = self->plan;
  for (size_t step; size && !self->out->failure; data += step, size -= step) {
    step = PBW_MIN(size, (uint64_t)kBlock);
    if (self->hash) SHA1Update(self->hash, (const uint8_t*)data, step);
    pbw_out_write(self->out, data, step);
    pbw_release_pages_behind(&plan->releaser, data);
    if (step == kBlock && plan->poll.should_stop && plan->poll.should_stop(plan->poll.context))
      return pbw_fail(plan->reader->error, PBW_ERROR_CANCELLED, "the job was cancelled");
  }
  return self->out->failure ? pbw_out_finish(self->out, plan->reader->error) : PBW_OK;
}

// As bytes, so that even a type that cannot be decoded is moved.
static pbw_status copy_external(const copier* self, const pbw_piece* piece, pbw_external* file) {
  pbw_reader* reader = self->plan->reader;
  int fd;
  PBW_TRY(pbw_external_open(reader, piece->tensor, self->plan->model_path, file, &fd));
  pbw_status status = PBW_OK;
  for (uint64_t at = 0; status == PBW_OK && at < piece->size; at += kBlock) {
    size_t step = PBW_MIN(piece->size - at, (uint64_t)kBlock);
    status = pbw_external_read(reader, piece->tensor, file->location, fd, file->offset + at,
                               self->block, step);
    if (status == PBW_OK) status = put(self, self->block, step);
  }
  pbw_fd_close(fd);
  return status;
}

static pbw_status copy_stored(const copier* self, const pbw_view* tensor) {
  pbw_reader* reader = self->plan->reader;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_elements elements;
  pbw_status status = pbw_elements_open(reader, &reader->scratch, tensor, NULL, &elements);
  for (size_t count = 1; status == PBW_OK && count;) {
    pbw_bytes units;
    status = pbw_elements_read_units(&elements, &units, &count);
    if (status == PBW_OK) status = put(self, units.data, units.size);
  }
  pbw_elements_close(&elements);
  pbw_arena_release(&reader->scratch, mark);
  return status;
}

static pbw_status copy_piece(const copier* self, const pbw_piece* piece) {
  if (!piece->tensor) return put(self, piece->data, piece->size);
  pbw_external file;
  PBW_TRY(pbw_external_describe(self->plan->reader, piece->tensor, &file));
  return file.location.data ? copy_external(self, piece, &file) : copy_stored(self, piece->tensor);
}

static pbw_status copy_all(copier self, const pbw_pieces* pieces, bool aligns) {
  pbw_relocation* plan = self.plan;
  plan->releaser = pbw_page_releaser_of(plan->mapping);
  if (!(self.block = pbw_arena_alloc(&plan->arena, kBlock)))
    return pbw_reader_fail_memory(plan->reader);
  uint64_t offset = 0;
  for (size_t i = 0; i < pieces->count; i++) {
    size_t padding = aligns ? pbw_external_padding(offset) : 0;
    PBW_TRY(put(&self, memset(self.block, 0, padding), padding));
    PBW_TRY(copy_piece(&self, &pieces->items[i]));
    offset += padding + pieces->items[i].size;
  }
  return PBW_OK;
}

pbw_status pbw_relocation_write_data(pbw_relocation* self, pbw_out* out) {
  SHA1_CTX hash;
  SHA1Init(&hash);
  PBW_TRY(
      copy_all((copier){self, out, self->has_checksum ? &hash : NULL, NULL}, &self->outside, true));
  pbw_checksum_finish(&hash, self->checksum);
  return PBW_OK;
}

pbw_status pbw_relocation_write_message(pbw_relocation* self, pbw_out* out) {
  return copy_all((copier){self, out, NULL, NULL}, &self->message, false);
}
