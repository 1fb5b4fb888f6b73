// pbwalk._core: the calls of pbwalk.h as Python functions. The package's classes stand on them.
#ifndef BINDINGS_PYTHON_CORE_CORE_H
#define BINDINGS_PYTHON_CORE_CORE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "pbwalk.h"

typedef struct core_loan core_loan;

// What a name means on a message of some type.
typedef struct core_meaning {
  const pbw_field* field;  // Or NULL.
  bool is_reserved;        // As an attribute it is the class's, whatever fields there are.
} core_meaning;

// Two caches, in which each key has one slot. A slot keeps its name and its schema alive, so that
// their addresses stay theirs.
enum { kKnownNames = 1024, kKnownEnumValues = 256 };

typedef struct core_known_name {
  PyObject* name;
  const pbw_type* type;
  core_meaning meaning;
} core_known_name;

typedef struct core_known_enum_value {
  const pbw_enum* enumeration;
  int64_t number;
  PyObject* object;
} core_known_enum_value;

// What the package registers when it is imported, and the types that this module makes. They belong
// to one interpreter, so no other may import the module until that has ended.
typedef struct core_state {
  PyInterpreterState* interpreter;
  PyObject* message_class;
  PyObject* reserved_names;  // The attributes of that class that hide a field of the same name.
  PyObject* list_class;
  PyObject* map_class;
  PyObject* enum_value_class;
  PyObject* make_enum_value;
  PyObject* make_error;
  PyObject* warn;
  PyObject* assign;
  PyObject* as_bytes;
  PyObject* mark_hidden;
  PyObject* refuse_foreign_name;
  PyObject* handle_name;  // "_handle"
  PyTypeObject* type_type;
  PyTypeObject* list_type;
  PyTypeObject* map_type;
  PyTypeObject* handle_type;
  PyTypeObject* guarded_type;
  PyTypeObject* message_type;
  PyTypeObject* iterator_type;
  PyTypeObject* buffer_type;
  PyTypeObject* exporter_type;
  core_loan* returned_loans;  // Atomic.
  core_known_name names[kKnownNames];
  core_known_enum_value enum_values[kKnownEnumValues];
  // These two are the process's.
  pbw_catalog* catalog;
  unsigned long forks;  // How many lie between this process and the one that loaded the module.
} core_state;

extern core_state core;

extern PyMethodDef core_schema_functions[], core_read_functions[], core_edit_functions[],
    core_stream_functions[], core_query_functions[], core_buffer_functions[],
    core_report_functions[];
extern PyType_Spec core_handle_spec, core_guarded_spec, core_message_spec, core_iterator_spec,
    core_buffer_spec, core_exporter_spec;
extern PyType_Spec core_type_spec, core_list_spec, core_map_spec;

// For a method that takes keywords.
#define CORE_METHOD(function) ((PyCFunction)(void (*)(void))(function))

// Every function of the module takes its arguments by position.
#define CORE_FUNCTION(name) static PyObject* py_##name(PyObject* Py_UNUSED(module), PyObject* args)
#define CORE_ENTRY(name) {#name, py_##name, METH_VARARGS, NULL}

// ---- The interpreter ----

// Each is false, with an ImportError, if the module cannot run here.
bool core_check_build(void);
bool core_claim_interpreter(void);

// Looking for signals needs the GIL, which a busy thread takes milliseconds to give up.
enum { kMillisecondsBetweenSignals = 100 };

int64_t core_milliseconds(void);

// Runs signal handlers during a call that has released the GIL.
typedef struct core_signals {
  PyThreadState* thread;
  int64_t next_look;  // In milliseconds.
  bool has_raised;    // The exception is set, and outranks the engine's error.
} core_signals;

// Call it whenever the GIL has been released, with what PyEval_SaveThread gave.
void core_watch_signals(core_signals* signals, PyThreadState* thread);
// The engine's poll, with a core_signals as its context.
bool core_should_stop(void* context);

// A reference for the engine to hold, or NULL with an exception. Any thread may return it, with or
// without the GIL; it is dropped when the module next frees an object or raises an error.
core_loan* core_lend(PyObject* object);
void core_return_loan(void* context);
void core_drop_returned_loans(void);

// ---- Results ----

// Spells advice as keyword arguments.
extern const pbw_speller core_speller;

// Raises the error as a pbwalk.Error, unless a signal handler has raised. Frees it and returns
// NULL.
PyObject* core_raise(pbw_error* error);
// None, or the error if there is one.
PyObject* core_none(pbw_error* error);
// The buffer as bytes or as a str, or the error if there is one. Frees both.
PyObject* core_take_output(pbw_buffer* buffer, bool is_text, pbw_error* error);
// Collects the engine's warnings in the buffer, which needs no GIL.
pbw_warnings core_collect_warnings(pbw_buffer* collected);
// Each issues Python warnings, if there is cause. False if that raised.
bool core_issue_warnings(pbw_buffer* collected);
bool core_warn_of_losses(const pbw_losses* losses);
// Frees an object of a type of this module.
void core_free_object(PyObject* object);

// ---- Arguments. An int function is a converter for "O&". ----

// A pbwalk.Limits, or None.
int core_as_limits(PyObject* object, void* limits);

typedef struct core_strings {
  const char** items;  // Point into the tuple.
  size_t count;
} core_strings;

// A tuple of bytes. Free `items` with PyMem_Free.
int core_as_strings(PyObject* object, void* strings);

// ---- Threads ----
//
// A message or a stream is for one thread at a time. The GIL sees to that in short calls, and a
// call that releases it marks the object busy meanwhile. No Python code may run between core_wait
// and the call that it clears.
//
// What is busy at a fork is abandoned in the child: the thread is gone, and may have left it half
// changed or locked inside the engine. It can be neither used nor freed.

// Below this many bytes, releasing the GIL would cost more than the work.
enum { kLongInput = 16 << 10 };

typedef struct core_guarded {
  PyObject ob_base;
  unsigned long user;       // The thread for which it is busy, or 0.
  PyThread_type_lock lock;  // Held while busy. Made when first needed.
  unsigned long forks;      // core.forks when the lock was made.
  void* pointer;            // Of a stream or a cursor; with `destroy`, owned.
  void (*destroy)(void* pointer);
} core_guarded;

// Owns the pointer, also if it fails.
PyObject* core_guarded_new(void* pointer, void (*destroy)(void* pointer));
// The object if it is one made with that `destroy`, else NULL with an exception.
core_guarded* core_guarded_of(PyObject* object, void (*destroy)(void* pointer));

static inline bool core_is_abandoned(const core_guarded* guarded) {
  return guarded->user && guarded->forks != core.forks;
}

// Waits until the object is not busy. False with an exception if it is abandoned, if this very
// thread is using it and so is in a signal handler, or if a handler raises meanwhile.
bool core_may_use(core_guarded* guarded);
// Waits again, where nothing may fail and no handler may run.
void core_wait(core_guarded* guarded);

// What a call uses. Any of the three may be NULL, and they may overlap.
typedef struct core_section {
  core_guarded* first;
  core_guarded* second;
  PyObject* operands;     // A tuple, of which the messages count.
  PyThreadState* thread;  // While the GIL is released.
} core_section;

// Waits for the objects. If the work is of kLongInput bytes or more, it takes them and releases the
// GIL until core_leave.
bool core_begin(core_section* section, size_t work);
// The same, for work that may always be long.
bool core_enter(core_section* section, core_guarded* first, core_guarded* second);
void core_leave(core_section* section);

typedef struct core_watch {
  core_signals signals;
  pbw_poll poll;
} core_watch;

// Lets signal handlers stop a section that core_enter began for messages, and that only reads them.
void core_watch_section(core_watch* watch, const core_section* section);
// If a handler raised, the exception is then set, and outranks what the engine gave.
void core_leave_watched(core_section* section);

// ---- Parts of a schema ----

typedef enum core_part { CORE_SCHEMA, CORE_TYPE, CORE_ENUM } core_part;

// Keeps the schema alive. None for NULL.
PyObject* core_handle_new(core_part part, const void* pointer);
// Each takes None for NULL only if its name says so.
int core_as_schema(PyObject* object, void* schema);
int core_as_schema_or_none(PyObject* object, void* schema);
int core_as_type(PyObject* object, void* type);
int core_as_type_or_none(PyObject* object, void* type);
int core_as_enum(PyObject* object, void* enumeration);

// ---- Messages and values ----

typedef struct core_message {
  core_guarded guarded;  // Of a root: for all handles into it.
  pbw_message* handle;
  const pbw_type* type;
  struct core_message* root;  // A reference, unless it is this one.
  // Of a root, to tell long work from short.
  size_t weight;  // Roughly its bytes, up to kLongInput, which also stands for unknown.
  bool is_edited;
  bool is_decoded;
} core_message;

// Owns `handle`. `relative` is any message with the same root, or NULL if this is a new root.
PyObject* core_message_new(pbw_message* handle, core_message* relative);
// A new root, or the error if there is one.
PyObject* core_root_new(pbw_message* handle, size_t weight, pbw_error* error);
int core_as_message(PyObject* object, void* message);
// NULL with an exception if its type has none of that name.
const pbw_field* core_field(core_message* message, const char* name);
// A new root with the fields of a dict, which may be NULL.
PyObject* core_build_message(const pbw_type* type, PyObject* fields);
bool core_bind_list_methods(void);
PyObject* core_container_new(core_message* owner, const pbw_field* field);
PyObject* core_iterator_new(core_message* owner, const char* name, bool gives_keys,
                            bool gives_values);
// The method of that name.
PyObject* core_serialize(PyObject* object, PyObject* args, PyObject* keywords);

// The object if it is a message, else NULL.
static inline core_message* core_message_of(PyObject* object) {
  bool is_message = Py_IS_TYPE(object, (PyTypeObject*)core.message_class) ||
                    PyObject_TypeCheck(object, core.message_type);
  return is_message ? (core_message*)object : NULL;
}

static inline core_guarded* core_guard(core_message* message) { return &message->root->guarded; }

// As core_may_use, without a call where nobody is.
static inline bool core_may_read(core_message* message) {
  return !core_guard(message)->user || core_may_use(core_guard(message));
}

// The handle, once no other thread is using it.
static inline pbw_message* core_use(core_message* message) {
  core_wait(core_guard(message));
  return message->handle;
}

// Begins a section for work that may go through the whole message.
static inline bool core_begin_reading(core_section* section, core_message* message) {
  *section = (core_section){.first = core_guard(message)};
  return core_begin(section, message->root->weight);
}

// Owns value->message. `owner` is the message that it was read from, or NULL.
PyObject* core_from_value(const pbw_value* value, core_message* owner);
// Gives values in the order of pbw_results_read.
typedef const pbw_value* core_value_source(void* context);
// The next of them, with all that is inside it.
PyObject* core_build(core_value_source* next, void* context);
// The value borrows from the object.
int core_as_value(PyObject* object, void* value);

// ---- Queries ----

// What Query._source gives, which must outlive it. Start from a zeroed one, and do not move it.
typedef struct core_query_source {
  pbw_bytes text;
  pbw_query_options options;
  pbw_limits limits;
  pbw_argument* arguments;
  core_strings environment;
} core_query_source;

// Clear it after a failure too.
bool core_query_source_init(core_query_source* self, PyObject* source);
void core_query_source_clear(core_query_source* self);

// ---- Tables ----

extern PyMethodDef core_table_functions[];

// Moves out the stream of a capsule, or makes one of the capsules of a schema and an array.
bool core_take_arrow_stream(PyObject* capsules, struct ArrowArrayStream* stream);

// ---- Names ----

static inline core_known_name* core_slot_of_name(const pbw_type* type, PyObject* name) {
  uint64_t mixed = ((uintptr_t)name + (uintptr_t)type) * UINT64_C(0x9E3779B97F4A7C15);
  return &core.names[(mixed >> 40) % kKnownNames];
}

bool core_learn_name(const pbw_type* type, PyObject* name, core_meaning* meaning);

// False with an exception if the name is no text.
static inline bool core_find_name(const pbw_type* type, PyObject* name, core_meaning* meaning) {
  const core_known_name* slot = core_slot_of_name(type, name);
  *meaning = slot->meaning;
  return (slot->name == name && slot->type == type) || core_learn_name(type, name, meaning);
}

// NULL with an exception if there is none.
const pbw_field* core_field_named(const pbw_type* type, PyObject* name);
// Raises that exception, and returns NULL.
PyObject* core_raise_no_field(const pbw_type* type, PyObject* name);
PyObject* core_enum_value(const pbw_enum* enumeration, int64_t number);

// ---- Edits ----

// The frame of every edit, which releases the GIL if there is much to decode or to copy.
typedef struct core_edit {
  core_message* root;
  core_section section;
  pbw_error* error;
} core_edit;

// `added` is roughly the bytes that it copies, and `source` the message that has them, or NULL.
bool core_begin_edit(core_edit* edit, core_message* message, size_t added, core_message* source);
// The edit's error, or NULL. It may reclaim memory, so no string that was read outlasts it.
pbw_error* core_end_edit(core_edit* edit);

// Sets a field; a NULL value clears it. Returns as a slot does.
int core_set_field(PyObject* object, PyObject* name, PyObject* value);

typedef pbw_status core_store_call(const pbw_field*, pbw_message*, const pbw_value*, pbw_error**);

// For plain values, which are too frequent to pass through Python code. `handle` is any into the
// root of `relative`. Each gives 1 if it stored the value, or -1 with an exception. Otherwise it
// did nothing, and the package's general way will convert the value or say what is wrong.
int core_try_store(core_store_call* store, core_message* relative, pbw_message* handle,
                   const pbw_field* field, PyObject* object);
int core_try_put(core_message* relative, pbw_message* handle, const pbw_field* field, PyObject* key,
                 PyObject* object);
// Whether it is a number, str or bytes that converts. It raises nothing.
bool core_as_scalar(PyObject* object, pbw_value* value);
// Whether it is a str or an int that converts. It raises nothing, and runs no Python code.
bool core_as_plain_key(PyObject* object, pbw_value* key);

// ---- Streams ----

typedef struct core_reader core_reader;

// The options for reading what a _sources.Description names. It must not move. Call
// core_watch_signals before each call that reads; on a thread that Python does not know, or that
// may hold the GIL, zero `signals` instead, and give the call no poll that looks at them.
typedef struct core_inputs {
  pbw_run_options options;
  pbw_stream_options reading;
  pbw_buffer warnings;   // Until the GIL is held again.
  core_signals signals;  // Of the thread that is reading.
  PyObject* failure;     // What a file object raised, until the results before it are taken.
  PyObject* contents;    // A tuple that has the messages among the inputs, for core_section.
  // What the options point to.
  PyObject* description;
  pbw_limits limits;
  core_strings names;
  core_strings hints;
  core_strings include;
  pbw_run_input* given;
  core_reader* readers;
} core_inputs;

// Clear it after a failure too.
bool core_inputs_init(core_inputs* inputs, PyObject* description);
void core_inputs_clear(core_inputs* inputs);
// Moves the exception that is set to `failure`, unless that has one.
void core_inputs_keep_exception(core_inputs* inputs);
// As core_raise, but raises what a file object raised, if that was the cause.
PyObject* core_inputs_raise(core_inputs* inputs, pbw_error* error);

// The guarded object holds a core_stream. Once it is closed, it has neither `stream` nor `ahead`.
typedef struct core_stream {
  core_inputs inputs;
  pbw_stream* stream;        // NULL if `ahead` opens the inputs itself.
  pbw_batches* ahead;        // What reads several inputs, or on several threads. Or NULL.
  const pbw_stream* sample;  // Of several inputs, until they are read.
  bool is_taken;             // By a query, or by a loop on several threads.
  unsigned long forks;       // core.forks when `ahead` was made.
  unsigned long builder;     // The thread that is making objects of its batch, or 0.
} core_stream;

static inline bool core_is_closed(const core_stream* self) { return !self->stream && !self->ahead; }

int core_as_stream(PyObject* object, void* guarded);
// False with an exception if it is closed.
bool core_is_open(const core_stream* stream);
// Raises the error for records that are `is_taken`, and returns false.
bool core_refuse_taken(void);
// As core_may_use, and also waits for the builder.
bool core_may_use_stream(core_guarded* guarded);
bool core_issue_stream_warnings(core_guarded* guarded);

#endif
