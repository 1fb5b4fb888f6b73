// Reading and writing files and record streams.
#include <errno.h>

#include "bindings/python/core/core.h"

static void close_stream(core_stream* self) {
  pbw_batches_free(self->ahead);
  if (!self->ahead || self->forks == core.forks) pbw_stream_close(self->stream);
  self->ahead = NULL;
  self->stream = NULL;
}

static void free_stream(void* pointer) {
  core_stream* self = pointer;
  close_stream(self);
  pbw_buffer_free(&self->warnings);
  PyMem_Free(self);
}

int core_as_stream(PyObject* object, void* guarded) {
  return (*(core_guarded**)guarded = core_guarded_of(object, free_stream)) != NULL;
}

bool core_is_open(const core_stream* stream) {
  if (!stream->stream) PyErr_SetString(PyExc_ValueError, "I/O operation on closed records");
  return stream->stream != NULL;
}

bool core_may_use_stream(core_guarded* guarded) {
  const core_stream* self = guarded->pointer;
  while (core_may_use(guarded)) {
    if (!self->builder || self->forks != core.forks) return true;
    if (self->builder == PyThread_get_thread_ident()) {
      PyErr_SetString(PyExc_RuntimeError, "these records are being read by an outer call");
      break;
    }
    PyEval_RestoreThread(PyEval_SaveThread());
  }
  return false;
}

bool core_issue_stream_warnings(core_guarded* guarded) {
  core_wait(guarded);
  return core_issue_warnings(&((core_stream*)guarded->pointer)->warnings);
}

// ---- Reading ----

// `source` is a path, or with `is_content` the bytes themselves.
static PyObject* open_stream(PyObject* source, bool is_content, pbw_stream_options* options) {
  const char* data = PyBytes_AsString(source);
  size_t size = (size_t)PyBytes_Size(source);
  if (!is_content && strlen(data) != size)
    return PyErr_Format(PyExc_ValueError, "embedded null byte");
  core_stream* self = PyMem_Calloc(1, sizeof *self);
  PyObject* guarded = self ? core_guarded_new(self, free_stream) : PyErr_NoMemory();
  if (!guarded) return NULL;
  options->warnings = core_collect_warnings(&self->warnings);
  options->poll = (pbw_poll){core_should_stop, &self->signals};
  core_loan* loan = is_content ? core_lend(source) : NULL;
  if (is_content && !loan) {
    Py_DECREF(guarded);
    return NULL;
  }
  pbw_error* error = NULL;
  core_watch_signals(&self->signals, PyEval_SaveThread());
  if (is_content) {
    pbw_stream_open_memory(data, size, core_return_loan, loan, options, &self->stream, &error);
  } else {
    pbw_stream_open(data, options, &self->stream, &error);
  }
  PyEval_RestoreThread(self->signals.thread);
  if (!error && !PyErr_Occurred()) return guarded;
  Py_DECREF(guarded);
  return core_raise(error);
}

// Reads a layout and flags, as _files.py makes them, into a pbw_stream_options.
static int as_reading(PyObject* object, void* result) {
  pbw_stream_options* options = result;
  int choices[3];
  int flags[5];
  if (!PyArg_ParseTuple(object, "(iiiz)(ppppp)", &choices[0], &choices[1], &choices[2],
                        &options->envelope, &flags[0], &flags[1], &flags[2], &flags[3], &flags[4]))
    return false;
  options->format = (pbw_format)choices[0];
  options->framing = (pbw_framing)choices[1];
  options->compression = (pbw_compression)choices[2];
  options->skip_corrupt = flags[0];
  options->ignore_unknown = flags[1];
  options->no_mapping = flags[2];
  options->no_checksums = flags[3];
  options->no_schema = flags[4];
  return true;
}

CORE_FUNCTION(infer) {
  pbw_limits limits;
  pbw_stream_options reading = {.struct_size = sizeof reading, .limits = &limits};
  core_strings paths = {0};
  PyObject* source = NULL;
  if (PyArg_ParseTuple(args, "O&O&O&", as_reading, &reading, core_as_limits, &limits,
                       core_as_strings, &paths)) {
    pbw_buffer text = {0}, warnings = {0};
    core_signals signals = {0};
    pbw_run_options options = {sizeof options,
                               paths.items,
                               paths.count,
                               &reading,
                               .sink = {pbw_buffer_write, &text},
                               .warnings = core_collect_warnings(&warnings),
                               .poll = {core_should_stop, &signals}};
    pbw_error* error = NULL;
    core_watch_signals(&signals, PyEval_SaveThread());
    pbw_run_infer(&options, NULL, &error);
    PyEval_RestoreThread(signals.thread);
    source = core_take_output(&text, true, error);
    if (source && !core_issue_warnings(&warnings)) Py_CLEAR(source);
    pbw_buffer_free(&warnings);
  }
  PyMem_Free((void*)paths.items);
  return source;
}

CORE_FUNCTION(open) {
  pbw_stream_options options = {.struct_size = sizeof options, .strict_hints = true};
  PyObject* source;
  int is_content, allows_missing_imports;
  pbw_limits limits;
  core_strings hints = {0};
  PyObject* stream = NULL;
  if (PyArg_ParseTuple(args, "SpO&zO&O&O&O&p", &source, &is_content, core_as_type_or_none,
                       &options.type, &options.type_name, core_as_schema_or_none, &options.schema,
                       as_reading, &options, core_as_limits, &limits, core_as_strings, &hints,
                       &allows_missing_imports)) {
    options.allow_missing_imports = allows_missing_imports;
    options.limits = &limits;
    options.hints = hints.items;
    options.hint_count = hints.count;
    options.catalog = hints.count ? NULL : core.catalog;
    stream = open_stream(source, is_content, &options);
  }
  PyMem_Free((void*)hints.items);
  return stream;
}

CORE_FUNCTION(close) {
  core_guarded* guarded;
  if (!PyArg_ParseTuple(args, "O&", core_as_stream, &guarded)) return NULL;
  if (!core_may_use_stream(guarded)) return NULL;
  close_stream(guarded->pointer);
  Py_RETURN_NONE;
}

// Its type and the number of its framing.
CORE_FUNCTION(describe_stream) {
  core_guarded* guarded;
  if (!PyArg_ParseTuple(args, "O&", core_as_stream, &guarded)) return NULL;
  core_wait(guarded);
  core_stream* self = guarded->pointer;
  if (!core_is_open(self)) return NULL;
  int framing = (int)pbw_stream_framing(self->stream);
  return Py_BuildValue("Ni", core_handle_new(CORE_TYPE, pbw_stream_type(self->stream)), framing);
}

// The next message, or the only one; None at the end.
CORE_FUNCTION(next_message) {
  core_guarded* guarded;
  int is_only;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&p", core_as_stream, &guarded, &is_only) ||
      !core_enter(&section, guarded, NULL)) {
    return NULL;
  }
  core_stream* self = guarded->pointer;
  core_watch_signals(&self->signals, section.thread);
  pbw_message* message = NULL;
  pbw_error* error = NULL;
  if (self->stream) (is_only ? pbw_stream_only : pbw_stream_next)(self->stream, &message, &error);
  core_leave(&section);
  if (!PyErr_Occurred() && core_is_open(self) && core_issue_stream_warnings(guarded)) {
    return message ? core_root_new(message, kLongInput, NULL) : core_none(error);
  }
  pbw_message_release(message);
  pbw_error_free(error);
  return NULL;
}

// ---- Writing ----

typedef struct writing {
  pbw_file_writer* writer;
  pbw_losses losses;
  pbw_buffer warnings;
  core_signals signals;
  pbw_error* error;
} writing;

// False with a Python exception, or with an error.
static bool write_each(writing* w, PyObject* iterator) {
  for (PyObject* item; !w->error && (item = PyIter_Next(iterator)) != NULL;) {
    core_message* message;
    core_section section;
    bool is_entered =
        core_as_message(item, (void*)&message) && core_enter(&section, core_guard(message), NULL);
    if (is_entered) {
      pbw_file_writer_write(w->writer, message->handle, &w->error);
      core_leave(&section);
    }
    Py_DECREF(item);
    if (!is_entered) return false;
  }
  // Before the file is replaced, in case warnings are errors.
  return !w->error && !PyErr_Occurred() && core_warn_of_losses(&w->losses) &&
         core_issue_warnings(&w->warnings);
}

CORE_FUNCTION(write) {
  writing w = {0};
  const char* path;
  PyObject* messages;
  int choices[3];
  const char* envelope;
  int is_one;
  if (!PyArg_ParseTuple(args, "yO(iiiz)p", &path, &messages, &choices[0], &choices[1], &choices[2],
                        &envelope, &is_one)) {
    return NULL;
  }
  PyObject* iterator = PyObject_GetIter(messages);
  if (!iterator) return NULL;
  pbw_writer_options layout = {sizeof layout,           (pbw_format)choices[0],
                               (pbw_framing)choices[1], (pbw_compression)choices[2],
                               .losses = &w.losses,     .envelope = envelope};
  pbw_file_writer_options options = {sizeof options,
                                     &layout,
                                     is_one ? PBW_FRAMING_SINGLE : PBW_FRAMING_TFRECORD,
                                     core_collect_warnings(&w.warnings),
                                     {core_should_stop, &w.signals}};
  core_watch_signals(&w.signals, PyEval_SaveThread());
  pbw_file_writer_open(path, &options, &w.writer, &w.error);
  PyEval_RestoreThread(w.signals.thread);
  bool is_written = w.writer && write_each(&w, iterator);
  PyThreadState* thread = PyEval_SaveThread();
  if (is_written) pbw_file_writer_commit(w.writer, &w.error);
  if (!is_written) pbw_file_writer_discard(w.writer);
  PyEval_RestoreThread(thread);
  if (is_written && !w.error) is_written = core_issue_warnings(&w.warnings);
  pbw_buffer_free(&w.warnings);
  Py_DECREF(iterator);
  return is_written || w.error ? core_none(w.error) : NULL;
}

PyMethodDef core_stream_functions[] = {
    CORE_ENTRY(open),
    CORE_ENTRY(close),
    CORE_ENTRY(describe_stream),
    CORE_ENTRY(next_message),
    CORE_ENTRY(write),
    CORE_ENTRY(infer),
    {0},
};
