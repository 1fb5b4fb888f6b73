// Queries. Results are gathered in batches without the GIL, and then become Python objects.
#include "bindings/python/core/core.h"

enum { kBatchBytes = 128 << 10 };

// ---- Compiling ----

static void release_query(void* query) { pbw_query_release(query); }

static int as_query(PyObject* object, void* query) {
  core_guarded* guarded = core_guarded_of(object, release_query);
  if (guarded) *(pbw_query**)query = guarded->pointer;
  return guarded != NULL;
}

// `variables` holds pairs of a name and JSON text.
CORE_FUNCTION(compile) {
  const pbw_type* type;
  const char* text;
  Py_ssize_t size;
  PyObject* variables;
  int uses_hints;
  int is_edit;
  pbw_limits limits;
  if (!PyArg_ParseTuple(args, "O&s#O!ppO&", core_as_type_or_none, &type, &text, &size,
                        &PyTuple_Type, &variables, &uses_hints, &is_edit, core_as_limits,
                        &limits)) {
    return NULL;
  }
  size_t count = (size_t)PyTuple_Size(variables);
  pbw_argument* arguments = PyMem_Calloc(count + 1, sizeof *arguments);
  if (!arguments) return PyErr_NoMemory();
  for (size_t i = 0; i < count; i++) {
    pbw_argument* argument = &arguments[i];
    if (!PyArg_Parse(PyTuple_GetItem(variables, (Py_ssize_t)i), "(ss)", &argument->name,
                     &argument->data)) {
      PyMem_Free(arguments);
      return NULL;
    }
    argument->size = strlen(argument->data);
    argument->is_json = true;
  }
  pbw_query_options options = {.struct_size = sizeof options,
                               .arguments = arguments,
                               .argument_count = count,
                               .limits = &limits,
                               .no_hints = !uses_hints,
                               .is_edit = is_edit};
  pbw_query* query;
  pbw_error* error = NULL;
  pbw_query_compile(type, text, (size_t)size, &options, &query, &error);
  PyMem_Free(arguments);
  return error ? core_raise(error) : core_guarded_new(query, release_query);
}

CORE_FUNCTION(edit) {
  const pbw_query* query;
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&O&", as_query, &query, core_as_message, &message) ||
      !core_enter(&section, core_guard(message), NULL)) {
    return NULL;
  }
  pbw_message* edited = NULL;
  pbw_error* error = NULL;
  pbw_message_edit(message->handle, query, &edited, NULL, &error);
  core_leave(&section);
  return edited ? core_root_new(edited, kLongInput, NULL) : core_none(error);
}

// ---- Running ----

typedef struct run {
  pbw_results* results;
  core_guarded* input;   // A reference to the root message or the stream.
  core_stream* records;  // NULL for one message.
  bool is_started;
  core_section section;
  core_signals own_signals;
  core_signals* signals;  // Those, or the stream's.
  pbw_status status;      // What ended the last batch, to be reported after its results.
  pbw_error* error;
  // The batch: its values depth first, and their strings one after another.
  pbw_buffer values;
  pbw_buffer strings;
} run;

static void free_run(void* pointer) {
  run* self = pointer;
  core_wait(self->input);
  if (!self->input || !core_is_abandoned(self->input)) pbw_results_free(self->results);
  pbw_error_free(self->error);
  pbw_buffer_free(&self->values);
  pbw_buffer_free(&self->strings);
  Py_XDECREF((PyObject*)self->input);
  PyMem_Free(self);
}

static pbw_status next_record(void* context, pbw_message** message, pbw_error** error) {
  run* self = context;
  core_stream* records = self->records;
  return records->stream && !core_should_stop(self->signals)
             ? pbw_stream_next(records->stream, message, error)
             : PBW_END;
}

CORE_FUNCTION(start) {
  const pbw_query* query;
  PyObject* input;
  if (!PyArg_ParseTuple(args, "O&O", as_query, &query, &input)) return NULL;
  core_message* message = core_message_of(input);
  core_guarded* guarded = message ? core_guard(message) : NULL;
  if (message ? !core_may_use(guarded)
              : !core_as_stream(input, (void*)&guarded) || !core_is_open(guarded->pointer)) {
    return NULL;
  }
  run* self = PyMem_Calloc(1, sizeof *self);
  PyObject* made = self ? core_guarded_new(self, free_run) : PyErr_NoMemory();
  if (!made) return NULL;
  self->input = (core_guarded*)Py_NewRef((PyObject*)guarded);
  self->signals = message ? &self->own_signals : &((core_stream*)guarded->pointer)->signals;
  self->status = pbw_results_new(query, &self->results, &self->error);
  if (self->status == PBW_OK && message) {
    self->status = pbw_results_start(self->results, core_use(message), &self->error);
    self->is_started = true;
  } else if (self->status == PBW_OK) {
    self->records = guarded->pointer;
    pbw_results_set_inputs(self->results, &(pbw_inputs){next_record, self});
  }
  if (self->results) pbw_results_set_poll(self->results, core_should_stop, self->signals);
  return made;
}

// Moves to the next result, of this record or a later one.
static pbw_status advance(run* self) {
  for (;;) {
    pbw_status status = self->is_started ? pbw_results_next(self->results, &self->error) : PBW_END;
    if (status != PBW_END || !self->records) return status;
    pbw_message* record;
    if ((status = next_record(self, &record, &self->error)) != PBW_OK) return status;
    status = pbw_results_start(self->results, record, &self->error);
    pbw_message_release(record);
    if (status != PBW_OK) return status;
    self->is_started = true;
  }
}

static bool has_data(const pbw_value* value) {
  return value->kind == PBW_KIND_STRING || value->kind == PBW_KIND_BYTES;
}

static pbw_status gather_result(run* self) {
  for (;;) {
    pbw_value value;
    pbw_message* message = NULL;
    pbw_status status = pbw_results_read(self->results, &value, &message, &self->error);
    if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
    value.message = message;
    if ((has_data(&value) && pbw_buffer_write(&self->strings, value.data, value.size)) ||
        pbw_buffer_write(&self->values, (const char*)&value, sizeof value)) {
      pbw_message_release(message);
      return PBW_ERROR_MEMORY;
    }
  }
}

// Returns how many whole results it gathered.
static Py_ssize_t gather(run* self) {
  Py_ssize_t count = 0;
  self->values.size = self->strings.size = 0;
  while (self->values.size + self->strings.size < kBatchBytes &&
         (self->status = advance(self)) == PBW_OK &&
         (self->status = gather_result(self)) == PBW_OK) {
    count++;
  }
  return count;
}

// The part of a batch that has not been made into objects.
typedef struct batch {
  pbw_value* next;
  const char* strings;
} batch;

static PyObject* build(batch* b);

static PyObject* build_list(batch* b, Py_ssize_t count) {
  PyObject* list = PyList_New(count);
  for (Py_ssize_t i = 0; list && i < count; i++) {
    PyObject* item = build(b);
    if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject* build_dict(batch* b, size_t count) {
  PyObject* dict = PyDict_New();
  for (size_t i = 0; dict && i < count; i++) {
    PyObject* key = build(b);
    PyObject* item = key ? build(b) : NULL;
    if (!item || PyDict_SetItem(dict, key, item) < 0) Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(item);
  }
  return dict;
}

static PyObject* build(batch* b) {
  pbw_value* value = b->next++;
  if (value->kind == PBW_KIND_LIST) return build_list(b, (Py_ssize_t)value->size);
  if (value->kind == PBW_KIND_MAP) return build_dict(b, value->size);
  if (has_data(value)) {
    value->data = b->strings;
    b->strings += value->size;
  }
  return core_from_value(value, NULL);
}

// A list of further results, or None after the last.
CORE_FUNCTION(fetch) {
  PyObject* object;
  if (!PyArg_ParseTuple(args, "O", &object)) return NULL;
  core_guarded* guarded = core_guarded_of(object, free_run);
  if (!guarded) return NULL;
  run* self = guarded->pointer;
  if (self->status != PBW_OK) {
    pbw_error* error = self->error;
    self->error = NULL;
    return error || self->status == PBW_END ? core_none(error) : PyErr_NoMemory();
  }
  if (!core_enter(&self->section, self->input, NULL)) return NULL;
  core_watch_signals(self->signals, self->section.thread);
  Py_ssize_t count = gather(self);
  core_leave(&self->section);
  bool is_valid = !PyErr_Occurred() && (!self->records || core_is_open(self->records));
  pbw_value* values = (pbw_value*)self->values.data;
  batch b = {values, self->strings.data ? self->strings.data : ""};
  PyObject* list = is_valid ? build_list(&b, count) : NULL;
  for (size_t i = (size_t)(b.next - values); i < self->values.size / sizeof *values; i++) {
    pbw_message_release(values[i].message);
  }
  if (list && self->records && !core_issue_stream_warnings(self->input)) Py_CLEAR(list);
  return list;
}

PyMethodDef core_query_functions[] = {
    CORE_ENTRY(compile), CORE_ENTRY(edit), CORE_ENTRY(start), CORE_ENTRY(fetch), {0},
};
