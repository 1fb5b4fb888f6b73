// The module, its errors and arguments, and the guard that lets calls release the GIL.
#include "bindings/python/core/core.h"

core_state core;

// ---- Results ----

PyObject* core_raise(pbw_error* error) {
  PyObject* exception = PyObject_CallFunction(
      core.make_error, "sssNKKLsK", pbw_status_name(pbw_error_status(error)), pbw_error_text(error),
      pbw_error_message(error), PyUnicode_DecodeFSDefault(pbw_error_file(error)),
      (unsigned long long)pbw_error_line(error), (unsigned long long)pbw_error_column(error),
      (long long)pbw_error_offset(error), pbw_error_path(error),
      (unsigned long long)pbw_error_record(error));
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

void core_free_object(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
}

// ---- Arguments ----

int core_as_limits(PyObject* object, void* limits) {
  unsigned long long given[6];
  if (!PyArg_ParseTuple(object, "KKKKKK", &given[0], &given[1], &given[2], &given[3], &given[4],
                        &given[5])) {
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

// ---- Threads ----

static void free_guarded(PyObject* object) {
  core_guarded* guarded = (core_guarded*)object;
  if (guarded->destroy) guarded->destroy(guarded->pointer);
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
  if (Py_IS_TYPE(object, core.guarded_type) && guarded->destroy == destroy) return guarded;
  PyErr_SetString(PyExc_TypeError, "wrong kind of pbwalk object");
  return NULL;
}

bool core_wait(core_guarded* guarded) {
  bool has_waited = false;
  for (; guarded && guarded->is_busy; has_waited = true) {
    PyThreadState* thread = PyEval_SaveThread();
    PyThread_acquire_lock(guarded->lock, WAIT_LOCK);
    PyThread_release_lock(guarded->lock);
    PyEval_RestoreThread(thread);
  }
  return has_waited;
}

bool core_enter(core_section* section, core_guarded* first, core_guarded* second) {
  *section = (core_section){.held = {first, second == first ? NULL : second}};
  for (int i = 0; i < 2; i++) {
    core_guarded* held = section->held[i];
    if (held && !held->lock && !(held->lock = PyThread_allocate_lock())) {
      PyErr_NoMemory();
      return false;
    }
  }
  // Both are taken at once, so that two threads cannot each hold one.
  while (core_wait(first) || core_wait(second)) continue;
  for (int i = 0; i < 2; i++) {
    if (!section->held[i]) continue;
    section->held[i]->is_busy = true;
    PyThread_acquire_lock(section->held[i]->lock, WAIT_LOCK);
  }
  section->thread = PyEval_SaveThread();
  return true;
}

void core_leave(core_section* section) {
  PyEval_RestoreThread(section->thread);
  for (int i = 0; i < 2; i++) {
    if (!section->held[i]) continue;
    section->held[i]->is_busy = false;
    PyThread_release_lock(section->held[i]->lock);
  }
}

// ---- The module ----

CORE_FUNCTION(register) {
  if (!PyArg_ParseTuple(args, "O!O!OOO!OO", &PyType_Type, &core.message_class, &PyFrozenSet_Type,
                        &core.method_names, &core.list_class, &core.map_class, &PyType_Type,
                        &core.enum_value_class, &core.make_enum_value, &core.make_error)) {
    return NULL;
  }
  Py_INCREF(args);  // Holds them for good, since the module is never unloaded.
  Py_RETURN_NONE;
}

static bool add_type(PyObject* module, PyType_Spec* spec, PyTypeObject** type) {
  *type = (PyTypeObject*)PyType_FromSpec(spec);
  return *type && PyModule_AddType(module, *type) == 0;
}

static bool fill(PyObject* module) {
  PyMethodDef* groups[] = {core_schema_functions, core_read_functions,  core_edit_functions,
                           core_stream_functions, core_query_functions, core_buffer_functions};
  for (size_t i = 0; i < Py_ARRAY_LENGTH(groups); i++) {
    if (PyModule_AddFunctions(module, groups[i]) < 0) return false;
  }
  if (!core.catalog && pbw_catalog_new(&core.catalog, NULL) != PBW_OK) {
    PyErr_NoMemory();
    return false;
  }
  return add_type(module, &core_handle_spec, &core.handle_type) &&
         add_type(module, &core_guarded_spec, &core.guarded_type) &&
         add_type(module, &core_message_spec, &core.message_type) &&
         add_type(module, &core_iterator_spec, &core.iterator_type) &&
         add_type(module, &core_buffer_spec, &core.buffer_type) &&
         add_type(module, &core_exporter_spec, &core.exporter_type) &&
         PyModule_AddStringConstant(module, "version", pbw_version()) == 0;
}

PyMODINIT_FUNC PyInit__core(void);  // NOLINT(bugprone-reserved-identifier)

PyMODINIT_FUNC PyInit__core(void) {
  static PyMethodDef functions[] = {CORE_ENTRY(register), {0}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pbwalk._core", .m_size = -1,
                                   .m_methods = functions};
  PyObject* module = PyModule_Create(&definition);
  if (module && !fill(module)) Py_CLEAR(module);
  return module;
}
