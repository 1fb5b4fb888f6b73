// Reading the well-known types. well_known_time.c has times, and wrap.c the way back.
#include "engine/value/well_known.h"

#include "engine/lex/chars.h"
#include "engine/value/access.h"

// Replaces a message with its first field, or that field's default.
static pbw_status take_only_field(pbw_runtime* runtime, pbw_item* message) {
  const pbw_field* field = message->view.type->fields;
  pbw_item value = {0};
  PBW_TRY(pbw_item_field(runtime, message, field, &value));
  if (!value.view.kind) pbw_view_default(&runtime->root.reader, field, &value.view);
  pbw_item_set(message, value);
  return PBW_OK;
}

// Replaces a Value with what it holds. PBW_END if it holds nothing.
static pbw_status take_member(pbw_runtime* runtime, pbw_item* message) {
  const pbw_field* member = NULL;
  PBW_TRY(pbw_item_which(runtime, message, message->view.type->oneofs, &member));
  if (!member) return PBW_END;
  pbw_item value = {0};
  if (member->index != PBW_VALUE_NULL) PBW_TRY(pbw_item_field(runtime, message, member, &value));
  pbw_item_set(message, value);
  return PBW_OK;
}

static void write_in_camel_case(pbw_out* out, pbw_bytes path) {
  for (size_t i = 0; i < path.size; i++) {
    bool starts_word = path.data[i] == '_' && i + 1 < path.size && pbw_is_lower(path.data[i + 1]);
    pbw_out_char(out, starts_word ? pbw_to_upper(path.data[++i]) : path.data[i]);
  }
}

// Replaces a FieldMask, or a string, with its paths as JSON spells them.
static pbw_status spell_paths(pbw_runtime* runtime, pbw_item* mask) {
  PBW_HELD paths = pbw_item_take(mask);
  bool is_string = paths.view.kind == PBW_KIND_STRING;
  if (!is_string) PBW_TRY(take_only_field(runtime, &paths));
  PBW_TRY(pbw_item_expand(runtime, &paths));
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  for (size_t i = 0; i < (is_string ? 1 : paths.cell->count); i++) {
    if (i) pbw_out_char(&out, ',');
    write_in_camel_case(&out, pbw_item_bytes(is_string ? &paths : &paths.cell->items[i]));
  }
  return pbw_string_from_out(runtime, PBW_OK, &out, mask);
}

static pbw_status spell_time(pbw_runtime* runtime, pbw_item* message) {
  pbw_time time;
  PBW_TRY(pbw_item_time(runtime, message, &time));
  char text[PBW_TIME_MAX];
  char* end = pbw_item_well_known(message) == kUpb_WellKnown_Timestamp
                  ? pbw_format_timestamp(text, time)
                  : pbw_format_duration(text, time);
  if (!end) {
    return pbw_raise(
        runtime, PBW_ERROR_RANGE, "%lld seconds and %lld nanoseconds are not a valid %s",
        (long long)time.seconds, (long long)time.nanos, message->view.type->full_name.data);
  }
  pbw_item_release(message);
  return pbw_string_copy(runtime, (pbw_bytes){text, (size_t)(end - text)}, message);
}

pbw_status pbw_item_to_operand(pbw_runtime* runtime, pbw_item* item) {
  if (PBW_LIKELY(!pbw_item_well_known(item))) return PBW_OK;
  PBW_HELD value = pbw_item_copy(item);
  PBW_TRY(pbw_item_open(runtime, &value));
  int type = pbw_item_well_known(&value);
  pbw_status status = pbw_is_wrapper(type)               ? take_only_field(runtime, &value)
                      : type == kUpb_WellKnown_FieldMask ? spell_paths(runtime, &value)
                      : type == kUpb_WellKnown_Value     ? take_member(runtime, &value)
                                                         : PBW_OK;
  if (status > PBW_END) return status;
  if (!pbw_item_is_message(&value) || pbw_item_is_time(&value)) {
    pbw_item_set(item, pbw_item_take(&value));
  }
  return PBW_OK;
}

pbw_status pbw_item_to_scalar(pbw_runtime* runtime, pbw_item* item) {
  PBW_TRY(pbw_item_to_operand(runtime, item));
  return pbw_item_is_time(item) ? spell_time(runtime, item) : PBW_OK;
}

// ---- At any depth ----

// Whether reading it could not show a well-known type.
static bool holds_only_scalars(const pbw_item* item) {
  if (item->view.kind != PBW_KIND_LIST) return item->view.kind < PBW_KIND_MESSAGE;
  const pbw_field* field = item->view.field;
  return !field->message && !field->hint &&
         !(field->enumeration && field->enumeration->is_null_value);
}

static pbw_status unwrap(pbw_runtime* runtime, pbw_item* item, uint64_t depth, bool* has_changed);

// A container in which nothing changes stays as it was, so a message is still one.
static pbw_status unwrap_parts(pbw_runtime* runtime, pbw_item* item, uint64_t depth,
                               bool* has_changed) {
  PBW_HELD container = pbw_item_copy(item);
  PBW_TRY(pbw_item_expand(runtime, &container));
  bool is_object = container.view.kind == PBW_ITEM_OBJECT, has_new_part = false;
  for (size_t i = is_object; i < container.cell->count; i += 1 + is_object) {
    PBW_HELD part = pbw_item_copy(&container.cell->items[i]);
    bool is_new = false;
    PBW_TRY(unwrap(runtime, &part, depth + 1, &is_new));
    if (!is_new) continue;
    has_new_part = true;
    PBW_TRY(pbw_container_own(runtime, &container));
    pbw_item_set(&container.cell->items[i], pbw_item_take(&part));
  }
  if (has_new_part) pbw_item_set(item, pbw_item_take(&container));
  *has_changed |= has_new_part;
  return PBW_OK;
}

// As in ProtoJSON, an Any has a well-known type under "value". PBW_END if it holds another.
static PBW_NOINLINE pbw_status label_content(pbw_runtime* runtime, pbw_item* any) {
  PBW_HELD content = {0};
  PBW_TRY(pbw_item_unpack(runtime, any, &content));
  if (!pbw_item_well_known(&content)) return PBW_END;
  PBW_HELD url = pbw_item_take(any);
  PBW_TRY(take_only_field(runtime, &url));
  PBW_TRY(pbw_container_new(runtime, PBW_ITEM_OBJECT, 4, any));
  PBW_TRY(pbw_object_put(runtime, any, pbw_item_word("@type"), pbw_item_take(&url)));
  return pbw_object_put(runtime, any, pbw_item_word("value"), pbw_item_take(&content));
}

static pbw_status unwrap(pbw_runtime* runtime, pbw_item* item, uint64_t depth, bool* has_changed) {
  if (item->view.kind == PBW_KIND_ENUM && item->view.enumeration->is_null_value) {
    pbw_item_set(item, pbw_item_null());
    *has_changed = true;
  }
  if (holds_only_scalars(item) || item->view.kind == PBW_ITEM_HOLE) return PBW_OK;
  PBW_TRY(pbw_runtime_descend(runtime, depth));
  int type = pbw_item_well_known(item);
  if (type == kUpb_WellKnown_Any) {
    pbw_status status = label_content(runtime, item);
    if (status > PBW_END) return status;
    *has_changed |= status == PBW_OK;
  } else if (type) {
    *has_changed = true;
    if (type != kUpb_WellKnown_Value && type != kUpb_WellKnown_Struct &&
        type != kUpb_WellKnown_ListValue) {
      return pbw_item_to_scalar(runtime, item);
    }
    PBW_TRY(pbw_item_to_json_container(runtime, item));
    if (item->view.kind < PBW_KIND_MESSAGE) return PBW_OK;
  }
  return unwrap_parts(runtime, item, depth, has_changed);
}

pbw_status pbw_item_unwrap(pbw_runtime* runtime, pbw_item* item, uint64_t depth) {
  bool has_changed = false;
  return unwrap(runtime, item, depth, &has_changed);
}

// ---- Comparing ----

static bool is_plain_scalar(const pbw_item* item) {
  return item->view.kind && item->view.kind < PBW_KIND_MESSAGE;
}

// Two of one type become their scalars too. Masks do not, since their lists compare as they are.
static bool acts_as_value(const pbw_item* message, const pbw_item* other) {
  int type = pbw_item_well_known(message), other_type = pbw_item_well_known(other);
  if (!type || is_plain_scalar(other)) return type;
  return other_type && type != kUpb_WellKnown_Any && other_type != kUpb_WellKnown_Any &&
         (type != kUpb_WellKnown_FieldMask || other_type != type);
}

// A date, or any other start of a timestamp, means the first moment that it covers.
static bool parse_moment(pbw_bytes text, pbw_time* time) {
  char whole[] = "0001-01-01T00:00:00Z";
  bool is_start = text.size >= 4 && text.size < strlen(whole) && !pbw_is_digit(whole[text.size]);
  if (is_start) memcpy(whole, text.data, text.size);
  return pbw_parse_timestamp(is_start ? pbw_bytes_of(whole) : text, time);
}

// `other` is a scalar or a time.
static pbw_status compare_time(pbw_runtime* runtime, pbw_item* message, pbw_item* other,
                               bool is_strict) {
  bool is_moment = pbw_item_well_known(message) == kUpb_WellKnown_Timestamp;
  pbw_time time, other_time;
  if (pbw_item_class(other) == PBW_CLASS_NUMBER) return pbw_time_to_number(runtime, message);
  if (pbw_item_well_known(other) == pbw_item_well_known(message)) {
    PBW_TRY(pbw_item_time(runtime, other, &other_time));
  } else if (other->view.kind != PBW_KIND_STRING ||
             !(is_moment ? parse_moment : pbw_parse_duration)(pbw_item_bytes(other), &other_time)) {
    if (is_strict && (other->view.kind == PBW_KIND_STRING || pbw_item_is_time(other))) {
      return pbw_raise(
          runtime, PBW_ERROR_TYPE, "cannot compare a %s with %s; write one as %s",
          is_moment ? "Timestamp" : "Duration", pbw_describe_item(runtime, other),
          is_moment ? "\"2024-05-01T10:00:00Z\" or \"2024-05-01\"" : "\"90s\" or \"0.5s\"");
    }
    PBW_TRY(pbw_item_to_scalar(runtime, other));
    return spell_time(runtime, message);
  }
  PBW_TRY(pbw_item_time(runtime, message, &time));
  bool is_same_second = time.seconds == other_time.seconds;
  pbw_item_set(message, pbw_item_int(is_same_second ? time.nanos : time.seconds));
  pbw_item_set(other, pbw_item_int(is_same_second ? other_time.nanos : other_time.seconds));
  return PBW_OK;
}

pbw_status pbw_unwrap_compared(pbw_runtime* runtime, pbw_item* a, pbw_item* b, bool is_strict) {
  if (!acts_as_value(a, b) && !acts_as_value(b, a)) return PBW_END;
  is_strict &= !((a->view.flags | b->view.flags) & PBW_ITEM_UNNAMED);
  pbw_item* sides[] = {a, b};
  size_t message_count = (size_t)pbw_item_is_message(a) + pbw_item_is_message(b);
  for (int i = 0; i < 2; i++) {
    bool is_mask = pbw_item_well_known(sides[i]) == kUpb_WellKnown_FieldMask;
    if (is_mask && sides[!i]->view.kind == PBW_KIND_STRING)
      PBW_TRY(spell_paths(runtime, sides[!i]));
    PBW_TRY(pbw_item_to_operand(runtime, sides[i]));
  }
  for (int i = 0; i < 2; i++) {
    if (pbw_item_is_time(sides[i])) return compare_time(runtime, sides[i], sides[!i], is_strict);
  }
  return (size_t)pbw_item_is_message(a) + pbw_item_is_message(b) < message_count ? PBW_OK : PBW_END;
}

// ---- As JSON ----

bool pbw_is_json_key(const pbw_item* message, const pbw_item* key) {
  int type = pbw_item_well_known(message);
  if (PBW_LIKELY(!type)) return false;
  if (key->view.kind != PBW_KIND_STRING) {
    return type == kUpb_WellKnown_ListValue || type == kUpb_WellKnown_Value;
  }
  return (type == kUpb_WellKnown_Struct || type == kUpb_WellKnown_Value) &&
         !pbw_field_named(message->view.type, pbw_item_bytes(key));
}

pbw_status pbw_item_to_json_container(pbw_runtime* runtime, pbw_item* message) {
  if (pbw_item_well_known(message) == kUpb_WellKnown_Value) {
    pbw_status status = take_member(runtime, message);
    if (status == PBW_END) pbw_item_set(message, pbw_item_null());
    if (status > PBW_END) return status;
  }
  return pbw_item_is_message(message) ? take_only_field(runtime, message) : PBW_OK;
}

pbw_status pbw_index_json(pbw_runtime* runtime, const pbw_item* message, const pbw_item* key,
                          pbw_item* value, bool* is_there) {
  *value = pbw_item_copy(message);
  PBW_TRY(pbw_item_to_json_container(runtime, value));
  PBW_TRY(pbw_item_index(runtime, value, key));
  *is_there = value->view.kind != PBW_KIND_NULL;
  return pbw_item_unwrap(runtime, value, 0);
}
