// What the files of the addon share. Only lib/ calls it, and has checked the arguments' types.
#ifndef PBWALK_NODE_CORE_H
#define PBWALK_NODE_CORE_H

#define NAPI_VERSION 8

#include <node_api.h>
#include <pbwalk.h>

// The most that `max_depth` may be, since the stacks of Node's threads cannot be chosen.
enum { kDeepest = 1024 };

// ---- Handles ----

// What the collector was told of a root. All handles into the root share it.
typedef struct account account;

typedef struct handle {
  const void* pointer;
  void (*release)(void* owned);
  void* owned;       // What keeps `pointer` alive.
  account* account;  // Of a message.
  int64_t size;      // Told to the collector, beside the account.
} handle;

// Each takes over what it is given. `parent` is NULL for a root.
napi_value make_handle(napi_env env, handle content);
napi_value make_message(napi_env env, pbw_message* message, const handle* parent);
// Tells the collector how the memory of a message's root has changed.
void settle_account(napi_env env, const handle* message);

// ---- Tapes: values that any thread writes, and lib/tape.js reads without a call for each ----

typedef enum tag {
  TAG_NULL,
  TAG_BOOL,
  TAG_NUMBER,
  TAG_INT,
  TAG_UINT,
  TAG_STRING,   // The size, and then the bytes.
  TAG_BYTES,    // Likewise.
  TAG_LIST,     // The count, and then the elements.
  TAG_OBJECT,   // The count, and then each key and its value.
  TAG_FIELDS,   // The count, the type, and then each field's number and its value.
  TAG_MESSAGE,  // Its type follows.
  TAG_VALUE,    // An enum's number, and then the enum.
  TAG_SCHEMA,   // These three are addresses.
  TAG_TYPE,
  TAG_ENUM,
  TAG_WARNING,  // Its text follows.
  TAG_ERROR,    // The count of its members, and then those.
  TAG_END,
  TAG_OUTPUT,  // Bytes for a stream, which may stay part of the tape.
} tag;

typedef struct tape {
  pbw_buffer bytes;
  pbw_buffer messages;   // Pointers, owned.
  pbw_buffer schemas;    // Likewise: those that its addresses lead into.
  const handle* parent;  // Of the messages, unless they are roots.
  bool is_broken;        // Memory ran out.
} tape;

void put(tape* self, tag kind, double number);
void put_bytes(tape* self, tag kind, const char* data, size_t size);
void put_text(tape* self, const char* text);  // Or null.
void put_type(tape* self, const pbw_type* type);
void put_enum(tape* self, const pbw_enum* enumeration);
void put_schema(tape* self, const pbw_schema* schema);
// Takes over a message. Integers become bigints.
void put_value(tape* self, const pbw_value* value);
void put_error(tape* self, pbw_error* error);  // Frees it.
void put_refusal(tape* self, pbw_status status, const char* text);
void put_warning(tape* self, const char* text);
void put_losses(tape* self, const pbw_losses* losses);
pbw_warnings warnings_to(tape* self);
void free_tape(tape* self);

// Empties the tape into lib/tape.js. As a batch, its error is returned and not thrown.
napi_value deliver(napi_env env, tape* self, bool is_batch);

extern const pbw_speller speller;

// ---- Calls from JavaScript ----

typedef struct block block;

enum { kMostArguments = 5 };

// If `out` holds anything when the function returns, that is delivered.
typedef struct call {
  napi_env env;
  napi_value argv[kMostArguments];
  block* memory;
  tape out;
  pbw_error* error;
} call;

// Whether a call of the library succeeds. It is not made after a failure.
#define OK(c, status) (!(c)->error && !(c)->out.is_broken && (status) == PBW_OK)

typedef struct function {
  const char* name;
  napi_value (*run)(call* c);
} function;

// Each ends with an empty entry.
extern const function kSchemaFunctions[], kFieldFunctions[], kMessageFunctions[], kQueryFunctions[],
    kJobFunctions[], kThreadFunctions[], kReportFunctions[];

// One for the main thread, and one for each worker.
typedef struct instance {
  napi_ref read_tape;
  pbw_catalog* catalog;
} instance;

instance* instance_of(napi_env env);

napi_value make_bool(call* c, bool value);
napi_value make_string(call* c, const char* data, size_t size);
napi_value make_bytes(call* c, const char* data, size_t size);

// ---- Arguments. What is undefined or null reads as zero. Memory lasts as long as the call. ----

void* allocate(call* c, size_t count, size_t size);  // Zeroed. NULL breaks the call.
void keep_memory(call* c, block** keeper);           // Moves it there, to outlast the call.
void free_blocks(block* first);

napi_valuetype type_of(call* c, napi_value value);
napi_value member(call* c, napi_value object, const char* name);
napi_value element(call* c, napi_value array, size_t index);
size_t length_of(call* c, napi_value array);
bool as_flag(call* c, napi_value value);
double as_number(call* c, napi_value value);
uint64_t as_count(call* c, napi_value value);   // Of a number or a bigint.
pbw_bytes as_bytes(call* c, napi_value value);  // Of a string or a Uint8Array.
const char* as_text(call* c, napi_value value);
const char** as_texts(call* c, napi_value array, size_t* count);  // NULL follows the last.
handle* as_handle(call* c, napi_value value);
void* as_pointer(call* c, napi_value value);
int as_choice(call* c, napi_value value, const char* (*name_of)(int));
const pbw_limits* as_limits(call* c, napi_value options);

// Members of the object `options`.
#define FLAG(name) as_flag(c, member(c, options, name))
#define NUMBER(name) as_number(c, member(c, options, name))
#define COUNT(name) as_count(c, member(c, options, name))
#define TEXT(name) as_text(c, member(c, options, name))
#define TEXTS(name, count) as_texts(c, member(c, options, name), count)
#define POINTER(name) as_pointer(c, member(c, options, name))
#define CHOICE(name) ((pbw_##name)as_choice(c, member(c, options, #name), pbw_##name##_name))
#define LIMITS() as_limits(c, member(c, options, "limits"))

pbw_load_options as_load_options(call* c, napi_value options);

// Ends an edit of the message that is the first argument.
napi_value end_edit(call* c);

#endif
