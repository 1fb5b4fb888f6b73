// A schema as the compiler holds it. The parser and the descriptor decoder both build it, so every
// later stage treats source and descriptor sets alike. All of it lives in one arena.
#ifndef ENGINE_COMPILER_IR_H
#define ENGINE_COMPILER_IR_H

#include "engine/base/error.h"
#include "engine/base/table.h"
#include "engine/compiler/compiler.h"
#include "engine/compiler/numbers.h"

typedef enum pbw_ir_kind {
  // These equal the numbers of FieldOptions.OptionTargetType.
  PBW_IR_FILE = 1,
  PBW_IR_EXTENSION_RANGE,
  PBW_IR_MESSAGE,
  PBW_IR_FIELD,
  PBW_IR_ONEOF,
  PBW_IR_ENUM,
  PBW_IR_ENUM_VALUE,
  PBW_IR_SERVICE,
  PBW_IR_METHOD,
  PBW_IR_PACKAGE,
  PBW_IR_RESERVED,
  PBW_IR_IMPORT,
} pbw_ir_kind;

typedef struct pbw_ir_node pbw_ir_node;
typedef struct pbw_ir_scope pbw_ir_scope;
typedef struct pbw_ir_file pbw_ir_file;
typedef struct pbw_ir_message pbw_ir_message;
typedef struct pbw_ir_field pbw_ir_field;
typedef struct pbw_ir_enum pbw_ir_enum;

typedef PBW_VECTOR(char) pbw_ir_buffer;

typedef struct pbw_ir_list {
  pbw_ir_node* first;
  pbw_ir_node* last;
  uint32_t count;
} pbw_ir_list;

#define PBW_IR_EACH(type, name, list)                                  \
  /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type and a name. */ \
  for (type* name = (type*)(list).first; name; name = (type*)((pbw_ir_node*)name)->next)

typedef struct pbw_ir_comments {
  pbw_bytes leading;
  pbw_bytes trailing;
  PBW_VECTOR(pbw_bytes) detached;
} pbw_ir_comments;

// A SourceCodeInfo.Location.
typedef struct pbw_ir_location {
  struct pbw_ir_location* next;
  int32_t* path;
  uint32_t path_size;
  bool is_stripped;
  uint32_t span[4];  // Line and column of the start, then of the end.
  pbw_ir_comments* comments;
} pbw_ir_location;

// A name that refers to a definition, as written.
typedef struct pbw_ir_reference {
  pbw_bytes name;
  uint32_t at;
} pbw_ir_reference;

typedef struct pbw_ir_option_part {
  pbw_ir_reference reference;
  bool is_extension;
  const pbw_ir_field* field;
} pbw_ir_option_part;

// One `name = value`. The value is read again once its type is known.
typedef struct pbw_ir_option {
  PBW_VECTOR(pbw_ir_option_part) parts;
  uint32_t value_at;
  uint32_t value_end;
  pbw_ir_location* location;
  pbw_ir_location* container_location;  // Of the statement, or of the brackets.
} pbw_ir_option;

typedef struct pbw_ir_options {
  PBW_VECTOR(pbw_ir_option) written;
  pbw_ir_buffer wire;  // The options message, one record for each option interpreted so far.
} pbw_ir_options;

struct pbw_ir_node {
  uint8_t kind;
  uint8_t visibility;
  uint8_t features[PBW_FEATURE_LIMIT];  // Resolved, by field number in FeatureSet.
  uint32_t at;                          // The offset of its name in the file's text.
  pbw_bytes name;
  pbw_ir_node* parent;  // What it is written in, oneofs aside.
  pbw_ir_file* file;
  pbw_ir_node* next;
  pbw_ir_options* options;  // NULL if it has no options message.
};

// A node that holds names: a package, a message, an enum or a service.
struct pbw_ir_scope {
  pbw_ir_node node;
  pbw_bytes dotted_name;  // The full name after a dot; empty for the root.
  pbw_ir_scope* outer;
  pbw_table symbols;
  // Of a package: as for a file.
  uint32_t visible_in;
  uint32_t options_visible_in;
};

// Extension numbers, reserved numbers, or a reserved name. `last` is inclusive.
typedef struct pbw_ir_range {
  pbw_ir_node node;
  int64_t first;
  int64_t last;
  bool ends_at_max;
  bool is_declared;  // Whether only declared extensions may use it.
} pbw_ir_range;

typedef struct pbw_ir_ranges {
  pbw_ir_range** items;  // By first number.
  size_t count;
} pbw_ir_ranges;

typedef struct pbw_ir_oneof {
  pbw_ir_node node;
  uint32_t index;
  uint32_t field_count;
  const pbw_ir_field* last_field;
} pbw_ir_oneof;

struct pbw_ir_field {
  pbw_ir_node node;
  int32_t number;
  uint8_t label;
  uint8_t type;  // A pbw_field_type as descriptors state it; 0 until a named type is resolved.
  bool is_extension;
  bool is_proto3_optional;
  bool is_packed;
  bool has_custom_json_name;
  bool has_missing_type;
  uint32_t presence_oneof;  // If it needs one to keep a message's presence: the index, plus 1.
  uint32_t number_at;
  uint32_t default_at;
  uint32_t json_name_at;
  pbw_ir_reference type_name;
  pbw_ir_reference extendee;
  pbw_bytes default_value;  // No data if there is none.
  pbw_bytes json_name;
  pbw_ir_oneof* oneof;
  pbw_ir_message* container;  // The message that it is a field of, or extends.
  pbw_ir_message* message;
  pbw_ir_enum* enumeration;
};

struct pbw_ir_message {
  pbw_ir_scope scope;
  pbw_ir_list fields;
  pbw_ir_list oneofs;
  pbw_ir_list messages;
  pbw_ir_list enums;
  pbw_ir_list extensions;
  pbw_ir_list extension_ranges;
  pbw_ir_list reserved_ranges;
  pbw_ir_list reserved_names;
  pbw_ir_field** by_number;
  pbw_ir_ranges extendable;
  uint32_t required_count;
  uint32_t presence_oneof_count;
  bool is_map_entry;
  bool is_message_set;
};

typedef struct pbw_ir_enum_value {
  pbw_ir_node node;
  int32_t number;
  uint32_t number_at;
} pbw_ir_enum_value;

struct pbw_ir_enum {
  pbw_ir_scope scope;  // Its symbols serve defaults and options. In names, values are its siblings.
  pbw_ir_list values;
  pbw_ir_list reserved_ranges;
  pbw_ir_list reserved_names;
  pbw_ir_enum_value** by_number;
  uint32_t end_at;  // Of what follows it.
};

typedef struct pbw_ir_method {
  pbw_ir_node node;
  // The request, then the response.
  pbw_ir_reference type_names[2];
  pbw_ir_message* types[2];
  bool streams[2];
} pbw_ir_method;

typedef struct pbw_ir_service {
  pbw_ir_scope scope;
  pbw_ir_list methods;
} pbw_ir_service;

typedef struct pbw_ir_import {
  pbw_ir_node node;
  bool is_public;
  bool is_weak;
  bool is_option;
  pbw_ir_file* target;
} pbw_ir_import;

typedef enum pbw_ir_state {
  PBW_IR_FOUND,
  PBW_IR_BUILDING,
  PBW_IR_BUILT,
  PBW_IR_FAILED,
} pbw_ir_state;

struct pbw_ir_file {
  pbw_ir_node node;
  pbw_text text;         // The source, or the whole descriptor set.
  pbw_bytes descriptor;  // Its part of a descriptor set; no data for source.
  pbw_ir_state state;
  pbw_ir_file* importer;        // While it is being built.
  uint32_t import_depth;        // The longest chain of imports that starts here.
  const pbw_found_file* found;  // Or NULL.
  bool is_builtin;
  bool is_on_disk;   // At text.name.
  bool is_unpacked;  // Its offsets are not those of the file at text.name.
  bool is_unnamed;   // Not yet in its pool's table.
  bool is_requested;
  bool is_optional;
  bool is_emitted;
  bool is_missing;     // An empty file that stands for an import that was not found.
  bool hides_names;    // It is missing, or passes on a missing file's names by a public import.
  bool lacks_names;    // It imports such a file.
  bool lacks_imports;  // At any remove.
  bool holds_data;     // A field of another file has one of its messages.
  bool has_extenders_sought;
  uint32_t used_in;  // The serial of the last file that named one of its definitions.
  // The serial of the last file that could see its definitions, or only its options.
  uint32_t visible_in;
  uint32_t options_visible_in;

  int32_t edition;
  bool is_lite;
  bool has_generic_services;
  pbw_ir_reference package_name;
  pbw_ir_scope* package;
  pbw_ir_list imports;
  pbw_ir_list messages;
  pbw_ir_list enums;
  pbw_ir_list services;
  pbw_ir_list extensions;
  PBW_VECTOR(pbw_ir_node*) nodes;  // Itself and all that can have options, parents first.
  pbw_ir_location* locations;
  pbw_bytes source_info;  // As a descriptor set had it.
};

static inline bool pbw_ir_is_repeated(const pbw_ir_field* field) {
  return field->label == PBW_LABEL_REPEATED;
}

static inline bool pbw_ir_is_required(const pbw_ir_field* field) {
  return field->label == PBW_LABEL_REQUIRED ||
         (field->node.features[PBW_FEATURE_PRESENCE] == PBW_PRESENCE_REQUIRED &&
          !pbw_ir_is_repeated(field));
}

static inline bool pbw_ir_has_presence(const pbw_ir_field* field) {
  return !pbw_ir_is_repeated(field) &&
         (field->message || field->is_extension || field->oneof ||
          field->node.features[PBW_FEATURE_PRESENCE] != PBW_PRESENCE_IMPLICIT);
}

static inline bool pbw_ir_is_map(const pbw_ir_field* field) {
  return field->type == PBW_IR_TYPE_MESSAGE && field->message->is_map_entry;
}

static inline bool pbw_ir_is_delimited(const pbw_ir_field* field) {
  return field->type == PBW_IR_TYPE_GROUP ||
         (field->type == PBW_IR_TYPE_MESSAGE && !field->message->is_map_entry &&
          !field->container->is_map_entry &&
          field->node.features[PBW_FEATURE_MESSAGE_ENCODING] == PBW_ENCODING_DELIMITED);
}

static inline bool pbw_ir_is_packable(const pbw_ir_field* field) {
  return pbw_ir_is_repeated(field) && !field->message && field->type != PBW_IR_TYPE_STRING &&
         field->type != PBW_IR_TYPE_BYTES;
}

static inline bool pbw_ir_is_closed(const pbw_ir_enum* enumeration) {
  return enumeration->scope.node.features[PBW_FEATURE_ENUM_TYPE] == PBW_ENUM_CLOSED;
}

static inline pbw_bytes pbw_ir_scope_name(const pbw_ir_scope* scope) {
  pbw_bytes name = scope->dotted_name;
  return name.size ? (pbw_bytes){name.data + 1, name.size - 1} : name;
}

static inline void pbw_ir_append(pbw_ir_list* list, pbw_ir_node* node) {
  *(list->last ? &list->last->next : &list->first) = node;
  list->last = node;
  list->count++;
}

#endif
