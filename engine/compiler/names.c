#include "engine/compiler/names.h"

#include "engine/lex/chars.h"

static pbw_bytes camel_case(pbw_compiler* c, pbw_bytes name, bool raise, pbw_bytes suffix) {
  char* start = pbw_ir_alloc(c, name.size + suffix.size);
  char* at = start;
  for (size_t i = 0; i < name.size; i++) {
    if (name.data[i] != '_') *at++ = raise ? pbw_to_upper(name.data[i]) : name.data[i];
    raise = name.data[i] == '_';
  }
  memcpy(at, suffix.data, suffix.size);
  return (pbw_bytes){start, (size_t)(at - start) + suffix.size};
}

pbw_bytes pbw_default_json_name(pbw_compiler* c, pbw_bytes name) {
  return memchr(name.data, '_', name.size) ? camel_case(c, name, false, pbw_bytes_of("")) : name;
}

pbw_bytes pbw_map_entry_name(pbw_compiler* c, pbw_bytes name) {
  return camel_case(c, name, true, pbw_bytes_of("Entry"));
}

pbw_bytes pbw_lower_name(pbw_compiler* c, pbw_bytes name) {
  char* lower = pbw_ir_alloc(c, name.size);
  for (size_t i = 0; i < name.size; i++) lower[i] = pbw_to_lower(name.data[i]);
  return (pbw_bytes){lower, name.size};
}

bool pbw_is_identifier(pbw_bytes name) {
  return name.size && pbw_skip_word(name.data, name.data + name.size) == name.data + name.size;
}

pbw_bytes pbw_take_name_part(pbw_bytes* rest) {
  const char* dot = memchr(rest->data, '.', rest->size);
  pbw_bytes part = {rest->data, dot ? (size_t)(dot - rest->data) : rest->size};
  *rest = dot ? (pbw_bytes){dot + 1, rest->size - part.size - 1} : (pbw_bytes){0};
  return part;
}
