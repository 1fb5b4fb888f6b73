// Fills a file from a FileDescriptorProto, which is untrusted. Only what the parser could never
// produce is refused here: the later stages check the rest as they do for source.
#include "engine/compiler/buffer.h"
#include "engine/compiler/features.h"
#include "engine/compiler/stages.h"

#define STRING(number) PBW_LENGTH_TAG(number)
#define NUMBER(number) PBW_TAG(number, PBW_WIRE_VARINT)

typedef struct decoder {
  pbw_compiler* compiler;
  pbw_ir_file* file;
} decoder;

static uint32_t offset_of(const decoder* d, const char* at) {
  return (uint32_t)(at - d->file->text.data);
}

static pbw_ir_reference reference(const decoder* d, const pbw_record* record) {
  return (pbw_ir_reference){pbw_record_payload(record), offset_of(d, record->payload)};
}

// As pbw_ir_next, and reports a malformed record.
static bool next(const decoder* d, pbw_bytes* rest, pbw_record* record) {
  if (pbw_next_record(rest, record)) return true;
  if (!rest->size) return false;
  pbw_wire_fault fault;
  pbw_diagnose_record(rest->data, rest->data + rest->size, &fault);
  return pbw_ir_fail_at(d->compiler, &d->file->node, offset_of(d, fault.at),
                        "the descriptor is corrupt: %s", fault.reason);
}

static void* add(const decoder* d, pbw_ir_kind kind, size_t size, pbw_ir_node* parent,
                 pbw_ir_list* list, const pbw_record* record) {
  pbw_ir_node* node = pbw_ir_add(d->compiler, kind, size, parent, list);
  node->at = offset_of(d, record->payload);
  node->name = (pbw_bytes){record->payload, 0};
  return node;
}

static void add_named(const decoder* d, pbw_ir_node* parent, pbw_ir_list* list,
                      const pbw_record* record) {
  pbw_ir_node* node = add(d, PBW_IR_RESERVED, sizeof *node, parent, list, record);
  node->name = pbw_record_payload(record);
}

// The two fields that every definition has.
static void decode_common(const decoder* d, pbw_ir_node* node, const pbw_record* record,
                          uint32_t options_number) {
  if (record->tag == STRING(PBW_D_NAME) && node->kind != PBW_IR_EXTENSION_RANGE &&
      node->kind != PBW_IR_FILE) {
    node->name = pbw_record_payload(record);
  }
  if (record->tag != STRING(options_number)) return;
  pbw_bytes rest = pbw_record_payload(record);
  pbw_ir_put(d->compiler, &pbw_ir_options_of(d->compiler, node)->wire, rest);
  for (pbw_record option; next(d, &rest, &option);) {
    if (option.tag != STRING(PBW_OPTION_UNINTERPRETED)) continue;
    pbw_ir_fail(d->compiler, node, "the descriptor has options that were never interpreted");
  }
}

static uint8_t decode_choice(const decoder* d, const pbw_ir_node* node, const pbw_record* record,
                             uint64_t lowest, uint64_t highest, const char* what) {
  if (record->value >= lowest && record->value <= highest) return (uint8_t)record->value;
  return pbw_ir_fail(d->compiler, node, "%d is not %s", (int32_t)record->value, what);
}

static void decode_visibility(const decoder* d, pbw_ir_node* node, const pbw_record* record) {
  node->visibility = decode_choice(d, node, record, 0, PBW_VISIBILITY_EXPORT, "a visibility");
}

static void decode_range(const decoder* d, pbw_ir_kind kind, pbw_ir_node* parent, pbw_ir_list* list,
                         const pbw_record* whole) {
  pbw_ir_range* range = add(d, kind, sizeof *range, parent, list, whole);
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    if (record.tag == NUMBER(PBW_D_RANGE_START)) range->first = (int32_t)record.value;
    if (record.tag == NUMBER(PBW_D_RANGE_END)) range->last = (int32_t)record.value;
    if (kind != PBW_IR_RESERVED) decode_common(d, &range->node, &record, PBW_D_RANGE_OPTIONS);
  }
  if (parent->kind != PBW_IR_ENUM) range->last--;
}

// `oneofs` are those of the message, for a field that is no extension.
static void decode_field(const decoder* d, pbw_ir_node* parent, pbw_ir_list* list,
                         const pbw_record* whole, pbw_ir_oneof* const* oneofs) {
  pbw_ir_field* field = add(d, PBW_IR_FIELD, sizeof *field, parent, list, whole);
  pbw_ir_node* node = &field->node;
  field->is_extension = !oneofs;
  field->label = PBW_LABEL_OPTIONAL;
  field->number_at = field->default_at = field->json_name_at = field->type_name.at = node->at;
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    switch (record.tag) {
      case STRING(PBW_D_FIELD_EXTENDEE):
        field->extendee = reference(d, &record);
        break;
      case NUMBER(PBW_D_FIELD_NUMBER):
        field->number = (int32_t)record.value;
        break;
      case NUMBER(PBW_D_FIELD_LABEL):
        field->label = decode_choice(d, node, &record, 1, PBW_LABEL_REPEATED, "a label");
        break;
      case NUMBER(PBW_D_FIELD_TYPE):
        field->type = decode_choice(d, node, &record, 1, PBW_IR_TYPE_LIMIT - 1, "a field's type");
        break;
      case STRING(PBW_D_FIELD_TYPE_NAME):
        field->type_name = reference(d, &record);
        break;
      case STRING(PBW_D_FIELD_DEFAULT):
        field->default_value = pbw_record_payload(&record);
        break;
      case NUMBER(PBW_D_FIELD_ONEOF_INDEX):
        if (oneofs && record.value < ((pbw_ir_message*)parent)->oneofs.count) {
          field->oneof = oneofs[record.value];
        } else {
          pbw_ir_fail(d->compiler, node, "there is no oneof %d for the field \"%.*s\" to be in",
                      (int32_t)record.value, PBW_QUOTE(node->name));
        }
        break;
      case STRING(PBW_D_FIELD_JSON_NAME):
        field->json_name = pbw_record_payload(&record);
        break;
      case NUMBER(PBW_D_FIELD_PROTO3_OPTIONAL):
        field->is_proto3_optional = record.value;
        break;
      default:
        decode_common(d, node, &record, PBW_D_FIELD_OPTIONS);
    }
  }
  if (field->is_extension != (field->extendee.name.data != NULL)) {
    pbw_ir_fail(d->compiler, node, "\"%.*s\" %s", PBW_QUOTE(node->name),
                field->is_extension ? "is an extension of nothing"
                                    : "names a message to extend, but is not an extension");
  }
}

static void decode_enum_value(const decoder* d, pbw_ir_enum* parent, const pbw_record* whole) {
  pbw_ir_enum_value* value =
      add(d, PBW_IR_ENUM_VALUE, sizeof *value, &parent->scope.node, &parent->values, whole);
  value->number_at = value->node.at;
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    if (record.tag == NUMBER(PBW_D_VALUE_NUMBER)) value->number = (int32_t)record.value;
    decode_common(d, &value->node, &record, PBW_D_VALUE_OPTIONS);
  }
}

static void decode_enum(const decoder* d, pbw_ir_node* parent, pbw_ir_list* list,
                        const pbw_record* whole) {
  pbw_ir_enum* enumeration = add(d, PBW_IR_ENUM, sizeof *enumeration, parent, list, whole);
  pbw_ir_node* node = &enumeration->scope.node;
  enumeration->end_at = node->at;
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    switch (record.tag) {
      case STRING(PBW_D_ENUM_VALUE):
        decode_enum_value(d, enumeration, &record);
        break;
      case STRING(PBW_D_ENUM_RESERVED_RANGE):
        decode_range(d, PBW_IR_RESERVED, node, &enumeration->reserved_ranges, &record);
        break;
      case STRING(PBW_D_ENUM_RESERVED_NAME):
        add_named(d, node, &enumeration->reserved_names, &record);
        break;
      case NUMBER(PBW_D_ENUM_VISIBILITY):
        decode_visibility(d, node, &record);
        break;
      default:
        decode_common(d, node, &record, PBW_D_ENUM_OPTIONS);
    }
  }
}

// They come after the fields that refer to them.
static pbw_ir_oneof** decode_oneofs(const decoder* d, pbw_ir_message* message, pbw_bytes body) {
  for (pbw_record whole; pbw_next_record(&body, &whole);) {
    if (whole.tag != STRING(PBW_D_MESSAGE_ONEOF)) continue;
    pbw_ir_oneof* oneof =
        add(d, PBW_IR_ONEOF, sizeof *oneof, &message->scope.node, &message->oneofs, &whole);
    oneof->index = message->oneofs.count - 1;
    pbw_bytes rest = pbw_record_payload(&whole);
    for (pbw_record record; next(d, &rest, &record);) {
      decode_common(d, &oneof->node, &record, PBW_D_ONEOF_OPTIONS);
    }
  }
  pbw_compiler* c = d->compiler;
  pbw_ir_oneof** oneofs = PBW_IR_ARRAY(c, &c->arena, pbw_ir_oneof*, message->oneofs.count);
  PBW_IR_EACH(pbw_ir_oneof, oneof, message->oneofs) oneofs[oneof->index] = oneof;
  return oneofs;
}

static void decode_message(const decoder* d, pbw_ir_node* parent, pbw_ir_list* list,
                           const pbw_record* whole, unsigned depth) {
  pbw_ir_message* message = add(d, PBW_IR_MESSAGE, sizeof *message, parent, list, whole);
  pbw_ir_node* node = &message->scope.node;
  if (depth == PBW_MAX_MESSAGE_NESTING) {
    pbw_ir_fail(d->compiler, node, "messages cannot be nested deeper than %d levels",
                PBW_MAX_MESSAGE_NESTING);
    return;
  }
  pbw_bytes rest = pbw_record_payload(whole);
  pbw_ir_oneof** oneofs = decode_oneofs(d, message, rest);
  for (pbw_record record; next(d, &rest, &record);) {
    switch (record.tag) {
      case STRING(PBW_D_MESSAGE_FIELD):
        decode_field(d, node, &message->fields, &record, oneofs);
        break;
      case STRING(PBW_D_MESSAGE_NESTED):
        decode_message(d, node, &message->messages, &record, depth + 1);
        break;
      case STRING(PBW_D_MESSAGE_ENUM):
        decode_enum(d, node, &message->enums, &record);
        break;
      case STRING(PBW_D_MESSAGE_EXTENSION_RANGE):
        decode_range(d, PBW_IR_EXTENSION_RANGE, node, &message->extension_ranges, &record);
        break;
      case STRING(PBW_D_MESSAGE_EXTENSION):
        decode_field(d, node, &message->extensions, &record, NULL);
        break;
      case STRING(PBW_D_MESSAGE_RESERVED_RANGE):
        decode_range(d, PBW_IR_RESERVED, node, &message->reserved_ranges, &record);
        break;
      case STRING(PBW_D_MESSAGE_RESERVED_NAME):
        add_named(d, node, &message->reserved_names, &record);
        break;
      case NUMBER(PBW_D_MESSAGE_VISIBILITY):
        decode_visibility(d, node, &record);
        break;
      default:
        decode_common(d, node, &record, PBW_D_MESSAGE_OPTIONS);
    }
  }
}

static void decode_method(const decoder* d, pbw_ir_service* service, const pbw_record* whole) {
  pbw_ir_method* method =
      add(d, PBW_IR_METHOD, sizeof *method, &service->scope.node, &service->methods, whole);
  method->type_names[0] = method->type_names[1] = (pbw_ir_reference){{"", 0}, method->node.at};
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    decode_common(d, &method->node, &record, PBW_D_METHOD_OPTIONS);
    for (int side = 0; side < 2; side++) {
      if (record.tag == STRING(PBW_D_METHOD_TYPES + side)) {
        method->type_names[side] = reference(d, &record);
      }
      if (record.tag == NUMBER(PBW_D_METHOD_STREAMS + side)) method->streams[side] = record.value;
    }
  }
}

static void decode_service(const decoder* d, const pbw_record* whole) {
  pbw_ir_service* service =
      add(d, PBW_IR_SERVICE, sizeof *service, &d->file->node, &d->file->services, whole);
  pbw_bytes rest = pbw_record_payload(whole);
  for (pbw_record record; next(d, &rest, &record);) {
    if (record.tag == STRING(PBW_D_SERVICE_METHOD)) decode_method(d, service, &record);
    decode_common(d, &service->scope.node, &record, PBW_D_SERVICE_OPTIONS);
  }
}

static void decode_imports(const decoder* d, uint32_t number) {
  pbw_bytes rest = d->file->descriptor;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag != STRING(number)) continue;
    pbw_ir_import* import =
        add(d, PBW_IR_IMPORT, sizeof *import, &d->file->node, &d->file->imports, &record);
    import->node.name = pbw_record_payload(&record);
    import->is_option = number == PBW_D_FILE_OPTION_DEPENDENCY;
  }
}

static void mark_import(const decoder* d, pbw_ir_import** imports, uint32_t number,
                        uint64_t index) {
  bool is_public = number == PBW_D_FILE_PUBLIC_DEPENDENCY;
  if (index < d->file->imports.count) {
    *(is_public ? &imports[index]->is_public : &imports[index]->is_weak) = true;
  } else {
    pbw_ir_fail(d->compiler, &d->file->node, "there is no import %d to be %s", (int32_t)index,
                is_public ? "public" : "weak");
  }
}

static void mark_imports(const decoder* d) {
  pbw_compiler* c = d->compiler;
  pbw_ir_import** imports = PBW_IR_ARRAY(c, &c->arena, pbw_ir_import*, d->file->imports.count);
  size_t count = 0;
  PBW_IR_EACH(pbw_ir_import, import, d->file->imports) imports[count++] = import;
  pbw_bytes rest = d->file->descriptor;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    uint32_t number = PBW_TAG_NUMBER(record.tag);
    if (number != PBW_D_FILE_PUBLIC_DEPENDENCY && number != PBW_D_FILE_WEAK_DEPENDENCY) continue;
    if (record.tag == NUMBER(number)) mark_import(d, imports, number, record.value);
    if (record.tag != STRING(number)) continue;
    const char* end = record.payload + record.value;
    for (const char* at = record.payload; at && at < end;) {
      uint64_t index;
      at = pbw_read_varint(at, end, &index);
      mark_import(d, imports, number, at ? index : UINT64_MAX);
    }
  }
}

static void decode_edition(const decoder* d) {
  pbw_ir_file* file = d->file;
  pbw_bytes syntax = pbw_string_in(file->descriptor, PBW_D_FILE_SYNTAX);
  int64_t edition = pbw_number_in(file->descriptor, PBW_D_FILE_EDITION, 0);
  // As in protoc, an edition counts whatever the syntax says.
  if (!edition && !pbw_ir_is(syntax, "editions")) {
    edition = pbw_ir_is(syntax, "proto3") ? PBW_EDITION_PROTO3 : PBW_EDITION_PROTO2;
  }
  if (syntax.size && !pbw_ir_is(syntax, "proto2") && !pbw_ir_is(syntax, "proto3") &&
      !pbw_ir_is(syntax, "editions")) {
    pbw_ir_fail(d->compiler, &file->node, "unknown syntax \"%.*s\"", PBW_QUOTE(syntax));
  } else if (edition != PBW_EDITION_PROTO2 && edition != PBW_EDITION_PROTO3 &&
             edition != PBW_EDITION_2023 && edition != PBW_EDITION_2024 &&
             edition != PBW_EDITION_UNSTABLE) {
    pbw_ir_fail(d->compiler, &file->node, "%s is not supported; editions 2023 and 2024 are",
                pbw_edition_name(d->compiler, edition));
  }
  file->edition = (int32_t)edition;
}

void pbw_decode_file(pbw_compiler* c, pbw_ir_file* file) {
  const decoder* d = &(decoder){c, file};
  decode_edition(d);
  decode_imports(d, PBW_D_FILE_DEPENDENCY);
  mark_imports(d);
  decode_imports(d, PBW_D_FILE_OPTION_DEPENDENCY);
  pbw_bytes rest = file->descriptor;
  for (pbw_record record; next(d, &rest, &record);) {
    switch (record.tag) {
      case STRING(PBW_D_FILE_PACKAGE):
        file->package_name = reference(d, &record);
        break;
      case STRING(PBW_D_FILE_MESSAGE):
        decode_message(d, &file->node, &file->messages, &record, 0);
        break;
      case STRING(PBW_D_FILE_ENUM):
        decode_enum(d, &file->node, &file->enums, &record);
        break;
      case STRING(PBW_D_FILE_SERVICE):
        decode_service(d, &record);
        break;
      case STRING(PBW_D_FILE_EXTENSION):
        decode_field(d, &file->node, &file->extensions, &record, NULL);
        break;
      case STRING(PBW_D_FILE_SOURCE_INFO):
        file->source_info = pbw_record_payload(&record);
        break;
      default:
        decode_common(d, &file->node, &record, PBW_D_FILE_OPTIONS);
    }
  }
}
