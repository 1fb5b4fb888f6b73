// Loading schemas, and describing their parts.
#include "bindings/python/core/core.h"

// ---- Handles ----

typedef struct handle {
  PyObject ob_base;
  core_part part;
  const void* pointer;
  pbw_schema* schema;
} handle;

static void free_handle(PyObject* object) {
  pbw_schema_release(((handle*)object)->schema);
  core_free_object(object);
}

static Py_hash_t hash_handle(PyObject* object) {
  return (Py_hash_t)((uintptr_t)((handle*)object)->pointer >> 3);
}

static PyObject* compare_handles(PyObject* a, PyObject* b, int operation) {
  if (!Py_IS_TYPE(b, core.handle_type)) Py_RETURN_NOTIMPLEMENTED;
  Py_RETURN_RICHCOMPARE((uintptr_t)((handle*)a)->pointer, (uintptr_t)((handle*)b)->pointer,
                        operation);
}

PyType_Spec core_handle_spec = {
    .name = "pbwalk._core.Handle",
    .basicsize = sizeof(handle),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, free_handle},
                             {Py_tp_hash, hash_handle},
                             {Py_tp_richcompare, compare_handles},
                             {0, NULL}},
};

PyObject* core_handle_new(core_part part, const void* pointer) {
  if (!pointer) Py_RETURN_NONE;
  handle* made = (handle*)PyType_GenericAlloc(core.handle_type, 0);
  if (!made) return NULL;
  made->part = part;
  made->pointer = pointer;
  made->schema = pbw_schema_retain(part == CORE_TYPE   ? pbw_type_schema(pointer)
                                   : part == CORE_ENUM ? pbw_enum_schema(pointer)
                                                       : pointer);
  return (PyObject*)made;
}

static int as_part(PyObject* object, core_part part, bool may_be_none, void* pointer) {
  const void* found = NULL;
  if (Py_IS_TYPE(object, core.handle_type) && ((handle*)object)->part == part) {
    found = ((handle*)object)->pointer;
  } else if (object != Py_None || !may_be_none) {
    PyErr_SetString(PyExc_TypeError, "wrong part of a schema");
    return 0;
  }
  memcpy(pointer, (const void*)&found, sizeof found);
  return 1;
}

int core_as_schema(PyObject* object, void* schema) {
  return as_part(object, CORE_SCHEMA, false, schema);
}
int core_as_schema_or_none(PyObject* object, void* schema) {
  return as_part(object, CORE_SCHEMA, true, schema);
}
int core_as_type(PyObject* object, void* type) { return as_part(object, CORE_TYPE, false, type); }
int core_as_type_or_none(PyObject* object, void* type) {
  return as_part(object, CORE_TYPE, true, type);
}
int core_as_enum(PyObject* object, void* enumeration) {
  return as_part(object, CORE_ENUM, false, enumeration);
}

// ---- Loading ----

typedef struct loading {
  pbw_load_options options;
  core_strings include;
  core_strings hints;
  core_strings needed;
  pbw_memory_file* files;
  pbw_limits limits;
  pbw_buffer warnings;
  core_signals signals;
  pbw_schema* schema;
  pbw_error* error;
} loading;

// A converter, for the tuple _Loading. Call `finish` even if it fails.
static int as_loading(PyObject* object, void* converted) {
  loading* self = converted;
  PyObject* sources;
  int allows_missing_imports;
  if (!PyArg_Parse(object, "(O&O!O&O&O&p)", core_as_strings, &self->include, &PyTuple_Type,
                   &sources, core_as_strings, &self->hints, core_as_limits, &self->limits,
                   core_as_strings, &self->needed, &allows_missing_imports)) {
    return 0;
  }
  size_t count = (size_t)PyTuple_Size(sources);
  pbw_memory_file* files = self->files = PyMem_Calloc(count + 1, sizeof *files);
  if (!files) {
    PyErr_NoMemory();
    return 0;
  }
  for (size_t i = 0; i < count; i++) {
    Py_ssize_t size;
    if (!PyArg_Parse(PyTuple_GetItem(sources, (Py_ssize_t)i), "(ys#)", &files[i].name,
                     &files[i].content.data, &size)) {
      return 0;
    }
    files[i].content.size = (size_t)size;
  }
  self->options = (pbw_load_options){.struct_size = sizeof self->options,
                                     .include = self->include.items,
                                     .include_count = self->include.count,
                                     .sources = files,
                                     .source_count = count,
                                     .limits = &self->limits,
                                     .hints = self->hints.items,
                                     .hint_count = self->hints.count,
                                     .warnings = core_collect_warnings(&self->warnings),
                                     .poll = {core_should_stop, &self->signals},
                                     .needed = self->needed.items,
                                     .needed_count = self->needed.count,
                                     .allow_missing_imports = allows_missing_imports};
  return 1;
}

static PyObject* finish(loading* self) {
  PyObject* made = NULL;
  if (self->error) {
    core_raise(self->error);
  } else if (self->schema && !PyErr_Occurred() && core_issue_warnings(&self->warnings)) {
    made = core_handle_new(CORE_SCHEMA, self->schema);
  }
  pbw_schema_release(self->schema);
  pbw_buffer_free(&self->warnings);
  PyMem_Free((void*)self->include.items);
  PyMem_Free((void*)self->hints.items);
  PyMem_Free((void*)self->needed.items);
  PyMem_Free(self->files);
  return made;
}

CORE_FUNCTION(load_schema) {
  core_strings paths = {0};
  loading self = {0};
  if (PyArg_ParseTuple(args, "O&O&", core_as_strings, &paths, as_loading, &self)) {
    core_watch_signals(&self.signals, PyEval_SaveThread());
    pbw_schema_load(paths.items, paths.count, &self.options, &self.schema, &self.error);
    PyEval_RestoreThread(self.signals.thread);
  }
  PyMem_Free((void*)paths.items);
  return finish(&self);
}

CORE_FUNCTION(load_descriptor_set) {
  const char* data;
  Py_ssize_t size;
  loading self = {0};
  if (PyArg_ParseTuple(args, "y#O&", &data, &size, as_loading, &self)) {
    core_watch_signals(&self.signals, PyEval_SaveThread());
    pbw_schema_load_set(data, (size_t)size, &self.options, &self.schema, &self.error);
    PyEval_RestoreThread(self.signals.thread);
  }
  return finish(&self);
}

CORE_FUNCTION(load_builtin) {
  const char* bundle;
  loading self = {0};
  if (PyArg_ParseTuple(args, "zO&", &bundle, as_loading, &self)) {
    core_watch_signals(&self.signals, PyEval_SaveThread());
    pbw_schema_builtin_with(bundle, &self.options, &self.schema, &self.error);
    PyEval_RestoreThread(self.signals.thread);
  }
  return finish(&self);
}

CORE_FUNCTION(descriptor_set) {
  const pbw_schema* schema;
  if (!PyArg_ParseTuple(args, "O&", core_as_schema, &schema)) return NULL;
  pbw_buffer buffer = {0};
  pbw_error* error = NULL;
  pbw_schema_serialize(schema, &(pbw_sink){pbw_buffer_write, &buffer}, &error);
  return core_take_output(&buffer, false, error);
}

// ---- Describing ----

// Appends and drops `item`. On failure it drops the list too.
static void append(PyObject** list, PyObject* item) {
  if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
  Py_XDECREF(item);
}

CORE_FUNCTION(schema_of) {
  handle* part;
  if (!PyArg_ParseTuple(args, "O!", core.handle_type, &part)) return NULL;
  return core_handle_new(CORE_SCHEMA, part->schema);
}

CORE_FUNCTION(full_name) {
  handle* part;
  if (!PyArg_ParseTuple(args, "O!", core.handle_type, &part)) return NULL;
  return PyUnicode_FromString(part->part == CORE_TYPE   ? pbw_type_full_name(part->pointer)
                              : part->part == CORE_ENUM ? pbw_enum_full_name(part->pointer)
                                                        : "");
}

CORE_FUNCTION(find_type) {
  const pbw_schema* schema;
  const char* name;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "O&s#", core_as_schema, &schema, &name, &size)) return NULL;
  const pbw_type* type;
  pbw_error* error = NULL;
  pbw_schema_find_type(schema, name, (size_t)size, &type, &error);
  return error ? core_raise(error) : core_handle_new(CORE_TYPE, type);
}

CORE_FUNCTION(find_enum) {
  const pbw_schema* schema;
  const char* name;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "O&s#", core_as_schema, &schema, &name, &size)) return NULL;
  const pbw_enum* enumeration;
  pbw_error* error = NULL;
  pbw_schema_find_enum(schema, name, (size_t)size, &enumeration, &error);
  return error ? core_raise(error) : core_handle_new(CORE_ENUM, enumeration);
}

CORE_FUNCTION(schema_types) {
  const pbw_schema* schema;
  if (!PyArg_ParseTuple(args, "O&", core_as_schema, &schema)) return NULL;
  PyObject* list = PyList_New(0);
  for (size_t i = 0; list && i < pbw_schema_type_count(schema); i++) {
    append(&list, core_handle_new(CORE_TYPE, pbw_schema_type(schema, i)));
  }
  return list;
}

CORE_FUNCTION(schema_enums) {
  const pbw_schema* schema;
  if (!PyArg_ParseTuple(args, "O&", core_as_schema, &schema)) return NULL;
  PyObject* list = PyList_New(0);
  for (size_t i = 0; list && i < pbw_schema_enum_count(schema); i++) {
    append(&list, core_handle_new(CORE_ENUM, pbw_schema_enum(schema, i)));
  }
  return list;
}

static PyObject* describe_field(const pbw_field* field) {
  const pbw_oneof* oneof = pbw_field_oneof(field);
  return Py_BuildValue(
      "sssIsNNNNNzNN", pbw_field_key(field), pbw_field_full_name(field), pbw_field_json_name(field),
      pbw_field_number(field), pbw_field_type_name(pbw_field_declared_type(field)),
      PyBool_FromLong(pbw_field_kind(field) == PBW_KIND_LIST),
      PyBool_FromLong(pbw_field_kind(field) == PBW_KIND_MAP),
      PyBool_FromLong(pbw_field_has_presence(field)), PyBool_FromLong(pbw_field_is_required(field)),
      PyBool_FromLong(pbw_field_is_extension(field)), oneof ? pbw_oneof_name(oneof) : NULL,
      core_handle_new(CORE_TYPE, pbw_field_message_type(field)),
      core_handle_new(CORE_ENUM, pbw_field_enum(field)));
}

// In declared order, and then the extensions.
CORE_FUNCTION(type_fields) {
  const pbw_type* type;
  if (!PyArg_ParseTuple(args, "O&", core_as_type, &type)) return NULL;
  PyObject* list = PyList_New(0);
  for (size_t i = 0; list && i < pbw_type_field_count(type); i++) {
    append(&list, describe_field(pbw_type_field(type, i)));
  }
  for (size_t i = 0; list && i < pbw_type_extension_count(type); i++) {
    append(&list, describe_field(pbw_type_extension(type, i)));
  }
  return list;
}

CORE_FUNCTION(field_number) {
  const pbw_type* type;
  const char* name;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "O&s#", core_as_type, &type, &name, &size)) return NULL;
  const pbw_field* field;
  pbw_error* error = NULL;
  pbw_type_find_field(type, name, (size_t)size, &field, &error);
  return error ? core_raise(error) : PyLong_FromUnsignedLong(pbw_field_number(field));
}

CORE_FUNCTION(enum_is_closed) {
  const pbw_enum* enumeration;
  if (!PyArg_ParseTuple(args, "O&", core_as_enum, &enumeration)) return NULL;
  return PyBool_FromLong(pbw_enum_is_closed(enumeration));
}

CORE_FUNCTION(enum_values) {
  const pbw_enum* enumeration;
  if (!PyArg_ParseTuple(args, "O&", core_as_enum, &enumeration)) return NULL;
  PyObject* list = PyList_New(0);
  for (size_t i = 0; list && i < pbw_enum_value_count(enumeration); i++) {
    const pbw_enum_value* value = pbw_enum_value_at(enumeration, i);
    append(&list, Py_BuildValue("si", value->name, value->number));
  }
  return list;
}

CORE_FUNCTION(enum_value_index) {
  const pbw_enum* enumeration;
  const char* name;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "O&s#", core_as_enum, &enumeration, &name, &size)) return NULL;
  const pbw_enum_value* value;
  pbw_error* error = NULL;
  pbw_enum_find_value(enumeration, name, (size_t)size, &value, &error);
  return error ? core_raise(error) : PyLong_FromLong(value->index);
}

PyMethodDef core_schema_functions[] = {
    CORE_ENTRY(enum_value_index),    CORE_ENTRY(load_schema),
    CORE_ENTRY(load_descriptor_set), CORE_ENTRY(load_builtin),
    CORE_ENTRY(descriptor_set),      CORE_ENTRY(schema_of),
    CORE_ENTRY(full_name),           CORE_ENTRY(find_type),
    CORE_ENTRY(find_enum),           CORE_ENTRY(schema_types),
    CORE_ENTRY(schema_enums),        CORE_ENTRY(type_fields),
    CORE_ENTRY(field_number),        CORE_ENTRY(enum_is_closed),
    CORE_ENTRY(enum_values),         {0},
};
