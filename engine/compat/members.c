// Compares the fields of two message types, and the values of two enums.
#include <math.h>

#include "engine/compat/compat.h"

// Types with the same letter in a column read one another's values in that format.
static const char kFamilies[][4] = {
    // Wire, JSON, text.
    [PBW_TYPE_INT32] = "v4i",    [PBW_TYPE_UINT32] = "v4i",  [PBW_TYPE_INT64] = "v8i",
    [PBW_TYPE_UINT64] = "v8i",   [PBW_TYPE_BOOL] = "vbb",    [PBW_TYPE_ENUM] = "vee",
    [PBW_TYPE_SINT32] = "z4i",   [PBW_TYPE_SINT64] = "z8i",  [PBW_TYPE_FIXED32] = "44i",
    [PBW_TYPE_SFIXED32] = "44i", [PBW_TYPE_FIXED64] = "88i", [PBW_TYPE_SFIXED64] = "88i",
    [PBW_TYPE_FLOAT] = "fff",    [PBW_TYPE_DOUBLE] = "dff",  [PBW_TYPE_STRING] = "sss",
    [PBW_TYPE_BYTES] = "sys",    [PBW_TYPE_MESSAGE] = "mmm", [PBW_TYPE_GROUP] = "gmg",
};

static const char* type_name(const pbw_field* field) {
  return field->message       ? field->message->full_name.data
         : field->enumeration ? field->enumeration->full_name.data
                              : pbw_field_type_name(field->type);
}

static unsigned type_breaks(const pbw_field* before, const pbw_field* after) {
  unsigned breaks = 0;
  for (int i = 0; i < 3; i++) {
    if (kFamilies[before->type][i] != kFamilies[after->type][i]) breaks |= 1U << i;
  }
  // Bytes need not be UTF-8.
  if (before->type == PBW_TYPE_BYTES && after->type == PBW_TYPE_STRING) breaks = PBW_BREAKS_ALL;
  // A well-known type has a JSON form of its own.
  if (before->message && after->message &&
      before->message->well_known != after->message->well_known) {
    breaks |= PBW_BREAKS_JSON;
  }
  if (before->enumeration && after->enumeration &&
      before->enumeration->is_null_value != after->enumeration->is_null_value) {
    breaks |= PBW_BREAKS_JSON;
  }
  return breaks;
}

static void compare_types(pbw_compat* self, pbw_compat_subject subject, const char* part,
                          const pbw_field* before, const pbw_field* after) {
  if (before->kind == PBW_KIND_MAP && after->kind == PBW_KIND_MAP) {
    compare_types(self, subject, "keys from ", pbw_map_key(before), pbw_map_key(after));
    compare_types(self, subject, "values from ", pbw_map_value(before), pbw_map_value(after));
    return;
  }
  unsigned breaks = type_breaks(before, after);
  if (before->message && after->message) {
    breaks |= pbw_compat_replace(self, before->message->original, after->message->original, false);
  } else if (before->enumeration && after->enumeration) {
    breaks |= pbw_compat_replace(self, before->enumeration, after->enumeration, true);
  }
  if (before->type == after->type && strcmp(type_name(before), type_name(after)) == 0) return;
  pbw_compat_report(self, subject, "retyped", breaks, "%s%s%s to %s%s", part,
                    before->type == PBW_TYPE_GROUP ? "delimited " : "", type_name(before),
                    after->type == PBW_TYPE_GROUP ? "delimited " : "", type_name(after));
}

typedef enum cardinality { kImplicit, kOptional, kRequired, kRepeated, kMap } cardinality;

static cardinality cardinality_of(const pbw_field* field) {
  return field->kind == PBW_KIND_MAP    ? kMap
         : field->kind == PBW_KIND_LIST ? kRepeated
         : field->is_required           ? kRequired
         : field->has_presence          ? kOptional
                                        : kImplicit;
}

static void compare_cardinality(pbw_compat* self, pbw_compat_subject subject,
                                const pbw_field* before, const pbw_field* after) {
  static const char* const kNames[] = {"without presence", "optional", "required", "repeated",
                                       "a map"};
  cardinality was = cardinality_of(before);
  cardinality is = cardinality_of(after);
  if (was == is) return;
  unsigned breaks = was <= kOptional && is <= kOptional   ? 0
                    : was >= kRepeated && is >= kRepeated ? PBW_BREAKS_JSON
                                                          : PBW_BREAKS_ALL;
  pbw_compat_report(self, subject, "changed", breaks, "was %s, is now %s", kNames[was], kNames[is]);
}

// Wide enough for every 64-bit integer and every double.
static long double default_number(const pbw_field* field) {
  upb_MessageValue value = upb_FieldDef_Default(field->def);
  switch (upb_FieldDef_CType(field->def)) {
    case kUpb_CType_Bool:
      return value.bool_val;
    case kUpb_CType_Float:
      return value.float_val;
    case kUpb_CType_Double:
      return value.double_val;
    case kUpb_CType_Int64:
      return value.int64_val;
    case kUpb_CType_UInt64:
      return value.uint64_val;
    case kUpb_CType_UInt32:
      return value.uint32_val;
    default:
      return value.int32_val;
  }
}

static bool is_text(const pbw_field* field) {
  return field->kind == PBW_KIND_STRING || field->kind == PBW_KIND_BYTES;
}

static bool is_number(const pbw_field* field) {
  return !field->message && field->kind != PBW_KIND_LIST && !is_text(field);
}

// Defaults that cannot be compared belong to a change of type, which is reported as such.
static bool same_default(const pbw_field* before, const pbw_field* after) {
  if (is_text(before) && is_text(after)) {
    return upb_StringView_IsEqual(upb_FieldDef_Default(before->def).str_val,
                                  upb_FieldDef_Default(after->def).str_val);
  }
  if (!is_number(before) || !is_number(after)) return true;
  long double was = default_number(before);
  long double is = default_number(after);
  if (before->type == PBW_TYPE_FLOAT || after->type == PBW_TYPE_FLOAT) {
    was = (float)was;
    is = (float)is;
  }
  return was == is || (isnan(was) && isnan(is));
}

static bool has_namesake(const pbw_oneof* oneof, const pbw_type* other) {
  return upb_MessageDef_FindOneofByName(other->def, pbw_oneof_name(oneof)) != NULL;
}

// A oneof is the same one if it has its name; or, if it was renamed, its first field.
static bool same_oneof(const pbw_oneof* before, const pbw_oneof* after) {
  if (!before || !after) return !before && !after;
  if (has_namesake(before, after->parent) || has_namesake(after, before->parent)) {
    return strcmp(pbw_oneof_name(before), pbw_oneof_name(after)) == 0;
  }
  return pbw_oneof_field(before, 0)->number == pbw_oneof_field(after, 0)->number;
}

static void compare_fields(pbw_compat* self, pbw_compat_subject subject, const pbw_field* before,
                           const pbw_field* after) {
  subject.new_member = after->name.data;
  if (!pbw_bytes_equal(before->name, after->name)) {
    pbw_compat_report(self, subject, "renamed", PBW_BREAKS_NAMES, "now %s", after->name.data);
  } else if (!pbw_bytes_equal(before->json_name, after->json_name)) {
    pbw_compat_report(self, subject, "renamed", PBW_BREAKS_JSON, "in JSON, \"%s\" is now \"%s\"",
                      before->json_name.data, after->json_name.data);
  }
  // Text names a group by its type. A reader takes the field's own name too.
  if (pbw_bytes_equal(before->name, after->name) && before->type == after->type &&
      !pbw_bytes_equal(before->text_name, after->text_name)) {
    pbw_compat_report(self, subject, "renamed", PBW_BREAKS_TEXT, "in text, %s is now %s",
                      before->text_name.data, after->text_name.data);
  }
  compare_types(self, subject, "", before, after);
  compare_cardinality(self, subject, before, after);
  if (!same_oneof(before->oneof, after->oneof)) {
    pbw_compat_report(self, subject, "changed", PBW_BREAKS_ALL, "now %s the oneof %s",
                      after->oneof ? "in" : "outside",
                      pbw_oneof_name(after->oneof ? after->oneof : before->oneof));
  }
  if (!same_default(before, after)) {
    pbw_compat_report(self, subject, "changed", PBW_BREAKS_ALL, "it has another default");
  }
}

void pbw_compat_messages(pbw_compat* self, const pbw_type* old_type, const pbw_type* new_type) {
  pbw_compat_subject whole = {"message", old_type->full_name.data, NULL, NULL};
  pbw_compat_reserved was_reserved = pbw_compat_reserved_in_message(self, old_type->def);
  pbw_compat_reserved reserved = pbw_compat_reserved_in_message(self, new_type->def);
  if (old_type->is_message_set != new_type->is_message_set) {
    pbw_compat_report(self, whole, "changed", PBW_BREAKS_WIRE, "%s a MessageSet",
                      new_type->is_message_set ? "now" : "no longer");
  }
  for (uint32_t i = 0; i < old_type->field_count; i++) {
    const pbw_field* before = &old_type->fields[i];
    pbw_compat_subject subject = {"field", whole.scope, before->name.data, NULL};
    const pbw_field* after = pbw_field_numbered(new_type, before->number);
    const pbw_field* moved = pbw_type_field_by_name(new_type, before->name.data, before->name.size);
    if (moved && moved != after) {
      pbw_compat_report(self, subject, "renumbered", PBW_BREAKS_WIRE, "%u to %u", before->number,
                        moved->number);
      compare_fields(self, subject, before, moved);
    } else if (after) {
      compare_fields(self, subject, before, after);
    } else if (before->is_required) {
      pbw_compat_report(self, subject, "removed", PBW_BREAKS_ALL, "number %u, which was required",
                        before->number);
    } else {
      pbw_compat_removed(self, subject, before->number, &reserved);
    }
  }
  for (uint32_t i = 0; i < new_type->field_count; i++) {
    const pbw_field* after = &new_type->fields[i];
    const pbw_field* before = pbw_field_numbered(old_type, after->number);
    if (pbw_type_field_by_name(old_type, after->name.data, after->name.size) ||
        (before && !pbw_type_field_by_name(new_type, before->name.data, before->name.size))) {
      continue;
    }
    pbw_compat_report(
        self, (pbw_compat_subject){"field", new_type->full_name.data, after->name.data, NULL},
        "added", after->is_required ? PBW_BREAKS_ALL : 0, "number %u%s", after->number,
        after->is_required ? ", which is required" : "");
  }
  pbw_compat_reservations(self, whole, &was_reserved, &reserved);
}

static const pbw_enum_value* find_same_name(const pbw_enum* enumeration,
                                            const pbw_enum_value* value) {
  return pbw_enum_from_name(enumeration, value->name, value->name_size);
}

void pbw_compat_enums(pbw_compat* self, const pbw_enum* old_enum, const pbw_enum* new_enum) {
  pbw_compat_subject whole = {"enum", old_enum->full_name.data, NULL, NULL};
  pbw_compat_reserved was_reserved = pbw_compat_reserved_in_enum(self, old_enum->def);
  pbw_compat_reserved reserved = pbw_compat_reserved_in_enum(self, new_enum->def);
  if (old_enum->is_closed != new_enum->is_closed) {
    pbw_compat_report(self, whole, "changed", 0, "now %s", new_enum->is_closed ? "closed" : "open");
  }
  for (uint32_t i = 0; i < old_enum->value_count; i++) {
    const pbw_enum_value* before = &old_enum->values[i];
    pbw_compat_subject subject = {"enum value", whole.scope, before->name, NULL};
    const pbw_enum_value* moved = find_same_name(new_enum, before);
    const pbw_enum_value* after = pbw_enum_numbered(new_enum, before->number);
    if (moved && moved->number != before->number) {
      // If the old number lives on under a new name, it is the name that changed its meaning.
      bool lives_on = after && !find_same_name(old_enum, after);
      pbw_compat_report(self, subject, "renumbered", lives_on ? PBW_BREAKS_NAMES : PBW_BREAKS_WIRE,
                        "%d to %d%s%s", before->number, moved->number,
                        lives_on ? "; the old is now " : "", lives_on ? after->name : "");
    } else if (!moved && after) {
      subject.new_member = after->name;
      pbw_compat_report(self, subject, "renamed", PBW_BREAKS_NAMES, "now %s", after->name);
    } else if (!moved) {
      pbw_compat_removed(self, subject, before->number, &reserved);
    }
  }
  for (uint32_t i = 0; i < new_enum->value_count; i++) {
    const pbw_enum_value* after = &new_enum->values[i];
    const pbw_enum_value* before = pbw_enum_numbered(old_enum, after->number);
    if (find_same_name(old_enum, after) || (before && !find_same_name(new_enum, before))) continue;
    pbw_compat_report(
        self, (pbw_compat_subject){"enum value", new_enum->full_name.data, after->name, NULL},
        "added", 0, "number %d", after->number);
  }
  pbw_compat_reservations(self, whole, &was_reserved, &reserved);
}
