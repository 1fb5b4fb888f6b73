#include "engine/compiler/features.h"

#include <inttypes.h>

#include "engine/compiler/buffer.h"
#include "engine/compiler/stages.h"

// By edition, from proto2; then by feature.
static const uint8_t kDefaults[][PBW_FEATURE_LIMIT] = {
    {0, PBW_PRESENCE_EXPLICIT, PBW_ENUM_CLOSED, PBW_ENCODING_EXPANDED, PBW_UTF8_NONE,
     PBW_ENCODING_LENGTH_PREFIXED, PBW_JSON_FORMAT_BEST_EFFORT, PBW_STYLE_LEGACY, PBW_EXPORT_ALL},
    {0, PBW_PRESENCE_IMPLICIT, PBW_ENUM_OPEN, PBW_ENCODING_PACKED, PBW_UTF8_VERIFY,
     PBW_ENCODING_LENGTH_PREFIXED, PBW_JSON_FORMAT_ALLOW, PBW_STYLE_LEGACY, PBW_EXPORT_ALL},
    {0, PBW_PRESENCE_EXPLICIT, PBW_ENUM_OPEN, PBW_ENCODING_PACKED, PBW_UTF8_VERIFY,
     PBW_ENCODING_LENGTH_PREFIXED, PBW_JSON_FORMAT_ALLOW, PBW_STYLE_LEGACY, PBW_EXPORT_ALL},
    {0, PBW_PRESENCE_EXPLICIT, PBW_ENUM_OPEN, PBW_ENCODING_PACKED, PBW_UTF8_VERIFY,
     PBW_ENCODING_LENGTH_PREFIXED, PBW_JSON_FORMAT_ALLOW, PBW_STYLE_2024, PBW_EXPORT_TOP_LEVEL},
};

static const struct {
  const char* name;
  uint8_t lowest;
  uint8_t highest;
} kFeatures[PBW_FEATURE_LIMIT] = {
    [PBW_FEATURE_PRESENCE] = {"field_presence", 1, PBW_PRESENCE_REQUIRED},
    [PBW_FEATURE_ENUM_TYPE] = {"enum_type", 1, PBW_ENUM_CLOSED},
    [PBW_FEATURE_REPEATED_ENCODING] = {"repeated_field_encoding", 1, PBW_ENCODING_EXPANDED},
    [PBW_FEATURE_UTF8] = {"utf8_validation", PBW_UTF8_VERIFY, PBW_UTF8_NONE},
    [PBW_FEATURE_MESSAGE_ENCODING] = {"message_encoding", 1, PBW_ENCODING_DELIMITED},
    [PBW_FEATURE_JSON_FORMAT] = {"json_format", 1, PBW_JSON_FORMAT_BEST_EFFORT},
    [PBW_FEATURE_NAMING_STYLE] = {"enforce_naming_style", 1, PBW_STYLE_2026},
    [PBW_FEATURE_VISIBILITY] = {"default_symbol_visibility", 1, PBW_EXPORT_STRICT},
};

void pbw_default_features(pbw_ir_node* node) {
  int32_t edition = PBW_MIN(node->file->edition, PBW_EDITION_2024);
  memcpy(node->features, kDefaults[edition - PBW_EDITION_PROTO2], PBW_FEATURE_LIMIT);
  if (node->file->edition > edition) node->features[PBW_FEATURE_NAMING_STYLE] = PBW_STYLE_2026;
}

pbw_bytes pbw_stated_features(pbw_compiler* c, const pbw_ir_node* node) {
  // The number of `features` in each kind's options.
  static const uint8_t kNumbers[] = {
      [PBW_IR_FILE] = 50,      [PBW_IR_EXTENSION_RANGE] = 50,
      [PBW_IR_MESSAGE] = 12,   [PBW_IR_FIELD] = 21,
      [PBW_IR_ONEOF] = 1,      [PBW_IR_ENUM] = 7,
      [PBW_IR_ENUM_VALUE] = 2, [PBW_IR_SERVICE] = 34,
      [PBW_IR_METHOD] = 35,
  };
  return pbw_ir_message_in(c, pbw_ir_option_bytes(node), kNumbers[node->kind]);
}

const char* pbw_edition_name(pbw_compiler* c, int64_t edition) {
  static const char* const kNames[] = {"proto2", "proto3", "edition 2023", "edition 2024",
                                       "edition 2026"};
  if (edition == PBW_EDITION_UNSTABLE) return "the unstable edition";
  uint64_t index = (uint64_t)edition - PBW_EDITION_PROTO2;
  if (index < PBW_COUNT(kNames)) return kNames[index];
  return pbw_ir_check(c, pbw_arena_format(&c->arena, "edition number %" PRId64, edition));
}

static void apply_stated(pbw_compiler* c, pbw_ir_node* node) {
  pbw_bytes stated = pbw_stated_features(c, node);
  if (!stated.data) return;
  if (node->file->edition < PBW_EDITION_2023) {
    pbw_ir_fail(c, node, "features need an edition, and this file is %s",
                pbw_edition_name(c, node->file->edition));
    return;
  }
  for (uint32_t feature = 1; feature < PBW_FEATURE_LIMIT; feature++) {
    int64_t value = pbw_number_in(stated, feature, node->features[feature]);
    if (value >= kFeatures[feature].lowest && value <= kFeatures[feature].highest) {
      node->features[feature] = (uint8_t)value;
    } else {
      pbw_ir_fail(c, node, "features.%s is set to an unknown value", kFeatures[feature].name);
    }
  }
}

// Also notes what the standard options say, so that no later stage has to search them for it.
void pbw_resolve_features(pbw_compiler* c, pbw_ir_file* file) {
  const pbw_ir_node* top = &file->node;
  file->is_lite =
      pbw_ir_option_number(top, PBW_FILE_OPTION_OPTIMIZE_FOR, 0) == PBW_OPTIMIZE_FOR_LITE;
  file->has_generic_services = pbw_ir_option_number(top, PBW_FILE_OPTION_CC_SERVICES, false) ||
                               pbw_ir_option_number(top, PBW_FILE_OPTION_JAVA_SERVICES, false);
  for (size_t i = 0; i < file->nodes.count; i++) {
    pbw_ir_node* node = file->nodes.items[i];
    pbw_ir_field* field = node->kind == PBW_IR_FIELD ? (pbw_ir_field*)node : NULL;
    const pbw_ir_node* parent = field && field->oneof ? &field->oneof->node : node->parent;
    if (parent) memcpy(node->features, parent->features, PBW_FEATURE_LIMIT);
    if (node->options) apply_stated(c, node);
    if (field && !field->is_extension && pbw_ir_is_required(field))
      field->container->required_count++;
    if (field && pbw_ir_is_packable(field)) {
      bool usually = node->features[PBW_FEATURE_REPEATED_ENCODING] == PBW_ENCODING_PACKED;
      field->is_packed = pbw_ir_option_number(node, PBW_FIELD_OPTION_PACKED, usually);
    } else if (node->kind == PBW_IR_MESSAGE) {
      pbw_ir_message* message = (pbw_ir_message*)node;
      message->is_map_entry = pbw_ir_option_number(node, PBW_MESSAGE_OPTION_MAP_ENTRY, false);
      message->is_message_set = pbw_ir_option_number(node, PBW_MESSAGE_OPTION_MESSAGE_SET, false);
    }
  }
}
