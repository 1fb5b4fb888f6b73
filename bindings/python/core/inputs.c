// What a call reads, as _sources.py describes it: paths, file objects and messages.
#include <errno.h>

#include "bindings/python/core/core.h"

// ---- File objects ----

struct core_reader {
  core_inputs* inputs;
  PyObject* read;  // Takes a size, and gives no more bytes than that.
};

static bool call_read(const core_reader* self, char* data, size_t capacity, size_t* size) {
  PyObject* block = PyObject_CallFunction(self->read, "n", (Py_ssize_t)capacity);
  char* bytes;
  Py_ssize_t count;
  bool is_read = block && PyBytes_AsStringAndSize(block, &bytes, &count) == 0;
  if (is_read && (size_t)count > capacity) {
    PyErr_Format(PyExc_ValueError, "read(%zu) gave %zd bytes", capacity, count);
    is_read = false;
  }
  if (is_read) memcpy(data, bytes, *size = (size_t)count);
  Py_XDECREF(block);
  return is_read;
}

void core_inputs_keep_exception(core_inputs* self) {
  PyObject *type, *exception, *traceback;
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  if (!self->failure) self->failure = Py_NewRef(exception);
  Py_DECREF(type);
  Py_DECREF(exception);
  Py_XDECREF(traceback);
}

static int read_object(void* context, char* data, size_t capacity, size_t* size) {
  const core_reader* self = context;
  core_inputs* inputs = self->inputs;
  core_signals* signals = &inputs->signals;
  *size = 0;
  if (signals->has_raised || inputs->failure) return ECANCELED;
  PyThreadState* thread = signals->thread;
  PyGILState_STATE state = thread ? PyGILState_UNLOCKED : PyGILState_Ensure();
  if (thread) PyEval_RestoreThread(thread);
  bool is_read = call_read(self, data, capacity, size);
  if (!is_read && thread && !PyErr_ExceptionMatches(PyExc_Exception)) {
    signals->has_raised = true;  // Ctrl-C does not wait for the results before it.
  } else if (!is_read) {
    core_inputs_keep_exception(inputs);
  }
  if (thread) PyEval_SaveThread();
  if (!thread) PyGILState_Release(state);
  return is_read ? 0 : ECANCELED;
}

PyObject* core_inputs_raise(core_inputs* self, pbw_error* error) {
  PyObject* failure = self->failure;
  if (failure && pbw_error_status(error) == PBW_ERROR_CANCELLED) {
    self->failure = NULL;
    if (!PyErr_Occurred()) PyErr_SetObject((PyObject*)Py_TYPE(failure), failure);
    Py_DECREF(failure);
  }
  return core_raise(error);
}

// ---- The description ----

static bool read_subset(PyObject* subset, pbw_stream_options* options) {
  int has_byte_range;
  unsigned long long counts[4];
  if (!PyArg_ParseTuple(subset, "pKKKKd", &has_byte_range, &counts[0], &counts[1], &counts[2],
                        &counts[3], &options->sample)) {
    return false;
  }
  options->has_byte_range = has_byte_range;
  options->byte_range[0] = counts[0];
  options->byte_range[1] = counts[1];
  options->skip = counts[2];
  options->seed = counts[3];
  return true;
}

static int as_reading(PyObject* object, void* result) {
  pbw_stream_options* options = result;
  int choices[3];
  int flags[6];
  PyObject *subset, *data_root;
  if (!PyArg_ParseTuple(object, "O&zO&(iiiz)(pppppp)OO", core_as_type_or_none, &options->type,
                        &options->type_name, core_as_schema_or_none, &options->schema, &choices[0],
                        &choices[1], &choices[2], &options->envelope, &flags[0], &flags[1],
                        &flags[2], &flags[3], &flags[4], &flags[5], &subset, &data_root) ||
      (data_root != Py_None && !PyArg_Parse(data_root, "y", &options->data_root)) ||
      !read_subset(subset, options)) {
    return false;
  }
  options->format = (pbw_format)choices[0];
  options->framing = (pbw_framing)choices[1];
  options->compression = (pbw_compression)choices[2];
  options->skip_corrupt = flags[0];
  options->ignore_unknown = flags[1];
  options->no_mapping = flags[2];
  options->no_checksums = flags[3];
  options->no_schema = flags[4];
  options->allow_missing_imports = flags[5];
  return true;
}

// One for each name: None for a path, a message, or a function that reads.
static bool take_contents(core_inputs* self) {
  size_t count = self->names.count;
  self->given = PyMem_Calloc(count + 1, sizeof *self->given);
  self->readers = PyMem_Calloc(count + 1, sizeof *self->readers);
  if (!self->given || !self->readers) return PyErr_NoMemory();
  for (size_t i = 0; i < count; i++) {
    PyObject* content = PyTuple_GetItem(self->contents, (Py_ssize_t)i);
    if (!content) return false;
    core_message* message = core_message_of(content);
    if (message) {
      self->given[i].message = message->handle;
    } else if (content != Py_None) {
      self->readers[i] = (core_reader){self, content};
      self->given[i].source = (pbw_source){read_object, &self->readers[i]};
    }
  }
  return true;
}

bool core_inputs_init(core_inputs* self, PyObject* description) {
  *self = (core_inputs){.description = Py_NewRef(description)};
  pbw_stream_options* reading = &self->reading;
  unsigned threads;
  if (!PyArg_Parse(description, "(O&O!O&O&O&O&I)", core_as_strings, &self->names, &PyTuple_Type,
                   &self->contents, as_reading, reading, core_as_limits, &self->limits,
                   core_as_strings, &self->hints, core_as_strings, &self->include, &threads) ||
      !take_contents(self)) {
    return false;
  }
  reading->struct_size = sizeof *reading;
  reading->limits = &self->limits;
  reading->hints = self->hints.items;
  reading->hint_count = self->hints.count;
  reading->include = self->include.items;
  reading->include_count = self->include.count;
  reading->strict_hints = true;
  reading->catalog = self->hints.count ? NULL : core.catalog;
  reading->warnings = core_collect_warnings(&self->warnings);
  reading->poll = (pbw_poll){core_should_stop, &self->signals};
  self->options = (pbw_run_options){.struct_size = sizeof self->options,
                                    .paths = self->names.items,
                                    .path_count = self->names.count,
                                    .reading = reading,
                                    .threads = threads,
                                    .warnings = reading->warnings,
                                    .poll = reading->poll,
                                    .inputs = self->given};
  return true;
}

void core_inputs_clear(core_inputs* self) {
  core_inputs old = *self;
  *self = (core_inputs){0};  // First, since dropping an object may run Python code.
  PyMem_Free((void*)old.names.items);
  PyMem_Free((void*)old.hints.items);
  PyMem_Free((void*)old.include.items);
  PyMem_Free(old.given);
  PyMem_Free(old.readers);
  pbw_buffer_free(&old.warnings);
  Py_XDECREF(old.failure);
  Py_XDECREF(old.description);
}
