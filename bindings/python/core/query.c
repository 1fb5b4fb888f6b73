// Queries. Results are gathered in batches without the GIL, and then become Python objects.
#include <stdio.h>

#include "bindings/python/core/core.h"

// ---- Compiling ----

static void release_query(void* query) { pbw_query_release(query); }

static int as_query(PyObject* object, void* query) {
  core_guarded* guarded = core_guarded_of(object, release_query);
  if (guarded) *(pbw_query**)query = guarded->pointer;
  return guarded != NULL;
}

// `variables` holds pairs of a name and JSON text, and `environment` is None or a tuple of bytes.
bool core_query_source_init(core_query_source* self, PyObject* source) {
  Py_ssize_t size;
  PyObject* variables;
  PyObject* environment;
  int uses_hints, is_edit, unset_as_default, unwrap, logs, null_input;
  if (!PyArg_Parse(source, "(s#O!O(pppppp)O&)", &self->text.data, &size, &PyTuple_Type, &variables,
                   &environment, &uses_hints, &is_edit, &unset_as_default, &unwrap, &logs,
                   &null_input, core_as_limits, &self->limits)) {
    return false;
  }
  self->text.size = (size_t)size;
  size_t count = (size_t)PyTuple_Size(variables);
  if (!(self->arguments = PyMem_Calloc(count + 1, sizeof *self->arguments)))
    return PyErr_NoMemory();
  for (size_t i = 0; i < count; i++) {
    pbw_argument* argument = &self->arguments[i];
    if (!PyArg_Parse(PyTuple_GetItem(variables, (Py_ssize_t)i), "(ss)", &argument->name,
                     &argument->data)) {
      return false;
    }
    argument->size = strlen(argument->data);
    argument->is_json = true;
  }
  if (environment != Py_None && !core_as_strings(environment, &self->environment)) return false;
  self->options = (pbw_query_options){.struct_size = sizeof self->options,
                                      .arguments = self->arguments,
                                      .argument_count = count,
                                      .limits = &self->limits,
                                      .no_hints = !uses_hints,
                                      .null_input = null_input,
                                      .is_edit = is_edit,
                                      .environment = self->environment.items,
                                      .log = {logs ? pbw_stdio_write : NULL, stderr},
                                      .unset_as_default = unset_as_default,
                                      .unwrap = unwrap && !is_edit};
  return true;
}

void core_query_source_clear(core_query_source* self) {
  PyMem_Free(self->arguments);
  PyMem_Free((void*)self->environment.items);
}

CORE_FUNCTION(compile) {
  const pbw_type* type;
  PyObject* given;
  core_query_source source = {0};
  PyObject* compiled = NULL;
  if (PyArg_ParseTuple(args, "O&O", core_as_type_or_none, &type, &given) &&
      core_query_source_init(&source, given)) {
    pbw_query* query;
    pbw_error* error = NULL;
    pbw_query_compile(type, source.text.data, source.text.size, &source.options, &query, &error);
    compiled = error ? core_raise(error) : core_guarded_new(query, release_query);
  }
  core_query_source_clear(&source);
  return compiled;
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
  core_signals signals;
  core_watch_signals(&signals, section.thread);
  pbw_buffer collected = {0};
  pbw_warnings warnings = core_collect_warnings(&collected);
  pbw_results* results;
  if (pbw_results_new(query, &results, &error) == PBW_OK) {
    pbw_results_set_warnings(results, &warnings);
    pbw_results_set_poll(results, core_should_stop, &signals);
    pbw_results_edit_message(results, message->handle, &edited, NULL, &error);
  }
  pbw_results_free(results);
  core_leave(&section);
  PyObject* result = edited ? core_root_new(edited, kLongInput, NULL) : core_none(error);
  if (result && !core_issue_warnings(&collected)) Py_CLEAR(result);
  pbw_buffer_free(&collected);
  return result;
}

// ---- Running ----

typedef struct run {
  pbw_batches* batches;  // NULL if they are the stream's.
  core_guarded* input;   // A reference to the root message or the stream.
  core_stream* records;  // For one message, `own`, which has no stream.
  core_stream own;
} run;

static void free_run(void* pointer) {
  run* self = pointer;
  core_wait(self->input);
  if (!core_is_abandoned(self->input)) pbw_batches_free(self->batches);
  core_inputs_clear(&self->own.inputs);
  Py_DECREF((PyObject*)self->input);
  PyMem_Free(self);
}

// Without a query, the results are the records.
CORE_FUNCTION(start) {
  PyObject* compiled;
  PyObject* input;
  unsigned threads;
  const pbw_query* query = NULL;
  if (!PyArg_ParseTuple(args, "OOI", &compiled, &input, &threads) ||
      (compiled != Py_None && !as_query(compiled, (void*)&query))) {
    return NULL;
  }
  core_message* message = core_message_of(input);
  core_guarded* guarded = message ? core_guard(message) : NULL;
  if (message ? !core_may_use(guarded)
              : !core_as_stream(input, (void*)&guarded) || !core_is_open(guarded->pointer)) {
    return NULL;
  }
  if (!message && ((core_stream*)guarded->pointer)->is_taken && !core_refuse_taken()) return NULL;
  run* self = PyMem_Calloc(1, sizeof *self);
  if (!self) return PyErr_NoMemory();
  self->input = (core_guarded*)Py_NewRef((PyObject*)guarded);
  core_stream* records = self->records = message ? &self->own : guarded->pointer;
  pbw_run_options options = {.struct_size = sizeof options,
                             .stream = records->stream,
                             .threads = threads,
                             .warnings = core_collect_warnings(&records->inputs.warnings),
                             .poll = {core_should_stop, &records->inputs.signals}};
  pbw_error* error = NULL;
  if (!records->ahead) {
    records->forks = core.forks;
    pbw_batches_open(&options, query, message ? core_use(message) : NULL,
                     threads > 1 && !message ? &records->ahead : &self->batches, &error);
  } else if (query) {
    pbw_batches_set_query(records->ahead, query, &error);
  }
  records->sample = NULL;
  records->is_taken = records->ahead != NULL;
  if (!error) return core_guarded_new(self, free_run);
  free_run(self);
  return core_raise(error);
}

static PyObject* build_list(core_value_source* next, void* context, size_t count) {
  PyObject* list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    PyObject* item = core_build(next, context);
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject* build_dict(core_value_source* next, void* context, size_t count) {
  PyObject* dict = PyDict_New();
  for (size_t i = 0; dict && i < count; i++) {
    PyObject* key = core_build(next, context);
    PyObject* item = key ? core_build(next, context) : NULL;
    if (!item || PyDict_SetItem(dict, key, item) < 0) Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(item);
  }
  return dict;
}

PyObject* core_build(core_value_source* next, void* context) {
  const pbw_value* value = next(context);
  if (value->kind == PBW_KIND_LIST) return build_list(next, context, value->size);
  if (value->kind == PBW_KIND_MAP) return build_dict(next, context, value->size);
  return core_from_value(value, NULL);
}

static const pbw_value* read_batch(void* batches) { return pbw_batches_read(batches); }

// A list of further results, or None after the last.
CORE_FUNCTION(fetch) {
  PyObject* object;
  if (!PyArg_ParseTuple(args, "O", &object)) return NULL;
  core_guarded* guarded = core_guarded_of(object, free_run);
  run* self = guarded ? guarded->pointer : NULL;
  core_section section;
  if (!self || (!self->batches && !core_may_use_stream(self->input)) ||
      !core_enter(&section, self->input, NULL)) {
    return NULL;
  }
  core_stream* records = self->records;
  bool is_closed = records != &self->own && core_is_closed(records);
  pbw_batches* batches = self->batches ? self->batches : records->ahead;
  core_watch_signals(&records->inputs.signals, section.thread);
  size_t count = 0;
  pbw_error* error = NULL;
  if (!is_closed) pbw_batches_next(batches, &count, &error);
  core_leave(&section);
  if (!self->batches) records->builder = PyThread_get_thread_ident();
  PyObject* list = NULL;
  if (PyErr_Occurred() || (is_closed && !core_is_open(records))) {
    pbw_error_free(error);
  } else if (error) {
    core_inputs_raise(&records->inputs, error);
  } else {
    list = count ? build_list(read_batch, batches, count) : Py_NewRef(Py_None);
  }
  records->builder = 0;
  core_wait(self->input);
  if (list && !core_issue_warnings(&records->inputs.warnings)) Py_CLEAR(list);
  return list;
}

PyMethodDef core_query_functions[] = {
    CORE_ENTRY(compile), CORE_ENTRY(edit), CORE_ENTRY(start), CORE_ENTRY(fetch), {0},
};
