// The base class of message types, which makes messages from keywords, dicts and bytes.
#include "bindings/python/core/core.h"

// ---- Filling a new message ----
//
// Nobody else has it yet, and a failure discards it, so submessages are made in their place. A
// value of any but the usual classes goes to the package's general way, as does a bad one.

// One of the messages in `root`.
typedef struct place {
  core_message* root;
  pbw_message* handle;
} place;

static bool fill(const place* at, const pbw_type* type, PyObject* fields);

static PyObject* object_at(const place* at) {
  if (at->handle == at->root->handle) return Py_NewRef((PyObject*)at->root);
  return core_message_new(pbw_message_retain(at->handle), at->root);
}

static bool drop(PyObject* result) {
  Py_XDECREF(result);
  return result != NULL;
}

// Calls a method of the list or map, with one argument or two.
static bool call_container(const place* at, const pbw_field* field, const char* method,
                           PyObject* first, PyObject* second) {
  PyObject* message = object_at(at);
  PyObject* container = message ? core_container_new((core_message*)message, field) : NULL;
  bool is_done = container &&
                 drop(PyObject_CallMethod(container, method, second ? "OO" : "(O)", first, second));
  Py_XDECREF(container);
  Py_XDECREF(message);
  return is_done;
}

// Whether the value is a dict that can only mean the fields of one of the field's messages.
static bool is_fields_for(const pbw_field* field, PyObject* value) {
  const pbw_type* type = PyDict_CheckExact(value) ? pbw_field_message_type(field) : NULL;
  pbw_well_known known = type ? pbw_type_well_known(type) : PBW_WELL_KNOWN_NONE;
  return type && known != PBW_WELL_KNOWN_STRUCT && known != PBW_WELL_KNOWN_VALUE;
}

// Owns the child or the error, whichever the call that made it gave.
static bool fill_child(const place* parent, pbw_message* child, pbw_error* error,
                       PyObject* fields) {
  if (error) return drop(core_raise(error));
  bool is_filled = false;
  if (!Py_EnterRecursiveCall(" while making a message")) {
    is_filled = fill(&(place){parent->root, child}, pbw_message_type(child), fields);
    Py_LeaveRecursiveCall();
  }
  pbw_message_release(child);
  return is_filled;
}

static bool add_element(const place* at, const pbw_field* field, PyObject* value) {
  if (is_fields_for(field, value)) {
    pbw_message* child;
    pbw_error* error = NULL;
    pbw_field_add_message(field, at->handle, &child, &error);
    return fill_child(at, child, error, value);
  }
  int outcome = core_try_store(pbw_field_add, at->root, at->handle, field, value);
  return outcome ? outcome > 0 : call_container(at, field, "_append", value, NULL);
}

// Each item is held meanwhile, since other code may run and change the list.
static bool fill_list(const place* at, const pbw_field* field, PyObject* values) {
  bool is_list = PyList_CheckExact(values);
  bool is_fine = true;
  for (Py_ssize_t i = 0; is_fine && i < Py_SIZE(values); i++) {
    PyObject* value = Py_NewRef(is_list ? PyList_GetItem(values, i) : PyTuple_GetItem(values, i));
    is_fine = add_element(at, field, value);
    Py_DECREF(value);
  }
  return is_fine;
}

static bool put_entry(const place* at, const pbw_field* field, PyObject* key, PyObject* value) {
  pbw_value plain_key;
  if (PyDict_CheckExact(value) && core_as_plain_key(key, &plain_key) &&
      is_fields_for(pbw_type_field_by_number(pbw_field_message_type(field), 2), value)) {
    pbw_message* child;
    pbw_error* error = NULL;
    pbw_message_put_message(at->handle, pbw_field_key(field), &plain_key, &child, &error);
    return fill_child(at, child, error, value);
  }
  int outcome = core_try_put(at->root, at->handle, field, key, value);
  return outcome ? outcome > 0 : call_container(at, field, "_put", key, value);
}

static bool fill_map(const place* at, const pbw_field* field, PyObject* entries) {
  PyObject* key;
  PyObject* value;
  bool is_fine = true;
  for (Py_ssize_t position = 0; is_fine && PyDict_Next(entries, &position, &key, &value);) {
    Py_INCREF(key);
    Py_INCREF(value);
    is_fine = put_entry(at, field, key, value);
    Py_DECREF(key);
    Py_DECREF(value);
  }
  return is_fine;
}

// It may be set already under its other spelling, and is then replaced.
static bool is_unset(const place* at, const pbw_field* field) {
  bool has;
  return pbw_field_has(field, at->handle, &has, NULL) == PBW_OK && !has;
}

static bool fill_field(const place* at, const pbw_field* field, PyObject* name, PyObject* value) {
  pbw_kind kind = pbw_field_kind(field);
  if (kind == PBW_KIND_LIST) {
    bool is_usual = PyList_CheckExact(value) || PyTuple_CheckExact(value);
    if (is_usual && is_unset(at, field)) return fill_list(at, field, value);
  } else if (kind == PBW_KIND_MAP) {
    if (PyDict_CheckExact(value) && is_unset(at, field)) return fill_map(at, field, value);
  } else if (is_fields_for(field, value) && is_unset(at, field)) {
    pbw_message* child;
    pbw_error* error = NULL;
    pbw_field_mutable(field, at->handle, &child, &error);
    return fill_child(at, child, error, value);
  } else {
    int outcome = core_try_store(pbw_field_set, at->root, at->handle, field, value);
    if (outcome) return outcome > 0;
  }
  PyObject* message = object_at(at);
  bool is_done =
      message && drop(PyObject_CallFunctionObjArgs(core.assign, message, name, value, NULL));
  Py_XDECREF(message);
  return is_done;
}

static bool fill(const place* at, const pbw_type* type, PyObject* fields) {
  PyObject* name;
  PyObject* value;
  bool is_fine = true;
  for (Py_ssize_t position = 0; is_fine && PyDict_Next(fields, &position, &name, &value);) {
    Py_INCREF(name);
    Py_INCREF(value);
    const pbw_field* field = core_field_named(type, name);
    is_fine = field && fill_field(at, field, name, value);
    Py_DECREF(name);
    Py_DECREF(value);
  }
  return is_fine;
}

PyObject* core_build_message(const pbw_type* type, PyObject* fields) {
  pbw_message* handle;
  pbw_error* error = NULL;
  pbw_message_new(type, NULL, &handle, &error);
  PyObject* made = core_root_new(handle, 0, error);
  if (made && fields && !fill(&(place){(core_message*)made, handle}, type, fields)) Py_CLEAR(made);
  return made;
}

// ---- The class ----

typedef struct message_type {
  PyObject ob_base;
  const pbw_type* type;  // Its schema is retained.
} message_type;

static const pbw_type* type_of(PyObject* object) { return ((message_type*)object)->type; }

static PyObject* new_type(PyTypeObject* class, PyObject* args, PyObject* Py_UNUSED(keywords)) {
  const pbw_type* type;
  if (!PyArg_ParseTuple(args, "O&", core_as_type, &type)) return NULL;
  message_type* made = (message_type*)PyType_GenericAlloc(class, 0);
  if (!made) return NULL;
  made->type = type;
  pbw_schema_retain(pbw_type_schema(type));
  return (PyObject*)made;
}

static void free_type(PyObject* object) {
  pbw_schema_release((pbw_schema*)pbw_type_schema(type_of(object)));
  core_free_object(object);
}

static PyObject* from_keywords(PyObject* object, PyObject* args, PyObject* fields) {
  if (!Py_SIZE(args)) return core_build_message(type_of(object), fields);
  return PyErr_Format(PyExc_TypeError,
                      "%s takes its fields as keywords; from_dict takes a dict, and parse bytes",
                      pbw_type_full_name(type_of(object)));
}

static PyObject* from_fields(PyObject* object, PyObject* fields) {
  if (PyDict_CheckExact(fields)) return core_build_message(type_of(object), fields);
  return PyErr_Format(PyExc_TypeError, "expected a dict, not %R", Py_TYPE(fields));
}

static PyObject* parse_bytes(const pbw_type* type, PyObject* bytes, pbw_parse_options* options) {
  char* data;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0 || !(options->context = core_lend(bytes))) {
    return NULL;
  }
  options->release = core_return_loan;
  pbw_message* made;
  pbw_error* error = NULL;
  PyThreadState* thread = size >= kLongInput ? PyEval_SaveThread() : NULL;
  pbw_message_parse(type, data, (size_t)size, options, &made, &error);
  if (thread) PyEval_RestoreThread(thread);
  return core_root_new(made, (size_t)size, error);
}

static PyObject* parse(PyObject* object, PyObject* args, PyObject* keywords) {
  static char* names[] = {"data", "partial", "lazy", "limits", NULL};
  pbw_parse_options options = {.struct_size = sizeof options};
  PyObject* data = !keywords && Py_SIZE(args) == 1 ? PyTuple_GetItem(args, 0) : NULL;
  pbw_limits limits = {.struct_size = sizeof limits};
  if (!data) {
    int is_partial = false;
    int is_lazy = false;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|$ppO&:parse", names, &data, &is_partial,
                                     &is_lazy, core_as_limits, &limits)) {
      return NULL;
    }
    options.mode = is_lazy ? PBW_PARSE_LAZY : PBW_PARSE_CHECKED;
    options.partial = is_partial;
    options.limits = &limits;
  }
  PyObject* bytes = PyBytes_CheckExact(data)
                        ? Py_NewRef(data)
                        : PyObject_CallFunctionObjArgs(core.as_bytes, data, NULL);
  PyObject* made = bytes ? parse_bytes(type_of(object), bytes, &options) : NULL;
  Py_XDECREF(bytes);
  return made;
}

static PyObject* get_well_known(PyObject* object, void* Py_UNUSED(closure)) {
  return PyLong_FromLong(pbw_type_well_known(type_of(object)));
}

static PyGetSetDef getters[] = {{.name = "_well_known", .get = get_well_known}, {0}};

static PyMethodDef methods[] = {
    {"new", CORE_METHOD(from_keywords), METH_VARARGS | METH_KEYWORDS,
     "new($self, /, **fields)\n--\n\n"
     "A message with these fields. A dict stands for a submessage, and None for unset."},
    {"parse", CORE_METHOD(parse), METH_VARARGS | METH_KEYWORDS,
     "parse($self, data, *, partial=False, lazy=False, limits=None)\n--\n\n"
     "Reads the binary format. With `lazy`, bytes are checked only when they are read."},
    {"_from_fields", from_fields, METH_O, NULL},
    {0}};

PyType_Spec core_type_spec = {
    .name = "pbwalk._core.Type",
    .basicsize = sizeof(message_type),
    .flags = Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, new_type},
                             {Py_tp_dealloc, free_type},
                             {Py_tp_call, from_keywords},
                             {Py_tp_getset, getters},
                             {Py_tp_methods, methods},
                             {0, NULL}},
};
