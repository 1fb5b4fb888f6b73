#include "engine/base/pipeline.h"

#include <stdlib.h>

#include "engine/os/thread.h"

// One owner cannot feed more threads than this.
enum { kMostThreads = 16, kSlotsForEachThread = 3, kCacheLine = 64 };

struct pbw_pipeline {
  pbw_pipeline_options options;
  size_t slot_count;
  char* slots;
  size_t helper_count;
  pbw_thread helpers[kMostThreads];
  size_t taken;  // Pieces so far, as are the two counts below.

  pbw_lock lock;  // Over all that follows.
  pbw_condition changed;
  size_t begun;
  size_t submitted;
  bool is_over;
  bool is_done[kMostThreads * kSlotsForEachThread];
};

static void* slot_of(const pbw_pipeline* self, size_t piece) {
  return self->slots + piece % self->slot_count * self->options.slot_size;
}

pbw_pipeline* pbw_pipeline_new(const pbw_pipeline_options* options) {
  pbw_pipeline_options own = *options;
  own.threads = PBW_MIN(PBW_MAX(own.threads, 1), kMostThreads);
  own.slot_size = (own.slot_size / kCacheLine + 2) * kCacheLine;  // So that no two share a line.
  size_t slot_count = own.threads > 1 ? own.threads * kSlotsForEachThread : 1;
  pbw_pipeline* self = calloc(1, sizeof *self + slot_count * own.slot_size);
  if (!self) return NULL;
  *self = (pbw_pipeline){.options = own,
                         .slot_count = slot_count,
                         .slots = (char*)(self + 1),
                         .lock = PBW_LOCK_INIT,
                         .changed = PBW_CONDITION_INIT};
  return self;
}

void pbw_pipeline_free(pbw_pipeline* self) {
  if (!self) return;
  pbw_lock_take(&self->lock);
  self->is_over = true;
  pbw_condition_wake_all(&self->changed);
  pbw_lock_release(&self->lock);
  for (size_t i = 0; i < self->helper_count; i++) pbw_thread_join(self->helpers[i]);
  for (size_t i = 0; i < self->slot_count; i++) self->options.free_slot(slot_of(self, i));
  free(self);
}

// Starts and ends with the lock held.
static void work_or_wait(pbw_pipeline* self) {
  if (self->begun == self->submitted) {
    pbw_condition_wait(&self->changed, &self->lock);
    return;
  }
  size_t piece = self->begun++;
  pbw_lock_release(&self->lock);
  self->options.work(slot_of(self, piece));
  pbw_lock_take(&self->lock);
  self->is_done[piece % self->slot_count] = true;
  pbw_condition_wake_all(&self->changed);
}

static void* help(void* context) {
  pbw_pipeline* self = context;
  pbw_lock_take(&self->lock);
  while (!self->is_over) work_or_wait(self);
  pbw_lock_release(&self->lock);
  return NULL;
}

void* pbw_pipeline_vacant(pbw_pipeline* self) {
  return self->submitted - self->taken < self->slot_count ? slot_of(self, self->submitted) : NULL;
}

void pbw_pipeline_submit(pbw_pipeline* self) {
  assert(pbw_pipeline_vacant(self));
  pbw_lock_take(&self->lock);
  self->is_done[self->submitted++ % self->slot_count] = false;
  bool wants_help = self->submitted - self->begun > 1;
  pbw_condition_wake_all(&self->changed);
  pbw_lock_release(&self->lock);
  if (wants_help && self->helper_count + 1 < self->options.threads) {
    self->helper_count +=
        !pbw_thread_start(&self->helpers[self->helper_count], self->options.stack_size, help, self);
  }
}

void* pbw_pipeline_take(pbw_pipeline* self) {
  if (self->taken == self->submitted) return NULL;
  pbw_lock_take(&self->lock);
  while (!self->is_done[self->taken % self->slot_count]) work_or_wait(self);
  pbw_lock_release(&self->lock);
  return slot_of(self, self->taken++);
}
