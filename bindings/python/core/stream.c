// Reading and writing files and record streams.
#include <errno.h>

#include "bindings/python/core/core.h"

static void close_stream(core_stream* self) {
  pbw_batches_free(self->ahead);
  if (!self->ahead || self->forks == core.forks) pbw_stream_close(self->stream);
  self->ahead = NULL;
  self->sample = self->stream = NULL;
}

static void free_stream(void* pointer) {
  core_stream* self = pointer;
  close_stream(self);
  core_inputs_clear(&self->inputs);
  PyMem_Free(self);
}

int core_as_stream(PyObject* object, void* guarded) {
  return (*(core_guarded**)guarded = core_guarded_of(object, free_stream)) != NULL;
}

bool core_is_open(const core_stream* stream) {
  if (core_is_closed(stream)) PyErr_SetString(PyExc_ValueError, "I/O operation on closed records");
  return !core_is_closed(stream);
}

bool core_refuse_taken(void) {
  PyErr_SetString(
      PyExc_ValueError,
      "with jobs= or several files, records serve one loop or one query; open them again");
  return false;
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
  return core_issue_warnings(&((core_stream*)guarded->pointer)->inputs.warnings);
}

// ---- Reading ----

// Several inputs need the library's batches, and so does a file object that threads will share.
static void open_inputs(core_stream* self, pbw_error** error) {
  core_inputs* inputs = &self->inputs;
  const pbw_run_options* options = &inputs->options;
  const pbw_source* source = &options->inputs->source;
  if (options->path_count != 1 || (source->read && options->threads > 1)) {
    self->forks = core.forks;
    if (pbw_batches_open(options, NULL, NULL, &self->ahead, error) == PBW_OK)
      pbw_batches_sample(self->ahead, &self->sample, error);
  } else if (source->read) {
    inputs->reading.name = **options->paths ? *options->paths : NULL;
    pbw_stream_open_source(source, &inputs->reading, &self->stream, error);
  } else {
    pbw_stream_open(*options->paths, &inputs->reading, &self->stream, error);
  }
}

// `content` is None, or the bytes to read instead of any input.
CORE_FUNCTION(open) {
  PyObject* description;
  PyObject* content;
  if (!PyArg_ParseTuple(args, "OO", &description, &content)) return NULL;
  const char* data = content == Py_None ? NULL : PyBytes_AsString(content);
  if (PyErr_Occurred()) return NULL;
  size_t size = data ? (size_t)PyBytes_Size(content) : 0;
  core_stream* self = PyMem_Calloc(1, sizeof *self);
  PyObject* guarded = self ? core_guarded_new(self, free_stream) : PyErr_NoMemory();
  if (!guarded) return NULL;
  core_inputs* inputs = &self->inputs;
  core_loan* loan = NULL;
  if (!core_inputs_init(inputs, description) || (data && !(loan = core_lend(content)))) {
    Py_DECREF(guarded);
    return NULL;
  }
  pbw_error* error = NULL;
  core_watch_signals(&inputs->signals, PyEval_SaveThread());
  if (data) {
    pbw_stream_open_memory(data, size, core_return_loan, loan, &inputs->reading, &self->stream,
                           &error);
  } else {
    open_inputs(self, &error);
  }
  PyEval_RestoreThread(inputs->signals.thread);
  if (!error && !PyErr_Occurred()) return guarded;
  core_inputs_raise(inputs, error);
  Py_DECREF(guarded);
  return NULL;
}

CORE_FUNCTION(infer) {
  PyObject* description;
  unsigned long long limit;
  if (!PyArg_ParseTuple(args, "OK", &description, &limit)) return NULL;
  core_inputs inputs;
  PyObject* source = NULL;
  if (core_inputs_init(&inputs, description)) {
    pbw_buffer text = {0};
    inputs.options.sink = (pbw_sink){pbw_buffer_write, &text};
    inputs.options.has_limit = limit > 0;
    inputs.options.limit = limit;
    pbw_error* error = NULL;
    core_watch_signals(&inputs.signals, PyEval_SaveThread());
    pbw_run_infer(&inputs.options, NULL, &error);
    PyEval_RestoreThread(inputs.signals.thread);
    source = error ? core_inputs_raise(&inputs, error) : core_take_output(&text, true, NULL);
    pbw_buffer_free(&text);
    if (source && !core_issue_warnings(&inputs.warnings)) Py_CLEAR(source);
  }
  core_inputs_clear(&inputs);
  return source;
}

CORE_FUNCTION(close) {
  core_guarded* guarded;
  if (!PyArg_ParseTuple(args, "O&", core_as_stream, &guarded)) return NULL;
  if (!core_may_use_stream(guarded)) return NULL;
  close_stream(guarded->pointer);
  core_inputs_clear(&((core_stream*)guarded->pointer)->inputs);
  Py_RETURN_NONE;
}

// Before it is read: its type, and the number of its framing.
CORE_FUNCTION(describe_stream) {
  core_guarded* guarded;
  if (!PyArg_ParseTuple(args, "O&", core_as_stream, &guarded)) return NULL;
  core_wait(guarded);
  core_stream* self = guarded->pointer;
  if (!core_is_open(self)) return NULL;
  const pbw_stream* stream = self->stream ? self->stream : self->sample;
  if (!stream) return PyErr_Format(PyExc_ValueError, "these records have been read");
  return Py_BuildValue("Ni", core_handle_new(CORE_TYPE, pbw_stream_type(stream)),
                       (int)pbw_stream_framing(stream));
}

// On one thread, each batch is a message.
static void read_ahead(core_stream* self, pbw_message** message, pbw_error** error) {
  size_t count;
  self->sample = NULL;
  if (pbw_batches_next(self->ahead, &count, error) == PBW_OK)
    *message = (pbw_message*)pbw_batches_read(self->ahead)->message;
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
  core_watch_signals(&self->inputs.signals, section.thread);
  pbw_message* message = NULL;
  pbw_error* error = NULL;
  bool is_taken = self->is_taken;
  if (self->stream && !is_taken) {
    (is_only ? pbw_stream_only : pbw_stream_next)(self->stream, &message, &error);
  } else if (self->ahead && !is_taken) {
    read_ahead(self, &message, &error);
  }
  core_leave(&section);
  if (!PyErr_Occurred() && core_is_open(self) && (!is_taken || core_refuse_taken()) &&
      core_issue_stream_warnings(guarded)) {
    if (error) return core_inputs_raise(&self->inputs, error);
    return message ? core_root_new(message, kLongInput, NULL) : Py_NewRef(Py_None);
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
  PyObject* write;  // Of a file object, or None.
  pbw_error* error;
} writing;

static int write_object(void* context, const char* data, size_t size) {
  writing* w = context;
  PyEval_RestoreThread(w->signals.thread);
  PyObject* result =
      PyErr_Occurred() ? NULL : PyObject_CallFunction(w->write, "y#", data, (Py_ssize_t)size);
  int failure = result ? 0 : ECANCELED;
  Py_XDECREF(result);
  PyEval_SaveThread();
  return failure;
}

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
    // An iterator in C, such as a list's, runs no handlers.
    if (!is_entered || PyErr_Occurred() || PyErr_CheckSignals() < 0) return false;
  }
  return true;
}

static bool write_rows(writing* w, const pbw_type* type, PyObject* capsules) {
  struct ArrowArrayStream rows;
  if (!core_take_arrow_stream(capsules, &rows)) return false;
  core_watch_signals(&w->signals, PyEval_SaveThread());
  pbw_file_writer_write_rows(w->writer, type, &rows, &w->error);
  PyEval_RestoreThread(w->signals.thread);
  return true;
}

CORE_FUNCTION(write) {
  writing w = {0};
  const char* path;
  PyObject* messages;
  int choices[3];
  const char* envelope;
  int is_one;
  unsigned long long split = 0;
  const pbw_type* row_type = NULL;  // With it, the messages are Arrow's capsules.
  PyObject* data_file;
  const char* external_data = NULL;
  int inline_data;
  if (!PyArg_ParseTuple(args, "(yO)O(iiiz)pKO&Op", &path, &w.write, &messages, &choices[0],
                        &choices[1], &choices[2], &envelope, &is_one, &split, core_as_type_or_none,
                        &row_type, &data_file, &inline_data) ||
      (data_file != Py_None && !PyArg_Parse(data_file, "y", &external_data))) {
    return NULL;
  }
  PyObject* iterator = row_type ? Py_NewRef(messages) : PyObject_GetIter(messages);
  if (!iterator) return NULL;
  pbw_writer_options layout = {sizeof layout,           (pbw_format)choices[0],
                               (pbw_framing)choices[1], (pbw_compression)choices[2],
                               .losses = &w.losses,     .envelope = envelope};
  pbw_file_writer_options options = {sizeof options,
                                     &layout,
                                     is_one ? PBW_FRAMING_SINGLE : PBW_FRAMING_TFRECORD,
                                     core_collect_warnings(&w.warnings),
                                     {core_should_stop, &w.signals},
                                     {w.write == Py_None ? NULL : write_object, &w},
                                     split,
                                     external_data,
                                     inline_data};
  core_watch_signals(&w.signals, PyEval_SaveThread());
  pbw_file_writer_open(path, &options, &w.writer, &w.error);
  PyEval_RestoreThread(w.signals.thread);
  // Warnings come before the file is replaced, in case they are errors.
  bool is_written = w.writer &&
                    (row_type ? write_rows(&w, row_type, messages) : write_each(&w, iterator)) &&
                    !w.error && !PyErr_Occurred() && core_warn_of_losses(&w.losses) &&
                    core_issue_warnings(&w.warnings);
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
