// Editing messages.
#include "bindings/python/core/core.h"

// The values of a tuple, which they borrow from.
typedef struct values {
  PyObject* tuple;
  pbw_value* items;
  size_t count;
} values;

// A converter. Free `items` with PyMem_Free.
static int as_values(PyObject* object, void* converted) {
  values* result = converted;
  Py_ssize_t count = PyTuple_Size(object);
  if (count < 0) return 0;
  *result = (values){object, PyMem_Calloc((size_t)count + 1, sizeof(pbw_value)), (size_t)count};
  if (!result->items) {
    PyErr_NoMemory();
    return 0;
  }
  for (Py_ssize_t i = 0; i < count; i++) {
    if (!core_as_value(PyTuple_GetItem(object, i), &result->items[i])) return 0;
  }
  return 1;
}

// ---- The frame of every edit, which releases the GIL if there is much to decode or to copy ----

typedef struct edit {
  core_message* root;
  core_section section;
  pbw_error* error;
} edit;

static size_t weight_of(PyObject* operand) {
  enum { kOverhead = 8 };
  if (PyUnicode_Check(operand)) return kOverhead + (size_t)PyUnicode_GetLength(operand);
  if (PyBytes_Check(operand)) return kOverhead + (size_t)PyBytes_Size(operand);
  core_message* message = core_message_of(operand);
  return kOverhead + (message ? message->root->weight : 0);
}

static bool begin_weighed(edit* e, core_message* message, size_t added) {
  core_message* root = e->root = message->root;
  size_t work = added + (root->is_decoded ? 0 : root->weight);
  root->weight = Py_MIN(root->weight + added, (size_t)kLongInput);
  e->section.first = &root->guarded;
  return core_begin(&e->section, work);
}

// `operand` is what the edit copies: one value, a tuple of them, or None.
static bool begin(edit* e, core_message* message, PyObject* operand) {
  *e = (edit){0};
  if (!PyTuple_Check(operand)) {
    core_message* source = core_message_of(operand);
    e->section.second = source ? core_guard(source) : NULL;
    return begin_weighed(e, message, weight_of(operand));
  }
  size_t added = 0;
  for (Py_ssize_t i = PyTuple_Size(operand); i-- > 0 && added < kLongInput;) {
    added += weight_of(PyTuple_GetItem(operand, i));
  }
  e->section.operands = operand;
  return begin_weighed(e, message, added);
}

// The edit's error, or NULL.
static pbw_error* end(edit* e) {
  core_leave(&e->section);
  if (!e->error) e->root->is_decoded = true;
  return e->error;
}

// ---- Plain values, which are too frequent to pass through Python code ----

typedef pbw_status store_call(pbw_message*, const char*, const pbw_value*, pbw_error**);

// 1 if it stored the value, or -1 with an exception. Otherwise it did nothing, and the package's
// general way will say what is wrong.
static int try_plain(store_call* store, core_message* message, PyObject* name, PyObject* object) {
  if (!PyUnicode_CheckExact(object) && !PyLong_Check(object) && !PyFloat_CheckExact(object) &&
      !PyBytes_CheckExact(object) && !core_message_of(object)) {
    return 0;
  }
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(name, &size);
  pbw_value value;
  bool is_name = text && strlen(text) == (size_t)size;
  if (!is_name || !core_as_value(object, &value)) {
    if (is_name && core_message_of(object)) return -1;  // The wait for it failed.
    PyErr_Clear();
    return 0;
  }
  edit e;
  if (!begin(&e, message, object)) return -1;
  pbw_status status = store(message->handle, text, &value, &e.error);
  pbw_error_free(end(&e));
  return status == PBW_OK;
}

int core_set_field(PyObject* object, PyObject* name, PyObject* value) {
  int outcome = value ? try_plain(pbw_message_set, (core_message*)object, name, value) : 0;
  if (outcome) return outcome < 0 ? -1 : 0;
  PyObject* result =
      PyObject_CallFunctionObjArgs(core.assign, object, name, value ? value : Py_None, NULL);
  Py_XDECREF(result);
  return result ? 0 : -1;
}

CORE_FUNCTION(try_append) {
  core_message* message;
  PyObject* name;
  PyObject* value;
  if (!PyArg_ParseTuple(args, "O&OO", core_as_message, &message, &name, &value)) return NULL;
  int outcome = try_plain(pbw_message_add, message, name, value);
  return outcome < 0 ? NULL : PyBool_FromLong(outcome);
}

// ---- The general way ----

static PyObject* last_of(PyObject* args) { return PyTuple_GetItem(args, PyTuple_Size(args) - 1); }

CORE_FUNCTION(set) {
  core_message* message;
  const char* name;
  pbw_value value;
  edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &value) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message_set(message->handle, name, &value, &e.error);
  return core_none(end(&e));
}

// A field, a oneof, or with None the whole message.
CORE_FUNCTION(clear) {
  core_message* message;
  const char* name;
  int is_oneof;
  edit e;
  if (!PyArg_ParseTuple(args, "O&zp", core_as_message, &message, &name, &is_oneof) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  if (name) {
    (is_oneof ? pbw_message_clear_oneof : pbw_message_clear_field)(message->handle, name, &e.error);
  } else {
    pbw_message_clear(message->handle, &e.error);
  }
  return core_none(end(&e));
}

// A negative `start` appends.
CORE_FUNCTION(splice) {
  core_message* message;
  const char* name;
  Py_ssize_t start;
  Py_ssize_t removed;
  values added = {0};
  edit e;
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "O&snnO&", core_as_message, &message, &name, &start, &removed,
                       as_values, &added) &&
      begin(&e, message, added.tuple)) {
    if (start < 0) {
      pbw_message_add_all(message->handle, name, added.items, added.count, &e.error);
    } else {
      pbw_message_splice(message->handle, name, (size_t)start, (size_t)removed, added.items,
                         added.count, &e.error);
    }
    result = core_none(end(&e));
  }
  PyMem_Free(added.items);
  return result;
}

CORE_FUNCTION(set_at) {
  core_message* message;
  const char* name;
  long long index;
  pbw_value value;
  edit e;
  if (!PyArg_ParseTuple(args, "O&sLO&", core_as_message, &message, &name, &index, core_as_value,
                        &value) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message_set_at(message->handle, name, index, &value, &e.error);
  return core_none(end(&e));
}

CORE_FUNCTION(remove) {
  core_message* message;
  const char* name;
  long long index;
  edit e;
  if (!PyArg_ParseTuple(args, "O&sL", core_as_message, &message, &name, &index) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  pbw_message_remove(message->handle, name, index, &e.error);
  return core_none(end(&e));
}

// The buffer has the list's number_format.
CORE_FUNCTION(add_numbers) {
  core_message* message;
  const char* name;
  Py_buffer numbers;
  if (!PyArg_ParseTuple(args, "O&sy*", core_as_message, &message, &name, &numbers)) return NULL;
  const pbw_field* field = core_field(message, name);
  edit e = {0};
  PyObject* result = NULL;
  if (field && begin_weighed(&e, message, (size_t)numbers.len)) {
    size_t count = (size_t)numbers.len / Py_MAX(pbw_field_number_size(field), 1);
    pbw_message_add_numbers(message->handle, name, numbers.buf, pbw_field_number_type(field), count,
                            &e.error);
    result = core_none(end(&e));
  }
  PyBuffer_Release(&numbers);
  return result;
}

CORE_FUNCTION(put_all) {
  core_message* message;
  const char* name;
  values keys = {0};
  values items = {0};
  int replaces;
  edit e;
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "O&sO&O&p", core_as_message, &message, &name, as_values, &keys,
                       as_values, &items, &replaces) &&
      begin(&e, message, items.tuple)) {
    pbw_message_put_all(message->handle, name, keys.items, items.items,
                        Py_MIN(keys.count, items.count), replaces, &e.error);
    result = core_none(end(&e));
  }
  PyMem_Free(keys.items);
  PyMem_Free(items.items);
  return result;
}

CORE_FUNCTION(put_message) {
  core_message* message;
  const char* name;
  pbw_value key;
  edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message* child;
  pbw_message_put_message(message->handle, name, &key, &child, &e.error);
  return end(&e) ? core_raise(e.error) : core_message_new(child, message);
}

CORE_FUNCTION(delete) {
  core_message* message;
  const char* name;
  pbw_value key;
  edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  bool was_present;
  pbw_message_delete(message->handle, name, &key, &was_present, &e.error);
  return end(&e) ? core_raise(e.error) : PyBool_FromLong(was_present);
}

// The least key of a map and its value, or None.
CORE_FUNCTION(pop) {
  core_message* message;
  const char* name;
  edit e;
  if (!PyArg_ParseTuple(args, "O&s", core_as_message, &message, &name) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  pbw_value key;
  pbw_value value;
  pbw_status status = pbw_message_pop(message->handle, name, &key, &value, &e.error);
  if (end(&e) || status == PBW_END) return core_none(e.error);
  PyObject* item = core_from_value(&value, message);
  return item ? Py_BuildValue("NN", core_from_value(&key, NULL), item) : NULL;
}

CORE_FUNCTION(merge) {
  core_message* message;
  core_message* other;
  edit e;
  if (!PyArg_ParseTuple(args, "O&O&", core_as_message, &message, core_as_message, &other) ||
      !begin(&e, message, (PyObject*)other)) {
    return NULL;
  }
  pbw_message_merge(message->handle, other->handle, &e.error);
  return core_none(end(&e));
}

static PyObject* edit_with_bytes(PyObject* args, pbw_status (*apply)(pbw_message*, const char*,
                                                                     size_t, pbw_error**)) {
  core_message* message;
  const char* data;
  Py_ssize_t size;
  edit e = {0};
  if (!PyArg_ParseTuple(args, "O&y#", core_as_message, &message, &data, &size) ||
      !begin_weighed(&e, message, (size_t)size)) {
    return NULL;
  }
  apply(message->handle, data, (size_t)size, &e.error);
  return core_none(end(&e));
}

CORE_FUNCTION(merge_bytes) { return edit_with_bytes(args, pbw_message_merge_bytes); }

CORE_FUNCTION(set_unknown) { return edit_with_bytes(args, pbw_message_set_unknown); }

CORE_FUNCTION(discard_unknown) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_begin_reading(&section, message)) return NULL;
  pbw_error* error = NULL;
  pbw_message_discard_unknown(message->handle, &error);
  core_leave(&section);
  return core_none(error);
}

CORE_FUNCTION(pack) {
  core_message* any;
  core_message* content;
  const char* prefix;
  edit e;
  if (!PyArg_ParseTuple(args, "O&O&z", core_as_message, &any, core_as_message, &content, &prefix) ||
      !begin(&e, any, (PyObject*)content)) {
    return NULL;
  }
  pbw_message_pack(any->handle, content->handle, prefix, &e.error);
  return core_none(end(&e));
}

PyMethodDef core_edit_functions[] = {
    CORE_ENTRY(try_append),
    CORE_ENTRY(set),
    CORE_ENTRY(clear),
    CORE_ENTRY(splice),
    CORE_ENTRY(set_at),
    CORE_ENTRY(remove),
    CORE_ENTRY(add_numbers),
    CORE_ENTRY(put_all),
    CORE_ENTRY(put_message),
    CORE_ENTRY(delete),
    CORE_ENTRY(merge),
    CORE_ENTRY(merge_bytes),
    CORE_ENTRY(set_unknown),
    CORE_ENTRY(discard_unknown),
    CORE_ENTRY(pack),
    CORE_ENTRY(pop),
    {0},
};
