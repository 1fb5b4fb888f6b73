// Writes a file as a FileDescriptorProto, each message's fields by number as protoc has them.
#include "engine/compiler/options.h"
#include "engine/compiler/stages.h"
#include "engine/compiler/symbols.h"

typedef struct emitter {
  pbw_compiler* compiler;
  pbw_ir_buffer* out;
  // Without a whole descriptor.proto, protoc cannot look inside custom options.
  bool knows_descriptors;
} emitter;

static void put_number(const emitter* e, uint32_t number, int64_t value) {
  pbw_ir_put_number(e->compiler, e->out, number, value);
}

static void put_string(const emitter* e, uint32_t number, pbw_bytes value) {
  pbw_ir_put_string(e->compiler, e->out, number, value);
}

static size_t open_record(const emitter* e, uint32_t number) {
  return pbw_ir_open(e->compiler, e->out, PBW_LENGTH_TAG(number));
}

static void close_record(const emitter* e, size_t start) {
  pbw_ir_close(e->compiler, e->out, PBW_WIRE_LENGTH, start);
}

static void put_each(const emitter* e, uint32_t number, pbw_ir_list list,
                     void (*put_body)(const emitter*, const void*)) {
  PBW_IR_EACH(pbw_ir_node, node, list) {
    size_t start = open_record(e, number);
    if (node->name.size) put_string(e, PBW_D_NAME, node->name);
    put_body(e, node);
    close_record(e, start);
  }
}

static void put_names(const emitter* e, uint32_t number, pbw_ir_list list) {
  PBW_IR_EACH(pbw_ir_node, node, list) put_string(e, number, node->name);
}

// Whether a later option sets another member of the oneof that this part of its name is in.
static bool is_replaced(const pbw_ir_options* options, const pbw_ir_option* option, size_t part) {
  const pbw_ir_field* field = option->parts.items[part].field;
  const pbw_ir_option* end = options->written.items + options->written.count;
  for (const pbw_ir_option* later = option + 1; field->oneof && later < end; later++) {
    if (later->parts.count <= part) continue;
    const pbw_ir_option_part* parts = later->parts.items;
    size_t same = 0;
    while (same <= part && parts[same].field == option->parts.items[same].field) same++;
    if (same == part && parts[part].field->oneof == field->oneof) return true;
  }
  return false;
}

// What is stripped from the options also leaves the source info.
static void strip_locations(const pbw_ir_options* options, bool is_all_stripped) {
  for (size_t i = 0; i < options->written.count; i++) {
    const pbw_ir_option* option = &options->written.items[i];
    if (!option->location) continue;
    option->location->is_stripped = option->container_location->is_stripped = is_all_stripped;
    for (size_t j = 0; j < option->parts.count; j++) {
      const pbw_ir_field* field = option->parts.items[j].field;
      if (is_replaced(options, option, j)) break;
      if (pbw_has_source_retention(field)) option->location->is_stripped = true;
      if (pbw_ir_is_delimited(field)) break;
    }
  }
}

static void put_options(const emitter* e, uint32_t number, const pbw_ir_node* node) {
  if (!node->options) return;
  pbw_compiler* c = e->compiler;
  const pbw_ir_message* type = e->knows_descriptors ? pbw_options_type(c, node->kind)
                                                    : pbw_standard_options_type(c, node->kind);
  pbw_bytes wire = pbw_ir_option_bytes(node);
  pbw_ir_buffer stripped = {0};
  if (!c->job->flags.retain_options) {
    if (pbw_rewrite_message(c, node, type, wire, PBW_REWRITE_AND_STRIP, &stripped)) {
      strip_locations(node->options, !stripped.count);
      if (!stripped.count) return;
    }
    wire = pbw_ir_bytes(&stripped);
  }
  // What a user's own descriptor.proto adds is as unknown to protoc as a custom option.
  if (!type->scope.node.file->is_builtin) type = pbw_standard_options_type(c, node->kind);
  size_t start = open_record(e, number);
  pbw_rewrite_message(c, node, type, wire, PBW_REWRITE_STANDARD, e->out);
  close_record(e, start);
}

static void put_field(const emitter* e, const void* node) {
  const pbw_ir_field* field = node;
  if (field->is_extension) put_string(e, PBW_D_FIELD_EXTENDEE, field->container->scope.dotted_name);
  put_number(e, PBW_D_FIELD_NUMBER, field->number);
  put_number(e, PBW_D_FIELD_LABEL, field->label);
  put_number(e, PBW_D_FIELD_TYPE, field->type);
  if (field->message || field->enumeration) {
    const pbw_ir_scope* type = field->message ? &field->message->scope : &field->enumeration->scope;
    put_string(e, PBW_D_FIELD_TYPE_NAME, type->dotted_name);
  }
  if (field->default_value.data) put_string(e, PBW_D_FIELD_DEFAULT, field->default_value);
  put_options(e, PBW_D_FIELD_OPTIONS, node);
  if (field->oneof) put_number(e, PBW_D_FIELD_ONEOF_INDEX, field->oneof->index);
  if (field->presence_oneof) put_number(e, PBW_D_FIELD_ONEOF_INDEX, field->presence_oneof - 1);
  put_string(e, PBW_D_FIELD_JSON_NAME, field->json_name);
  if (field->is_proto3_optional || field->presence_oneof)
    put_number(e, PBW_D_FIELD_PROTO3_OPTIONAL, true);
}

static void put_range(const emitter* e, const void* node) {
  const pbw_ir_range* range = node;
  bool is_inclusive = range->node.parent->kind == PBW_IR_ENUM;
  put_number(e, PBW_D_RANGE_START, range->first);
  put_number(e, PBW_D_RANGE_END, range->last + !is_inclusive);
  put_options(e, PBW_D_RANGE_OPTIONS, node);
}

static void put_oneof(const emitter* e, const void* node) {
  put_options(e, PBW_D_ONEOF_OPTIONS, node);
}

static void put_enum_value(const emitter* e, const void* node) {
  put_number(e, PBW_D_VALUE_NUMBER, ((const pbw_ir_enum_value*)node)->number);
  put_options(e, PBW_D_VALUE_OPTIONS, node);
}

static void put_enum(const emitter* e, const void* node) {
  const pbw_ir_enum* enumeration = node;
  put_each(e, PBW_D_ENUM_VALUE, enumeration->values, put_enum_value);
  put_options(e, PBW_D_ENUM_OPTIONS, node);
  put_each(e, PBW_D_ENUM_RESERVED_RANGE, enumeration->reserved_ranges, put_range);
  put_names(e, PBW_D_ENUM_RESERVED_NAME, enumeration->reserved_names);
  uint8_t visibility = enumeration->scope.node.visibility;
  if (visibility) put_number(e, PBW_D_ENUM_VISIBILITY, visibility);
}

static void put_presence_oneofs(const emitter* e, const pbw_ir_message* message) {
  PBW_IR_EACH(pbw_ir_field, field, message->fields) {
    if (!field->presence_oneof) continue;
    size_t start = open_record(e, PBW_D_MESSAGE_ONEOF);
    pbw_bytes name = field->node.name;
    do {
      name = pbw_ir_join(e->compiler, (pbw_bytes){0}, name.data[0] == '_' ? "X" : "_", name);
    } while (pbw_table_find(&message->scope.symbols, name));
    put_string(e, PBW_D_NAME, name);
    close_record(e, start);
  }
}

static void put_message(const emitter* e, const void* node) {
  const pbw_ir_message* message = node;
  put_each(e, PBW_D_MESSAGE_FIELD, message->fields, put_field);
  put_each(e, PBW_D_MESSAGE_NESTED, message->messages, put_message);
  put_each(e, PBW_D_MESSAGE_ENUM, message->enums, put_enum);
  put_each(e, PBW_D_MESSAGE_EXTENSION_RANGE, message->extension_ranges, put_range);
  put_each(e, PBW_D_MESSAGE_EXTENSION, message->extensions, put_field);
  put_options(e, PBW_D_MESSAGE_OPTIONS, node);
  put_each(e, PBW_D_MESSAGE_ONEOF, message->oneofs, put_oneof);
  if (message->presence_oneof_count) put_presence_oneofs(e, message);
  put_each(e, PBW_D_MESSAGE_RESERVED_RANGE, message->reserved_ranges, put_range);
  put_names(e, PBW_D_MESSAGE_RESERVED_NAME, message->reserved_names);
  uint8_t visibility = message->scope.node.visibility;
  if (visibility) put_number(e, PBW_D_MESSAGE_VISIBILITY, visibility);
}

static void put_method(const emitter* e, const void* node) {
  const pbw_ir_method* method = node;
  for (uint32_t side = 0; side < 2; side++) {
    put_string(e, PBW_D_METHOD_TYPES + side, method->types[side]->scope.dotted_name);
  }
  put_options(e, PBW_D_METHOD_OPTIONS, node);
  for (uint32_t side = 0; side < 2; side++) {
    if (method->streams[side]) put_number(e, PBW_D_METHOD_STREAMS + side, true);
  }
}

static void put_service(const emitter* e, const void* node) {
  put_each(e, PBW_D_SERVICE_METHOD, ((const pbw_ir_service*)node)->methods, put_method);
  put_options(e, PBW_D_SERVICE_OPTIONS, node);
}

static void put_location(const emitter* e, const pbw_ir_location* location) {
  size_t whole = open_record(e, PBW_D_SOURCE_INFO_LOCATION);
  if (location->path_size) {
    size_t start = open_record(e, PBW_D_LOCATION_PATH);
    for (uint32_t i = 0; i < location->path_size; i++) {
      pbw_ir_put_varint(e->compiler, e->out, (uint64_t)location->path[i]);
    }
    close_record(e, start);
  }
  size_t start = open_record(e, PBW_D_LOCATION_SPAN);
  for (int i = 0; i < 4; i++) {
    bool repeats_line = i == 2 && location->span[2] == location->span[0];
    if (!repeats_line) pbw_ir_put_varint(e->compiler, e->out, location->span[i]);
  }
  close_record(e, start);
  const pbw_ir_comments* comments = location->comments;
  if (comments) {
    if (comments->leading.size) put_string(e, PBW_D_LOCATION_LEADING, comments->leading);
    if (comments->trailing.size) put_string(e, PBW_D_LOCATION_TRAILING, comments->trailing);
    for (size_t i = 0; i < comments->detached.count; i++) {
      put_string(e, PBW_D_LOCATION_DETACHED, comments->detached.items[i]);
    }
  }
  close_record(e, whole);
}

static void put_source_info(const emitter* e, const pbw_ir_file* file) {
  if (!file->locations && !file->source_info.data) return;
  size_t start = open_record(e, PBW_D_FILE_SOURCE_INFO);
  pbw_ir_put(e->compiler, e->out, file->source_info);
  for (const pbw_ir_location* location = file->locations; location; location = location->next) {
    if (!location->is_stripped) put_location(e, location);
  }
  close_record(e, start);
}

static void put_imports(const emitter* e, const pbw_ir_file* file, uint32_t number) {
  int64_t index = 0;
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    if (number == (import->is_option ? PBW_D_FILE_OPTION_DEPENDENCY : PBW_D_FILE_DEPENDENCY)) {
      put_string(e, number, import->target->node.name);
    } else if ((number == PBW_D_FILE_PUBLIC_DEPENDENCY && import->is_public) ||
               (number == PBW_D_FILE_WEAK_DEPENDENCY && import->is_weak)) {
      put_number(e, number, index);
    }
    index += !import->is_option;
  }
}

void pbw_emit_file(pbw_compiler* c, const pbw_ir_file* file, pbw_ir_buffer* out) {
  pbw_bytes name = pbw_bytes_of("google.protobuf.FileDescriptorProto");
  const emitter* e = &(emitter){c, out, pbw_find_symbol(&c->pool->root, name) != NULL};
  size_t start = open_record(e, PBW_D_SET_FILE);
  put_string(e, PBW_D_NAME, file->node.name);
  if (file->package_name.name.size) put_string(e, PBW_D_FILE_PACKAGE, file->package_name.name);
  put_imports(e, file, PBW_D_FILE_DEPENDENCY);
  put_each(e, PBW_D_FILE_MESSAGE, file->messages, put_message);
  put_each(e, PBW_D_FILE_ENUM, file->enums, put_enum);
  put_each(e, PBW_D_FILE_SERVICE, file->services, put_service);
  put_each(e, PBW_D_FILE_EXTENSION, file->extensions, put_field);
  put_options(e, PBW_D_FILE_OPTIONS, &file->node);
  if (c->job->flags.include_source_info) put_source_info(e, file);
  put_imports(e, file, PBW_D_FILE_PUBLIC_DEPENDENCY);
  put_imports(e, file, PBW_D_FILE_WEAK_DEPENDENCY);
  if (file->edition == PBW_EDITION_PROTO3) put_string(e, PBW_D_FILE_SYNTAX, pbw_bytes_of("proto3"));
  if (file->edition >= PBW_EDITION_2023) {
    put_string(e, PBW_D_FILE_SYNTAX, pbw_bytes_of("editions"));
    put_number(e, PBW_D_FILE_EDITION, file->edition);
  }
  put_imports(e, file, PBW_D_FILE_OPTION_DEPENDENCY);
  close_record(e, start);
}
