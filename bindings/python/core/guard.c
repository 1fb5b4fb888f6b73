// The guard that lets calls release the GIL.
#include "bindings/python/core/core.h"

static void free_guarded(PyObject* object) {
  core_guarded* guarded = (core_guarded*)object;
  if (guarded->destroy && !core_is_abandoned(guarded)) guarded->destroy(guarded->pointer);
  if (guarded->lock) PyThread_free_lock(guarded->lock);
  core_free_object(object);
}

PyType_Spec core_guarded_spec = {
    .name = "pbwalk._core.Guarded",
    .basicsize = sizeof(core_guarded),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, free_guarded}, {0, NULL}},
};

PyObject* core_guarded_new(void* pointer, void (*destroy)(void* pointer)) {
  core_guarded* guarded = (core_guarded*)PyType_GenericAlloc(core.guarded_type, 0);
  if (!guarded) {
    destroy(pointer);
    return NULL;
  }
  guarded->pointer = pointer;
  guarded->destroy = destroy;
  return (PyObject*)guarded;
}

core_guarded* core_guarded_of(PyObject* object, void (*destroy)(void* pointer)) {
  core_guarded* guarded = (core_guarded*)object;
  if (Py_IS_TYPE(object, core.guarded_type) && guarded->destroy == destroy) {
    return core_may_use(guarded) ? guarded : NULL;
  }
  PyErr_SetString(PyExc_TypeError, "wrong kind of pbwalk object");
  return NULL;
}

static bool is_used_here(const core_guarded* guarded) {
  return guarded->user && guarded->user == PyThread_get_thread_ident();
}

static void wait_a_while(const core_guarded* guarded) {
  PyThread_type_lock lock = guarded->lock;
  PyThreadState* thread = PyEval_SaveThread();
  PY_TIMEOUT_T microseconds = (PY_TIMEOUT_T)kMillisecondsBetweenSignals * 1000;
  if (PyThread_acquire_lock_timed(lock, microseconds, true) == PY_LOCK_ACQUIRED) {
    PyThread_release_lock(lock);
  }
  PyEval_RestoreThread(thread);
}

static bool refuse(const char* reason) {
  PyErr_SetString(PyExc_RuntimeError, reason);
  return false;
}

bool core_may_use(core_guarded* guarded) {
  while (guarded->user) {
    if (core_is_abandoned(guarded)) {
      return refuse(
          "another thread was using this when the process forked, so the child cannot; "
          "give that thread a copy() of the message, or open the file in the child");
    }
    if (is_used_here(guarded)) {
      return refuse("a signal handler cannot use what the interrupted call is using");
    }
    wait_a_while(guarded);
    if (PyErr_CheckSignals() < 0) return false;
  }
  return true;
}

void core_wait(core_guarded* guarded) {
  while (guarded && guarded->user && !core_is_abandoned(guarded) && !is_used_here(guarded)) {
    wait_a_while(guarded);
  }
}

// One from before a fork is left alone, since a thread that was only waiting may hold it.
static bool make_lock(core_guarded* guarded) {
  if (guarded->lock && guarded->forks == core.forks) return true;
  guarded->forks = core.forks;
  guarded->lock = PyThread_allocate_lock();
  if (!guarded->lock) PyErr_NoMemory();
  return guarded->lock != NULL;
}

static Py_ssize_t member_count(const core_section* section) {
  return 2 + (section->operands ? PyTuple_Size(section->operands) : 0);
}

// May be NULL.
static core_guarded* member(const core_section* section, Py_ssize_t index) {
  if (index < 2) return index ? section->second : section->first;
  core_message* message = core_message_of(PyTuple_GetItem(section->operands, index - 2));
  return message ? core_guard(message) : NULL;
}

bool core_begin(core_section* section, size_t work) {
  Py_ssize_t count = member_count(section);
  // All are taken at once, so that two threads cannot each hold a part.
  for (bool has_waited = true; has_waited;) {
    has_waited = false;
    for (Py_ssize_t i = 0; i < count; i++) {
      core_guarded* each = member(section, i);
      if (!each || !each->user) continue;
      if (!core_may_use(each)) return false;
      has_waited = true;
    }
  }
  if (work < kLongInput) return true;
  for (Py_ssize_t i = 0; i < count; i++) {
    core_guarded* each = member(section, i);
    if (each && !make_lock(each)) return false;
  }
  for (Py_ssize_t i = 0; i < count; i++) {
    core_guarded* each = member(section, i);
    if (!each || each->user) continue;
    each->user = PyThread_get_thread_ident();
    PyThread_acquire_lock(each->lock, WAIT_LOCK);
  }
  section->thread = PyEval_SaveThread();
  return true;
}

bool core_enter(core_section* section, core_guarded* first, core_guarded* second) {
  *section = (core_section){.first = first, .second = second};
  return core_begin(section, kLongInput);
}

void core_leave(core_section* section) {
  if (!section->thread) return;
  PyEval_RestoreThread(section->thread);
  for (Py_ssize_t i = member_count(section); i-- > 0;) {
    core_guarded* each = member(section, i);
    if (!each || !each->user) continue;
    each->user = 0;
    PyThread_release_lock(each->lock);
  }
}

static void set_polls(const core_section* section, const pbw_poll* poll) {
  pbw_message_set_poll(((core_message*)section->first)->handle, poll);
  if (section->second) pbw_message_set_poll(((core_message*)section->second)->handle, poll);
}

void core_watch_section(core_watch* watch, const core_section* section) {
  core_watch_signals(&watch->signals, section->thread);
  watch->poll = (pbw_poll){core_should_stop, &watch->signals};
  set_polls(section, &watch->poll);
}

void core_leave_watched(core_section* section) {
  set_polls(section, NULL);
  core_leave(section);
}
