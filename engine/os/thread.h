// Threads, and a lock with a condition to wait for.
#ifndef ENGINE_OS_THREAD_H
#define ENGINE_OS_THREAD_H

#include <pthread.h>

#include "pbwalk/base.h"

typedef pthread_t pbw_thread;
typedef pthread_mutex_t pbw_lock;
typedef pthread_cond_t pbw_condition;

#define PBW_LOCK_INIT PTHREAD_MUTEX_INITIALIZER
#define PBW_CONDITION_INIT PTHREAD_COND_INITIALIZER

// Returns 0 or an errno value. The thread takes none of the signals that are sent to the process.
int pbw_thread_start(pbw_thread* thread, size_t stack_size, void* (*run)(void*), void* context);
void pbw_thread_join(pbw_thread thread);

void pbw_lock_take(pbw_lock* lock);
void pbw_lock_release(pbw_lock* lock);

// Each may return early.
void pbw_condition_wait(pbw_condition* condition, pbw_lock* lock);
void pbw_condition_wait_briefly(pbw_condition* condition, pbw_lock* lock);  // A tenth of a second.
void pbw_condition_wake_all(pbw_condition* condition);

// Those that this process may use. At least 1.
size_t pbw_core_count(void);
// Changes in the child of a fork, which has none of its parent's other threads.
long pbw_process_id(void);

#endif
