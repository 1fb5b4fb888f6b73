// The base class of messages, and the values that go in and out of them.
#include "bindings/python/core/core.h"

// ---- Messages ----

static void free_message(PyObject* object) {
  core_message* message = (core_message*)object;
  if (!core_is_abandoned(core_guard(message))) pbw_message_release(message->handle);
  if (message->root != message) Py_XDECREF((PyObject*)message->root);
  if (message->guarded.lock) PyThread_free_lock(message->guarded.lock);
  core_free_object(object);
}

static PyObject* read_field(core_message* message, const pbw_field* field) {
  if (!core_may_read(message)) return NULL;
  pbw_value value;
  pbw_error* error = NULL;
  pbw_field_get(field, message->handle, &value, &error);
  return error ? core_raise(error) : core_from_value(&value, message);
}

// An attribute that is no field, or that hides one.
static PyObject* get_other_attribute(PyObject* object, PyObject* name, const pbw_field* hidden) {
  PyObject* attribute = PyObject_GenericGetAttr(object, name);
  if (attribute && hidden) {
    return PyObject_CallFunction(core.mark_hidden, "NOs", attribute, name,
                                 pbw_field_full_name(hidden));
  }
  if (attribute || !PyErr_ExceptionMatches(PyExc_AttributeError)) return attribute;
  PyErr_Clear();
  PyObject* result = PyObject_CallFunction(core.refuse_foreign_name, "sO", "Message", name);
  Py_XDECREF(result);
  return result ? core_raise_no_field(((core_message*)object)->type, name) : NULL;
}

static PyObject* get_attribute(PyObject* object, PyObject* name) {
  core_message* message = (core_message*)object;
  core_meaning meaning;
  if (!core_find_name(message->type, name, &meaning)) return NULL;
  if (meaning.field && !meaning.is_reserved) return read_field(message, meaning.field);
  return get_other_attribute(object, name, meaning.field);
}

static PyObject* get_item(PyObject* object, PyObject* name) {
  const pbw_field* field = core_field_named(((core_message*)object)->type, name);
  return field ? read_field((core_message*)object, field) : NULL;
}

static int has_field(PyObject* object, PyObject* name) {
  core_message* message = (core_message*)object;
  const pbw_field* field = core_field_named(message->type, name);
  if (!field || !core_may_read(message)) return -1;
  bool has;
  pbw_error* error = NULL;
  pbw_field_has(field, message->handle, &has, &error);
  if (error) core_raise(error);
  return error ? -1 : has;
}

// A part counts for nothing more, so that a sum over objects has its root's memory once.
static PyObject* size_in_memory(PyObject* object, PyObject* Py_UNUSED(unused)) {
  core_message* message = (core_message*)object;
  if (!core_may_read(message)) return NULL;
  size_t native = message->root == message ? pbw_message_native_size(message->handle) : 0;
  return PyLong_FromSize_t(sizeof *message + native);
}

static PyMethodDef methods[] = {
    {"serialize", CORE_METHOD(core_serialize), METH_VARARGS | METH_KEYWORDS,
     "serialize($self, *, partial=False, deterministic=False)\n--\n\nThe binary format."},
    {"__sizeof__", size_in_memory, METH_NOARGS, NULL},
    {0}};

PyType_Spec core_message_spec = {
    .name = "pbwalk._core.Message",
    .basicsize = sizeof(core_message),
    .flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, free_message},
                             {Py_tp_getattro, get_attribute},
                             {Py_tp_setattro, core_set_field},
                             {Py_mp_subscript, get_item},
                             {Py_mp_ass_subscript, core_set_field},
                             {Py_sq_contains, has_field},
                             {Py_tp_methods, methods},
                             {0, NULL}},
};

PyObject* core_message_new(pbw_message* handle, core_message* relative) {
  core_message* made = (core_message*)PyType_GenericAlloc((PyTypeObject*)core.message_class, 0);
  if (!made) {
    pbw_message_release(handle);
    return NULL;
  }
  made->handle = handle;
  made->type = pbw_message_type(handle);
  made->weight = kLongInput;
  made->root = relative ? (core_message*)Py_NewRef((PyObject*)relative->root) : made;
  return (PyObject*)made;
}

PyObject* core_root_new(pbw_message* handle, size_t weight, pbw_error* error) {
  PyObject* made = error ? core_raise(error) : core_message_new(handle, NULL);
  if (made && weight < kLongInput) ((core_message*)made)->weight = weight;
  return made;
}

int core_as_message(PyObject* object, void* message) {
  core_message* found = *(core_message**)message = core_message_of(object);
  if (found) return core_may_use(core_guard(found));
  PyErr_Format(PyExc_TypeError, "expected a pbwalk.Message, not %R", Py_TYPE(object));
  return 0;
}

const pbw_field* core_field(core_message* message, const char* name) {
  const pbw_field* field = NULL;
  pbw_error* error = NULL;
  pbw_type_find_field(message->type, name, strlen(name), &field, &error);
  if (error) core_raise(error);
  return field;
}

// ---- Values ----

// A proto2 string that is not UTF-8 reads as bytes, as in Google's runtime.
static PyObject* from_string(const pbw_value* value) {
  PyObject* text = PyUnicode_FromStringAndSize(value->data, (Py_ssize_t)value->size);
  if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
  PyErr_Clear();
  return PyBytes_FromStringAndSize(value->data, (Py_ssize_t)value->size);
}

PyObject* core_from_value(const pbw_value* value, core_message* owner) {
  switch (value->kind) {
    case PBW_KIND_BOOL:
      return PyBool_FromLong(value->integer != 0);
    case PBW_KIND_INT:
      return PyLong_FromLongLong(value->integer);
    case PBW_KIND_UINT:
      return PyLong_FromUnsignedLongLong(value->unsigned_integer);
    case PBW_KIND_FLOAT:
    case PBW_KIND_DOUBLE:
      return PyFloat_FromDouble(value->real);
    case PBW_KIND_ENUM:
      return core_enum_value(value->enumeration, value->integer);
    case PBW_KIND_STRING:
      return from_string(value);
    case PBW_KIND_BYTES:
      return PyBytes_FromStringAndSize(value->data, (Py_ssize_t)value->size);
    case PBW_KIND_MESSAGE:
      return core_message_new(value->message, owner);
    case PBW_KIND_LIST:
    case PBW_KIND_MAP:
      return core_container_new(owner, value->field);
    default:
      Py_RETURN_NONE;
  }
}

static int refuse(pbw_status status, const char* format, PyObject* subject) {
  PyObject* exception = PyObject_CallFunction(core.make_error, "sN", pbw_status_name(status),
                                              PyUnicode_FromFormat(format, subject));
  if (exception) PyErr_SetObject((PyObject*)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
  return 0;
}

static int as_integer(PyObject* object, pbw_value* value) {
  int overflow;
  value->kind = PBW_KIND_INT;
  value->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (overflow) {
    value->kind = PBW_KIND_UINT;
    value->unsigned_integer = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred()) return 1;
    PyErr_Clear();
    return refuse(PBW_ERROR_RANGE, "%R is out of range for an integer of 64 bits", object);
  }
  if (!Py_IS_TYPE(object, (PyTypeObject*)core.enum_value_class)) return 1;
  value->kind = PBW_KIND_ENUM;
  PyObject* handle = PyObject_GetAttr(object, core.handle_name);
  int is_converted = handle && core_as_enum(handle, (void*)&value->enumeration);
  Py_XDECREF(handle);
  return is_converted;
}

int core_as_value(PyObject* object, void* converted) {
  pbw_value* value = converted;
  *value = (pbw_value){0};
  Py_ssize_t size = 0;
  if (PyUnicode_Check(object)) {
    value->kind = PBW_KIND_STRING;
    if (!(value->data = PyUnicode_AsUTF8AndSize(object, &size))) return 0;
  } else if (PyBytes_Check(object)) {
    value->kind = PBW_KIND_BYTES;
    value->data = PyBytes_AsString(object);
    size = PyBytes_Size(object);
  } else if (PyBool_Check(object)) {
    value->kind = PBW_KIND_BOOL;
    value->integer = object == Py_True;
  } else if (PyLong_Check(object)) {
    return as_integer(object, value);
  } else if (PyFloat_Check(object)) {
    value->kind = PBW_KIND_DOUBLE;
    value->real = PyFloat_AsDouble(object);
  } else if (core_message_of(object)) {
    if (!core_may_use(core_guard((core_message*)object))) return 0;
    value->kind = PBW_KIND_MESSAGE;
    value->message = ((core_message*)object)->handle;
  } else if (PyList_Check(object) || PyTuple_Check(object) || PyDict_Check(object)) {
    // No field takes one as a value, but the engine's refusal names the field.
    value->kind = PyDict_Check(object) ? PBW_KIND_MAP : PBW_KIND_LIST;
  } else if (object != Py_None) {
    return refuse(PBW_ERROR_TYPE, "no field takes a value of %R", (PyObject*)Py_TYPE(object));
  }
  value->size = (size_t)size;
  return 1;
}

// ---- Iterators ----

typedef struct iterator {
  PyObject ob_base;
  pbw_iterator* position;
  core_message* owner;
  bool gives_keys;
  bool gives_values;
  uint16_t steps;  // Wraps.
} iterator;

static void free_iterator(PyObject* object) {
  pbw_iterator_free(((iterator*)object)->position);
  Py_XDECREF((PyObject*)((iterator*)object)->owner);
  core_free_object(object);
}

static PyObject* next_item(PyObject* object) {
  iterator* self = (iterator*)object;
  pbw_value key;
  pbw_value value;
  pbw_error* error = NULL;
  // A loop in C, such as list()'s, would not look for signals by itself.
  if ((!++self->steps && PyErr_CheckSignals() < 0) || !core_may_read(self->owner)) return NULL;
  pbw_status status =
      pbw_iterator_next(self->position, &key, self->gives_values ? &value : NULL, &error);
  if (status != PBW_OK) return error ? core_raise(error) : NULL;
  if (!self->gives_values) return core_from_value(&key, NULL);
  PyObject* item = core_from_value(&value, self->owner);
  if (!item || !self->gives_keys) return item;
  return Py_BuildValue("NN", core_from_value(&key, NULL), item);
}

PyObject* core_iterator_new(core_message* owner, const char* name, bool gives_keys,
                            bool gives_values) {
  if (!core_may_read(owner)) return NULL;
  iterator* made = (iterator*)PyType_GenericAlloc(core.iterator_type, 0);
  if (!made) return NULL;
  made->owner = (core_message*)Py_NewRef((PyObject*)owner);
  made->gives_keys = gives_keys;
  made->gives_values = gives_values;
  pbw_error* error = NULL;
  if (pbw_message_iterate(core_use(owner), name, &made->position, &error) == PBW_OK) {
    return (PyObject*)made;
  }
  Py_DECREF((PyObject*)made);
  return core_raise(error);
}

static PyObject* new_iterator(PyTypeObject* Py_UNUSED(type), PyObject* args,
                              PyObject* Py_UNUSED(keywords)) {
  core_message* owner;
  const char* name;
  int gives_keys;
  int gives_values;
  if (!PyArg_ParseTuple(args, "O&spp", core_as_message, &owner, &name, &gives_keys,
                        &gives_values)) {
    return NULL;
  }
  return core_iterator_new(owner, name, gives_keys, gives_values);
}

PyType_Spec core_iterator_spec = {
    .name = "pbwalk._core.Iterator",
    .basicsize = sizeof(iterator),
    .slots = (PyType_Slot[]){{Py_tp_new, new_iterator},
                             {Py_tp_dealloc, free_iterator},
                             {Py_tp_iter, PyObject_SelfIter},
                             {Py_tp_iternext, next_item},
                             {0, NULL}},
};
