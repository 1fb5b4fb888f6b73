#include "engine/query/machine/ring.h"

#include <stdlib.h>

#include "engine/os/thread.h"

struct pbw_ring {
  pbw_ring_job job;
  size_t place_count;
  size_t helper_count;
  pbw_thread* helpers;

  pbw_lock lock;  // Over all that follows.
  pbw_condition changed;
  size_t change_count;  // Atomic.
  size_t sleeper_count;
  size_t filled;  // How many places ever were.
  size_t used;
  bool is_in_use;  // The place after those.
  bool is_filling;
  bool is_dry;
  bool was_drained;
  bool is_over;
  bool is_ready[];
};

// All of these start and end with the lock held.

static void announce(pbw_ring* self) {
  __atomic_fetch_add(&self->change_count, 1, __ATOMIC_RELAXED);
  if (self->sleeper_count) pbw_condition_wake_all(&self->changed);
}

// A place is filled in less time than it takes to sleep and wake, so this first looks for a while.
static void await_change(pbw_ring* self) {
  enum { kLooks = 1 << 10 };
  size_t seen = __atomic_load_n(&self->change_count, __ATOMIC_RELAXED);
  pbw_lock_release(&self->lock);
  for (size_t i = 0; i < kLooks && __atomic_load_n(&self->change_count, __ATOMIC_RELAXED) == seen;
       i++)
    pbw_thread_pause();
  pbw_lock_take(&self->lock);
  if (__atomic_load_n(&self->change_count, __ATOMIC_RELAXED) != seen) return;
  self->sleeper_count++;
  pbw_condition_wait(&self->changed, &self->lock);
  self->sleeper_count--;
}

static void work_or_wait(pbw_ring* self) {
  if (self->is_filling || self->is_dry || self->filled - self->used == self->place_count) {
    await_change(self);
    return;
  }
  size_t place = self->filled % self->place_count;
  self->is_filling = true;
  pbw_lock_release(&self->lock);
  bool is_full = self->job.fill(self->job.context, place);
  pbw_lock_take(&self->lock);
  self->is_filling = false;
  self->is_dry = !is_full;
  self->filled += is_full;
  announce(self);
  if (!is_full) return;
  pbw_lock_release(&self->lock);
  self->job.work(self->job.context, place);
  pbw_lock_take(&self->lock);
  self->is_ready[place] = true;
  announce(self);
}

static void* help(void* context) {
  pbw_ring* self = context;
  pbw_lock_take(&self->lock);
  while (!self->is_over) work_or_wait(self);
  pbw_lock_release(&self->lock);
  return NULL;
}

pbw_ring* pbw_ring_new(const pbw_ring_job* job, size_t place_count, size_t helper_count,
                       size_t stack_size) {
  pbw_ring* self = calloc(1, sizeof *self + place_count);
  pbw_thread* helpers = calloc(helper_count, sizeof *helpers);
  if (!self || !helpers) {
    free(self);
    free(helpers);
    return NULL;
  }
  *self = (pbw_ring){.job = *job,
                     .place_count = place_count,
                     .helpers = helpers,
                     .lock = PBW_LOCK_INIT,
                     .changed = PBW_CONDITION_INIT};
  while (self->helper_count < helper_count &&
         pbw_thread_start(&helpers[self->helper_count], stack_size, help, self) == 0) {
    self->helper_count++;
  }
  return self;
}

void pbw_ring_free(pbw_ring* self) {
  if (!self) return;
  pbw_lock_take(&self->lock);
  self->is_over = true;
  announce(self);
  pbw_lock_release(&self->lock);
  for (size_t i = 0; i < self->helper_count; i++) pbw_thread_join(self->helpers[i]);
  free(self->helpers);
  free(self);
}

bool pbw_ring_next(pbw_ring* self, size_t* place) {
  pbw_lock_take(&self->lock);
  if (self->is_in_use) self->is_ready[self->used++ % self->place_count] = false;
  if (self->was_drained) self->is_dry = false;
  announce(self);
  *place = self->used % self->place_count;
  while (!self->is_ready[*place] && !(self->is_dry && self->filled == self->used))
    work_or_wait(self);
  bool is_ready = self->is_in_use = self->is_ready[*place];
  self->was_drained = !is_ready;
  pbw_lock_release(&self->lock);
  return is_ready;
}
