// The module, its errors and warnings, and its arguments.
#include "bindings/python/core/core.h"

core_state core;

// ---- Results ----

// The keywords of `query` and `edited` are variables, so only a Query takes a query's options.
static const pbw_keyword_style kStyle = {.struct_size = sizeof kStyle,
                                         .equals = "=",
                                         .yes = "True",
                                         .alone = "{}=",
                                         .limit = "Limits({}=)",
                                         .of_query = "Query(..., {})"};

const pbw_speller core_speller = {pbw_spell_keyword, (void*)&kStyle};

PyObject* core_raise(pbw_error* given) {
  core_drop_returned_loans();
  if (PyErr_Occurred()) {
    pbw_error_free(given);
    return NULL;
  }
  pbw_error* error = pbw_error_spell(given, &core_speller);
  pbw_error_free(given);
  PyObject* exception = PyObject_CallFunction(
      core.make_error, "sssNKKLsKi", pbw_status_name(pbw_error_status(error)),
      pbw_error_text(error), pbw_error_message(error),
      PyUnicode_DecodeFSDefault(pbw_error_file(error)), (unsigned long long)pbw_error_line(error),
      (unsigned long long)pbw_error_column(error), (long long)pbw_error_offset(error),
      pbw_error_path(error), (unsigned long long)pbw_error_record(error), pbw_error_errno(error));
  pbw_error_free(error);
  if (exception) PyErr_SetObject((PyObject*)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
  return NULL;
}

PyObject* core_none(pbw_error* error) { return error ? core_raise(error) : Py_NewRef(Py_None); }

PyObject* core_take_output(pbw_buffer* buffer, bool is_text, pbw_error* error) {
  const char* data = buffer->data ? buffer->data : "";
  PyObject* output = error ? core_raise(error)
                           : Py_BuildValue(is_text ? "s#" : "y#", data, (Py_ssize_t)buffer->size);
  pbw_buffer_free(buffer);
  return output;
}

static void collect_warning(void* buffer, const pbw_error* warning) {
  pbw_error* spelt = pbw_error_spell(warning, &core_speller);
  const char* text = pbw_error_text(spelt);
  pbw_buffer_write(buffer, text, strlen(text) + 1);
  pbw_error_free(spelt);
}

pbw_warnings core_collect_warnings(pbw_buffer* collected) {
  return (pbw_warnings){collect_warning, collected};
}

// Empties the buffer first, since a warning runs Python code that may add to it.
bool core_issue_warnings(pbw_buffer* collected) {
  pbw_buffer warnings = *collected;
  *collected = (pbw_buffer){0};
  bool is_fine = true;
  for (size_t at = 0; is_fine && at < warnings.size; at += strlen(warnings.data + at) + 1) {
    PyObject* result = PyObject_CallFunction(core.warn, "s", warnings.data + at);
    is_fine = result != NULL;
    Py_XDECREF(result);
  }
  pbw_buffer_free(&warnings);
  return is_fine;
}

bool core_warn_of_losses(const pbw_losses* losses) {
  pbw_buffer collected = {0};
  pbw_warnings warnings = core_collect_warnings(&collected);
  if (pbw_losses_warn(losses, &warnings, NULL) == PBW_OK) return core_issue_warnings(&collected);
  pbw_buffer_free(&collected);
  return PyErr_NoMemory();
}

void core_free_object(PyObject* object) {
  core_drop_returned_loans();
  PyTypeObject* type = Py_TYPE(object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
}

// ---- Arguments ----

int core_as_limits(PyObject* object, void* limits) {
  enum { kCount = 6 };
  unsigned long long given[kCount] = {0};
  if (object != Py_None && (!PyTuple_Check(object) || PyTuple_Size(object) != kCount)) {
    PyErr_Format(PyExc_TypeError, "limits must be a pbwalk.Limits, not %R", Py_TYPE(object));
    return 0;
  }
  for (Py_ssize_t i = 0; object != Py_None && i < kCount; i++) {
    given[i] = PyLong_AsUnsignedLongLong(PyTuple_GetItem(object, i));
    if (!PyErr_Occurred()) continue;
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "a limit must be an int from 0 to 2**64 - 1: %R", object);
    return 0;
  }
  *(pbw_limits*)limits =
      (pbw_limits){sizeof(pbw_limits), given[0], given[1], given[2], given[3], given[4], given[5]};
  return 1;
}

int core_as_strings(PyObject* object, void* strings) {
  core_strings* result = strings;
  Py_ssize_t count = PyTuple_Size(object);
  if (count < 0) return 0;
  result->count = (size_t)count;
  if (!(result->items = (const char**)PyMem_Calloc(result->count + 1, sizeof *result->items))) {
    PyErr_NoMemory();
    return 0;
  }
  for (Py_ssize_t i = 0; i < count; i++) {
    if (!PyArg_Parse(PyTuple_GetItem(object, i), "y", &result->items[i])) return 0;
  }
  return 1;
}

// ---- The module ----

CORE_FUNCTION(register) {
  if (!PyArg_ParseTuple(args, "O!O!O!O!O!OOOOOOO", &PyType_Type, &core.message_class,
                        &PyFrozenSet_Type, &core.reserved_names, &PyType_Type, &core.list_class,
                        &PyType_Type, &core.map_class, &PyType_Type, &core.enum_value_class,
                        &core.make_enum_value, &core.make_error, &core.warn, &core.assign,
                        &core.as_bytes, &core.mark_hidden, &core.refuse_foreign_name) ||
      !core_bind_list_methods() || !(core.handle_name = PyUnicode_InternFromString("_handle"))) {
    return NULL;
  }
  // Those of an earlier import are of its classes. They are left to it.
  memset(core.enum_values, 0, sizeof core.enum_values);
  Py_INCREF(args);  // Holds them for good, since the module is never unloaded.
  Py_RETURN_NONE;
}

// A later import makes no new types, so that the objects of an earlier one still work.
static bool add_type(PyObject* module, PyType_Spec* spec, PyTypeObject** type) {
  if (!*type) *type = (PyTypeObject*)PyType_FromSpec(spec);
  return *type && PyModule_AddType(module, *type) == 0;
}

static PyObject* list_names(const char* (*name_of)(int)) {
  int count = 0;
  while (name_of(count)) count++;
  PyObject* names = PyList_New(count);
  for (int i = 0; names && i < count; i++) {
    PyObject* name = PyUnicode_FromString(name_of(i));
    if (!name || PyList_SetItem(names, i, name) < 0) Py_CLEAR(names);
  }
  return names;
}

static bool fill(PyObject* module) {
  PyObject* names =
      Py_BuildValue("{sNsNsN}", "format", list_names(pbw_format_name), "framing",
                    list_names(pbw_framing_name), "compression", list_names(pbw_compression_name));
  int failure = PyModule_AddObjectRef(module, "names", names);
  Py_XDECREF(names);
  if (failure) return false;
  PyMethodDef* groups[] = {core_schema_functions, core_read_functions,  core_edit_functions,
                           core_stream_functions, core_query_functions, core_buffer_functions,
                           core_report_functions, core_table_functions};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(groups); i++) {
    if (PyModule_AddFunctions(module, groups[i]) < 0) return false;
  }
  return add_type(module, &core_handle_spec, &core.handle_type) &&
         add_type(module, &core_guarded_spec, &core.guarded_type) &&
         add_type(module, &core_message_spec, &core.message_type) &&
         add_type(module, &core_type_spec, &core.type_type) &&
         add_type(module, &core_list_spec, &core.list_type) &&
         add_type(module, &core_map_spec, &core.map_type) &&
         add_type(module, &core_iterator_spec, &core.iterator_type) &&
         add_type(module, &core_buffer_spec, &core.buffer_type) &&
         add_type(module, &core_exporter_spec, &core.exporter_type) &&
         PyModule_AddStringConstant(module, "version", pbw_version()) == 0;
}

// Runs for each import, in the interpreter that asks. CPython itself refuses one with its own GIL.
static int execute(PyObject* module) { return core_claim_interpreter() && fill(module) ? 0 : -1; }

PyMODINIT_FUNC PyInit__core(void);  // NOLINT(bugprone-reserved-identifier)

PyMODINIT_FUNC PyInit__core(void) {
  static PyMethodDef functions[] = {CORE_ENTRY(register), {0}};
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, execute}, {0}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pbwalk._core",
                                   .m_methods = functions, .m_slots = slots};
  return core_check_build() ? PyModuleDef_Init(&definition) : NULL;
}
