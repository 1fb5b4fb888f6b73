// The rules for files and services, and those that messages and enums share.
#include "engine/compiler/validate.h"

#include <inttypes.h>

#include "engine/compiler/stages.h"

uint32_t pbw_option_at(const pbw_ir_node* node, uint32_t number) {
  for (size_t i = 0; node->options && i < node->options->written.count; i++) {
    const pbw_ir_option_part* part = node->options->written.items[i].parts.items;
    if ((uint32_t)part->field->number == number) return part->reference.at;
  }
  return node->at;
}

void pbw_validate_disjoint(pbw_compiler* c, pbw_ir_ranges ranges) {
  const pbw_ir_range* furthest = NULL;
  for (size_t i = 0; i < ranges.count; i++) {
    const pbw_ir_range* range = ranges.items[i];
    if (range->last < range->first) {
      pbw_ir_fail(c, &range->node, "the range ends at %" PRId64 ", before its start at %" PRId64,
                  range->last, range->first);
      continue;
    }
    if (range->first < 1 && range->node.parent->kind == PBW_IR_MESSAGE) {
      pbw_ir_fail(c, &range->node, "field numbers start at 1");
    }
    if (furthest && furthest->last >= range->first) {
      bool is_first = furthest->node.at < range->node.at;
      pbw_ir_fail(c, &(is_first ? furthest : range)->node, "the range overlaps another at %" PRId64,
                  range->first);
      pbw_ir_note(c, &(is_first ? range : furthest)->node, "the other range is here");
    }
    if (!furthest || range->last > furthest->last) furthest = range;
  }
}

pbw_ir_ranges pbw_validate_reserved(pbw_compiler* c, pbw_ir_list ranges, pbw_ir_list names,
                                    pbw_ir_list members) {
  pbw_ir_ranges sorted = pbw_sort_ranges(c, &c->scratch, ranges);
  if (!ranges.count && !names.count) return sorted;
  pbw_validate_disjoint(c, sorted);
  pbw_table reserved = {0};
  PBW_IR_EACH(pbw_ir_node, name, names) {
    pbw_table_entry* entry = pbw_ir_insert(c, &reserved, &c->scratch, name->name);
    if (entry->value) {
      pbw_ir_fail(c, name, "\"%.*s\" is reserved twice", PBW_QUOTE(name->name));
      pbw_ir_note(c, entry->value, "first reserved here");
    }
    entry->value = name;
  }
  PBW_IR_EACH(pbw_ir_node, member, members) {
    int32_t number = member->kind == PBW_IR_FIELD ? ((pbw_ir_field*)member)->number
                                                  : ((pbw_ir_enum_value*)member)->number;
    const pbw_ir_range* range = pbw_find_range(sorted, number);
    if (range) {
      pbw_ir_fail(c, &range->node, "%d is reserved, but \"%.*s\" uses it", number,
                  PBW_QUOTE(member->name));
      pbw_ir_note(c, member, "it is used here");
    }
    const pbw_ir_node* name = pbw_table_find(&reserved, member->name);
    if (name) {
      pbw_ir_fail(c, member, "the name \"%.*s\" is reserved", PBW_QUOTE(member->name));
      pbw_ir_note(c, name, "it is reserved here");
    }
  }
  return sorted;
}

static bool starts_with(pbw_bytes name, const char* prefix) {
  return strncmp(name.data, prefix, strlen(prefix)) == 0;
}

// As in protoc, one that passes on other files is never called unused.
static bool is_unused(const pbw_compiler* c, const pbw_ir_import* import) {
  if (import->is_public || import->target->used_in == c->serial) return false;
  PBW_IR_EACH(pbw_ir_import, further, import->target->imports) {
    if (further->is_public) return false;
  }
  return true;
}

static void validate_imports(pbw_compiler* c, const pbw_ir_file* file) {
  PBW_IR_EACH(pbw_ir_import, import, file->imports) {
    if (file->is_requested && !c->job->is_load && is_unused(c, import)) {
      pbw_ir_warn(c, &import->node, import->node.at, "the import \"%.*s\" is unused",
                  PBW_QUOTE(import->node.name));
    }
    if (!import->is_option && import->target->is_lite && !file->is_lite) {
      pbw_ir_fail(c, &import->node,
                  "\"%.*s\" has optimize_for = LITE_RUNTIME, so only such a file can import it",
                  PBW_QUOTE(import->node.name));
    }
    if (file->edition < PBW_EDITION_2024 ? import->is_option : import->is_weak) {
      pbw_ir_fail(c, &import->node, "this edition has no %s imports",
                  import->is_option ? "option" : "weak");
    }
  }
}

static void validate_file(pbw_compiler* c, const pbw_ir_file* file) {
  const pbw_ir_node* node = &file->node;
  validate_imports(c, file);
  // protoc lets only protobuf's own tests use the edition that is still being designed.
  if (file->edition == PBW_EDITION_UNSTABLE && file->is_requested && !c->job->is_load &&
      !starts_with(node->name, "google/protobuf/") && !starts_with(node->name, "upb/") &&
      !starts_with(node->name, "conformance/test_protos/")) {
    pbw_ir_fail(c, node, "the edition \"UNSTABLE\" is not released; use \"2023\" or \"2024\"");
  }
  if (file->edition < PBW_EDITION_2023) return;
  if (node->features[PBW_FEATURE_PRESENCE] == PBW_PRESENCE_REQUIRED) {
    pbw_ir_fail(c, node, "LEGACY_REQUIRED can be set for a field, but not for a whole file");
  }
  if (pbw_ir_option_number(node, PBW_FILE_OPTION_JAVA_CHECK_UTF8, false)) {
    pbw_ir_fail_at(c, node, pbw_option_at(node, PBW_FILE_OPTION_JAVA_CHECK_UTF8),
                   "editions have no java_string_check_utf8; use features.utf8_validation");
  }
}

static void validate_service(pbw_compiler* c, const pbw_ir_node* service) {
  if (service->file->is_lite && service->file->has_generic_services) {
    pbw_ir_fail(c, service, "a file with optimize_for = LITE_RUNTIME cannot have generic services");
  }
}

void pbw_validate_file(pbw_compiler* c, pbw_ir_file* file) {
  // An extension may be written before the message that declares it.
  for (size_t i = 0; i < file->nodes.count; i++) {
    const pbw_ir_node* node = file->nodes.items[i];
    if (node->kind == PBW_IR_MESSAGE) pbw_validate_declarations(c, (const pbw_ir_message*)node);
  }
  for (size_t i = 0; i < file->nodes.count; i++) {
    const pbw_ir_node* node = file->nodes.items[i];
    if (node->options) pbw_validate_options(c, node);
    pbw_mark mark = pbw_arena_mark(&c->scratch);
    switch (node->kind) {
      case PBW_IR_FILE:
        validate_file(c, file);
        break;
      case PBW_IR_MESSAGE:
        pbw_validate_message(c, (const pbw_ir_message*)node);
        break;
      case PBW_IR_FIELD:
        pbw_validate_field(c, (const pbw_ir_field*)node);
        break;
      case PBW_IR_ENUM:
        pbw_validate_enum(c, (const pbw_ir_enum*)node);
        break;
      case PBW_IR_SERVICE:
        validate_service(c, node);
        break;
      case PBW_IR_METHOD:
        for (int side = 0; side < 2; side++) {
          const pbw_ir_method* method = (const pbw_ir_method*)node;
          pbw_validate_use(c, node, method->type_names[side].at, &method->types[side]->scope);
        }
        break;
      default:
        break;
    }
    if (node->visibility) pbw_validate_export(c, node);
    if (node->features[PBW_FEATURE_NAMING_STYLE] != PBW_STYLE_LEGACY) pbw_validate_style(c, node);
    pbw_arena_release(&c->scratch, mark);
  }
}
