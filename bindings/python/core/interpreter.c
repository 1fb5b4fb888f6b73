// Living with the interpreter: which one may import the module, its signals, and objects that the
// engine gives back without the GIL.
#include <pthread.h>

#include "bindings/python/core/core.h"

// ---- Which interpreter ----

// Calls functions only. The macros of the stable ABI assume another layout of objects.
bool core_check_build(void) {
  PyObject* flags = PySys_GetObject("abiflags");
  const char* text = flags ? PyUnicode_AsUTF8AndSize(flags, NULL) : "";
  if (text && strchr(text, 't')) {
    PyErr_SetString(PyExc_ImportError,
                    "pbwalk does not run on a free-threaded build of CPython, which lacks the "
                    "stable ABI; use a build with the GIL");
    return false;
  }
  return text != NULL;
}

static void count_fork(void) { core.forks++; }

static void give_up_claim(PyObject* Py_UNUSED(capsule)) { core.interpreter = NULL; }

static bool prepare_process(void) {
  pbw_catalog* catalog = NULL;
  if (pbw_catalog_new(&catalog, NULL) != PBW_OK || pthread_atfork(NULL, NULL, count_fork) != 0) {
    pbw_catalog_free(catalog);
    PyErr_NoMemory();
    return false;
  }
  core.catalog = catalog;
  return true;
}

bool core_claim_interpreter(void) {
  PyInterpreterState* interpreter = PyInterpreterState_Get();
  if (core.interpreter == interpreter) return true;
  if (core.interpreter) {
    PyErr_SetString(PyExc_ImportError,
                    "another interpreter of this process has imported pbwalk, which serves one at "
                    "a time; give each application a process of its own");
    return false;
  }
  if (!core.catalog && !prepare_process()) return false;
  // The interpreter empties this dict when it ends.
  PyObject* dict = PyInterpreterState_GetDict(interpreter);
  PyObject* claim = dict ? PyCapsule_New(&core, NULL, give_up_claim) : PyErr_NoMemory();
  bool is_claimed = claim && PyDict_SetItemString(dict, "pbwalk._core", claim) == 0;
  Py_XDECREF(claim);
  // Any objects that it names went with the last interpreter.
  core = (core_state){
      .interpreter = is_claimed ? interpreter : NULL, .catalog = core.catalog, .forks = core.forks};
  return is_claimed;
}

// ---- Signals ----

int64_t core_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void core_watch_signals(core_signals* signals, PyThreadState* thread) {
  *signals = (core_signals){thread, core_milliseconds() + kMillisecondsBetweenSignals, false};
}

bool core_should_stop(void* context) {
  core_signals* signals = context;
  if (!signals->has_raised && core_milliseconds() >= signals->next_look) {
    PyEval_RestoreThread(signals->thread);
    signals->has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    PyEval_SaveThread();
    signals->next_look = core_milliseconds() + kMillisecondsBetweenSignals;
  }
  return signals->has_raised;
}

// ---- Loans ----

struct core_loan {
  PyObject* object;
  core_loan* next;
};

core_loan* core_lend(PyObject* object) {
  core_loan* loan = PyMem_Malloc(sizeof *loan);
  if (!loan) return (core_loan*)PyErr_NoMemory();
  loan->object = Py_NewRef(object);
  return loan;
}

// It cannot take the GIL: PyGILState_Ensure knows only the main interpreter, and hangs in another.
void core_return_loan(void* context) {
  core_loan* loan = context;
  loan->next = __atomic_load_n(&core.returned_loans, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&core.returned_loans, &loan->next, loan, true,
                                      __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
  }
}

void core_drop_returned_loans(void) {
  if (!__atomic_load_n(&core.returned_loans, __ATOMIC_RELAXED)) return;
  core_loan* loan = __atomic_exchange_n(&core.returned_loans, NULL, __ATOMIC_ACQUIRE);
  for (core_loan* next; loan; loan = next) {
    next = loan->next;
    Py_DECREF(loan->object);
    PyMem_Free(loan);
  }
}
