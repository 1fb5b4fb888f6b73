// Bytes, numbers and tensors through the buffer protocol.
#include "bindings/python/core/core.h"

// Read-only memory that `owner` keeps alive.
typedef struct buffer {
  PyObject ob_base;
  PyObject* owner;
  pbw_bytes bytes;
} buffer;

static void free_buffer(PyObject* object) {
  Py_XDECREF(((buffer*)object)->owner);
  core_free_object(object);
}

static int export_buffer(PyObject* object, Py_buffer* view, int flags) {
  pbw_bytes bytes = ((buffer*)object)->bytes;
  return PyBuffer_FillInfo(view, object, (void*)bytes.data, (Py_ssize_t)bytes.size, true, flags);
}

PyType_Spec core_buffer_spec = {
    .name = "pbwalk._core.Buffer",
    .basicsize = sizeof(buffer),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){{Py_tp_dealloc, free_buffer}, {Py_bf_getbuffer, export_buffer}, {0, NULL}},
};

static PyObject* borrow(PyObject* owner, pbw_bytes bytes) {
  buffer* made = (buffer*)PyType_GenericAlloc(core.buffer_type, 0);
  if (!made) return NULL;
  made->owner = Py_NewRef(owner);
  made->bytes = bytes;
  PyObject* view = PyMemoryView_FromObject((PyObject*)made);
  Py_DECREF((PyObject*)made);
  return view;
}

// Lets a Python class export the buffer that its method view() returns.
static int export_view(PyObject* object, Py_buffer* view, int flags) {
  view->obj = NULL;
  PyObject* exporter = PyObject_CallMethod(object, "view", NULL);
  int result = exporter ? PyObject_GetBuffer(exporter, view, flags) : -1;
  Py_XDECREF(exporter);
  return result;
}

PyType_Spec core_exporter_spec = {
    .name = "pbwalk._core.Exporter",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_bf_getbuffer, export_view}, {0, NULL}},
};

// A string or bytes field, or with an index one element of it. None for another kind.
CORE_FUNCTION(view_bytes) {
  core_message* message;
  const char* name;
  long long index = 0;
  if (!PyArg_ParseTuple(args, "O&s|L", core_as_message, &message, &name, &index)) return NULL;
  pbw_value value;
  pbw_error* error = NULL;
  if (PyTuple_Size(args) == 2) {
    pbw_message_get(core_use(message), name, &value, &error);
  } else {
    pbw_message_get_at(core_use(message), name, index, &value, &error);
  }
  pbw_message_release(value.message);
  if (value.kind != PBW_KIND_STRING && value.kind != PBW_KIND_BYTES) return core_none(error);
  pbw_message* pin;
  if (pbw_message_pin(message->handle, &pin, &error) != PBW_OK) return core_raise(error);
  PyObject* owner = core_message_new(pin, message);
  PyObject* view = owner ? borrow(owner, (pbw_bytes){value.data, value.size}) : NULL;
  Py_XDECREF(owner);
  return view;
}

// How the struct module writes one number of the field; None if it holds none.
CORE_FUNCTION(number_format) {
  static const char* const kFormats[PBW_TYPE_SINT64 + 1] = {
      [PBW_TYPE_DOUBLE] = "d", [PBW_TYPE_FLOAT] = "f",  [PBW_TYPE_BOOL] = "?",
      [PBW_TYPE_INT32] = "i",  [PBW_TYPE_UINT32] = "I", [PBW_TYPE_INT64] = "q",
      [PBW_TYPE_UINT64] = "Q"};
  core_message* message;
  const char* name;
  if (!PyArg_ParseTuple(args, "O&s", core_as_message, &message, &name)) return NULL;
  const pbw_field* field = core_field(message, name);
  return field ? Py_BuildValue("z", kFormats[pbw_field_number_type(field)]) : NULL;
}

static PyObject* copy_numbers(core_message* message, const pbw_field* field, size_t count) {
  for (;;) {
    size_t capacity = count;
    size_t size = capacity * pbw_field_number_size(field);
    PyObject* copy = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!copy) return NULL;
    char* array = PyBytes_AsString(copy);
    core_section section = {.first = core_guard(message)};
    if (!core_begin(&section, size)) {
      Py_DECREF(copy);
      return NULL;
    }
    pbw_error* error = NULL;
    pbw_message_get_numbers(message->handle, pbw_field_key(field), array,
                            pbw_field_number_type(field), capacity, &count, &error);
    core_leave(&section);
    // Another thread may have changed the list since it was counted.
    if (!error && count == capacity) return copy;
    Py_DECREF(copy);
    if (error) return core_raise(error);
  }
}

// The bytes of a list of numbers.
CORE_FUNCTION(view_numbers) {
  core_message* message;
  const char* name;
  if (!PyArg_ParseTuple(args, "O&s", core_as_message, &message, &name)) return NULL;
  const pbw_field* field = core_field(message, name);
  core_section section;
  if (!field || !core_begin_reading(&section, message)) return NULL;
  pbw_bytes bytes;
  size_t count = 0;
  pbw_error* error = NULL;
  pbw_message_borrow_numbers(message->handle, name, &bytes, &error);
  if (!error && !bytes.data) pbw_message_count(message->handle, name, &count, &error);
  core_leave(&section);
  if (error) return core_raise(error);
  return bytes.data ? borrow((PyObject*)message, bytes) : copy_numbers(message, field, count);
}

CORE_FUNCTION(is_aligned) {
  Py_buffer view;
  unsigned long alignment;
  if (!PyArg_ParseTuple(args, "y*k", &view, &alignment)) return NULL;
  bool is_aligned = ((uintptr_t)view.buf & (alignment - 1)) == 0;
  PyBuffer_Release(&view);
  return PyBool_FromLong(is_aligned);
}

// ---- Tensors ----

typedef struct held_tensor {
  pbw_tensor* tensor;
  core_message* message;  // A reference.
} held_tensor;

static void release_tensor(void* pointer) {
  held_tensor* held = pointer;
  if (!core_is_abandoned(core_guard(held->message))) pbw_tensor_free(held->tensor);
  Py_DECREF((PyObject*)held->message);
  PyMem_Free(held);
}

// An object that owns the tensor. Frees it on failure.
static PyObject* hold_tensor(pbw_tensor* tensor, core_message* message) {
  held_tensor* held = PyMem_Malloc(sizeof *held);
  if (!held) {
    pbw_tensor_free(tensor);
    return PyErr_NoMemory();
  }
  *held = (held_tensor){tensor, (core_message*)Py_NewRef((PyObject*)message)};
  return core_guarded_new(held, release_tensor);
}

static PyObject* shape_of(const pbw_tensor* tensor) {
  Py_ssize_t rank = (Py_ssize_t)pbw_tensor_rank(tensor);
  PyObject* shape = PyTuple_New(rank);
  for (Py_ssize_t i = 0; shape && i < rank; i++) {
    PyObject* size = PyLong_FromUnsignedLongLong(pbw_tensor_shape(tensor)[i]);
    if (!size || PyTuple_SetItem(shape, i, size) < 0) Py_CLEAR(shape);
  }
  return shape;
}

static PyObject* list_strings(const pbw_bytes* strings, size_t count) {
  PyObject* list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    PyObject* item = PyBytes_FromStringAndSize(strings[i].data, (Py_ssize_t)strings[i].size);
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject* decode_elements(core_message* message, pbw_tensor* tensor) {
  pbw_element_type type = pbw_tensor_element_type(tensor);
  size_t count = pbw_tensor_count(tensor);
  size_t width = pbw_element_type_widened_size(type);
  if (count > PY_SSIZE_T_MAX / width) return PyErr_NoMemory();
  PyObject* elements = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(count * width));
  if (!elements) return NULL;
  void* array = PyByteArray_AsString(elements);
  PyObject* result = NULL;
  core_section section;
  if (core_enter(&section, core_guard(message), NULL)) {
    pbw_error* error = NULL;
    pbw_tensor_read(tensor, array, count, &count, &error);
    core_leave(&section);
    result = error                        ? core_raise(error)
             : type == PBW_ELEMENT_STRING ? list_strings(array, count)
                                          : Py_NewRef(elements);
  }
  Py_DECREF(elements);
  return result;
}

// The name of the element type, the name of the type they are given in, the shape and the elements.
CORE_FUNCTION(tensor) {
  core_message* message;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  pbw_tensor* tensor;
  pbw_bytes data = {0};
  pbw_error* error = NULL;
  core_section section;
  if (!core_begin_reading(&section, message)) return NULL;
  if (pbw_tensor_open(message->handle, &tensor, &error) == PBW_OK) {
    bool numpy_has_type = pbw_tensor_element_type(tensor) <= PBW_ELEMENT_COMPLEX128;
    if (numpy_has_type) pbw_tensor_data(tensor, &data, NULL);
  }
  core_leave(&section);
  if (error) return core_raise(error);
  pbw_element_type type = pbw_tensor_element_type(tensor);
  PyObject* owner = hold_tensor(tensor, message);
  if (!owner) return NULL;
  PyObject* elements = data.data ? borrow(owner, data) : decode_elements(message, tensor);
  pbw_element_type given = data.data ? type : pbw_element_type_widened(type);
  PyObject* result = elements
                         ? Py_BuildValue("ssNN", pbw_element_type_name(type),
                                         pbw_element_type_name(given), shape_of(tensor), elements)
                         : NULL;
  Py_DECREF(owner);
  return result;
}

CORE_FUNCTION(is_tensor) {
  const pbw_type* type;
  if (!PyArg_ParseTuple(args, "O&", core_as_type, &type)) return NULL;
  return PyBool_FromLong(pbw_type_is_tensor(type));
}

// A bytes object of a pbw_bytes for each in a tuple of bytes, which they point into.
static PyObject* point_to_strings(PyObject* strings) {
  Py_ssize_t count = PyTuple_Size(strings);
  PyObject* pointers =
      count < 0 ? NULL : PyBytes_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(pbw_bytes));
  for (Py_ssize_t i = 0, size; pointers && i < count; i++) {
    char* data;
    if (PyBytes_AsStringAndSize(PyTuple_GetItem(strings, i), &data, &size) < 0) {
      Py_CLEAR(pointers);
    } else {
      ((pbw_bytes*)PyBytes_AsString(pointers))[i] = (pbw_bytes){data, (size_t)size};
    }
  }
  return pointers;
}

// From the name of the element type, the shape as an array of uint64, and the elements.
CORE_FUNCTION(new_tensor) {
  const pbw_type* type;
  const char* name;
  PyObject *shape, *given;
  if (!PyArg_ParseTuple(args, "O&sSO", core_as_type, &type, &name, &shape, &given)) return NULL;
  pbw_element_type element = PBW_ELEMENT_BOOL;
  while (pbw_element_type_name(element) && strcmp(pbw_element_type_name(element), name) != 0)
    element++;
  if (!pbw_element_type_name(element)) return Py_NewRef(Py_None);
  PyObject* elements = element == PBW_ELEMENT_STRING ? point_to_strings(given) : Py_NewRef(given);
  Py_buffer view;
  bool is_viewed = elements && PyObject_GetBuffer(elements, &view, PyBUF_SIMPLE) == 0;
  Py_XDECREF(elements);
  if (!is_viewed) return NULL;
  pbw_message* made;
  pbw_error* error = NULL;
  size_t size = (size_t)view.len;
  pbw_message_new_tensor(type, element, (const uint64_t*)PyBytes_AsString(shape),
                         (size_t)PyBytes_Size(shape) / sizeof(uint64_t), view.buf, size, NULL,
                         &made, &error);
  PyBuffer_Release(&view);
  return core_root_new(made, size, error);
}

PyMethodDef core_buffer_functions[] = {
    CORE_ENTRY(view_bytes),   CORE_ENTRY(number_format),
    CORE_ENTRY(view_numbers), CORE_ENTRY(is_aligned),
    CORE_ENTRY(tensor),       CORE_ENTRY(is_tensor),
    CORE_ENTRY(new_tensor),   {0},
};
