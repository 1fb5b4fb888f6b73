/* Loading schemas, and compiling .proto files to descriptor sets. Include <pbwalk.h>. */
#ifndef PBWALK_LOAD_H
#define PBWALK_LOAD_H

#include "pbwalk/schema.h"

/* A file in memory, under the name that imports use for it. */
typedef struct pbw_memory_file {
  const char* name;
  pbw_bytes content;
} pbw_memory_file;

/* Supplies the text of an import. `find` stores it and returns 0, returns ENOENT to let the search
 * go on, or returns another errno value to fail. The text is copied before the next call. */
typedef struct pbw_importer {
  int (*find)(void* context, const char* name, pbw_bytes* content);
  void* context;
} pbw_importer;

/* Where files come from. A name is looked for in `sources`, then by `importer`, then under each
 * folder of `include`, then among the built-in schemas. All of it is borrowed for the call. */
typedef struct pbw_load_options {
  size_t struct_size;
  /* Import roots; "PREFIX=FOLDER" serves the names under PREFIX from FOLDER. With none, the folder
   * of each .proto file that is read from disk, and the working folder. */
  const char* const* include;
  size_t include_count;
  const pbw_memory_file* sources;
  size_t source_count;
  pbw_importer importer;
  const pbw_limits* limits;
  /* Hints files, each a name in `sources` or a path. They apply after the built-in hints, which
   * serve any schema that has their types. */
  const char* const* hints;
  size_t hint_count;
  bool no_hints;            /* Leave out the built-in hints. */
  pbw_warnings warnings;    /* Told of what is left out or guessed, and of protoc's warnings. */
  pbw_poll poll;            /* Asked for each file, and while waiting for one that is a pipe. */
  const pbw_output* output; /* As with pbw_output_protect, for each file that is read. */
  /* Names that will be looked up, each in full or by its ending. With any, a folder gives only the
   * files that they and the hints need. Its other types are compiled when they are asked for. */
  const char* const* needed;
  size_t needed_count;
  /* Files and folders within a folder, which only serve imports, and whose changes
   * pbw_schema_compare leaves out. */
  const char* const* exclude;
  size_t exclude_count;
  /* Warn of imports that are not found, and read on. Their options are passed over, and fields of
   * their types hold bytes or numbers. pbw_compile ignores these three. */
  bool allow_missing_imports;
} pbw_load_options;

/* Loads one schema, with all that its files import. Each path is a name in `sources`, a name under
 * an import root, a file, "-" for standard input, a folder, or "git:REF[:PATH]", for which git is
 * run. A file is .proto source, or holds descriptors: a set, a lone one, an image of buf's, a
 * program, or generated Python or Go. Descriptors are checked as strictly as source. Of a folder or
 * a set, a broken file is left out with a warning. The error lists up to 20 faults. Release the
 * schema with pbw_schema_release. Schemas are independent: two may define the same names. Any
 * thread. */
PBW_API pbw_status pbw_schema_load(const char* const* paths, size_t count,
                                   const pbw_load_options* options, pbw_schema** schema,
                                   pbw_error** error);

/* As pbw_schema_load, for a serialized FileDescriptorSet in memory, which is not kept. Its files
 * may come in any order, and imports that it lacks are looked for as `options` says. */
PBW_API pbw_status pbw_schema_load_set(const char* data, size_t size,
                                       const pbw_load_options* options, pbw_schema** schema,
                                       pbw_error** error);

/* Loads two revisions of a schema, for pbw_schema_compare. Each path is as for
 * pbw_schema_load, but no file may be broken. "git:REF" stands for what the other path was in that
 * revision, or else the working folder. A revision's imports are looked for in its own folder and
 * in those above it that do not hold the other, before the roots of `options`, which both share on
 * purpose. PBW_ERROR_NOT_FOUND if both would read one file from anywhere else, since a change to it
 * could not be seen. Release both schemas. Any thread. */
PBW_API pbw_status pbw_schema_load_revisions(const char* old_path, const char* new_path,
                                             const pbw_load_options* options,
                                             pbw_schema** old_schema, pbw_schema** new_schema,
                                             pbw_error** error);

/* Loads a bundle of built-in schemas, or all of them as one schema if `bundle` is NULL.
 * PBW_ERROR_NOT_FOUND if there is none of that name. Any thread. */
PBW_API pbw_status pbw_schema_builtin(const char* bundle, pbw_schema** schema, pbw_error** error);

/* The same, with the hints that `options` names. */
PBW_API pbw_status pbw_schema_builtin_with(const char* bundle, const pbw_load_options* options,
                                           pbw_schema** schema, pbw_error** error);

/* The name of a bundle, counted from 0, or NULL past the last one. */
PBW_API const char* pbw_schema_builtin_name(size_t index);

/* Writes the files of a schema as a FileDescriptorSet without comments, from which
 * pbw_schema_load_set makes it again. Hints files are no part of it. Any thread. */
PBW_API pbw_status pbw_schema_serialize(const pbw_schema* schema, const pbw_sink* sink,
                                        pbw_error** error);

/* The flags of protoc that shape a descriptor set. */
typedef struct pbw_compile_options {
  size_t struct_size;
  const pbw_load_options* load;
  bool include_imports;
  bool include_source_info;
  bool retain_options; /* Keep the options whose retention is RETENTION_SOURCE. */
  /* Paths of descriptor sets. Their files serve as inputs and imports before any source. */
  const char* const* descriptor_set_in;
  size_t descriptor_set_in_count;
  bool fatal_warnings; /* Fail after any warning. */
} pbw_compile_options;

/* Compiles .proto files to the FileDescriptorSet that protoc would write. Nothing reaches the sink
 * unless all of them compile. Any thread. */
PBW_API pbw_status pbw_compile(const char* const* paths, size_t count,
                               const pbw_compile_options* options, const pbw_sink* sink,
                               pbw_error** error);

/* Writes the descriptors that the paths hold as .proto files below `folder`, which is made if need
 * be, and their names to `listing`, which may be NULL. Nothing is written outside the folder, even
 * through a link. It warns of a file that would not compile to the same descriptor. Any thread. */
PBW_API pbw_status pbw_decompile(const char* const* paths, size_t count,
                                 const pbw_load_options* options, const char* folder,
                                 const pbw_sink* listing, pbw_error** error);

#endif
