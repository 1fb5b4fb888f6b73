#include "engine/os/thread.h"

#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

int pbw_thread_start(pbw_thread* thread, size_t stack_size, void* (*run)(void*), void* context) {
  static const int kFaults[] = {SIGBUS, SIGSEGV, SIGFPE, SIGILL};
  sigset_t blocked, former;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof kFaults / sizeof *kFaults; i++) sigdelset(&blocked, kFaults[i]);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_sigmask(SIG_SETMASK, &blocked, &former);
  int failure = pthread_create(thread, &attributes, run, context);
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  pthread_attr_destroy(&attributes);
  return failure;
}

void pbw_thread_join(pbw_thread thread) { pthread_join(thread, NULL); }

void pbw_lock_take(pbw_lock* lock) { pthread_mutex_lock(lock); }
void pbw_lock_release(pbw_lock* lock) { pthread_mutex_unlock(lock); }

void pbw_condition_wait(pbw_condition* condition, pbw_lock* lock) {
  pthread_cond_wait(condition, lock);
}

void pbw_condition_wait_briefly(pbw_condition* condition, pbw_lock* lock) {
  enum { kSecond = 1000000000 };
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_nsec += kSecond / 10;
  end.tv_sec += end.tv_nsec / kSecond;
  end.tv_nsec %= kSecond;
  pthread_cond_timedwait(condition, lock, &end);
}

void pbw_condition_wake_all(pbw_condition* condition) { pthread_cond_broadcast(condition); }

size_t pbw_core_count(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

long pbw_process_id(void) { return getpid(); }
