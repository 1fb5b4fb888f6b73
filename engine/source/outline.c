#include "engine/source/outline.h"

#include <stdlib.h>

#include "engine/compiler/buffer.h"

// What each kind of descriptor holds.
static const struct {
  const char* name;
  const char* options_type;
  uint8_t options_number;
  uint8_t children[16];  // By field number: the kind, where that field holds symbols.
} kKinds[] = {
    [PBW_SYMBOL_FILE] = {"file",
                         "google.protobuf.FileOptions",
                         PBW_D_FILE_OPTIONS,
                         {[PBW_D_FILE_DEPENDENCY] = PBW_SYMBOL_IMPORT,
                          [PBW_D_FILE_OPTION_DEPENDENCY] = PBW_SYMBOL_IMPORT,
                          [PBW_D_FILE_MESSAGE] = PBW_SYMBOL_MESSAGE,
                          [PBW_D_FILE_ENUM] = PBW_SYMBOL_ENUM,
                          [PBW_D_FILE_SERVICE] = PBW_SYMBOL_SERVICE,
                          [PBW_D_FILE_EXTENSION] = PBW_SYMBOL_EXTENSION}},
    [PBW_SYMBOL_MESSAGE] = {"message",
                            "google.protobuf.MessageOptions",
                            PBW_D_MESSAGE_OPTIONS,
                            {[PBW_D_MESSAGE_FIELD] = PBW_SYMBOL_FIELD,
                             [PBW_D_MESSAGE_NESTED] = PBW_SYMBOL_MESSAGE,
                             [PBW_D_MESSAGE_ENUM] = PBW_SYMBOL_ENUM,
                             [PBW_D_MESSAGE_EXTENSION_RANGE] = PBW_SYMBOL_EXTENSION_RANGE,
                             [PBW_D_MESSAGE_EXTENSION] = PBW_SYMBOL_EXTENSION,
                             [PBW_D_MESSAGE_ONEOF] = PBW_SYMBOL_ONEOF,
                             [PBW_D_MESSAGE_RESERVED_RANGE] = PBW_SYMBOL_RESERVED_RANGE,
                             [PBW_D_MESSAGE_RESERVED_NAME] = PBW_SYMBOL_RESERVED_NAME}},
    [PBW_SYMBOL_FIELD] = {"field", "google.protobuf.FieldOptions", PBW_D_FIELD_OPTIONS, {0}},
    [PBW_SYMBOL_EXTENSION] = {"extension",
                              "google.protobuf.FieldOptions",
                              PBW_D_FIELD_OPTIONS,
                              {0}},
    [PBW_SYMBOL_ONEOF] = {"oneof", "google.protobuf.OneofOptions", PBW_D_ONEOF_OPTIONS, {0}},
    [PBW_SYMBOL_ENUM] = {"enum",
                         "google.protobuf.EnumOptions",
                         PBW_D_ENUM_OPTIONS,
                         {[PBW_D_ENUM_VALUE] = PBW_SYMBOL_ENUM_VALUE,
                          [PBW_D_ENUM_RESERVED_RANGE] = PBW_SYMBOL_RESERVED_RANGE,
                          [PBW_D_ENUM_RESERVED_NAME] = PBW_SYMBOL_RESERVED_NAME}},
    [PBW_SYMBOL_ENUM_VALUE] = {"enum value",
                               "google.protobuf.EnumValueOptions",
                               PBW_D_VALUE_OPTIONS,
                               {0}},
    [PBW_SYMBOL_SERVICE] = {"service",
                            "google.protobuf.ServiceOptions",
                            PBW_D_SERVICE_OPTIONS,
                            {[PBW_D_SERVICE_METHOD] = PBW_SYMBOL_METHOD}},
    [PBW_SYMBOL_METHOD] = {"method", "google.protobuf.MethodOptions", PBW_D_METHOD_OPTIONS, {0}},
    [PBW_SYMBOL_IMPORT] = {"import", NULL, 0, {0}},
    [PBW_SYMBOL_EXTENSION_RANGE] = {"extension range",
                                    "google.protobuf.ExtensionRangeOptions",
                                    PBW_D_RANGE_OPTIONS,
                                    {0}},
    [PBW_SYMBOL_RESERVED_RANGE] = {"reserved range", NULL, 0, {0}},
    [PBW_SYMBOL_RESERVED_NAME] = {"reserved name", NULL, 0, {0}},
};

const char* pbw_symbol_kind_name(pbw_symbol_kind kind) {
  return (size_t)kind < PBW_COUNT(kKinds) ? kKinds[kind].name : "";
}

const pbw_type* pbw_symbol_option_bytes(const pbw_symbol* symbol, pbw_bytes* options) {
  const pbw_outline* outline = pbw_outline_of(symbol);
  const char* name = kKinds[symbol->kind].options_type;
  *options = (pbw_bytes){0};
  if (!name) return NULL;
  *options = pbw_string_in(symbol->descriptor, kKinds[symbol->kind].options_number);
  const pbw_type* own = pbw_schema_type_named(outline->schema, pbw_bytes_of(name));
  return own ? own : pbw_schema_type_named(outline->standard, pbw_bytes_of(name));
}

// ---- Building ----

typedef struct builder {
  pbw_outline* outline;
  pbw_arena scratch;
  pbw_table by_step;  // Nodes, by the last step of their path in source info.
  uint64_t count;
} builder;

typedef struct step {
  const pbw_outline_node* parent;
  uint64_t number;
  uint64_t index;
} step;

static bool enter(pbw_table* table, pbw_arena* arena, pbw_bytes key, void* value) {
  pbw_table_entry* entry = pbw_table_insert(table, arena, key);
  if (entry && !entry->value) entry->value = value;
  return entry != NULL;
}

static bool enter_step(builder* b, step last, pbw_outline_node* node) {
  step* key = PBW_NEW(&b->scratch, step, 1);
  if (!key) return false;
  *key = last;
  return enter(&b->by_step, &b->scratch, (pbw_bytes){(const char*)key, sizeof *key}, node);
}

static pbw_outline_node* take_step(const builder* b, step key) {
  return pbw_table_find(&b->by_step, (pbw_bytes){(const char*)&key, sizeof key});
}

static const pbw_type* type_named_in(const pbw_outline* outline, pbw_bytes descriptor,
                                     uint32_t number) {
  pbw_bytes dotted = pbw_string_in(descriptor, number);
  return pbw_schema_type_named(outline->schema, (pbw_bytes){dotted.data + 1, dotted.size - 1});
}

static bool fill_file(pbw_outline* outline, pbw_symbol* file) {
  pbw_bytes package = pbw_string_in(file->descriptor, PBW_D_FILE_PACKAGE);
  if (!(file->package = pbw_arena_copy(&outline->arena, package.data, package.size))) return false;
  for (size_t end = 1; end <= package.size; end++) {
    if ((end == package.size || package.data[end] == '.') &&
        !enter(&outline->packages, &outline->arena, (pbw_bytes){package.data, end}, file)) {
      return false;
    }
  }
  int64_t edition = pbw_number_in(file->descriptor, PBW_D_FILE_EDITION, 0);
  bool has_syntax = pbw_string_in(file->descriptor, PBW_D_FILE_SYNTAX).size;
  file->syntax = edition == PBW_EDITION_2023       ? "2023"
                 : edition == PBW_EDITION_2024     ? "2024"
                 : edition == PBW_EDITION_UNSTABLE ? "UNSTABLE"
                 : has_syntax                      ? "proto3"
                                                   : "proto2";
  return true;
}

static void fill(const pbw_outline* outline, pbw_symbol* symbol, step last) {
  const pbw_bytes descriptor = symbol->descriptor;
  switch (symbol->kind) {
    case PBW_SYMBOL_MESSAGE:
      symbol->type = pbw_schema_type_named(outline->schema, pbw_bytes_of(symbol->full_name));
      break;
    case PBW_SYMBOL_FIELD:
    case PBW_SYMBOL_EXTENSION:
      symbol->number = (int32_t)pbw_number_in(descriptor, PBW_D_FIELD_NUMBER, 0);
      symbol->field =
          pbw_field_numbered(symbol->kind == PBW_SYMBOL_FIELD
                                 ? symbol->parent->type
                                 : type_named_in(outline, descriptor, PBW_D_FIELD_EXTENDEE),
                             (uint32_t)symbol->number);
      break;
    case PBW_SYMBOL_ONEOF:
      symbol->oneof = &symbol->parent->type->oneofs[last.index];
      // Without source info, it stands where its first field does.
      ((pbw_outline_node*)symbol)->position =
          ((const pbw_outline_node*)pbw_table_find(
               &outline->by_name,
               pbw_bytes_of(pbw_field_full_name(pbw_oneof_field(symbol->oneof, 0)))))
              ->position;
      break;
    case PBW_SYMBOL_ENUM:
      symbol->enumeration = pbw_schema_enum_named(outline->schema, pbw_bytes_of(symbol->full_name));
      break;
    case PBW_SYMBOL_ENUM_VALUE:
      symbol->enumeration = symbol->parent->enumeration;
      symbol->number = symbol->enumeration->values[last.index].number;
      break;
    case PBW_SYMBOL_METHOD:
      symbol->request = type_named_in(outline, descriptor, PBW_D_METHOD_TYPES);
      symbol->response = type_named_in(outline, descriptor, PBW_D_METHOD_TYPES + 1);
      symbol->request_streams = pbw_number_in(descriptor, PBW_D_METHOD_STREAMS, false);
      symbol->response_streams = pbw_number_in(descriptor, PBW_D_METHOD_STREAMS + 1, false);
      break;
    case PBW_SYMBOL_EXTENSION_RANGE:
    case PBW_SYMBOL_RESERVED_RANGE:
      symbol->number = (int32_t)pbw_number_in(descriptor, PBW_D_RANGE_START, 0);
      symbol->last_number = (int32_t)(pbw_number_in(descriptor, PBW_D_RANGE_END, 0) -
                                      (symbol->parent->kind == PBW_SYMBOL_MESSAGE));
      break;
    case PBW_SYMBOL_IMPORT:
      if (last.number == PBW_D_FILE_OPTION_DEPENDENCY) symbol->import_kind = "option";
      break;
    default:
      break;
  }
}

static bool name_symbol(pbw_outline* outline, pbw_symbol* symbol, pbw_bytes payload) {
  bool is_only_a_name =
      symbol->kind == PBW_SYMBOL_IMPORT || symbol->kind == PBW_SYMBOL_RESERVED_NAME;
  if (!is_only_a_name) symbol->descriptor = payload;
  pbw_bytes name = is_only_a_name ? payload : pbw_string_in(payload, PBW_D_NAME);
  if (!(symbol->name = pbw_arena_copy(&outline->arena, name.data, name.size))) return false;
  if (symbol->kind >= PBW_SYMBOL_IMPORT) return true;
  const pbw_symbol* parent = symbol->parent;
  const char* scope = !parent ? "" : parent->parent ? parent->full_name : parent->package;
  symbol->full_name =
      *scope ? pbw_arena_format(&outline->arena, "%s.%s", scope, symbol->name) : symbol->name;
  return symbol->full_name && enter(parent ? &outline->by_name : &outline->files, &outline->arena,
                                    pbw_bytes_of(symbol->full_name), symbol);
}

// Whether the schema lacks the extension, because one of another file has its number.
static bool is_left_out(const pbw_outline* outline, const pbw_symbol* scope, pbw_bytes extension) {
  const pbw_field* holder =
      pbw_field_numbered(type_named_in(outline, extension, PBW_D_FIELD_EXTENDEE),
                         (uint32_t)pbw_number_in(extension, PBW_D_FIELD_NUMBER, 0));
  return strcmp(upb_FileDef_Name(upb_FieldDef_File(holder->def)), scope->file->name) != 0;
}

// Messages nest at most 31 deep.
static pbw_outline_node* add(builder* b, pbw_symbol_kind kind, pbw_outline_node* parent, step last,
                             pbw_bytes payload) {
  pbw_outline* outline = b->outline;
  pbw_outline_node* node = PBW_NEW(&outline->arena, pbw_outline_node, 1);
  if (!node || !enter_step(b, last, node)) return NULL;
  pbw_symbol* symbol = &node->symbol;
  *symbol = (pbw_symbol){.kind = kind, .file = symbol};
  symbol->full_name = symbol->package = symbol->syntax = symbol->import_kind = "";
  node->outline = outline;
  node->position = b->count += 2;  // With room between.
  if (parent) {
    symbol->parent = &parent->symbol;
    symbol->file = parent->symbol.file;
    *(parent->last_child ? &parent->last_child->symbol.next : &parent->symbol.first_child) = symbol;
    parent->last_child = node;
    parent->child_count++;
  }
  if (!name_symbol(outline, symbol, payload) || (!parent && !fill_file(outline, symbol)))
    return NULL;
  fill(outline, symbol, last);

  uint32_t counts[PBW_COUNT(kKinds->children)] = {0};
  pbw_bytes rest = symbol->descriptor;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    uint32_t number = PBW_TAG_NUMBER(record.tag);
    if (!parent &&
        (number == PBW_D_FILE_PUBLIC_DEPENDENCY || number == PBW_D_FILE_WEAK_DEPENDENCY)) {
      take_step(b, (step){node, PBW_D_FILE_DEPENDENCY, record.value})->symbol.import_kind =
          number == PBW_D_FILE_PUBLIC_DEPENDENCY ? "public" : "weak";
    }
    pbw_symbol_kind child = number < PBW_COUNT(counts) ? kKinds[kind].children[number] : 0;
    // The oneofs that stand behind proto3's `optional` come last, and were never written.
    if (!child || (child == PBW_SYMBOL_ONEOF && counts[number] == symbol->type->oneof_count))
      continue;
    step next = {node, number, counts[number]++};
    if (child == PBW_SYMBOL_EXTENSION && is_left_out(outline, symbol, pbw_record_payload(&record)))
      continue;
    if (!add(b, child, node, next, pbw_record_payload(&record))) return NULL;
  }
  return node;
}

// ---- Source info, which a descriptor set may have forged ----

static pbw_outline_node* follow(const builder* b, pbw_outline_node* node, pbw_bytes path) {
  if (!path.size) return NULL;
  const char* end = path.data + path.size;
  for (const char* at = path.data; node && at < end;) {
    step next = {.parent = node};
    if (!(at = pbw_read_varint(at, end, &next.number)) ||
        !(at = pbw_read_varint(at, end, &next.index))) {
      return NULL;
    }
    node = take_step(b, next);
  }
  return node;
}

static bool locate(builder* b, pbw_outline_node* node, pbw_bytes location) {
  pbw_symbol* symbol = &node->symbol;
  pbw_bytes span = pbw_string_in(location, PBW_D_LOCATION_SPAN);
  uint64_t line = 0;
  uint64_t column = 0;
  const char* at = span.size ? pbw_read_varint(span.data, span.data + span.size, &line) : NULL;
  if (at && pbw_read_varint(at, span.data + span.size, &column)) {
    symbol->line = (uint32_t)line + 1;
    node->position = (uint64_t)symbol->line << 32 | (uint32_t)column;
  }
  symbol->leading_comment = pbw_string_in(location, PBW_D_LOCATION_LEADING);
  symbol->trailing_comment = pbw_string_in(location, PBW_D_LOCATION_TRAILING);
  PBW_VECTOR(pbw_bytes) detached = {0};
  for (pbw_record record; pbw_next_record(&location, &record);) {
    if (record.tag != PBW_LENGTH_TAG(PBW_D_LOCATION_DETACHED)) continue;
    pbw_bytes* slot = PBW_PUSH(&b->outline->arena, &detached);
    if (!slot) return false;
    *slot = pbw_record_payload(&record);
  }
  symbol->detached_comments = detached.items;
  symbol->detached_comment_count = detached.count;
  return true;
}

static int compare_positions(const void* a, const void* b) {
  const pbw_outline_node* x = *(pbw_outline_node* const*)a;
  const pbw_outline_node* y = *(pbw_outline_node* const*)b;
  if (x->position != y->position) return x->position < y->position ? -1 : 1;
  return (x->symbol.descriptor.data > y->symbol.descriptor.data) -
         (x->symbol.descriptor.data < y->symbol.descriptor.data);
}

static bool sort_children(builder* b, pbw_outline_node* node) {
  pbw_outline_node** children = PBW_NEW(&b->scratch, pbw_outline_node*, node->child_count);
  if (!children) return false;
  size_t count = 0;
  for (const pbw_symbol* child = node->symbol.first_child; child; child = child->next) {
    children[count++] = (pbw_outline_node*)child;
  }
  qsort(children, count, sizeof *children, compare_positions);
  const pbw_symbol** link = &node->symbol.first_child;
  for (size_t i = 0; i < count; i++) {
    *link = &children[i]->symbol;
    link = &children[i]->symbol.next;
    if (children[i]->child_count && !sort_children(b, children[i])) return false;
  }
  *link = NULL;
  return true;
}

// A map or a group declares a message where its field stands. So that the messages keep their
// order, each other one goes before the next such field, or else after the last.
static bool place_messages(builder* b, pbw_outline_node* parent) {
  pbw_table fields = {0};  // By the message that each declares.
  PBW_VECTOR(pbw_outline_node*) waiting = {0};
  for (const pbw_symbol* each = parent->symbol.first_child; each; each = each->next) {
    const pbw_field* field = each->field;
    bool is_group = field && field->type == PBW_TYPE_GROUP && each->file->syntax[0] == 'p';
    if (!is_group && !(field && field->kind == PBW_KIND_MAP)) continue;
    const pbw_symbol* first = each;
    if (field->oneof) {
      const char* name = pbw_field_full_name(pbw_oneof_field(field->oneof, 0));
      first = pbw_table_find(&b->outline->by_name, pbw_bytes_of(name));
    }
    if (!enter(&fields, &b->scratch, field->message->full_name, (void*)first)) return false;
  }
  uint64_t after = 0;
  for (const pbw_symbol* each = parent->symbol.first_child; each; each = each->next) {
    pbw_outline_node* node = (pbw_outline_node*)each;
    if (!each->type) continue;
    if (!place_messages(b, node)) return false;
    const pbw_outline_node* field = pbw_table_find(&fields, each->type->full_name);
    if (field) {
      while (waiting.count) waiting.items[--waiting.count]->position = field->position - 1;
      after = field->position + 1;
    } else {
      pbw_outline_node** slot = PBW_PUSH(&b->scratch, &waiting);
      if (!slot) return false;
      node->position = PBW_MAX(node->position, after);
      *slot = node;
    }
  }
  return true;
}

static bool add_source_info(builder* b, pbw_outline_node* file) {
  pbw_bytes rest = pbw_string_in(file->symbol.descriptor, PBW_D_FILE_SOURCE_INFO);
  if (!rest.size && !place_messages(b, file)) return false;
  for (pbw_record record; pbw_next_record(&rest, &record);) {
    if (record.tag != PBW_LENGTH_TAG(PBW_D_SOURCE_INFO_LOCATION)) continue;
    pbw_bytes location = pbw_record_payload(&record);
    pbw_bytes path = pbw_string_in(location, PBW_D_LOCATION_PATH);
    // A file's comments are those of its syntax statement.
    bool is_syntax = path.size == 1 && path.data[0] == PBW_D_FILE_SYNTAX;
    pbw_outline_node* node = is_syntax ? file : follow(b, file, path);
    if (node && !locate(b, node, location)) return false;
  }
  return sort_children(b, file);
}

bool pbw_outline_build(pbw_outline* outline) {
  builder b = {.outline = outline};
  const pbw_symbol** link = &outline->first_file;
  pbw_bytes rest = outline->schema->descriptor_set;
  bool ok = true;
  for (pbw_record record; ok && pbw_next_record(&rest, &record);) {
    pbw_outline_node* file = add(&b, PBW_SYMBOL_FILE, NULL, (step){0}, pbw_record_payload(&record));
    if ((ok = file && add_source_info(&b, file))) {
      *link = &file->symbol;
      link = &file->symbol.next;
    }
    pbw_arena_reset(&b.scratch);
    b.by_step = (pbw_table){0};
  }
  pbw_arena_free(&b.scratch);
  return ok;
}
