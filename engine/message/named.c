// The calls that take a field's name, where one in pbwalk/binding.h takes its handle.
#include "engine/message/handle.h"
#include "pbwalk/build.h"

pbw_status pbw_message_has(const pbw_message* message, const char* name, bool* has,
                           pbw_error** error) {
  const pbw_field* field;
  *has = false;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_has(field, message, has, error);
}

pbw_status pbw_message_get(const pbw_message* message, const char* name, pbw_value* value,
                           pbw_error** error) {
  const pbw_field* field;
  *value = (pbw_value){0};
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_get(field, message, value, error);
}

pbw_status pbw_message_count(const pbw_message* message, const char* name, size_t* count,
                             pbw_error** error) {
  const pbw_field* field;
  *count = 0;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_count(field, message, count, error);
}

pbw_status pbw_message_get_at(const pbw_message* message, const char* name, int64_t index,
                              pbw_value* value, pbw_error** error) {
  const pbw_field* field;
  *value = (pbw_value){0};
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_get_at(field, message, index, value, error);
}

pbw_status pbw_message_lookup(const pbw_message* message, const char* name, const pbw_value* key,
                              pbw_value* value, pbw_error** error) {
  const pbw_field* field;
  pbw_value given = *key;  // It may be `value` too.
  *value = (pbw_value){0};
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_lookup(field, message, &given, value, error);
}

pbw_status pbw_message_set(pbw_message* message, const char* name, const pbw_value* value,
                           pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_set(field, message, value, error);
}

pbw_status pbw_message_mutable(pbw_message* message, const char* name, pbw_message** child,
                               pbw_error** error) {
  const pbw_field* field;
  *child = NULL;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_mutable(field, message, child, error);
}

pbw_status pbw_message_add(pbw_message* message, const char* name, const pbw_value* value,
                           pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_add(field, message, value, error);
}

pbw_status pbw_message_add_message(pbw_message* message, const char* name, pbw_message** child,
                                   pbw_error** error) {
  const pbw_field* field;
  *child = NULL;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_add_message(field, message, child, error);
}

pbw_status pbw_message_put(pbw_message* message, const char* name, const pbw_value* key,
                           const pbw_value* value, pbw_error** error) {
  const pbw_field* field;
  PBW_TRY(pbw_find_field(message, name, &field, error));
  return pbw_field_put(field, message, key, value, error);
}
