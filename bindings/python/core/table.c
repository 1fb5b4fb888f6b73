// Tables, through the capsules of Arrow's interface for Python.
#include <errno.h>
#include <stdlib.h>

#include "bindings/python/core/core.h"

// What a table borrows. After it is open, its callbacks come on any thread, with or without the
// GIL.
typedef struct lender {
  core_inputs inputs;
  PyObject* settings;  // Holds what follows, and the text of the columns.
  PyObject* rewind;
  unsigned long thread;  // That made it, and so may have signals to handle.
  int64_t next_look;
} lender;

static void free_lender(void* pointer) {
  lender* self = pointer;
  core_inputs_clear(&self->inputs);
  Py_XDECREF(self->settings);
  PyMem_Free(self);
}

// ---- Callbacks. What one raises is kept as a file object's exception is. ----

static PyGILState_STATE take_gil(const lender* self) {
  PyThreadState* opener = self->inputs.signals.thread;
  if (opener) PyEval_RestoreThread(opener);
  return opener ? PyGILState_UNLOCKED : PyGILState_Ensure();
}

// False if an exception is kept.
static bool give_gil(lender* self, PyGILState_STATE state) {
  if (PyErr_Occurred()) core_inputs_keep_exception(&self->inputs);
  bool is_fine = !self->inputs.failure;
  if (self->inputs.signals.thread) {
    PyEval_SaveThread();
  } else {
    PyGILState_Release(state);
  }
  return is_fine;
}

static void warn(void* context, const pbw_error* warning) {
  pbw_buffer text = {0};
  core_collect_warnings(&text).report(&text, warning);
  PyGILState_STATE state = take_gil(context);
  core_issue_warnings(&text);
  give_gil(context, state);
}

static bool should_stop(void* context) {
  lender* self = context;
  if (PyThread_get_thread_ident() != self->thread || core_milliseconds() < self->next_look)
    return false;
  self->next_look = core_milliseconds() + kMillisecondsBetweenSignals;
  PyGILState_STATE state = take_gil(self);
  PyErr_CheckSignals();
  return !give_gil(self, state);
}

typedef struct loan {
  lender* from;
  core_loan* object;
} loan;

static int rewind_files(void* context) {
  lender* self = ((loan*)context)->from;
  PyGILState_STATE state = take_gil(self);
  Py_XDECREF(PyObject_CallNoArgs(self->rewind));
  return give_gil(self, state) ? 0 : ECANCELED;
}

static void return_loan(void* context) {
  core_return_loan(((loan*)context)->object);
  free(context);
}

// ---- Arrow's objects ----

// A stream of one array, for the library, which asks for the schema once.
typedef struct single {
  struct ArrowSchema schema;
  struct ArrowArray array;
} single;

static int give_schema(struct ArrowArrayStream* stream, struct ArrowSchema* schema) {
  single* self = stream->private_data;
  *schema = self->schema;
  self->schema.release = NULL;
  return 0;
}

static int give_array(struct ArrowArrayStream* stream, struct ArrowArray* array) {
  single* self = stream->private_data;
  *array = self->array;
  self->array.release = NULL;
  return 0;
}

static void release_single(struct ArrowArrayStream* stream) {
  single* self = stream->private_data;
  if (self->schema.release) self->schema.release(&self->schema);
  if (self->array.release) self->array.release(&self->array);
  free(self);
  stream->release = NULL;
}

static bool refuse_consumed(void) {
  PyErr_SetString(PyExc_ValueError, "this Arrow object has been consumed already");
  return false;
}

bool core_take_arrow_stream(PyObject* capsules, struct ArrowArrayStream* stream) {
  if (!PyTuple_Check(capsules)) {
    struct ArrowArrayStream* given = PyCapsule_GetPointer(capsules, "arrow_array_stream");
    if (!given || !given->release) return given && refuse_consumed();
    *stream = *given;
    given->release = NULL;
    return true;
  }
  PyObject *first, *second;
  if (!PyArg_ParseTuple(capsules, "OO", &first, &second)) return false;
  struct ArrowSchema* schema = PyCapsule_GetPointer(first, "arrow_schema");
  struct ArrowArray* array = schema ? PyCapsule_GetPointer(second, "arrow_array") : NULL;
  if (!array || !array->release || !schema->release) return array && refuse_consumed();
  single* self = malloc(sizeof *self);
  if (!self) return PyErr_NoMemory();
  *self = (single){*schema, *array};
  schema->release = NULL;
  array->release = NULL;
  *stream = (struct ArrowArrayStream){give_schema, give_array, NULL, release_single, self};
  return true;
}

// ---- Opening ----

typedef struct table {
  pbw_arrow* arrow;
  lender* from;
} table;

static void free_table(void* pointer) {
  PyThreadState* thread = PyEval_SaveThread();
  pbw_arrow_release(((table*)pointer)->arrow);
  PyEval_RestoreThread(thread);
  PyMem_Free(pointer);
}

// The lender's object is kept by a loan, which is the options' context.
static PyObject* open_table(lender* from, PyObject* object, pbw_arrow_options* options,
                            PyObject* messages) {
  table* self = PyMem_Calloc(1, sizeof *self);
  PyObject* guarded = self ? core_guarded_new(self, free_table) : PyErr_NoMemory();
  loan* lent = guarded ? malloc(sizeof *lent) : NULL;
  if (guarded && !lent) PyErr_NoMemory();
  if (lent) *lent = (loan){from, core_lend(object)};
  struct ArrowArrayStream array;
  if (!lent || !lent->object ||
      (messages != Py_None && !core_take_arrow_stream(messages, &array))) {
    if (lent && lent->object) core_return_loan(lent->object);
    free(lent);
    Py_XDECREF(guarded);
    return NULL;
  }
  self->from = from;
  options->messages = messages != Py_None ? &array : NULL;
  options->rewind = from->rewind != Py_None ? rewind_files : NULL;
  options->release = return_loan;
  options->context = lent;
  core_inputs* inputs = &from->inputs;
  inputs->options.warnings = (pbw_warnings){warn, from};
  inputs->options.poll = (pbw_poll){should_stop, from};
  pbw_error* error = NULL;
  core_watch_signals(&inputs->signals, PyEval_SaveThread());
  pbw_arrow_open(&inputs->options, options, &self->arrow, &error);
  PyEval_RestoreThread(inputs->signals.thread);
  inputs->signals = (core_signals){0};
  if (inputs->failure && !PyErr_Occurred())
    PyErr_SetObject((PyObject*)Py_TYPE(inputs->failure), inputs->failure);
  if (!error && !PyErr_Occurred()) return guarded;
  Py_DECREF(guarded);
  return core_raise(error);
}

CORE_FUNCTION(open_table) {
  PyObject *description, *query, *schema, *messages;
  pbw_arrow_options options = {.struct_size = sizeof options, .speller = core_speller};
  lender* from = PyMem_Calloc(1, sizeof *from);
  PyObject* object = from ? core_guarded_new(from, free_lender) : PyErr_NoMemory();
  if (!object) return NULL;
  from->settings = Py_NewRef(args);
  from->thread = PyThread_get_thread_ident();
  core_query_source source = {0};
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "OOzOiIOO", &description, &query, &options.columns, &schema,
                       &options.time_unit, &options.recursion, &messages, &from->rewind) &&
      core_inputs_init(&from->inputs, description) && core_query_source_init(&source, query) &&
      (schema == Py_None || (options.schema = PyCapsule_GetPointer(schema, "arrow_schema")))) {
    if (source.text.size) options.query = source.text;
    options.query_options = &source.options;
    result = open_table(from, object, &options, messages);
  }
  core_query_source_clear(&source);
  Py_DECREF(object);
  return result;
}

// ---- Reading ----

static int as_table(PyObject* object, void* result) {
  core_guarded* guarded = core_guarded_of(object, free_table);
  if (guarded) *(table**)result = guarded->pointer;
  return guarded != NULL;
}

static void free_schema(PyObject* capsule) {
  struct ArrowSchema* schema = PyCapsule_GetPointer(capsule, "arrow_schema");
  if (schema->release) schema->release(schema);
  PyMem_Free(schema);
}

// Its capsule, and the names of the columns.
CORE_FUNCTION(table_schema) {
  const table* self;
  if (!PyArg_ParseTuple(args, "O&", as_table, &self)) return NULL;
  struct ArrowSchema* schema = PyMem_Calloc(1, sizeof *schema);
  PyObject* capsule =
      schema ? PyCapsule_New(schema, "arrow_schema", free_schema) : PyErr_NoMemory();
  if (!capsule) PyMem_Free(schema);
  pbw_error* error = NULL;
  if (capsule) pbw_arrow_schema(self->arrow, schema, &error);
  PyObject* names = !capsule ? NULL : error ? core_raise(error) : PyList_New(schema->n_children);
  for (Py_ssize_t i = 0; names && i < schema->n_children; i++) {
    PyObject* name = PyUnicode_FromString(schema->children[i]->name);
    if (!name || PyList_SetItem(names, i, name) < 0) Py_CLEAR(names);
  }
  if (!names) Py_XDECREF(capsule);
  return names ? Py_BuildValue("NN", capsule, names) : NULL;
}

// The library's stream, whose failures may have a Python exception as their cause.
typedef struct reader {
  struct ArrowArrayStream rows;
  lender* from;
  pbw_buffer cause;
} reader;

static int raise_later(void* exception) {
  PyErr_SetObject((PyObject*)Py_TYPE(exception), exception);
  Py_DECREF(exception);
  return -1;
}

// Arrow passes on only text, which will not do for Ctrl-C: that is raised once its reader returns.
static void take_cause(reader* self) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject* exception = self->from->inputs.failure;
  self->from->inputs.failure = NULL;
  PyObject* words = exception ? PyObject_Repr(exception) : NULL;
  const char* text = words ? PyUnicode_AsUTF8AndSize(words, NULL) : NULL;
  if (text) pbw_buffer_write(&self->cause, text, strlen(text));
  PyErr_Clear();
  Py_XDECREF(words);
  if (exception && (PyErr_GivenExceptionMatches(exception, PyExc_Exception) ||
                    Py_AddPendingCall(raise_later, exception) != 0)) {
    Py_DECREF(exception);
  }
  PyGILState_Release(state);
}

static int get_schema(struct ArrowArrayStream* stream, struct ArrowSchema* schema) {
  reader* self = stream->private_data;
  return self->rows.get_schema(&self->rows, schema);
}

static int get_next(struct ArrowArrayStream* stream, struct ArrowArray* batch) {
  reader* self = stream->private_data;
  int failure = self->cause.size ? ECANCELED : self->rows.get_next(&self->rows, batch);
  if (failure == 0 && batch->release) return 0;
  if (__atomic_load_n(&self->from->inputs.failure, __ATOMIC_RELAXED)) take_cause(self);
  return self->cause.size ? ECANCELED : failure;
}

static const char* get_last_error(struct ArrowArrayStream* stream) {
  reader* self = stream->private_data;
  return self->cause.size ? self->cause.data : self->rows.get_last_error(&self->rows);
}

static void release_reader(struct ArrowArrayStream* stream) {
  reader* self = stream->private_data;
  self->rows.release(&self->rows);
  pbw_buffer_free(&self->cause);
  free(self);
  stream->release = NULL;
}

static void free_stream(PyObject* capsule) {
  struct ArrowArrayStream* stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
  if (stream->release) stream->release(stream);
  PyMem_Free(stream);
}

CORE_FUNCTION(table_stream) {
  const table* source;
  if (!PyArg_ParseTuple(args, "O&", as_table, &source)) return NULL;
  struct ArrowArrayStream* stream = PyMem_Calloc(1, sizeof *stream);
  reader* self = stream ? calloc(1, sizeof *self) : NULL;
  PyObject* capsule =
      self ? PyCapsule_New(stream, "arrow_array_stream", free_stream) : PyErr_NoMemory();
  pbw_error* error = NULL;
  if (capsule && pbw_arrow_stream(source->arrow, &self->rows, &error) == PBW_OK) {
    self->from = source->from;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_reader, self};
    return capsule;
  }
  free(self);
  if (!capsule) PyMem_Free(stream);
  Py_XDECREF(capsule);
  return core_raise(error);
}

PyMethodDef core_table_functions[] = {
    CORE_ENTRY(open_table),
    CORE_ENTRY(table_schema),
    CORE_ENTRY(table_stream),
    {0},
};
