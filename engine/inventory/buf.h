// The roots and excludes that buf.yaml (v1beta1, v1 and v2) and buf.work.yaml state.
#ifndef ENGINE_INVENTORY_BUF_H
#define ENGINE_INVENTORY_BUF_H

#include "engine/base/folder.h"

// Its paths are from the folder of the file, and "" is that folder.
typedef struct pbw_buf_module {
  const char* root;
  pbw_paths includes;  // None for all.
  pbw_paths excludes;
} pbw_buf_module;

typedef struct pbw_buf_config {
  PBW_VECTOR(pbw_buf_module) modules;
  bool is_workspace;  // Each of its modules may have a file of its own.
} pbw_buf_config;

// All of it is put in `arena`.
PBW_MUST_USE pbw_status pbw_buf_read(const pbw_text* text, bool is_workspace, pbw_arena* arena,
                                     pbw_buf_config* config, pbw_error** error);

// The module that has the file, or NULL.
const pbw_buf_module* pbw_buf_module_of(const pbw_buf_config* config, const char* path);

#endif
