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

// ---- The frame of every edit ----

enum { kWeightOfValue = 8 };

static size_t weight_of(PyObject* operand) {
  if (PyUnicode_Check(operand)) return kWeightOfValue + (size_t)PyUnicode_GetLength(operand);
  if (PyBytes_Check(operand)) return kWeightOfValue + (size_t)PyBytes_Size(operand);
  core_message* message = core_message_of(operand);
  return kWeightOfValue + (message ? message->root->weight : 0);
}

static inline bool begin_section(core_edit* e, core_message* message, size_t added) {
  core_message* root = e->root = message->root;
  size_t work = added + (root->is_decoded ? 0 : root->weight);
  root->weight = Py_MIN(root->weight + added, (size_t)kLongInput);
  core_section* section = &e->section;
  section->first = &root->guarded;
  bool is_free = !root->guarded.user && !section->second && !section->operands;
  return (is_free && work < kLongInput) || core_begin(section, work);
}

bool core_begin_edit(core_edit* e, core_message* message, size_t added, core_message* source) {
  *e = (core_edit){.section.second = source ? core_guard(source) : NULL};
  return begin_section(e, message, added);
}

// `operand` is what the edit copies: one value, a tuple of them, or None.
static bool begin(core_edit* e, core_message* message, PyObject* operand) {
  if (!PyTuple_Check(operand)) {
    return core_begin_edit(e, message, weight_of(operand), core_message_of(operand));
  }
  size_t added = 0;
  for (Py_ssize_t i = PyTuple_Size(operand); i-- > 0 && added < kLongInput;) {
    added += weight_of(PyTuple_GetItem(operand, i));
  }
  *e = (core_edit){.section.operands = operand};
  return begin_section(e, message, added);
}

static inline pbw_error* leave(core_edit* e) {
  if (e->section.thread) core_leave(&e->section);
  core_message* root = e->root;
  root->is_edited = true;
  if (!root->is_decoded) root->is_decoded = pbw_message_is_decoded(root->handle);
  return e->error;
}

// The edit has been made, so a failure here only leaves the memory as it was.
static void reclaim(core_message* root) {
  enum { kMemoryPerByteOfWork = 64 };
  core_section section = {.first = &root->guarded};
  if (core_begin(&section, pbw_message_native_size(root->handle) / kMemoryPerByteOfWork)) {
    pbw_message_reclaim(root->handle, NULL);
    core_leave(&section);
  } else {
    PyErr_Clear();
  }
}

pbw_error* core_end_edit(core_edit* e) {
  if (!leave(e) && pbw_message_should_reclaim(e->root->handle)) reclaim(e->root);
  return e->error;
}

// ---- Plain values ----

static inline bool as_usual_scalar(PyObject* object, pbw_value* value) {
  Py_ssize_t size = 0;
  int overflow = 0;
  if (PyLong_CheckExact(object)) {
    value->kind = PBW_KIND_INT;
    value->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
  } else if (PyUnicode_CheckExact(object)) {
    value->kind = PBW_KIND_STRING;
    if (!(value->data = PyUnicode_AsUTF8AndSize(object, &size))) {
      PyErr_Clear();
      return false;
    }
  } else if (PyFloat_CheckExact(object)) {
    value->kind = PBW_KIND_DOUBLE;
    value->real = PyFloat_AsDouble(object);
  } else if (PyBytes_CheckExact(object)) {
    value->kind = PBW_KIND_BYTES;
    PyBytes_AsStringAndSize(object, (char**)&value->data, &size);
  } else {
    return false;
  }
  value->size = (size_t)size;
  return !overflow;
}

bool core_as_scalar(PyObject* object, pbw_value* value) {
  *value = (pbw_value){0};
  if (as_usual_scalar(object, value)) return true;
  if (!PyLong_Check(object)) return false;
  if (core_as_value(object, value)) return true;
  PyErr_Clear();
  return false;
}

// Returns as core_try_store does.
static inline int as_plain(PyObject* object, pbw_value* value) {
  if (!Py_IS_TYPE(object, (PyTypeObject*)core.message_class)) return core_as_scalar(object, value);
  return core_as_value(object, value) ? 1 : -1;  // The wait for it may fail.
}

static inline bool begin_plain(core_edit* e, core_message* message, PyObject* object,
                               const pbw_value* value, size_t more) {
  core_message* source = value->message ? (core_message*)object : NULL;
  size_t added = kWeightOfValue + more + (source ? source->root->weight : value->size);
  return core_begin_edit(e, message, added, source);
}

__attribute__((noinline)) static int store_in_frame(core_store_call* store, core_message* relative,
                                                    pbw_message* handle, const pbw_field* field,
                                                    PyObject* object) {
  pbw_value value;
  int is_plain = as_plain(object, &value);
  if (is_plain <= 0) return is_plain;
  core_edit e;
  if (!begin_plain(&e, relative, object, &value, 0)) return -1;
  if (store(field, handle, &value, &e.error) != PBW_OK) {
    pbw_error_free(leave(&e));
    return 0;
  }
  core_end_edit(&e);
  return 1;
}

int core_try_store(core_store_call* store, core_message* relative, pbw_message* handle,
                   const pbw_field* field, PyObject* object) {
  core_message* root = relative->root;
  pbw_value value = {0};
  if (!root->is_decoded || root->guarded.user || !as_usual_scalar(object, &value) ||
      value.size >= kLongInput) {
    return store_in_frame(store, relative, handle, field, object);
  }
  // The frame would have nothing to wait for, and no cause to release the GIL.
  if (store(field, handle, &value, NULL) != PBW_OK) return 0;
  root->weight = Py_MIN(root->weight + kWeightOfValue + value.size, (size_t)kLongInput);
  if (pbw_message_should_reclaim(handle)) reclaim(root);
  return 1;
}

bool core_as_plain_key(PyObject* object, pbw_value* key) {
  *key = (pbw_value){0};
  return (PyLong_CheckExact(object) || PyUnicode_CheckExact(object)) &&
         as_usual_scalar(object, key);
}

int core_try_put(core_message* relative, pbw_message* handle, const pbw_field* field, PyObject* key,
                 PyObject* object) {
  pbw_value plain_key;
  pbw_value value;
  int is_plain = core_as_plain_key(key, &plain_key) ? as_plain(object, &value) : 0;
  if (is_plain <= 0) return is_plain;
  core_edit e;
  if (!begin_plain(&e, relative, object, &value, plain_key.size)) return -1;
  pbw_status status = pbw_field_put(field, handle, &plain_key, &value, &e.error);
  pbw_error_free(core_end_edit(&e));
  return status == PBW_OK;
}

int core_set_field(PyObject* object, PyObject* name, PyObject* value) {
  core_message* message = (core_message*)object;
  core_meaning meaning;
  if (!core_find_name(message->type, name, &meaning)) return -1;
  if (value && meaning.field) {
    int outcome = core_try_store(pbw_field_set, message, message->handle, meaning.field, value);
    if (outcome) return outcome < 0 ? -1 : 0;
  }
  PyObject* result =
      PyObject_CallFunctionObjArgs(core.assign, object, name, value ? value : Py_None, NULL);
  Py_XDECREF(result);
  return result ? 0 : -1;
}

// ---- The general way ----

static PyObject* last_of(PyObject* args) { return PyTuple_GetItem(args, PyTuple_Size(args) - 1); }

CORE_FUNCTION(set) {
  core_message* message;
  const char* name;
  pbw_value value;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &value) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message_set(message->handle, name, &value, &e.error);
  return core_none(core_end_edit(&e));
}

// A field, a oneof, or with None the whole message.
CORE_FUNCTION(clear) {
  core_message* message;
  const char* name;
  int is_oneof;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&zp", core_as_message, &message, &name, &is_oneof) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  if (name) {
    (is_oneof ? pbw_message_clear_oneof : pbw_message_clear_field)(message->handle, name, &e.error);
  } else {
    pbw_message_clear(message->handle, &e.error);
  }
  return core_none(core_end_edit(&e));
}

// A negative `start` appends.
CORE_FUNCTION(splice) {
  core_message* message;
  const char* name;
  Py_ssize_t start;
  Py_ssize_t removed;
  values added = {0};
  core_edit e;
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
    result = core_none(core_end_edit(&e));
  }
  PyMem_Free(added.items);
  return result;
}

CORE_FUNCTION(set_at) {
  core_message* message;
  const char* name;
  long long index;
  pbw_value value;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&sLO&", core_as_message, &message, &name, &index, core_as_value,
                        &value) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message_set_at(message->handle, name, index, &value, &e.error);
  return core_none(core_end_edit(&e));
}

CORE_FUNCTION(remove) {
  core_message* message;
  const char* name;
  long long index;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&sL", core_as_message, &message, &name, &index) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  pbw_message_remove(message->handle, name, index, &e.error);
  return core_none(core_end_edit(&e));
}

// The buffer has the list's number_format.
CORE_FUNCTION(add_numbers) {
  core_message* message;
  const char* name;
  Py_buffer numbers;
  if (!PyArg_ParseTuple(args, "O&sy*", core_as_message, &message, &name, &numbers)) return NULL;
  const pbw_field* field = core_field(message, name);
  core_edit e;
  PyObject* result = NULL;
  if (field && core_begin_edit(&e, message, (size_t)numbers.len, NULL)) {
    size_t count = (size_t)numbers.len / Py_MAX(pbw_field_number_size(field), 1);
    pbw_message_add_numbers(message->handle, name, numbers.buf, pbw_field_number_type(field), count,
                            &e.error);
    result = core_none(core_end_edit(&e));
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
  core_edit e;
  PyObject* result = NULL;
  if (PyArg_ParseTuple(args, "O&sO&O&p", core_as_message, &message, &name, as_values, &keys,
                       as_values, &items, &replaces) &&
      begin(&e, message, items.tuple)) {
    pbw_message_put_all(message->handle, name, keys.items, items.items,
                        Py_MIN(keys.count, items.count), replaces, &e.error);
    result = core_none(core_end_edit(&e));
  }
  PyMem_Free(keys.items);
  PyMem_Free(items.items);
  return result;
}

CORE_FUNCTION(put_message) {
  core_message* message;
  const char* name;
  pbw_value key;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key) ||
      !begin(&e, message, last_of(args))) {
    return NULL;
  }
  pbw_message* child;
  pbw_message_put_message(message->handle, name, &key, &child, &e.error);
  return core_end_edit(&e) ? core_raise(e.error) : core_message_new(child, message);
}

CORE_FUNCTION(delete) {
  core_message* message;
  const char* name;
  pbw_value key;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  bool was_present;
  pbw_message_delete(message->handle, name, &key, &was_present, &e.error);
  return core_end_edit(&e) ? core_raise(e.error) : PyBool_FromLong(was_present);
}

// The least key of a map and its value, or None.
CORE_FUNCTION(pop) {
  core_message* message;
  const char* name;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&s", core_as_message, &message, &name) ||
      !begin(&e, message, Py_None)) {
    return NULL;
  }
  pbw_value key;
  pbw_value value;
  pbw_status status = pbw_message_pop(message->handle, name, &key, &value, &e.error);
  if (leave(&e) || status == PBW_END) return core_none(e.error);
  // The key first, since an enum's value runs Python code, in which an edit may reclaim it.
  PyObject* taken = core_from_value(&key, NULL);
  if (taken) return Py_BuildValue("NN", taken, core_from_value(&value, message));
  pbw_message_release(value.message);
  return NULL;
}

CORE_FUNCTION(merge) {
  core_message* message;
  core_message* other;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&O&", core_as_message, &message, core_as_message, &other) ||
      !begin(&e, message, (PyObject*)other)) {
    return NULL;
  }
  pbw_message_merge(message->handle, other->handle, &e.error);
  return core_none(core_end_edit(&e));
}

static PyObject* edit_with_bytes(PyObject* args, pbw_status (*apply)(pbw_message*, const char*,
                                                                     size_t, pbw_error**)) {
  core_message* message;
  const char* data;
  Py_ssize_t size;
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&y#", core_as_message, &message, &data, &size) ||
      !core_begin_edit(&e, message, (size_t)size, NULL)) {
    return NULL;
  }
  apply(message->handle, data, (size_t)size, &e.error);
  return core_none(core_end_edit(&e));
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
  core_edit e;
  if (!PyArg_ParseTuple(args, "O&O&z", core_as_message, &any, core_as_message, &content, &prefix) ||
      !begin(&e, any, (PyObject*)content)) {
    return NULL;
  }
  pbw_message_pack(any->handle, content->handle, prefix, &e.error);
  return core_none(core_end_edit(&e));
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
    CORE_ENTRY(pop),
    {0},
};
