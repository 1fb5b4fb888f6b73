#include "engine/format/common/batches.h"

#include "engine/base/pipeline.h"

enum { kBatchSize = 64 << 10, kMostMemory = 32 << 20 };

typedef struct batch {
  pbw_batch_writer* write;  // NULL until the slot is first used.
  const void* context;
  pbw_cursor cursor;
  pbw_omissions tally;
  bool has_failed;
  pbw_budget budget;
  pbw_reader reader;
  pbw_out out;
} batch;

static void write_batch(void* slot) {
  batch* self = slot;
  pbw_cursor cursor = self->cursor;
  self->tally = (pbw_omissions){0};
  self->out.at = self->out.begin;
  pbw_status status = self->write(self->context, &self->reader, &self->out, &cursor, &self->tally);
  self->has_failed = status != PBW_OK || self->out.failure;
  pbw_reader_reset(&self->reader);
}

static void free_batch(void* slot) {
  batch* self = slot;
  if (!self->write) return;
  pbw_out_free(&self->out);
  pbw_reader_free(&self->reader);
}

static const char* cut_run(const pbw_cursor* rest) {
  if (rest->run_end - rest->run <= kBatchSize) return rest->run_end;
  const char* end = rest->run + kBatchSize;
  bool has_varints = PBW_TAG_WIRE_TYPE(rest->field->tag) == PBW_WIRE_VARINT;
  while (has_varints && end < rest->run_end && (end[-1] & 0x80)) end++;
  return end;
}

static const char* cut_records(const pbw_cursor* rest) {
  const char* end = rest->at;
  while (end < rest->end && end - rest->at < kBatchSize) {
    pbw_prefetch_ahead(end);
    const char* next = pbw_read_record(end, rest->end, &(pbw_record){0});
    if (!next || next - end >= PBW_LEAST_BATCHED) break;
    end = next;
  }
  return end;
}

// Takes the next batch off `rest`. False if there is none.
static bool cut(pbw_cursor* rest, bool is_run, pbw_cursor* part) {
  *part = (pbw_cursor){.field = rest->field};
  if (is_run) {
    part->run = rest->run;
    part->run_end = rest->run = cut_run(rest);
  } else {
    part->at = rest->at;
    part->end = rest->at = cut_records(rest);
  }
  return part->run != part->run_end || part->at != part->end;
}

static void prepare(batch* self, const pbw_reader* reader) {
  pbw_budget_init(&self->budget, PBW_MIN(reader->limits.max_memory, (uint64_t)kMostMemory));
  pbw_reader_init(&self->reader, &reader->limits, &self->budget);
  self->reader.use_hints = reader->use_hints;
  pbw_out_init_memory(&self->out, &self->budget);
}

void pbw_write_batches(pbw_reader* reader, pbw_out* out, pbw_cursor* cursor, pbw_omissions* tally,
                       pbw_batch_writer* write, const void* context) {
  pbw_pipeline* pipeline = pbw_pipeline_new(&(pbw_pipeline_options){
      reader->threads, pbw_stack_size(&reader->limits), sizeof(batch), write_batch, free_batch});
  bool is_run = cursor->run != cursor->run_end, is_sound = pipeline != NULL;
  pbw_cursor rest = *cursor;
  while (is_sound && !out->failure) {
    batch* next = pbw_pipeline_vacant(pipeline);
    if (next && cut(&rest, is_run, &next->cursor)) {
      if (!next->write) prepare(next, reader);
      next->write = write;
      next->context = context;
      pbw_pipeline_submit(pipeline);
      continue;
    }
    const batch* done = pbw_pipeline_take(pipeline);
    if (!done || !(is_sound = !done->has_failed)) break;
    pbw_out_write(out, done->out.begin, pbw_out_bytes(&done->out).size);
    tally->dropped += done->tally.dropped;
    tally->unresolved += done->tally.unresolved;
    if (is_run) {
      cursor->run = done->cursor.run_end;
    } else {
      cursor->at = done->cursor.end;
    }
  }
  pbw_pipeline_free(pipeline);
  if (!is_sound) reader->threads = 1;
}
