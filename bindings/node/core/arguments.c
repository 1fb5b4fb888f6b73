// JavaScript's values as C's. Node-API leaves a result alone if the value is of another type.
#include <stdlib.h>

#include "bindings/node/core/core.h"

struct block {
  block* next;
  max_align_t content[];
};

void* allocate(call* c, size_t count, size_t size) {
  block* made = calloc(1, sizeof *made + count * size);
  c->out.is_broken |= !made;
  if (!made) return NULL;
  made->next = c->memory;
  c->memory = made;
  return made->content;
}

void keep_memory(call* c, block** keeper) {
  while (*keeper) keeper = &(*keeper)->next;
  *keeper = c->memory;
  c->memory = NULL;
}

void free_blocks(block* first) {
  for (block* next; first; first = next) {
    next = first->next;
    free(first);
  }
}

napi_valuetype type_of(call* c, napi_value value) {
  napi_valuetype type = napi_undefined;
  if (value) napi_typeof(c->env, value, &type);
  return type;
}

napi_value member(call* c, napi_value object, const char* name) {
  napi_value found = NULL;
  if (type_of(c, object) == napi_object) napi_get_named_property(c->env, object, name, &found);
  return found;
}

napi_value element(call* c, napi_value array, size_t index) {
  napi_value found = NULL;
  if (type_of(c, array) == napi_object) napi_get_element(c->env, array, (uint32_t)index, &found);
  return found;
}

size_t length_of(call* c, napi_value array) {
  uint32_t length = 0;
  napi_get_array_length(c->env, array, &length);
  return length;
}

bool as_flag(call* c, napi_value value) {
  bool flag = false;
  napi_get_value_bool(c->env, value, &flag);
  return flag;
}

double as_number(call* c, napi_value value) {
  double number = 0;
  napi_get_value_double(c->env, value, &number);
  return number;
}

uint64_t as_count(call* c, napi_value value) {
  uint64_t count;
  bool is_exact;
  if (napi_get_value_bigint_uint64(c->env, value, &count, &is_exact) == napi_ok) return count;
  return (uint64_t)as_number(c, value);
}

pbw_bytes as_bytes(call* c, napi_value value) {
  size_t size = 0;
  void* data = NULL;
  if (napi_get_value_string_utf8(c->env, value, NULL, 0, &size) == napi_ok) {
    data = allocate(c, size + 1, 1);
    if (data) napi_get_value_string_utf8(c->env, value, data, size + 1, &size);
  } else if (napi_get_typedarray_info(c->env, value, NULL, &size, &data, NULL, NULL) != napi_ok) {
    return (pbw_bytes){0};
  }
  return data ? (pbw_bytes){data, size} : (pbw_bytes){"", 0};
}

const char* as_text(call* c, napi_value value) { return as_bytes(c, value).data; }

const char** as_texts(call* c, napi_value array, size_t* count) {
  size_t length = length_of(c, array);
  bool is_given = type_of(c, array) == napi_object;
  const char** texts = is_given ? (const char**)allocate(c, length + 1, sizeof *texts) : NULL;
  *count = texts ? length : 0;
  for (size_t i = 0; i < *count; i++) texts[i] = as_text(c, element(c, array, i));
  return texts;
}

handle* as_handle(call* c, napi_value value) {
  void* found = NULL;
  napi_get_value_external(c->env, value, &found);
  return found;
}

void* as_pointer(call* c, napi_value value) {
  const handle* found = as_handle(c, value);
  return found ? (void*)found->pointer : NULL;
}

int as_choice(call* c, napi_value value, const char* (*name_of)(int)) {
  const char* given = as_text(c, value);
  for (int i = 0; given && name_of(i); i++) {
    if (strcmp(name_of(i), given) == 0) return i;
  }
  return 0;
}

const pbw_limits* as_limits(call* c, napi_value options) {
  pbw_limits* limits = type_of(c, options) == napi_object ? allocate(c, 1, sizeof *limits) : NULL;
  if (!limits) return NULL;
  *limits = (pbw_limits){.struct_size = sizeof *limits,
                         .max_depth = COUNT("maxDepth"),
                         .max_memory = COUNT("maxMemory"),
                         .max_record_size = COUNT("maxRecordSize"),
                         .max_expansion = COUNT("maxExpansion"),
                         .max_elements = COUNT("maxElements"),
                         .max_steps = COUNT("maxSteps")};
  return limits;
}
