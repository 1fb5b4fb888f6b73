// The rules that a linked file must keep, by topic.
#ifndef ENGINE_COMPILER_VALIDATE_H
#define ENGINE_COMPILER_VALIDATE_H

#include "engine/compiler/buffer.h"
#include "engine/compiler/symbols.h"

void pbw_validate_message(pbw_compiler* c, const pbw_ir_message* message);
void pbw_validate_field(pbw_compiler* c, const pbw_ir_field* field);
void pbw_validate_enum(pbw_compiler* c, const pbw_ir_enum* enumeration);
// What may be set where, and in which editions.
void pbw_validate_options(pbw_compiler* c, const pbw_ir_node* node);
// The naming style and the visibility that edition 2024 brought.
void pbw_validate_style(pbw_compiler* c, const pbw_ir_node* node);
void pbw_validate_export(pbw_compiler* c, const pbw_ir_node* node);
void pbw_validate_use(pbw_compiler* c, const pbw_ir_node* user, uint32_t at,
                      const pbw_ir_scope* type);
// Extension declarations.
void pbw_validate_declarations(pbw_compiler* c, const pbw_ir_message* message);
void pbw_validate_declared(pbw_compiler* c, const pbw_ir_field* extension);
// Readers and writers give these special forms, and so rely on their fields.
void pbw_validate_well_known(pbw_compiler* c, const pbw_ir_message* message);

// Checks the reserved ranges and names of a message or an enum, and that no member uses them. The
// sorted ranges are left in the scratch arena.
pbw_ir_ranges pbw_validate_reserved(pbw_compiler* c, pbw_ir_list ranges, pbw_ir_list names,
                                    pbw_ir_list members);
void pbw_validate_disjoint(pbw_compiler* c, pbw_ir_ranges ranges);

// Where the standard option of that number is written, or else the node.
uint32_t pbw_option_at(const pbw_ir_node* node, uint32_t number);

#endif
