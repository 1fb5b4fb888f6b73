// What a name means on a message, and what an enum's number is, without asking again each time.
#include "bindings/python/core/core.h"

bool core_learn_name(const pbw_type* type, PyObject* name, core_meaning* meaning) {
  if (!PyUnicode_Check(name)) {
    PyErr_Format(PyExc_TypeError, "a field's name must be a str, not %R", Py_TYPE(name));
    return false;
  }
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(name, &size);
  int is_reserved = text ? PySet_Contains(core.reserved_names, name) : -1;
  if (is_reserved < 0) return false;
  *meaning = (core_meaning){.is_reserved = is_reserved};
  pbw_type_find_field(type, text, (size_t)size, &meaning->field, NULL);
  if (!PyUnicode_CheckExact(name)) return true;  // To drop another could run Python code.
  core_known_name* slot = core_slot_of_name(type, name);
  core_known_name old = *slot;
  *slot = (core_known_name){Py_NewRef(name), type, *meaning};
  pbw_schema_retain(pbw_type_schema(type));
  if (old.name) {
    Py_DECREF(old.name);
    pbw_schema_release((pbw_schema*)pbw_type_schema(old.type));
  }
  return true;
}

PyObject* core_raise_no_field(const pbw_type* type, PyObject* name) {
  Py_ssize_t size;
  const char* text = PyUnicode_AsUTF8AndSize(name, &size);
  if (!text) return NULL;
  const pbw_field* field;
  pbw_error* error = NULL;
  pbw_type_find_field(type, text, (size_t)size, &field, &error);
  return core_raise(error);
}

const pbw_field* core_field_named(const pbw_type* type, PyObject* name) {
  core_meaning meaning;
  if (!core_find_name(type, name, &meaning)) return NULL;
  if (!meaning.field) core_raise_no_field(type, name);
  return meaning.field;
}

PyObject* core_enum_value(const pbw_enum* enumeration, int64_t number) {
  size_t index = ((uintptr_t)enumeration / sizeof(void*) + (size_t)number) % kKnownEnumValues;
  core_known_enum_value* slot = &core.enum_values[index];
  if (slot->enumeration == enumeration && slot->number == number) return Py_NewRef(slot->object);
  PyObject* made = PyObject_CallFunction(
      core.make_enum_value, "NL", core_handle_new(CORE_ENUM, enumeration), (long long)number);
  if (!made) return NULL;
  PyObject* old = slot->object;
  *slot = (core_known_enum_value){enumeration, number, Py_NewRef(made)};
  Py_XDECREF(old);
  return made;
}
