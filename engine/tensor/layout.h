// A pbwalk.TensorLayout with its names resolved. Fields that the schema lacks are NULL.
#ifndef ENGINE_TENSOR_LAYOUT_H
#define ENGINE_TENSOR_LAYOUT_H

#include "engine/tensor/tensor.h"

#define PBW_SHAPE_PATH_MAX 8

typedef struct pbw_element_layout {
  const char* name;
  int64_t number;
  pbw_element_type type;
  const pbw_field* field;
} pbw_element_layout;

enum {
  PBW_EXTERNAL_LOCATION,
  PBW_EXTERNAL_OFFSET,
  PBW_EXTERNAL_LENGTH,
  PBW_EXTERNAL_CHECKSUM,
  PBW_EXTERNAL_PARTS
};

typedef struct pbw_external_layout {
  const pbw_field* flag;
  int64_t flag_number;
  const pbw_field* entries;
  pbw_bytes keys[PBW_EXTERNAL_PARTS];           // With `entries`.
  const pbw_field* fields[PBW_EXTERNAL_PARTS];  // Without.
  PBW_VECTOR(pbw_bytes) inline_below;
  const pbw_field* crc32c;
  const pbw_field* place;
  bool holds_strings;
} pbw_external_layout;

struct pbw_tensor_layout {
  const pbw_field* type_field;
  const pbw_field* shape_path[PBW_SHAPE_PATH_MAX];
  size_t shape_path_size;
  const pbw_field* raw;
  const pbw_field* partial;
  const pbw_external_layout* external;
  const pbw_field* sparse_values;  // Both or neither. With them, only the shape's path counts.
  const pbw_field* sparse_indices;
  PBW_VECTOR(pbw_element_layout) elements;
  bool repeats_last;
  bool ignores_surplus;
  bool needs_type;
  bool has_one_storage;
  bool packs_narrow_elements;
  bool raw_holds_strings;
};

// Of a dense tensor. Fails as pbw_tensor_describe does.
PBW_MUST_USE pbw_status pbw_tensor_find_element(pbw_reader* reader, const pbw_view* tensor,
                                                const pbw_element_layout** element);

// Reads a field of the layout as it is stored, whatever its hint. NULL if `field` is.
PBW_MUST_USE pbw_status pbw_layout_get(pbw_reader* reader, const pbw_view* message,
                                       const pbw_field* field, pbw_view* value);

#endif
