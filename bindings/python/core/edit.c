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

// Waits until no other thread is using the message, or any message among the objects of a tuple.
static pbw_message* use_with(core_message* message, PyObject* tuple) {
  for (bool has_waited = true; has_waited;) {
    has_waited = core_wait(core_guard(message));
    for (Py_ssize_t i = PyTuple_Size(tuple); i-- > 0;) {
      PyObject* item = PyTuple_GetItem(tuple, i);
      if (PyObject_TypeCheck(item, core.message_type)) {
        has_waited |= core_wait(core_guard((core_message*)item));
      }
    }
  }
  return message->handle;
}

CORE_FUNCTION(set) {
  core_message* message;
  const char* name;
  pbw_value value;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &value)) {
    return NULL;
  }
  pbw_error* error = NULL;
  pbw_message_set(use_with(message, args), name, &value, &error);
  return core_none(error);
}

// A field, a oneof, or with None the whole message.
CORE_FUNCTION(clear) {
  core_message* message;
  const char* name;
  int is_oneof;
  if (!PyArg_ParseTuple(args, "O&zp", core_as_message, &message, &name, &is_oneof)) return NULL;
  pbw_error* error = NULL;
  if (name) {
    (is_oneof ? pbw_message_clear_oneof : pbw_message_clear_field)(core_use(message), name, &error);
  } else {
    pbw_message_clear(core_use(message), &error);
  }
  return core_none(error);
}

// A negative `start` appends.
CORE_FUNCTION(splice) {
  core_message* message;
  const char* name;
  Py_ssize_t start;
  Py_ssize_t removed;
  values added = {0};
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "O&snnO&", core_as_message, &message, &name, &start, &removed,
                       as_values, &added)) {
    pbw_message* handle = use_with(message, added.tuple);
    pbw_error* error = NULL;
    if (start < 0) {
      pbw_message_add_all(handle, name, added.items, added.count, &error);
    } else {
      pbw_message_splice(handle, name, (size_t)start, (size_t)removed, added.items, added.count,
                         &error);
    }
    result = core_none(error);
  }
  PyMem_Free(added.items);
  return result;
}

CORE_FUNCTION(set_at) {
  core_message* message;
  const char* name;
  long long index;
  pbw_value value;
  if (!PyArg_ParseTuple(args, "O&sLO&", core_as_message, &message, &name, &index, core_as_value,
                        &value)) {
    return NULL;
  }
  pbw_error* error = NULL;
  pbw_message_set_at(use_with(message, args), name, index, &value, &error);
  return core_none(error);
}

CORE_FUNCTION(remove) {
  core_message* message;
  const char* name;
  long long index;
  if (!PyArg_ParseTuple(args, "O&sL", core_as_message, &message, &name, &index)) return NULL;
  pbw_error* error = NULL;
  pbw_message_remove(core_use(message), name, index, &error);
  return core_none(error);
}

CORE_FUNCTION(add_numbers) {
  core_message* message;
  const char* name;
  Py_buffer numbers;
  int type;
  if (!PyArg_ParseTuple(args, "O&sy*i", core_as_message, &message, &name, &numbers, &type))
    return NULL;
  pbw_error* error = NULL;
  pbw_message_add_numbers(core_use(message), name, numbers.buf, (pbw_field_type)type,
                          (size_t)(numbers.len / numbers.itemsize), &error);
  PyBuffer_Release(&numbers);
  return core_none(error);
}

CORE_FUNCTION(put_all) {
  core_message* message;
  const char* name;
  values keys = {0};
  values items = {0};
  int replaces;
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "O&sO&O&p", core_as_message, &message, &name, as_values, &keys,
                       as_values, &items, &replaces)) {
    pbw_error* error = NULL;
    pbw_message_put_all(use_with(message, items.tuple), name, keys.items, items.items,
                        Py_MIN(keys.count, items.count), replaces, &error);
    result = core_none(error);
  }
  PyMem_Free(keys.items);
  PyMem_Free(items.items);
  return result;
}

CORE_FUNCTION(put_message) {
  core_message* message;
  const char* name;
  pbw_value key;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key)) {
    return NULL;
  }
  pbw_message* child;
  pbw_error* error = NULL;
  pbw_message_put_message(core_use(message), name, &key, &child, &error);
  return error ? core_raise(error) : core_message_new(child, message);
}

CORE_FUNCTION(delete) {
  core_message* message;
  const char* name;
  pbw_value key;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key)) {
    return NULL;
  }
  bool was_present;
  pbw_error* error = NULL;
  pbw_message_delete(core_use(message), name, &key, &was_present, &error);
  return error ? core_raise(error) : PyBool_FromLong(was_present);
}

CORE_FUNCTION(merge) {
  core_message* message;
  core_message* other;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&O&", core_as_message, &message, core_as_message, &other) ||
      !core_enter(&section, core_guard(message), core_guard(other))) {
    return NULL;
  }
  pbw_error* error = NULL;
  pbw_message_merge(message->handle, other->handle, &error);
  core_leave(&section);
  return core_none(error);
}

static PyObject* edit_with_bytes(PyObject* args, pbw_status (*edit)(pbw_message*, const char*,
                                                                    size_t, pbw_error**)) {
  core_message* message;
  const char* data;
  Py_ssize_t size;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&y#", core_as_message, &message, &data, &size) ||
      !core_enter(&section, core_guard(message), NULL)) {
    return NULL;
  }
  pbw_error* error = NULL;
  edit(message->handle, data, (size_t)size, &error);
  core_leave(&section);
  return core_none(error);
}

CORE_FUNCTION(merge_bytes) { return edit_with_bytes(args, pbw_message_merge_bytes); }

CORE_FUNCTION(set_unknown) { return edit_with_bytes(args, pbw_message_set_unknown); }

CORE_FUNCTION(discard_unknown) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  pbw_error* error = NULL;
  pbw_message_discard_unknown(message->handle, &error);
  core_leave(&section);
  return core_none(error);
}

CORE_FUNCTION(pack) {
  core_message* any;
  core_message* content;
  const char* prefix;
  if (!PyArg_ParseTuple(args, "O&O&z", core_as_message, &any, core_as_message, &content, &prefix)) {
    return NULL;
  }
  pbw_error* error = NULL;
  pbw_message_pack(use_with(any, args), content->handle, prefix, &error);
  return core_none(error);
}

PyMethodDef core_edit_functions[] = {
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
    {0},
};
