/* Messages for people to look at: laid out for reading, compared, and measured.
 *
 * These calls apply the schema's hints unless told otherwise, and write text in which no control
 * character of the input appears raw. The layout of that text may change; scripts should ask for
 * JSON. After a failure the sink may have received a part of the output. A call uses its messages
 * and streams, so no other thread may meanwhile. */
#ifndef PBWALK_INSPECT_H
#define PBWALK_INSPECT_H

#include "pbwalk/message.h"
#include "pbwalk/stream.h"

/* ---- Showing ---- */

typedef struct pbw_show_options {
  size_t struct_size;
  const char* title; /* A comment for the first line. May be NULL. */
  uint32_t width;    /* Of lines, in columns. Default 100. */
  bool full;         /* Shortens no list, string or tensor. */
  bool colour;       /* For a terminal. */
  bool no_hints;
  bool salvage;        /* Marks damage and goes on, instead of failing with PBW_ERROR_DATA. */
  pbw_speller speller; /* For advice in the output. */
} pbw_show_options;

/* Writes every field, with tensors decoded and unknown fields marked. `damage_count`, which may be
 * NULL, receives the number of damaged places that were marked. */
PBW_API pbw_status pbw_message_show(const pbw_message* message, const pbw_show_options* options,
                                    const pbw_sink* sink, uint64_t* damage_count,
                                    pbw_error** error);

/* ---- Comparing ---- */

typedef struct pbw_diff_options {
  size_t struct_size;
  /* Each is "FIELD" or "TYPE.FIELD". The elements of a list whose type has the field pair up by
   * it, and their order does not count. */
  const char* const* keys;
  size_t key_count;
  /* Paths to leave out, such as ".graph.node[].name". One that starts with ".." or with no dot
   * matches at any depth. */
  const char* const* ignore;
  size_t ignore_count;
  /* Floats are equal if |a - b| <= tolerance + relative_tolerance * max(|a|, |b|). */
  double tolerance;
  double relative_tolerance;
  uint64_t max_records;     /* Of each stream. Default: all. */
  const pbw_limits* limits; /* Each message is read under its own. */
  pbw_warnings warnings; /* Told of what is not compared, and of keys and paths without effect. */
  bool json;             /* An array of objects, instead of lines. */
  bool full;             /* Every difference of a long list, and whole values. */
  bool colour;
  bool no_hints;
  pbw_speller speller; /* For the options that the output or an error names. */
  /* The differences between the facts of the two summaries come first, and count. Records must be
   * those of whole files, which are read twice. */
  bool summary;
} pbw_diff_options;

/* Writes a line for each difference in content, and stores their number in `count`. With a NULL
 * sink it stops at the first. PBW_ERROR_TYPE if the types' names differ, and PBW_ERROR_SYNTAX or
 * PBW_ERROR_NOT_FOUND for a key or a path that cannot match. */
PBW_API pbw_status pbw_message_diff(const pbw_message* a, const pbw_message* b,
                                    const pbw_diff_options* options, const pbw_sink* sink,
                                    uint64_t* count, pbw_error** error);

/* The same for the remaining records of two streams, which it aligns as it does lists, looking up
 * to 1,024 records or 16 MiB ahead. If their type has one of `keys`, they pair up by it at any
 * distance. Of two folders, the companions that hints name are compared too. */
PBW_API pbw_status pbw_stream_diff(pbw_stream* a, pbw_stream* b, const pbw_diff_options* options,
                                   const pbw_sink* sink, uint64_t* count, pbw_error** error);

/* ---- Measuring ---- */

/* Where the bytes of the binary format are, by field path. It holds no message, is immutable, and
 * may be shared among threads. */
typedef struct pbw_sizes pbw_sizes;

typedef struct pbw_measure_options {
  size_t struct_size;
  uint32_t largest_count; /* How many of the largest elements to find. Default 10; at most 1,000. */
  uint64_t max_records;   /* Of a stream. Default: all. */
  const pbw_limits* limits;
  bool no_hints;
} pbw_measure_options;

/* Makes a result that the caller frees. */
PBW_API pbw_status pbw_message_measure(const pbw_message* message,
                                       const pbw_measure_options* options, pbw_sizes** sizes,
                                       pbw_error** error);
/* The same for a stream, which is read to its end. Its framing counts too. */
PBW_API pbw_status pbw_stream_measure(pbw_stream* stream, const pbw_measure_options* options,
                                      pbw_sizes** sizes, pbw_error** error);
/* No thread may be writing it. */
PBW_API void pbw_sizes_free(pbw_sizes* sizes);

typedef enum pbw_sizes_form {
  PBW_SIZES_TABLE = 0,
  PBW_SIZES_JSON = 1,
  PBW_SIZES_SVG = 2,
} pbw_sizes_form;

typedef struct pbw_sizes_write_options {
  size_t struct_size;
  pbw_sizes_form form;
  /* Every path of up to this many steps. Default: all in JSON, else those that matter. */
  uint32_t depth;
  bool colour; /* Of a table. */
} pbw_sizes_write_options;

/* Leaves `sizes` as it is. After a failure the sink may have received a part of the output. */
PBW_API pbw_status pbw_sizes_write(const pbw_sizes* sizes, const pbw_sizes_write_options* options,
                                   const pbw_sink* sink, pbw_error** error);

#endif
