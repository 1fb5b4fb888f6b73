// The naming style and the visibility of symbols, which edition 2024 enforces.
#include "engine/compiler/features.h"
#include "engine/compiler/validate.h"
#include "engine/lex/chars.h"

static bool is_title_case(pbw_bytes name) {
  return pbw_is_upper(name.data[0]) && !memchr(name.data, '_', name.size);
}

// A letter starts the name and follows each underscore.
static bool is_snake_case(pbw_bytes name, bool (*is_letter)(char)) {
  for (size_t i = 0; i < name.size; i++) {
    char c = name.data[i];
    if (is_letter(c)) continue;
    if (i == 0 || name.data[i - 1] == '_' || !(c == '_' || c == '.' || pbw_is_digit(c)))
      return false;
  }
  return name.data[name.size - 1] != '_';
}

static bool is_lower(char c) { return pbw_is_lower(c); }
static bool is_upper(char c) { return pbw_is_upper(c); }

static bool is_member(const pbw_ir_node* holder, pbw_bytes name) {
  if (holder->kind != PBW_IR_MESSAGE) return false;
  const pbw_ir_node* node = pbw_table_find(&((const pbw_ir_scope*)holder)->symbols, name);
  return node && (node->kind == PBW_IR_ONEOF ||
                  (node->kind == PBW_IR_FIELD && !((const pbw_ir_field*)node)->is_extension));
}

static bool clashes_with_accessor(const pbw_ir_node* node) {
  static const char* const kPrefixes[] = {"has_", "get_", "set_", "clear_"};
  static const char kSuffix[] = "_value";
  pbw_bytes name = node->name;
  for (size_t i = 0; i < PBW_COUNT(kPrefixes); i++) {
    size_t size = strlen(kPrefixes[i]);
    if (name.size > size && memcmp(name.data, kPrefixes[i], size) == 0 &&
        is_member(node->parent, (pbw_bytes){name.data + size, name.size - size})) {
      return true;
    }
  }
  size_t stem = name.size - strlen(kSuffix);
  return pbw_ir_is(name, "descriptor") ||
         (stem < name.size && memcmp(name.data + stem, kSuffix, strlen(kSuffix)) == 0 &&
          is_member(node->parent, (pbw_bytes){name.data, stem}));
}

void pbw_validate_style(pbw_compiler* c, const pbw_ir_node* node) {
  pbw_ir_reference name = {node->name, node->at};
  if (node->kind == PBW_IR_FILE) name = node->file->package_name;
  // A descriptor set seldom keeps the feature that may have turned the rules off.
  if (!name.name.size || node->file->descriptor.data) return;
  bool is_field = node->kind == PBW_IR_FIELD || node->kind == PBW_IR_ONEOF;
  const char* style = NULL;
  if (is_field || node->kind == PBW_IR_FILE) {
    if (!is_snake_case(name.name, is_lower)) style = "lower_snake_case";
  } else if (node->kind == PBW_IR_ENUM_VALUE) {
    if (!is_snake_case(name.name, is_upper)) style = "UPPER_SNAKE_CASE";
  } else if (!is_title_case(name.name)) {
    style = "TitleCase";
  }
  if (style) {
    pbw_ir_fail_at(c, node, name.at,
                   "\"%.*s\" is not %s; features.enforce_naming_style = STYLE_LEGACY allows it",
                   PBW_QUOTE(name.name), style);
  } else if (is_field && node->features[PBW_FEATURE_NAMING_STYLE] == PBW_STYLE_2026 &&
             clashes_with_accessor(node)) {
    pbw_ir_fail(c, node,
                "\"%.*s\" may clash with a generated accessor; features.enforce_naming_style = "
                "STYLE2024 allows it",
                PBW_QUOTE(name.name));
  }
}

static bool is_exported(const pbw_ir_node* type) {
  if (type->visibility) return type->visibility == PBW_VISIBILITY_EXPORT;
  uint8_t usual = type->features[PBW_FEATURE_VISIBILITY];
  return usual == PBW_EXPORT_ALL ||
         (usual == PBW_EXPORT_TOP_LEVEL && type->parent->kind == PBW_IR_FILE);
}

// A local top-level message that reserves every number exists only to give an enum a scope.
static bool is_namespace(const pbw_ir_node* node) {
  if (node->parent->kind != PBW_IR_FILE || is_exported(node)) return false;
  const pbw_ir_list* reserved = &((const pbw_ir_message*)node)->reserved_ranges;
  const pbw_ir_range* range = (const pbw_ir_range*)reserved->first;
  return reserved->count == 1 && range->first == 1 && range->last == PBW_MAX_FIELD_NUMBER;
}

void pbw_validate_export(pbw_compiler* c, const pbw_ir_node* node) {
  if (node->features[PBW_FEATURE_VISIBILITY] == PBW_EXPORT_STRICT &&
      node->visibility == PBW_VISIBILITY_EXPORT && node->parent->kind != PBW_IR_FILE &&
      !(node->kind == PBW_IR_ENUM && is_namespace(node->parent))) {
    pbw_ir_fail(c, node, "\"%.*s\" is nested, so STRICT visibility does not let it be exported",
                PBW_QUOTE(node->name));
  }
}

void pbw_validate_use(pbw_compiler* c, const pbw_ir_node* user, uint32_t at,
                      const pbw_ir_scope* type) {
  const pbw_ir_file* home = type->node.file;
  if (home == user->file || is_exported(&type->node)) return;
  // A descriptor set may have been stripped of the feature that exports it.
  if (home->descriptor.data && !type->node.visibility &&
      !pbw_number_in(pbw_stated_features(c, &home->node), PBW_FEATURE_VISIBILITY, 0)) {
    return;
  }
  pbw_ir_fail_at(c, user, at, "\"%s\" is local to its file; \"export\" before it would share it",
                 pbw_ir_scope_name(type).data);
  pbw_ir_note(c, &type->node, "it is defined here");
}
