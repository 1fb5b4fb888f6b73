// Callers' option structs, which may come from an older or a newer header than the library's.
//
// A struct grows only past the end of its last release, never into its padding: an old caller
// leaves that undefined.
#ifndef ENGINE_BASE_OPTIONS_H
#define ENGINE_BASE_OPTIONS_H

#include "engine/base/error.h"
#include "pbwalk.h"

// What a `struct_size` of 0 stands for. A struct that release 1.0 lacked must be given its size.
#define PBW_SIZE_IN_RELEASE_1_0(options) \
  _Generic(*(options),                   \
      pbw_compile_options: 40,           \
      pbw_diff_options: 96,              \
      pbw_edit_options: 48,              \
      pbw_json_write_options: 24,        \
      pbw_limits: 56,                    \
      pbw_load_options: 104,             \
      pbw_measure_options: 40,           \
      pbw_parse_options: 48,             \
      pbw_print_options: 24,             \
      pbw_query_options: 48,             \
      pbw_raw_options: 40,               \
      pbw_serialize_options: 16,         \
      pbw_show_options: 24,              \
      pbw_sizes_write_options: 24,       \
      pbw_stream_options: 128,           \
      pbw_text_parse_options: 32,        \
      pbw_text_write_options: 24,        \
      pbw_writer_options: 40,            \
      default: 0)

// Copies `given`, which may be NULL, into `*ours`. What the caller did not give is zero. Fails,
// having copied the rest, if a member that this library does not know was set.
#define PBW_COPY_OPTIONS(ours, given, error) \
  pbw_copy_options(ours, sizeof *(ours), PBW_SIZE_IN_RELEASE_1_0(ours), 1 ? (given) : (ours), error)

PBW_MUST_USE pbw_status pbw_copy_options(void* ours, size_t our_size, size_t default_size,
                                         const void* given, pbw_error** error);

#endif
