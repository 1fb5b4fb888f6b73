// The stages of the compiler, in the order that a file passes through them. A stage reports every
// fault it finds, and the next one runs only if there was none.
#ifndef ENGINE_COMPILER_STAGES_H
#define ENGINE_COMPILER_STAGES_H

#include "engine/compiler/context.h"

// sources.c: finds what the job names, and fills c->requested.
void pbw_find_requested(pbw_compiler* c);
// The file that an import names, or NULL after an error.
pbw_ir_file* pbw_find_import(pbw_compiler* c, const pbw_ir_import* import);
// A new file of the current pool, or NULL if there is no such built-in one.
pbw_ir_file* pbw_find_builtin(pbw_compiler* c, pbw_bytes name);

// parse_*.c and decode.c: the two ways to fill a file.
void pbw_parse_file(pbw_compiler* c, pbw_ir_file* file, bool with_locations);
void pbw_decode_file(pbw_compiler* c, pbw_ir_file* file);

// declare.c: lists the file's nodes and enters their names. Its imports must be built.
void pbw_declare_file(pbw_compiler* c, pbw_ir_file* file);

// link.c: resolves the names of types, and the defaults.
void pbw_link_file(pbw_compiler* c, pbw_ir_file* file);
void pbw_link_default(pbw_compiler* c, pbw_ir_field* field);

// options.c and features.c. Standard options go first, since they and the features that follow from
// them decide how the values of custom ones are encoded.
void pbw_interpret_standard_options(pbw_compiler* c, pbw_ir_file* file);
void pbw_resolve_features(pbw_compiler* c, pbw_ir_file* file);
void pbw_interpret_custom_options(pbw_compiler* c, pbw_ir_file* file);

// validate*.c
void pbw_validate_file(pbw_compiler* c, pbw_ir_file* file);

// emit.c: appends the file as one record of a FileDescriptorSet.
void pbw_emit_file(pbw_compiler* c, const pbw_ir_file* file, pbw_ir_buffer* out);

// compiler.c: builds the built-in descriptor.proto in its own pool, unless that has begun.
void pbw_build_standard_pool(pbw_compiler* c);

#endif
