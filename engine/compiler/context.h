// What the stages of one compilation share: memory, errors and tables.
//
// A fault in a schema is reported and the stage goes on, to find more. What cannot be gone on from
// (no memory, a limit, too many errors) jumps out to pbw_compilation_run, which frees everything.
// So nothing here returns an allocation failure.
#ifndef ENGINE_COMPILER_CONTEXT_H
#define ENGINE_COMPILER_CONTEXT_H

#include <setjmp.h>

#include "engine/base/file.h"
#include "engine/compiler/compiler.h"
#include "engine/compiler/ir.h"

// Files that may import one another, and their symbols. It is no upb pool.
typedef struct pbw_ir_pool {
  pbw_table files;  // By name.
  pbw_ir_scope root;
} pbw_ir_pool;

typedef struct pbw_import_root {
  pbw_bytes prefix;  // Of the names it serves.
  pbw_bytes folder;  // Empty for the working folder.
} pbw_import_root;

typedef struct pbw_compiler {
  const pbw_compilation* job;
  pbw_load_options options;
  pbw_budget budget;
  pbw_arena arena;
  pbw_arena scratch;  // For what dies with one step: mark it, and release it afterwards.
  uint64_t max_depth;
  jmp_buf* escape;
  pbw_status status;  // Of the first error.
  pbw_error** error;
  unsigned error_count;
  // While an optional file is built, its first error goes to `fault`, and a second one escapes.
  bool is_trying;
  bool has_given_up;
  pbw_error* fault;
  // While what may depend on a missing import is read, errors go to `muted` and do not count.
  bool is_muted;
  pbw_error* muted;
  bool is_terse;  // Nobody will read the error, so no suggestion is worth its time.
  PBW_VECTOR(pbw_error*) warnings;
  size_t warning_count;  // With those that were too many to keep.
  pbw_ir_file* building;
  uint32_t braces_at;  // The start of the option value in braces that is being read, or 0.

  pbw_ir_pool* pool;
  pbw_ir_pool user_pool;
  // Holds the built-in descriptor.proto, for the options of files that do not import one.
  pbw_ir_pool standard_pool;
  const pbw_ir_message* standard_options[PBW_IR_METHOD + 1];
  PBW_VECTOR(pbw_import_root) roots;
  PBW_VECTOR(pbw_ir_file*) requested;
  PBW_VECTOR(pbw_ir_file*) built;
  PBW_VECTOR(pbw_ir_file*) missing;
  PBW_VECTOR(pbw_content) contents;
  PBW_VECTOR(const char*) near_folders;
  pbw_table found_files;    // By the address of a pbw_found_file.
  pbw_table files_by_text;  // Where there are found files.
  pbw_table memory_files;
  pbw_table files_by_inode;
  pbw_table declarations;  // By extension range and number.
  pbw_table extensions;    // By message and number.
  uint32_t serial;         // Of the file being linked.
  uint32_t last_serial;
} pbw_compiler;

// ---- Memory ----

_Noreturn PBW_COLD void pbw_ir_out_of_memory(pbw_compiler* c);

PBW_INLINE void* pbw_ir_check(pbw_compiler* c, void* memory) {
  if (PBW_UNLIKELY(!memory)) pbw_ir_out_of_memory(c);
  return memory;
}

PBW_INLINE char* pbw_ir_alloc(pbw_compiler* c, size_t size) {
  return pbw_ir_check(c, pbw_arena_alloc(&c->arena, size));
}

// Zeroed.
#define PBW_IR_NEW(c, type) ((type*)memset(pbw_ir_alloc(c, sizeof(type)), 0, sizeof(type)))
#define PBW_IR_ARRAY(c, arena, type, count) ((type*)pbw_ir_check(c, PBW_NEW(arena, type, count)))
#define PBW_IR_PUSH(c, arena, vector) \
  ((__typeof__((vector)->items))pbw_ir_check(c, PBW_PUSH(arena, vector)))

// A new node of `size` bytes, at the end of `list`.
void* pbw_ir_add(pbw_compiler* c, pbw_ir_kind kind, size_t size, pbw_ir_node* parent,
                 pbw_ir_list* list);
#define PBW_IR_ADD(c, kind, type, parent, list) \
  ((type*)pbw_ir_add(c, kind, sizeof(type), parent, list))

// The node's options message, made if it has none.
pbw_ir_options* pbw_ir_options_of(pbw_compiler* c, pbw_ir_node* node);

// Followed by a NUL.
pbw_bytes pbw_ir_join(pbw_compiler* c, pbw_bytes a, const char* between, pbw_bytes b);

static inline pbw_table_entry* pbw_ir_insert(pbw_compiler* c, pbw_table* table, pbw_arena* arena,
                                             pbw_bytes key) {
  return pbw_ir_check(c, pbw_table_insert(table, arena, key));
}

// For tables whose keys are two words, such as an address and a number.
void* pbw_ir_find_pair(const pbw_table* table, uintptr_t a, uintptr_t b);
pbw_table_entry* pbw_ir_insert_pair(pbw_compiler* c, pbw_table* table, pbw_arena* arena,
                                    uintptr_t a, uintptr_t b);

static inline bool pbw_ir_is(pbw_bytes text, const char* word) {
  return pbw_bytes_equal(text, pbw_bytes_of(word));
}

// ---- Errors ----

// Each returns false. `at` is an offset in the text of the node's file.
PBW_COLD bool pbw_ir_fail(pbw_compiler* c, const pbw_ir_node* node, const char* format, ...)
    PBW_PRINTF(3);
PBW_COLD bool pbw_ir_fail_at(pbw_compiler* c, const pbw_ir_node* node, size_t at,
                             const char* format, ...) PBW_PRINTF(4);
PBW_COLD bool pbw_ir_vfail(pbw_compiler* c, pbw_status status, const pbw_ir_file* file, size_t at,
                           const char* format, va_list arguments);
// Counts an error that a function of the base layer has put in c->error.
PBW_COLD bool pbw_ir_failed(pbw_compiler* c, pbw_status status);
// Points the last error at another node.
PBW_COLD void pbw_ir_note(pbw_compiler* c, const pbw_ir_node* node, const char* text);

// The slot for a new warning, which is reported when the compilation ends. NULL if there are too
// many.
pbw_error** pbw_ir_new_warning(pbw_compiler* c);
// One of protoc's warnings, which loading does without.
PBW_COLD void pbw_ir_warn(pbw_compiler* c, const pbw_ir_node* node, size_t at, const char* format,
                          ...) PBW_PRINTF(4);

// Between these two, errors are dropped. The first returns what the second needs.
pbw_error** pbw_ir_mute(pbw_compiler* c);
void pbw_ir_unmute(pbw_compiler* c, pbw_error** error);

_Noreturn PBW_COLD void pbw_ir_too_deep(pbw_compiler* c, const pbw_ir_file* file, size_t at,
                                        const char* what);

// ---- Words for messages ----

const char* pbw_ir_full_name(pbw_compiler* c, const pbw_ir_node* node);
// "a message", "an enum" and so on.
const char* pbw_ir_kind_name(pbw_ir_kind kind);

#endif
