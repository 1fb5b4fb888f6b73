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

// The file that the loader found, read if it is new.
pbw_ir_file* pbw_add_found_file(pbw_compiler* c, const pbw_found_file* found);
// Gives a found file that nothing imported its guessed name, or else one that is free.
void pbw_settle_name(pbw_compiler* c, pbw_ir_file* file);

// nearby.c: the path of the import under a folder above its importer, or NULL.
const char* pbw_find_above(pbw_compiler* c, const pbw_ir_node* import, pbw_file_info* info);
// A folder near the importer that would serve as the import's root, or NULL.
const char* pbw_find_root_nearby(pbw_compiler* c, const pbw_ir_node* import);

// missing.c: reading on without some imports. Notes what the file cannot see.
void pbw_note_missing_imports(pbw_ir_file* file);
// Makes the field hold bytes or a number, in place of a type that is not defined.
void pbw_replace_missing_type(pbw_compiler* c, pbw_ir_field* field);
// An empty message in a missing file, for what can be nothing but a message.
pbw_ir_message* pbw_stand_in_message(pbw_compiler* c, const pbw_ir_node* user, pbw_bytes name);
// Removes the extensions of messages that are not defined.
void pbw_drop_missing_extensions(pbw_ir_file* file);
void pbw_warn_of_missing_imports(pbw_compiler* c);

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
