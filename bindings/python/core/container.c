// The base classes of lists and maps. They do the usual cases, and leave the rest to methods of
// the package's classes, whose names begin with an underscore.
#include "bindings/python/core/core.h"

typedef struct container {
  PyObject ob_base;
  core_message* owner;
  const pbw_field* field;
} container;

static PyObject* new_of_type(PyObject* type, core_message* owner, const pbw_field* field) {
  container* made = (container*)PyType_GenericAlloc((PyTypeObject*)type, 0);
  if (!made) return NULL;
  made->owner = (core_message*)Py_NewRef((PyObject*)owner);
  made->field = field;
  return (PyObject*)made;
}

PyObject* core_container_new(core_message* owner, const pbw_field* field) {
  bool is_list = pbw_field_kind(field) == PBW_KIND_LIST;
  return new_of_type(is_list ? core.list_class : core.map_class, owner, field);
}

static PyObject* new_container(PyTypeObject* type, PyObject* args, PyObject* keywords) {
  static char* names[] = {"message", "name", NULL};
  core_message* owner;
  PyObject* name;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&O", names, core_as_message, &owner, &name)) {
    return NULL;
  }
  const pbw_field* field = core_field_named(owner->type, name);
  return field ? new_of_type((PyObject*)type, owner, field) : NULL;
}

static void free_container(PyObject* object) {
  Py_XDECREF((PyObject*)((container*)object)->owner);
  core_free_object(object);
}

static Py_ssize_t count_items(PyObject* object) {
  container* self = (container*)object;
  if (!core_may_read(self->owner)) return -1;
  size_t count;
  pbw_error* error = NULL;
  pbw_field_count(self->field, self->owner->handle, &count, &error);
  if (error) core_raise(error);
  return error ? -1 : (Py_ssize_t)count;
}

static PyObject* get_message(PyObject* object, void* Py_UNUSED(closure)) {
  return Py_NewRef((PyObject*)((container*)object)->owner);
}

static PyObject* get_name(PyObject* object, void* Py_UNUSED(closure)) {
  return PyUnicode_FromString(pbw_field_key(((container*)object)->field));
}

static PyGetSetDef getters[] = {
    {.name = "_message", .get = get_message}, {.name = "_name", .get = get_name}, {0}};

// ---- Lists ----

static PyObject* get_element(PyObject* object, PyObject* key) {
  if (PySlice_Check(key)) return PyObject_CallMethod(object, "_slice", "(O)", key);
  container* self = (container*)object;
  long long index = PyLong_AsLongLong(key);
  if ((index == -1 && PyErr_Occurred()) || !core_may_read(self->owner)) return NULL;
  pbw_value value;
  pbw_error* error = NULL;
  pbw_field_get_at(self->field, self->owner->handle, index, &value, &error);
  return error ? core_raise(error) : core_from_value(&value, self->owner);
}

static PyObject* iterate_elements(PyObject* object) {
  container* self = (container*)object;
  return core_iterator_new(self->owner, pbw_field_key(self->field), false, true);
}

static PyObject* append(PyObject* object, PyObject* value) {
  container* self = (container*)object;
  int outcome = core_try_store(pbw_field_add, self->owner, self->owner->handle, self->field, value);
  if (!outcome) return PyObject_CallMethod(object, "_append", "(O)", value);
  return outcome < 0 ? NULL : Py_NewRef(Py_None);
}

// The keywords of a call, if they are few and name fields, and their values are scalars.
typedef struct scalars {
  struct {
    const pbw_field* field;
    pbw_value value;
  } items[16];
  size_t count;
  size_t weight;
} scalars;

static bool as_scalars(const pbw_type* type, PyObject* fields, scalars* all) {
  all->count = all->weight = 0;
  PyObject* name;
  PyObject* object;
  for (Py_ssize_t position = 0; fields && PyDict_Next(fields, &position, &name, &object);) {
    const core_known_name* known = core_slot_of_name(type, name);
    if (all->count == Py_ARRAY_LENGTH(all->items) || known->name != name || known->type != type ||
        !known->meaning.field || !core_as_scalar(object, &all->items[all->count].value)) {
      return false;
    }
    all->weight += sizeof(uint64_t) + all->items[all->count].value.size;
    all->items[all->count++].field = known->meaning.field;
  }
  return true;
}

// Makes the element in its place. NULL, with the list as it was, if anything fails.
static pbw_message* add_in_place(const container* self, const scalars* all) {
  pbw_message* owner = self->owner->handle;
  // To take the element back would not unset an owner that adding it has set.
  bool is_set = !all->count || self->owner == self->owner->root;
  if (!is_set) pbw_field_has(self->field, owner, &is_set, NULL);
  pbw_message* child;
  if (!is_set || pbw_field_add_message(self->field, owner, &child, NULL) != PBW_OK) return NULL;
  for (size_t i = 0; i < all->count; i++) {
    if (pbw_field_set(all->items[i].field, child, &all->items[i].value, NULL) == PBW_OK) continue;
    pbw_message_release(child);
    pbw_message_remove(owner, pbw_field_key(self->field), -1, NULL);
    return NULL;
  }
  return child;
}

// The message is made apart and then added, so that a bad value changes nothing.
static PyObject* add_apart(const container* self, const pbw_type* type, PyObject* fields) {
  PyObject* made = core_build_message(type, fields);
  core_message* source = (core_message*)made;
  core_edit edit;
  if (!made || !core_begin_edit(&edit, self->owner, source->weight, NULL)) {
    Py_XDECREF(made);
    return NULL;
  }
  pbw_value added = {.kind = PBW_KIND_MESSAGE, .message = source->handle};
  if (pbw_field_add(self->field, self->owner->handle, &added, &edit.error) == PBW_OK) {
    pbw_field_get_at(self->field, self->owner->handle, -1, &added, &edit.error);
  }
  core_end_edit(&edit);
  Py_DECREF(made);
  return edit.error ? core_raise(edit.error) : core_message_new(added.message, self->owner);
}

static PyObject* add(PyObject* object, PyObject* args, PyObject* fields) {
  if (Py_SIZE(args)) return PyErr_Format(PyExc_TypeError, "add() takes only keywords");
  container* self = (container*)object;
  const pbw_type* type = pbw_field_message_type(self->field);
  if (!type) return PyObject_CallMethod(object, "_append", "N", PyDict_New());  // Which says so.
  scalars all;
  if (!as_scalars(type, fields, &all)) return add_apart(self, type, fields);
  core_edit edit;
  if (!core_begin_edit(&edit, self->owner, all.weight, NULL)) return NULL;
  pbw_message* child = add_in_place(self, &all);
  core_end_edit(&edit);
  return child ? core_message_new(child, self->owner) : add_apart(self, type, fields);
}

static PyMethodDef list_methods[] = {
    {"append", append, METH_O, "append($self, value, /)\n--\n\nAdds a value at the end."},
    {"add", CORE_METHOD(add), METH_VARARGS | METH_KEYWORDS,
     "add($self, /, **fields)\n--\n\n"
     "Adds a message with these fields, and returns it for further edits."},
    {0}};

// The interpreter calls a method directly only if its object is of the very class that has it.
bool core_bind_list_methods(void) {
  for (PyMethodDef* each = list_methods; each->ml_name; each++) {
    PyObject* method = PyDescr_NewMethod((PyTypeObject*)core.list_class, each);
    int failure = method ? PyObject_SetAttrString(core.list_class, each->ml_name, method) : -1;
    Py_XDECREF(method);
    if (failure) return false;
  }
  return true;
}

PyType_Spec core_list_spec = {
    .name = "pbwalk._core.List",
    .basicsize = sizeof(container),
    .flags = Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, new_container},
                             {Py_tp_dealloc, free_container},
                             {Py_tp_getset, getters},
                             {Py_tp_iter, iterate_elements},
                             {Py_sq_length, count_items},
                             {Py_mp_subscript, get_element},
                             {0, NULL}},
};

// ---- Maps ----

static PyObject* get_entry(PyObject* object, PyObject* key) {
  container* self = (container*)object;
  pbw_value wanted;
  pbw_value value = {0};
  if (core_as_plain_key(key, &wanted)) {
    if (!core_may_read(self->owner)) return NULL;
    pbw_field_lookup(self->field, self->owner->handle, &wanted, &value, NULL);
  }
  if (value.kind == PBW_KIND_NULL) return PyObject_CallMethod(object, "_get", "(O)", key);
  return core_from_value(&value, self->owner);
}

static int set_entry(PyObject* object, PyObject* key, PyObject* value) {
  container* self = (container*)object;
  int outcome = value ? core_try_put(self->owner, self->owner->handle, self->field, key, value) : 0;
  if (outcome) return outcome < 0 ? -1 : 0;
  PyObject* result = value ? PyObject_CallMethod(object, "_put", "OO", key, value)
                           : PyObject_CallMethod(object, "_delete", "(O)", key);
  Py_XDECREF(result);
  return result ? 0 : -1;
}

static PyObject* iterate_keys(PyObject* object) {
  container* self = (container*)object;
  return core_iterator_new(self->owner, pbw_field_key(self->field), true, false);
}

PyType_Spec core_map_spec = {
    .name = "pbwalk._core.Map",
    .basicsize = sizeof(container),
    .flags = Py_TPFLAGS_BASETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, new_container},
                             {Py_tp_dealloc, free_container},
                             {Py_tp_getset, getters},
                             {Py_tp_iter, iterate_keys},
                             {Py_mp_length, count_items},
                             {Py_mp_subscript, get_entry},
                             {Py_mp_ass_subscript, set_entry},
                             {0, NULL}},
};
