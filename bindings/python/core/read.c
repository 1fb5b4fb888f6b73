// Making messages, reading them, and writing them out.
#include "bindings/python/core/core.h"

// ---- Making ----

CORE_FUNCTION(parse_text) {
  const pbw_type* type;
  const char* data;
  Py_ssize_t size;
  const char* format;
  int ignores_unknown;
  int is_partial;
  pbw_limits limits;
  if (!PyArg_ParseTuple(args, "O&s#sppO&", core_as_type, &type, &data, &size, &format,
                        &ignores_unknown, &is_partial, core_as_limits, &limits)) {
    return NULL;
  }
  pbw_text_parse_options options = {.struct_size = sizeof options,
                                    .limits = &limits,
                                    .ignore_unknown = ignores_unknown,
                                    .partial = is_partial};
  pbw_message* made;
  pbw_error* error = NULL;
  PyThreadState* thread = size >= kLongInput ? PyEval_SaveThread() : NULL;
  core_signals signals;
  core_watch_signals(&signals, thread);
  if (thread) options.poll = (pbw_poll){core_should_stop, &signals};
  (strcmp(format, "json") == 0 ? pbw_message_parse_json
   : strcmp(format, "yaml") == 0
       ? pbw_message_parse_yaml
       : pbw_message_parse_text)(type, data, (size_t)size, &options, &made, &error);
  if (thread) PyEval_RestoreThread(thread);
  return core_root_new(made, (size_t)size, error);
}

CORE_FUNCTION(clone) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  pbw_message* made;
  pbw_error* error = NULL;
  pbw_message_clone(message->handle, &made, &error);
  core_leave(&section);
  return core_root_new(made, message->root->weight, error);
}

CORE_FUNCTION(with_hints) {
  core_message* message;
  int uses_hints;
  if (!PyArg_ParseTuple(args, "O&p", core_as_message, &message, &uses_hints)) return NULL;
  pbw_message* made;
  pbw_error* error = NULL;
  pbw_message_with_hints(core_use(message), uses_hints, &made, &error);
  return error ? core_raise(error) : core_message_new(made, message);
}

CORE_FUNCTION(unpack) {
  core_message* any;
  const pbw_type* type;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&O&", core_as_message, &any, core_as_type_or_none, &type) ||
      !core_begin_reading(&section, any)) {
    return NULL;
  }
  pbw_message* made;
  pbw_error* error = NULL;
  pbw_message_unpack(any->handle, type, &made, &error);
  core_leave(&section);
  return core_root_new(made, any->root->weight, error);
}

// ---- Reading ----

CORE_FUNCTION(type_of) {
  core_message* message;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  return core_handle_new(CORE_TYPE, message->type);
}

CORE_FUNCTION(lookup) {
  core_message* message;
  const char* name;
  pbw_value key;
  if (!PyArg_ParseTuple(args, "O&sO&", core_as_message, &message, &name, core_as_value, &key)) {
    return NULL;
  }
  pbw_value value;
  pbw_error* error = NULL;
  pbw_message_lookup(core_use(message), name, &key, &value, &error);
  return error ? core_raise(error) : core_from_value(&value, message);
}

CORE_FUNCTION(which) {
  core_message* message;
  const char* oneof;
  if (!PyArg_ParseTuple(args, "O&s", core_as_message, &message, &oneof)) return NULL;
  const pbw_field* field;
  pbw_error* error = NULL;
  pbw_message_which(core_use(message), oneof, &field, &error);
  return error ? core_raise(error) : Py_BuildValue("z", field ? pbw_field_key(field) : NULL);
}

CORE_FUNCTION(set_field_names) {
  core_message* message;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  const pbw_type* type = message->type;
  size_t count = pbw_type_field_count(type) + pbw_type_extension_count(type);
  const pbw_field** fields = (const pbw_field**)PyMem_Calloc(count + 1, sizeof *fields);
  if (!fields) return PyErr_NoMemory();
  core_section section = {.first = core_guard(message)};
  // After an edit, it may have to decode the message.
  if (!core_begin(&section, message->root->is_edited && !message->root->is_decoded
                                ? message->root->weight
                                : 0)) {
    PyMem_Free((void*)fields);
    return NULL;
  }
  pbw_error* error = NULL;
  pbw_message_fields(message->handle, fields, count, &count, &error);
  core_leave(&section);
  PyObject* names = error ? core_raise(error) : PyList_New((Py_ssize_t)count);
  for (size_t i = 0; names && i < count; i++) {
    PyObject* name = PyUnicode_FromString(pbw_field_key(fields[i]));
    if (!name || PyList_SetItem(names, (Py_ssize_t)i, name) < 0) Py_CLEAR(names);
  }
  PyMem_Free((void*)fields);
  return names;
}

CORE_FUNCTION(unknown) {
  core_message* message;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  pbw_buffer buffer = {0};
  pbw_error* error = NULL;
  pbw_message_unknown(core_use(message), &(pbw_sink){pbw_buffer_write, &buffer}, &error);
  return core_take_output(&buffer, false, error);
}

// ---- Whole messages ----

CORE_FUNCTION(equals) {
  core_message* a;
  core_message* b;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&O&", core_as_message, &a, core_as_message, &b)) return NULL;
  if (!core_enter(&section, core_guard(a), core_guard(b))) return NULL;
  bool is_equal;
  pbw_error* error = NULL;
  core_watch watch;
  core_watch_section(&watch, &section);
  pbw_message_equals(a->handle, b->handle, &is_equal, &error);
  core_leave_watched(&section);
  return error || PyErr_Occurred() ? core_raise(error) : PyBool_FromLong(is_equal);
}

CORE_FUNCTION(hash) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  uint64_t hash;
  pbw_error* error = NULL;
  core_watch watch;
  core_watch_section(&watch, &section);
  pbw_message_hash(message->handle, &hash, &error);
  core_leave_watched(&section);
  return error || PyErr_Occurred() ? core_raise(error) : PyLong_FromUnsignedLongLong(hash);
}

CORE_FUNCTION(missing) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  pbw_buffer buffer = {0};
  bool is_initialized;
  pbw_error* error = NULL;
  pbw_message_is_initialized(message->handle, &(pbw_sink){pbw_buffer_write, &buffer},
                             &is_initialized, &error);
  core_leave(&section);
  return core_take_output(&buffer, true, error);
}

CORE_FUNCTION(size) {
  core_message* message;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&", core_as_message, &message)) return NULL;
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  uint64_t size;
  pbw_error* error = NULL;
  core_watch watch;
  core_watch_section(&watch, &section);
  pbw_message_byte_size(message->handle, NULL, &size, &error);
  core_leave_watched(&section);
  return error || PyErr_Occurred() ? core_raise(error) : PyLong_FromUnsignedLongLong(size);
}

typedef struct bytes_output {
  const core_section* section;
  PyObject* bytes;
} bytes_output;

static char* allocate_bytes(void* context, size_t size) {
  bytes_output* output = context;
  if (output->section->thread) PyEval_RestoreThread(output->section->thread);
  output->bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  char* data = output->bytes ? PyBytes_AsString(output->bytes) : NULL;
  if (output->section->thread) PyEval_SaveThread();
  return data;
}

PyObject* core_serialize(PyObject* object, PyObject* args, PyObject* keywords) {
  static char* names[] = {"partial", "deterministic", NULL};
  core_message* message = (core_message*)object;
  int is_partial = false;
  int is_deterministic = false;
  core_section section;
  if (((keywords || Py_SIZE(args)) &&
       !PyArg_ParseTupleAndKeywords(args, keywords, "|$pp:serialize", names, &is_partial,
                                    &is_deterministic)) ||
      !core_begin_reading(&section, message)) {
    return NULL;
  }
  pbw_serialize_options options = {sizeof options, is_partial, is_deterministic};
  bytes_output output = {&section, NULL};
  pbw_error* error = NULL;
  pbw_message_serialize_into(message->handle, &options, allocate_bytes, &output, &error);
  core_leave(&section);
  return error ? core_raise(error) : output.bytes;
}

CORE_FUNCTION(to_json) {
  core_message* message;
  unsigned indent;
  int flags[3];
  int is_yaml = false;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&Ippp|p", core_as_message, &message, &indent, &flags[0], &flags[1],
                        &flags[2], &is_yaml) ||
      !core_enter(&section, core_guard(message), NULL)) {
    return NULL;
  }
  pbw_losses losses = {0};
  pbw_json_write_options options = {.struct_size = sizeof options,
                                    .indent = indent,
                                    .schema_names = flags[0],
                                    .defaults = flags[1],
                                    .enums_as_numbers = flags[2],
                                    .losses = &losses};
  pbw_buffer buffer = {0};
  pbw_error* error = NULL;
  core_watch watch;
  core_watch_section(&watch, &section);
  (is_yaml ? pbw_message_write_yaml : pbw_message_write_json)(
      message->handle, &options, &(pbw_sink){pbw_buffer_write, &buffer}, &error);
  core_leave_watched(&section);
  PyObject* json = core_take_output(&buffer, true, error);
  if (json && !core_warn_of_losses(&losses)) Py_CLEAR(json);
  return json;
}

CORE_FUNCTION(to_text) {
  core_message* message;
  int omits_unknown, is_readable;
  core_section section;
  if (!PyArg_ParseTuple(args, "O&pp", core_as_message, &message, &omits_unknown, &is_readable))
    return NULL;
  pbw_text_write_options options = {sizeof options, omits_unknown, .readable = is_readable};
  if (!core_enter(&section, core_guard(message), NULL)) return NULL;
  pbw_buffer buffer = {0};
  pbw_error* error = NULL;
  core_watch watch;
  core_watch_section(&watch, &section);
  pbw_message_write_text(message->handle, &options, &(pbw_sink){pbw_buffer_write, &buffer}, &error);
  core_leave_watched(&section);
  return core_take_output(&buffer, true, error);
}

PyMethodDef core_read_functions[] = {
    CORE_ENTRY(parse_text), CORE_ENTRY(clone),
    CORE_ENTRY(with_hints), CORE_ENTRY(unpack),
    CORE_ENTRY(type_of),    CORE_ENTRY(lookup),
    CORE_ENTRY(which),      CORE_ENTRY(set_field_names),
    CORE_ENTRY(unknown),    CORE_ENTRY(equals),
    CORE_ENTRY(hash),       CORE_ENTRY(missing),
    CORE_ENTRY(size),       CORE_ENTRY(to_json),
    CORE_ENTRY(to_text),    {0},
};
