// The builtins that are written in C. Each gives one result.
#ifndef ENGINE_QUERY_BUILTINS_BUILTIN_H
#define ENGINE_QUERY_BUILTINS_BUILTIN_H

#include "engine/base/nearest.h"
#include "engine/value/access.h"
#include "engine/value/number.h"

typedef struct pbw_builtin pbw_builtin;

// A builtin may change or take its input and its arguments. The runtime releases what is left.
typedef struct pbw_call {
  pbw_runtime* runtime;
  const pbw_builtin* builtin;
  pbw_item* input;
  pbw_item arguments[3];
  pbw_item result;
} pbw_call;

// What the compiler may assume of a result.
typedef enum pbw_gives {
  PBW_GIVES_ANYTHING,
  PBW_GIVES_NOTHING,
  PBW_GIVES_INPUT,           // An array like the input.
  PBW_GIVES_ELEMENT,         // One of its elements.
  PBW_GIVES_GROUPS,          // An array of such arrays.
  PBW_GIVES_REMAINDER,       // The input, less some parts.
  PBW_GIVES_NAMED_TYPE,      // A message of the type that the argument names.
  PBW_GIVES_MEMBER_NAME,     // A name from the oneof that the argument names.
  PBW_GIVES_UNKNOWN_FIELDS,  // That part of the input, which has a path.
  PBW_GIVES_TENSOR_VALUES,   // Likewise.
} pbw_gives;

// What a call does besides giving its result.
typedef enum pbw_effect {
  PBW_EFFECT_NONE,
  PBW_EFFECT_LOG,  // It writes to the program's log, which must allow that.
  PBW_EFFECT_HALT,
} pbw_effect;

struct pbw_builtin {
  const char* name;
  // A letter for the input and for each argument, which is checked and converted before the call:
  //   .  anything         n  a number or an enum    s  a STRING     b  a STRING or BYTES
  //   a  an ARRAY         c  an ARRAY or an OBJECT  m  a message
  //   v  an ARRAY of the values of an array, an object or null
  // For n, s and b, a well-known type is first replaced with its value.
  char takes[5];
  pbw_status (*run)(pbw_call* call);
  int variant;  // For functions that serve several names.
  pbw_gives gives;
  pbw_effect effect;
  bool needs_file;  // It asks where its input came from.
};

// Each is ended by a zeroed one.
extern const pbw_builtin pbw_operator_builtins[];
extern const pbw_builtin pbw_math_builtins[];
extern const pbw_builtin pbw_value_builtins[];
extern const pbw_builtin pbw_array_builtins[];
extern const pbw_builtin pbw_string_builtins[];
extern const pbw_builtin pbw_regex_builtins[];
extern const pbw_builtin pbw_message_builtins[];
extern const pbw_builtin pbw_tensor_builtins[];
extern const pbw_builtin pbw_byte_builtins[];
extern const pbw_builtin pbw_date_builtins[];
extern const pbw_builtin pbw_host_builtins[];

// Or NULL.
const pbw_builtin* pbw_builtin_find(pbw_bytes name, uint32_t arity);
// Visits every function and format that a query can call, however it is implemented.
PBW_MUST_USE pbw_status pbw_each_builtin(pbw_status (*visit)(void* context, pbw_bytes name,
                                                             uint32_t arity),
                                         void* context);

// Converts an item in place, as the letter says.
PBW_MUST_USE pbw_status pbw_call_prepare(pbw_call* call, char letter, pbw_item* item);

PBW_INLINE pbw_status pbw_builtin_run(pbw_call* call) {
  const char* takes = call->builtin->takes;
  for (size_t i = 0; takes[i]; i++) {
    if (takes[i] == '.') continue;
    PBW_TRY(pbw_call_prepare(call, takes[i], i ? &call->arguments[i - 1] : call->input));
  }
  return call->builtin->run(call);
}

static inline pbw_status pbw_call_give(pbw_call* call, pbw_item result) {
  pbw_item_set(&call->result, result);
  return PBW_OK;
}

// Raises "NAME needs WHAT, not ITEM".
PBW_COLD pbw_status pbw_call_refuse(pbw_call* call, const char* what, const pbw_item* item);

// ---- Shared between the tables ----

// Makes the input and the argument STRINGs, unless both are BYTES: a match in their base64 would
// depend on where the bytes lie.
PBW_MUST_USE pbw_status pbw_call_prepare_texts(pbw_call* call);

PBW_MUST_USE pbw_status pbw_builtin_split(pbw_call* call);
// Whether it is `join`, `@csv` or `@tsv`; and one element as such a builtin writes it.
bool pbw_builtin_joins(const pbw_builtin* builtin);
PBW_MUST_USE pbw_status pbw_builtin_write_cell(pbw_call* call, pbw_out* out, const pbw_item* item);
// Frees the regular expressions that the runtime has compiled.
void pbw_patterns_free(pbw_runtime* runtime);

#endif
