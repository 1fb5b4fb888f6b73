// What is known of a value before any data is read. It only serves to resolve names early and to
// refuse wrong ones: the machine never relies on it.
#ifndef ENGINE_QUERY_COMPILE_SHAPE_H
#define ENGINE_QUERY_COMPILE_SHAPE_H

#include "engine/query/builtins/builtin.h"
#include "engine/query/compile/program.h"

typedef enum pbw_shape_kind {
  PBW_SHAPE_UNKNOWN,
  PBW_SHAPE_NOTHING,  // No value ever comes.
  PBW_SHAPE_SCALAR,   // `of` is the field that it is a value of.
  PBW_SHAPE_ENUM,
  PBW_SHAPE_MESSAGE,
  PBW_SHAPE_MAP,            // `of` is the field.
  PBW_SHAPE_TENSOR_VALUES,  // An array that is best not built. No array is around it.
  PBW_SHAPE_GROUP,          // Of a digest. This one is relied on.
  PBW_SHAPE_OBJECT,  // `of` is a pbw_object_shape. It serves a table's columns, and is in no array.
} pbw_shape_kind;

// An object whose keys are constants, each once.
typedef struct pbw_member_shape {
  pbw_bytes key;
  pbw_shape shape;
} pbw_member_shape;

typedef struct pbw_object_shape {
  size_t count;
  pbw_member_shape members[];
} pbw_object_shape;

// Or NULL.
const pbw_member_shape* pbw_object_shape_find(const pbw_object_shape* object, pbw_bytes key);

#define PBW_UNKNOWN_SHAPE ((pbw_shape){PBW_SHAPE_UNKNOWN, 0, NULL})
#define PBW_NO_SHAPE ((pbw_shape){PBW_SHAPE_NOTHING, 0, NULL})

static inline bool pbw_shape_is_group(pbw_shape shape) {
  return shape.kind == PBW_SHAPE_GROUP && !shape.arrays;
}

pbw_shape pbw_shape_of_type(const pbw_type* type);
pbw_shape pbw_shape_of_field(const pbw_program* program, const pbw_field* field);
// Of what the builtin gives, as far as its input tells.
pbw_shape pbw_shape_given(const pbw_program* program, const pbw_builtin* builtin, pbw_shape input);
pbw_shape pbw_shape_either(pbw_shape a, pbw_shape b);
pbw_shape pbw_shape_array(pbw_shape element);
// Of an array's elements or a map's values.
pbw_shape pbw_shape_element(const pbw_program* program, pbw_shape container);

// Follows `.name`, and gives its field if that is known. A failure has no position.
PBW_MUST_USE pbw_status pbw_shape_follow(const pbw_program* program, pbw_shape* shape,
                                         pbw_bytes name, const pbw_field** field,
                                         pbw_error** error);
// Fails, without a position, if the shape is an enum that lacks the name.
PBW_MUST_USE pbw_status pbw_shape_check_name(pbw_shape shape, pbw_bytes name, pbw_error** error);

#endif
