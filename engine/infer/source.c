// The inferred schema as a .proto file, and loaded.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "engine/base/utf8.h"
#include "engine/compiler/value_name.h"
#include "engine/format/text/writer.h"
#include "engine/infer/evidence.h"
#include "engine/lex/chars.h"
#include "engine/schema/tables.h"

enum { kLongestPathName = 40, kMostWarnings = 20 };

typedef struct printer {
  pbw_inference* inference;
  pbw_out* out;
  pbw_nodes nodes;
  bool uses_editions;  // Only they have groups of any type, and open enums beside presence.
  const pbw_warnings* warnings;
  size_t warning_count;
  pbw_error** error;
} printer;

static const char* plural(uint64_t count) { return count == 1 ? "" : "s"; }

// ---- Names and numbers ----

static const pbw_seen_name* name_of(const pbw_inference* self, const pbw_seen_field* field) {
  return self->names.items[PBW_TAG_NUMBER(field->tag) - 1];
}

static bool is_bracketed(const pbw_seen_name* name) { return *name->text.data == '['; }

static uint32_t number_of(const pbw_inference* self, const pbw_seen_field* field) {
  return self->is_text ? field->number : PBW_TAG_NUMBER(field->tag);
}

// Above any that the text gives by number, and around those that protobuf reserves.
static bool make_up_numbers(pbw_inference* self, const pbw_node* node) {
  pbw_seen_field** fields = pbw_node_sorted(self, node);
  for (uint32_t i = 0; fields && fields[i]; i++) {
    uint32_t number = self->highest_bare_number + i + 1;
    fields[i]->number = number >= 19000 ? number + 1000 : number;
  }
  return fields != NULL;
}

static void print_field_name(const pbw_inference* self, const pbw_seen_field* field, pbw_out* out) {
  const pbw_seen_name* name = self->is_text ? name_of(self, field) : NULL;
  if (name && !is_bracketed(name)) {
    pbw_out_write(out, name->text.data, name->text.size);
  } else {
    pbw_out_format(out, name ? "bracketed__%" PRIu32 : "f%" PRIu32, number_of(self, field));
  }
}

// After the numbers that lead to it, as in Root_2_4.
static bool name_nodes(printer* self) {
  pbw_arena* arena = &self->inference->scratch;
  for (size_t i = 0; self->inference->is_text && i < self->nodes.count; i++) {
    if (!make_up_numbers(self->inference, self->nodes.items[i])) return false;
  }
  self->nodes.items[0]->name = "Root";
  for (size_t i = 1; i < self->nodes.count; i++) {
    pbw_node* node = self->nodes.items[i];
    node->name = strlen(node->parent->name) < kLongestPathName
                     ? pbw_arena_format(arena, "%s_%" PRIu32, node->parent->name,
                                        number_of(self->inference, node->entrance))
                     : pbw_arena_format(arena, "Deep%zu", i);
    if (!node->name) return false;
  }
  return true;
}

static bool has_groups(const pbw_nodes* nodes) {
  for (size_t i = 0; i < nodes->count; i++) {
    const pbw_node* node = nodes->items[i];
    for (uint32_t slot = 0; slot <= node->mask; slot++) {
      if (node->slots[slot] && PBW_TAG_WIRE_TYPE(node->slots[slot]->tag) == PBW_WIRE_GROUP)
        return true;
    }
  }
  return false;
}

// As a query, with only the last few steps of a long one.
static void print_path(const pbw_inference* self, const pbw_node* node, int steps, pbw_out* out) {
  if (!node->parent) return;
  steps ? print_path(self, node->parent, steps - 1, out) : pbw_out_string(out, "..");
  pbw_out_char(out, '.');
  print_field_name(self, node->entrance, out);
}

// ---- Warnings ----

static pbw_status warn(printer* self, const pbw_node* node, const pbw_seen_field* field,
                       const char* what, const char* fate) {
  enum { kMostSteps = 16 };
  if (self->warning_count++ > kMostWarnings) return PBW_OK;
  pbw_error* warning = NULL;
  if (self->warning_count > kMostWarnings) {
    pbw_fail(&warning, PBW_ERROR_SCHEMA, "there are more such fields");
    return pbw_warn(self->warnings, warning, self->error);
  }
  pbw_out path;
  pbw_out_init_memory(&path, NULL);
  print_path(self->inference, node, kMostSteps, &path);
  if (field || !node->parent) pbw_out_char(&path, '.');
  if (field) print_field_name(self->inference, field, &path);
  pbw_fail(&warning, PBW_ERROR_SCHEMA, "%s; %s", what, fate);
  pbw_error_set_path(&warning, pbw_out_bytes(&path));
  return pbw_out_close(&path, pbw_warn(self->warnings, warning, self->error), self->error);
}

static void describe_obstacle(pbw_obstacle obstacle, const pbw_seen_field* field, char text[128]) {
  snprintf(text, 128, "field %" PRIu32 " %s", PBW_TAG_NUMBER(field->tag),
           obstacle == PBW_RESERVED_NUMBER ? "has a number that no .proto file can declare"
                                           : "comes with two wire types");
}

// Of a field that looks like a message, but stays bytes for what that holds.
static pbw_status warn_of_content(printer* self, const pbw_node* node,
                                  const pbw_seen_field* field) {
  pbw_seen_field** members = pbw_node_sorted(self->inference, field->child);
  if (!members) return pbw_fail_budget(self->error, &self->inference->budget);
  char what[128] = "there are too many different fields";
  for (; *members; members++) {
    pbw_obstacle obstacle = pbw_obstacle_of(self->inference, field->child, *members);
    if (!obstacle || obstacle == PBW_PACKED_TWIN) continue;
    describe_obstacle(obstacle, *members, what);
    break;
  }
  return warn(self, node, field, what, "so this stays bytes, though it looks like a message");
}

static pbw_status warn_of_field(printer* self, const pbw_node* node, const pbw_seen_field* field,
                                pbw_obstacle obstacle) {
  if (self->inference->is_text) return PBW_OK;  // Its reader says more.
  if (!obstacle) {
    bool is_held_back = field->guess == PBW_GUESS_BYTES && pbw_looks_like_message(field);
    return is_held_back ? warn_of_content(self, node, field) : PBW_OK;
  }
  char what[128];
  describe_obstacle(obstacle, field, what);
  return warn(self, node, NULL, what,
              obstacle == PBW_PACKED_TWIN ? "it is read as a list of numbers, some of them packed"
              : obstacle == PBW_RESERVED_NUMBER
                  ? "it stays an unknown field"
                  : "only one is declared, and the other stays an unknown field");
}

// ---- A field's type ----

// Bits that would be a very large negative number are more likely a hash or an identifier.
static bool is_unsigned(const printer* self, const pbw_seen_field* field) {
  if (self->inference->is_text) return field->marks & PBW_SEEN_HUGE;
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED32)
    return field->least >= 0 || field->least < -(1 << 24);
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED64 && field->least >= 0) return true;
  return field->least < -((int64_t)1 << 56) && field->least != INT64_MIN;
}

static const char* type_of(const printer* self, const pbw_seen_field* field) {
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  switch ((pbw_guess)field->guess) {
    case PBW_GUESS_MESSAGE:
      return field->child->name;
    case PBW_GUESS_STRING:
      return "string";
    case PBW_GUESS_PACKED_INTEGERS:
      return "int64";
    case PBW_GUESS_PACKED_FLOATS:
      return "float";
    case PBW_GUESS_PACKED_DOUBLES:
    case PBW_GUESS_REAL:
      return wire_type == PBW_WIRE_FIXED32 ? "float" : "double";
    case PBW_GUESS_BOOL:
      return "bool";
    case PBW_GUESS_INTEGER:
      if (wire_type == PBW_WIRE_FIXED32) return is_unsigned(self, field) ? "fixed32" : "sfixed32";
      if (wire_type == PBW_WIRE_FIXED64) return is_unsigned(self, field) ? "fixed64" : "sfixed64";
      return is_unsigned(self, field) ? "uint64" : "int64";
    default:
      return "bytes";
  }
}

// ---- A field's comment ----

static void print_real(pbw_out* out, double value, bool is_single) {
  char* at = pbw_out_reserve(out, PBW_NUMBER_MAX);
  out->at = !isfinite(value) ? pbw_format_double_as_protoc(at, value)
            : is_single      ? pbw_format_float(at, (float)value)
                             : pbw_format_double(at, value);
}

static void print_list_sample(const pbw_seen_field* field, pbw_out* out) {
  enum { kMostValues = 4 };
  const char* at = field->sample;
  const char* end = at + field->sample_size;
  for (int i = 0; at && at < end && i < kMostValues; i++) {
    pbw_out_string(out, i ? ", " : "[");
    if (field->guess == PBW_GUESS_PACKED_INTEGERS) {
      uint64_t value;
      at = pbw_read_varint(at, end, &value);
      pbw_out_int(out, (int64_t)value);
    } else if (field->guess == PBW_GUESS_PACKED_FLOATS) {
      float single;
      at += sizeof single;
      print_real(out, *(float*)memcpy(&single, at - sizeof single, sizeof single), true);
    } else {
      double real;
      at += sizeof real;
      print_real(out, *(double*)memcpy(&real, at - sizeof real, sizeof real), false);
    }
  }
  pbw_out_string(out, at == end && field->sample_size < sizeof field->sample ? "]" : ", ...]");
}

static void print_integers(const printer* self, const pbw_seen_field* field) {
  if (field->least < 0 && is_unsigned(self, field)) {
    pbw_out_string(self->out, "such as ");
    pbw_out_uint(self->out, PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED32
                                ? (uint32_t)field->least
                                : (uint64_t)field->least);
    return;
  }
  pbw_out_int(self->out, field->least);
  if (field->most > field->least) pbw_out_format(self->out, " to %" PRId64, field->most);
}

static void print_sizes(const pbw_seen_field* field, pbw_out* out) {
  if (field->least < field->most) pbw_out_format(out, "%" PRId64 " to ", field->least);
  pbw_out_format(out, "%" PRId64 " byte%s", field->most,
                 field->most == 1 && field->least == 1 ? "" : "s");
}

static void print_comment(const printer* self, const pbw_seen_field* field) {
  pbw_out* out = self->out;
  uint64_t count = field->tallies[PBW_TALLY_OCCURRENCES];
  pbw_out_format(out, "  // %" PRIu64 " time%s", count, plural(count));
  if (self->inference->is_text && field->guess == PBW_GUESS_MESSAGE) return;
  pbw_out_string(out, ", ");
  bool is_single = PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED32;
  if (field->guess == PBW_GUESS_EMPTY) {
    pbw_out_string(out, "empty");
  } else if (field->guess == PBW_GUESS_INTEGER) {
    print_integers(self, field);
  } else if (field->guess == PBW_GUESS_REAL) {
    print_real(out, field->least_real <= field->most_real ? field->least_real : NAN, is_single);
    if (field->least_real >= field->most_real) return;
    pbw_out_string(out, " to ");
    print_real(out, field->most_real, is_single);
  } else if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_GROUP) {
    pbw_out_string(out, "a group");
  } else if (field->guess == PBW_GUESS_MESSAGE) {
    print_sizes(field, out);
  } else if (field->guess == PBW_GUESS_STRING || field->guess == PBW_GUESS_BYTES) {
    size_t size =
        field->guess == PBW_GUESS_BYTES ? PBW_MIN(field->sample_size, 12U) : field->sample_size;
    print_sizes(field, out);
    pbw_out_string(out, ", such as ");
    pbw_out_c_string(out, field->sample, size);
    if ((int64_t)size < field->least || size < field->sample_size || size == sizeof field->sample)
      pbw_out_string(out, "...");
  } else if (field->guess == PBW_GUESS_BOOL || field->guess == PBW_GUESS_ENUM) {
    pbw_out_format(out, "such as %.*s", (int)field->sample_size, field->sample);
  } else {
    pbw_out_string(out, "such as ");
    print_list_sample(field, out);
  }
}

// ---- Declarations ----

static void print_field(const printer* self, const pbw_node* node, const pbw_seen_field* field) {
  const pbw_inference* inference = self->inference;
  pbw_out* out = self->out;
  uint32_t number = PBW_TAG_NUMBER(field->tag);
  bool is_packed =
      field->guess >= PBW_GUESS_PACKED_INTEGERS && field->guess <= PBW_GUESS_PACKED_DOUBLES;
  const pbw_seen_field* twin = pbw_node_find(node, PBW_LENGTH_TAG(number));
  bool is_repeated = is_packed || field->marks & PBW_SEEN_REPEATED ||
                     (twin && pbw_obstacle_of(inference, node, twin) == PBW_PACKED_TWIN);
  pbw_out_string(out, is_repeated ? "  repeated " : self->uses_editions ? "  " : "  optional ");
  if (field->guess == PBW_GUESS_ENUM) {
    pbw_out_format(out, ".Names%" PRIu32 ".Enum__ ", number);
  } else {
    // With a dot, no field's name can hide the type.
    bool needs_dot = inference->is_text && field->guess == PBW_GUESS_MESSAGE;
    pbw_out_format(out, "%s%s ", needs_dot ? "." : "", type_of(self, field));
  }
  print_field_name(inference, field, out);
  pbw_out_format(out, " = %" PRIu32, number_of(inference, field));
  if (is_packed)
    pbw_out_string(out, self->uses_editions ? " [features.repeated_field_encoding = PACKED]"
                                            : " [packed = true]");
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_GROUP)
    pbw_out_string(out, " [features.message_encoding = DELIMITED]");
  pbw_out_char(out, ';');
  print_comment(self, field);
  if (inference->is_text && is_bracketed(name_of(inference, field)))
    pbw_out_format(out, "; written as %s", name_of(inference, field)->text.data);
  pbw_out_char(out, '\n');
}

static pbw_status print_message(printer* self, const pbw_node* node, bool* uses_enum) {
  pbw_inference* inference = self->inference;
  pbw_seen_field** fields = pbw_node_sorted(inference, node);
  if (!fields) return pbw_fail_budget(self->error, &inference->budget);
  pbw_out_format(self->out, "\nmessage %s {\n", node->name);
  for (const pbw_seen_field* field; (field = *fields++) != NULL;) {
    pbw_obstacle obstacle = pbw_obstacle_of(inference, node, field);
    PBW_TRY(warn_of_field(self, node, field, obstacle));
    if (!obstacle) {
      print_field(self, node, field);
      if (field->guess == PBW_GUESS_ENUM) uses_enum[PBW_TAG_NUMBER(field->tag) - 1] = true;
    } else if (obstacle != PBW_PACKED_TWIN && !inference->is_text) {
      uint64_t count = field->tallies[PBW_TALLY_OCCURRENCES];
      pbw_out_format(
          self->out,
          "  // Not declared: field %" PRIu32 " with wire type %d, %" PRIu64 " time%s.\n",
          PBW_TAG_NUMBER(field->tag), (int)PBW_TAG_WIRE_TYPE(field->tag), count, plural(count));
    }
  }
  pbw_out_string(self->out, "}\n");
  if (!node->is_overfull) return PBW_OK;
  return warn(self, node, NULL, "there are too many different fields",
              "the later ones stay unknown");
}

// `printed` has the enum's values so far, by the names that no two of them may share.
static pbw_status print_value(const printer* self, const pbw_seen_name* field, pbw_bytes* value,
                              size_t number, pbw_table* printed) {
  pbw_arena* scratch = &self->inference->scratch;
  char* room = pbw_arena_alloc(scratch, value->size);
  pbw_table_entry* entry = NULL;
  if (room) {
    entry = pbw_table_insert(printed, scratch,
                             pbw_generated_value_name(*value, pbw_bytes_of("Enum__"), room));
  }
  if (!entry) return pbw_fail_budget(self->error, &self->inference->budget);
  const pbw_bytes* first = entry->value;
  if (first) {
    return pbw_fail(self->error, PBW_ERROR_DATA,
                    "\"%.*s\" has the values %.*s and %.*s, which are too alike for one enum; "
                    "change one, or give a schema",
                    PBW_QUOTE(field->text), PBW_QUOTE(*first), PBW_QUOTE(*value));
  }
  entry->value = value;
  pbw_out_format(self->out, "    %s = %zu;\n", value->data, number);
  return PBW_OK;
}

// Each is in a message of its own, since the values of all the enums in one scope must differ.
// Where the text has numbers too, the names keep out of their way.
static pbw_status print_enum(const printer* self, const pbw_seen_name* name) {
  static const pbw_bytes kZero = {"ZERO__", 6};
  pbw_table printed = {0};
  pbw_out_format(self->out, "\nmessage Names%" PRIu32 " {\n  enum Enum__ {\n", name->number);
  if (name->has_integers) PBW_TRY(print_value(self, name, (pbw_bytes*)&kZero, 0, &printed));
  size_t number = name->has_integers ? 1000000000 : 0;
  for (size_t i = 0; i < name->values.count; i++)
    PBW_TRY(print_value(self, name, &name->values.items[i], number++, &printed));
  const pbw_seen_name* expected = &self->inference->expected;
  for (size_t i = 0; i < expected->values.count; i++) {
    if (!pbw_table_find(&name->value_table, expected->values.items[i]))
      PBW_TRY(print_value(self, name, &expected->values.items[i], number++, &printed));
  }
  pbw_out_string(self->out, "  }\n}\n");
  return PBW_OK;
}

static void print_heading(const printer* self) {
  const pbw_inference* inference = self->inference;
  pbw_out_format(self->out, "// Inferred from %" PRIu64 " message%s%s.\n", inference->message_count,
                 plural(inference->message_count),
                 inference->is_text
                     ? " in text. The numbers are made up, so it cannot read or write binary"
                     : "");
  if (!self->uses_editions) {
    pbw_out_string(self->out, "syntax = \"proto2\";\n");
    return;
  }
  pbw_out_string(self->out,
                 "edition = \"2023\";\n\noption features.repeated_field_encoding = EXPANDED;\n");
  if (inference->is_text)
    pbw_out_string(self->out, "option features.json_format = LEGACY_BEST_EFFORT;\n");
}

static pbw_status print_file(printer* self) {
  pbw_inference* inference = self->inference;
  bool* uses_enum = NULL;
  if (!pbw_fold_nodes(inference) || !pbw_reach_nodes(inference, &self->nodes) ||
      !name_nodes(self) ||
      !(uses_enum = PBW_NEW(&inference->scratch, bool, inference->names.count + 1)))
    return pbw_fail_budget(self->error, &inference->budget);
  self->uses_editions = inference->is_text || has_groups(&self->nodes);
  print_heading(self);
  for (size_t i = 0; i < self->nodes.count; i++)
    PBW_TRY(print_message(self, self->nodes.items[i], uses_enum));
  for (size_t i = 0; i < inference->names.count; i++) {
    if (uses_enum[i]) PBW_TRY(print_enum(self, inference->names.items[i]));
  }
  return PBW_OK;
}

pbw_status pbw_inference_write(pbw_inference* inference, pbw_out* out, const pbw_warnings* warnings,
                               pbw_error** error) {
  return print_file(
      &(printer){.inference = inference, .out = out, .warnings = warnings, .error = error});
}

// ---- Loading ----

// An extension, or the content of an Any, is a plain field here, under the name that the text gave
// it.
static bool restore_bracketed_names(const printer* self, pbw_schema* schema) {
  const pbw_inference* inference = self->inference;
  for (size_t i = 0; inference->is_text && i < self->nodes.count; i++) {
    const pbw_node* node = self->nodes.items[i];
    const pbw_type* type = pbw_schema_type_named(schema, pbw_bytes_of(node->name));
    for (uint32_t slot = 0; slot <= node->mask; slot++) {
      const pbw_seen_field* field = node->slots[slot];
      if (!field || !is_bracketed(name_of(inference, field)) ||
          pbw_obstacle_of(inference, node, field))
        continue;
      if (!pbw_field_rename(schema, pbw_field_numbered(type, number_of(inference, field)),
                            name_of(inference, field)->text.data))
        return false;
    }
  }
  return true;
}

pbw_status pbw_inference_load(pbw_inference* inference, const pbw_warnings* warnings,
                              const pbw_type** root, pbw_error** error) {
  *root = NULL;
  pbw_out source;
  pbw_out_init_memory(&source, &inference->budget);
  printer self = {.inference = inference, .out = &source, .warnings = warnings, .error = error};
  pbw_status status = print_file(&self);
  if (status == PBW_OK) status = pbw_out_finish(&source, error);
  pbw_memory_file file = {"inferred.proto", pbw_out_bytes(&source)};
  pbw_limits limits = {sizeof limits, .max_memory = inference->limits.max_memory};
  pbw_load_options options = {sizeof options, .sources = &file, .source_count = 1,
                              .limits = &limits, .no_hints = true};
  pbw_schema* schema = NULL;
  if (status == PBW_OK) status = pbw_schema_load(&file.name, 1, &options, &schema, error);
  pbw_out_free(&source);
  PBW_TRY(status);
  if (!restore_bracketed_names(&self, schema)) {
    pbw_schema_release(schema);
    return pbw_fail_memory(error);
  }
  schema->provenance = inference->is_text ? PBW_INFERRED_FROM_TEXT : PBW_INFERRED_FROM_WIRE;
  *root = pbw_schema_type_named(schema, pbw_bytes_of("Root"));
  return PBW_OK;
}

pbw_status pbw_load_plain_json(const pbw_type** root, pbw_error** error) {
  *root = NULL;
  pbw_memory_file file = {
      "plain.proto", pbw_bytes_of("syntax = 'proto3'; import 'google/protobuf/struct.proto';")};
  pbw_load_options options = {sizeof options, .sources = &file, .source_count = 1,
                              .no_hints = true};
  pbw_schema* schema;
  PBW_TRY(pbw_schema_load(&file.name, 1, &options, &schema, error));
  schema->provenance = PBW_PLAIN_JSON;
  *root = pbw_schema_type_named(schema, pbw_bytes_of("google.protobuf.Struct"));
  return PBW_OK;
}
