/* Statuses, errors, limits and output. Include <pbwalk.h>, which states the conventions. */
#ifndef PBWALK_BASE_H
#define PBWALK_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PBW_VERSION "1.0.0"

#ifdef __cplusplus
#define PBW_API extern "C" __attribute__((visibility("default")))
#else
#define PBW_API extern __attribute__((visibility("default")))
#endif

/* The version of the library in use, which may be newer than PBW_VERSION. */
PBW_API const char* pbw_version(void);

/* ---- Errors ---- */

typedef enum pbw_status {
  PBW_OK = 0,
  PBW_END = 1,               /* No failure: a cursor or stream has nothing more. */
  PBW_ERROR_MEMORY = 2,      /* An allocation failed. */
  PBW_ERROR_IO = 3,          /* A file, source or sink failed. */
  PBW_ERROR_LIMIT = 4,       /* One of pbw_limits was reached. */
  PBW_ERROR_SYNTAX = 5,      /* Text that does not follow its grammar. */
  PBW_ERROR_SCHEMA = 6,      /* A schema that breaks protobuf's rules, or hints that do not fit. */
  PBW_ERROR_DATA = 7,        /* Bytes that are cut, corrupt or of another type. */
  PBW_ERROR_NOT_FOUND = 8,   /* No type, field, enum value or key of that name. */
  PBW_ERROR_TYPE = 9,        /* A value or an operation that does not suit the field. */
  PBW_ERROR_RANGE = 10,      /* A number or an index out of range. */
  PBW_ERROR_INCOMPLETE = 11, /* A required field is not set. */
  PBW_ERROR_QUERY = 12,      /* A query raised an error. */
  PBW_ERROR_STALE = 13,      /* An edit removed or changed what this handle referred to. */
  PBW_ERROR_ARGUMENT = 14,   /* The call breaks its documented contract. */
  PBW_ERROR_CANCELLED = 15,  /* The caller asked a query, or a wait for input, to stop. */
} pbw_status;

/* A word for the status, for a binding to show: "ok", "end", "io", "not_found" and so on. */
PBW_API const char* pbw_status_name(pbw_status status);

/* What went wrong, and where. Immutable; its strings live until pbw_error_free, and hold no
 * control characters, so they are safe to print. */
typedef struct pbw_error pbw_error;

/* Frees an error and those that follow it. */
PBW_API void pbw_error_free(pbw_error* error);

/* The whole report for a person: position, message, source line with a caret, and notes, for this
 * error and all that follow it. It does not end in a newline. */
PBW_API const char* pbw_error_text(const pbw_error* error);

/* What kind of failure it is: the status that its call returned, if it is the first. */
PBW_API pbw_status pbw_error_status(const pbw_error* error);
/* One line, without the position. */
PBW_API const char* pbw_error_message(const pbw_error* error);
/* The name of the input, or "". */
PBW_API const char* pbw_error_file(const pbw_error* error);
/* In text, counted from 1. 0 elsewhere. */
PBW_API uint64_t pbw_error_line(const pbw_error* error);
/* In text, counted from 1, in characters. 0 elsewhere. */
PBW_API uint64_t pbw_error_column(const pbw_error* error);
/* In binary data, the offset from the start of the (inflated) input. -1 elsewhere. */
PBW_API int64_t pbw_error_offset(const pbw_error* error);
/* The field path, written as a query, or "". */
PBW_API const char* pbw_error_path(const pbw_error* error);
/* In a stream, the record's number, counted from 1. 0 elsewhere. */
PBW_API uint64_t pbw_error_record(const pbw_error* error);
/* For PBW_ERROR_IO, the errno value behind it, if there is one. 0 elsewhere. */
PBW_API int pbw_error_errno(const pbw_error* error);
/* The next error or note of the same call, borrowed, or NULL. */
PBW_API const pbw_error* pbw_error_next(const pbw_error* error);
/* Whether this entry only adds to the error before it, such as "first defined here". */
PBW_API bool pbw_error_is_note(const pbw_error* error);

/* ---- Limits ---- */

/* Bounds on what untrusted input may cost. A member left 0 takes its default. */
typedef struct pbw_limits {
  size_t struct_size;
  uint64_t max_depth;  /* Nesting of any kind. Default 256. */
  uint64_t max_memory; /* Heap bytes of one message, query run or compilation. Default 8 GiB. */
  uint64_t max_record_size; /* Bytes of one record of a stream. Default 2 GiB. */
  uint64_t max_expansion;   /* Inflated size over the compressed size plus 2 MiB. Default 512. */
  uint64_t max_elements;    /* Tensor elements that are implied but not stored. Default 2^28. */
  uint64_t max_steps;       /* Steps of a query on one input. Default 10^10. */
} pbw_limits;

/* The stack that a thread needs to reach `max_depth`. `limits` may be NULL. */
PBW_API size_t pbw_stack_size(const pbw_limits* limits);

/* ---- Input and output ---- */

/* Bytes that someone else owns. */
typedef struct pbw_bytes {
  const char* data;
  size_t size;
} pbw_bytes;

/* How one message is written. */
typedef enum pbw_format {
  PBW_FORMAT_AUTO = 0,
  PBW_FORMAT_BINARY = 1,
  PBW_FORMAT_JSON = 2,
  PBW_FORMAT_TEXT = 3,
  PBW_FORMAT_HEX = 4, /* These two are binary written as text: all of a file, or each line. */
  PBW_FORMAT_BASE64 = 5,
  PBW_FORMAT_YAML = 6,
  PBW_FORMAT_NPY = 32, /* Only for a query's result, and so without a pbw_format_name. */
  PBW_FORMAT_CSV = 33, /* Likewise, these two are tables that the jobs convert and query write. */
  PBW_FORMAT_TSV = 34,
} pbw_format;

/* How messages follow one another. */
typedef enum pbw_framing {
  PBW_FRAMING_AUTO = 0,
  PBW_FRAMING_SINGLE = 1,
  PBW_FRAMING_DELIMITED = 2,
  PBW_FRAMING_TFRECORD = 3,
  PBW_FRAMING_GRPC = 4,
  PBW_FRAMING_LINES = 5,
  PBW_FRAMING_U32BE = 6, /* A length of that width and byte order comes before each. */
  PBW_FRAMING_U32LE = 7,
  PBW_FRAMING_U64BE = 8,
  PBW_FRAMING_U64LE = 9,
  PBW_FRAMING_CONCATENATED = 10, /* JSON objects in a row, indented or not. */
  PBW_FRAMING_ARRAY = 11,        /* The items of a JSON array. */
  PBW_FRAMING_SEPARATED = 12,    /* Text or JSON, parted by the byte 0x1E. */
  PBW_FRAMING_DOCUMENTS = 13,    /* Those of YAML, each after "---". */
  PBW_FRAMING_SSTABLE = 14,      /* The values of a sorted table, as in a checkpoint. Only read. */
} pbw_framing;

/* Told of something that does not stop the call. The warning is borrowed. */
typedef struct pbw_warnings {
  void (*report)(void* context, const pbw_error* warning);
  void* context;
} pbw_warnings;

/* Lets a caller end a long call, with PBW_ERROR_CANCELLED. `should_stop`, which may be NULL, is
 * asked on the calling thread: every few milliseconds of work and, while waiting for a pipe, at the
 * start, after each signal and ten times a second. It must not use what the call is using. */
typedef struct pbw_poll {
  bool (*should_stop)(void* context);
  void* context;
} pbw_poll;

/* Where output goes. `write` takes all the bytes and returns 0, or returns an errno value. */
typedef struct pbw_sink {
  int (*write)(void* context, const char* data, size_t size);
  void* context;
} pbw_sink;

/* An option that would help. Borrowed from its error. Members may be added at the end. */
typedef struct pbw_advice {
  /* In lower case with underscores, as in the option structs: "max_depth", "framing", "include".
   * "type" and "schema" stand for any way to give those. */
  const char* option;
  const char* value; /* "true" to turn it on, or NULL if the value is the user's to choose. */
} pbw_advice;

/* The advice that an error's message ends with, counted from 0; NULL past the last. */
PBW_API const pbw_advice* pbw_error_advice(const pbw_error* error, size_t index);

/* A front end's words for its options. `spell` writes those for one piece of advice, such as
 * `--framing grpc`, or returns false if its user has no such option, and the advice is left out. */
typedef struct pbw_speller {
  bool (*spell)(void* context, const pbw_advice* advice, const pbw_sink* words);
  void* context;
} pbw_speller;

/* A copy of an error and those that follow it, yours to free, with the advice in the speller's
 * words; or as it is, if `speller` is NULL. Never NULL: it may be a PBW_ERROR_MEMORY instead. */
PBW_API pbw_error* pbw_error_spell(const pbw_error* error, const pbw_speller* speller);

/* A sink's write function for the FILE* given as its context. */
PBW_API int pbw_stdio_write(void* file, const char* data, size_t size);

/* Where input comes from. `read` fills up to `capacity` bytes, stores how many (0 at the end) and
 * returns 0, or returns an errno value. */
typedef struct pbw_source {
  int (*read)(void* context, char* data, size_t capacity, size_t* size);
  void* context;
} pbw_source;

/* Output collected in memory. Start from a zeroed one. `data` is followed by a NUL once anything
 * was written; setting `size` to 0 reuses the memory. */
typedef struct pbw_buffer {
  char* data;
  size_t size;
  size_t capacity;
} pbw_buffer;

/* A sink's write function that appends to the pbw_buffer given as its context. */
PBW_API int pbw_buffer_write(void* buffer, const char* data, size_t size);
/* Appends a file, which may be a pipe. PBW_ERROR_LIMIT past `max_memory`; `limits` may be NULL. */
PBW_API pbw_status pbw_buffer_read_file(pbw_buffer* buffer, const char* path,
                                        const pbw_limits* limits, pbw_error** error);

/* Frees the memory and zeroes the buffer. */
PBW_API void pbw_buffer_free(pbw_buffer* buffer);

/* Escapes the invisible characters that would reorder a line, such as U+202E, as \uNNNN, and passes
 * all else on, so colours and the meaning of JSON are kept. Start from a zeroed one with its size
 * and `target`. The text may come in any pieces, and must end in ASCII, such as a newline. */
typedef struct pbw_display_filter {
  size_t struct_size;
  pbw_sink target;
  char held[7]; /* The start of a character. Private, as is the next. */
  uint8_t held_size;
} pbw_display_filter;

/* A sink's write function for the pbw_display_filter given as its context. */
PBW_API int pbw_display_filter_write(void* filter, const char* data, size_t size);

/* Writes text so that it is safe for a terminal: control characters and invalid UTF-8 become \xNN,
 * and characters that would reorder the line \uNNNN. */
PBW_API pbw_status pbw_write_printable(const char* data, size_t size, const pbw_sink* sink,
                                       pbw_error** error);

/* Of `count` names, the index of the one that `word` most likely misspells; `count` if none is
 * near. */
PBW_API size_t pbw_nearest_name(const char* word, size_t size, const char* const* names,
                                size_t count);

/* A file that appears whole or not at all. One thread at a time. */
typedef struct pbw_output pbw_output;

/* Starts a file that will replace `path` (or what it links to) and keep its owner, permissions, ACL
 * and extended attributes. A device or a pipe is written directly, and so is the descriptor that a
 * name such as /dev/stdout stands for. */
PBW_API pbw_status pbw_output_open(const char* path, pbw_output** output, pbw_error** error);

/* Their contexts must live as long as the output. */
typedef struct pbw_output_options {
  size_t struct_size;
  pbw_warnings warnings; /* Told of what the file could not keep, such as a second hard link. */
  pbw_poll poll;         /* For a pipe. A write that it stops gives the errno value ECANCELED. */
  /* Another output of the same work, which must outlive this one. The two may not be one file, and
   * whatever is kept safe from that one is kept safe from this one too. */
  pbw_output* beside;
  /* If not 0: a job that writes results starts a new file after so many. The path then has "%d" or
   * "%05d" for a number from 0. Each file is put in place when the next starts, and the last by the
   * commit. The first failure ends such a job. */
  uint64_t split;
} pbw_output_options;

/* As pbw_output_open. */
PBW_API pbw_status pbw_output_open_with(const char* path, const pbw_output_options* options,
                                        pbw_output** output, pbw_error** error);

/* Whether it is written to one. */
PBW_API bool pbw_output_is_terminal(const pbw_output* output);

/* PBW_ERROR_ARGUMENT if writing the output, which may be NULL, would destroy the file at `path`.
 * Calls that are given the output ask this of all that they read. Any thread. */
PBW_API pbw_status pbw_output_protect(const pbw_output* output, const char* path,
                                      pbw_error** error);
/* The sink that writes to it, valid until it is committed or discarded. */
PBW_API const pbw_sink* pbw_output_sink(pbw_output* output);
/* Puts the file in place. Frees `output`, also on failure. Of the calls that were given the output,
 * PBW_ERROR_STALE means that the input that it would replace has changed since it was read, and
 * PBW_ERROR_IO may mean that an input was cut short meanwhile. */
PBW_API pbw_status pbw_output_commit(pbw_output* output, pbw_error** error);
/* Frees `output` and leaves `path` as it was. */
PBW_API void pbw_output_discard(pbw_output* output);

#endif
