#include "engine/compiler/value_name.h"

#include "engine/lex/chars.h"

// What is left of a value's name after the enum's, ignoring case and underscores; else all of it.
static pbw_bytes without_prefix(pbw_bytes name, pbw_bytes prefix) {
  size_t at = 0;
  for (size_t i = 0; i < prefix.size; i++) {
    if (prefix.data[i] == '_') continue;
    while (at < name.size && name.data[at] == '_') at++;
    if (at == name.size || pbw_to_lower(name.data[at]) != pbw_to_lower(prefix.data[i])) return name;
    at++;
  }
  while (at < name.size && name.data[at] == '_') at++;
  return at < name.size ? (pbw_bytes){name.data + at, name.size - at} : name;
}

pbw_bytes pbw_generated_value_name(pbw_bytes name, pbw_bytes enum_name, char* room) {
  name = without_prefix(name, enum_name);
  char* at = room;
  for (size_t i = 0; i < name.size; i++) {
    char letter = name.data[i];
    bool starts_word = i == 0 || name.data[i - 1] == '_';
    if (letter != '_') *at++ = starts_word ? pbw_to_upper(letter) : pbw_to_lower(letter);
  }
  return (pbw_bytes){room, (size_t)(at - room)};
}
