// The features of editions, which proto2 and proto3 are two presets of.
#ifndef ENGINE_COMPILER_FEATURES_H
#define ENGINE_COMPILER_FEATURES_H

#include "engine/compiler/context.h"

// Gives the node those of its file's edition, which stand until they are resolved.
void pbw_default_features(pbw_ir_node* node);

// The FeatureSet that the node's own options state. No data if they have none.
pbw_bytes pbw_stated_features(pbw_compiler* c, const pbw_ir_node* node);

// "proto2", "edition 2023" and so on.
const char* pbw_edition_name(pbw_compiler* c, int64_t edition);

#endif
