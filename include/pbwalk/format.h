/* Messages as JSON, as YAML and in the text format. Binary is in pbwalk/message.h.
 *
 * Writing takes memory for the largest map and the deepest path, not for the output. The output is
 * deterministic and does not depend on the locale. After a failure the sink may have received a
 * part of it. As in every call on a message, one thread at a time may use it. */
#ifndef PBWALK_FORMAT_H
#define PBWALK_FORMAT_H

#include "pbwalk/schema.h"

typedef struct pbw_message pbw_message;

/* ---- Writing ---- */

/* The unknown fields that output could not carry. Start from a zeroed one; calls add to it. */
typedef struct pbw_losses {
  uint64_t count;
  uint64_t first_record; /* Of the first loss, in a stream, counted from 1. 0 elsewhere. */
  char first_path[256];  /* Of the message that held it, written as a query. */
  /* Apart from those: Any messages whose type the schema lacks. JSON has their bytes under the key
   * "@value", which only this library reads. */
  uint64_t unresolved_count;
} pbw_losses;

/* Gives a warning for each kind of loss that it counts. Fails only if memory runs out. */
PBW_API pbw_status pbw_losses_warn(const pbw_losses* losses, const pbw_warnings* warnings,
                                   pbw_error** error);

typedef struct pbw_json_write_options {
  size_t struct_size;
  uint32_t indent;   /* Spaces a level, up to 16. 0 writes one line. */
  bool colour;       /* For a terminal. */
  bool schema_names; /* "first_name" rather than "firstName". */
  bool defaults;     /* Also the unset fields that have no presence. */
  bool enums_as_numbers;
  pbw_losses* losses; /* JSON has no place for unknown fields. May be NULL. */
} pbw_json_write_options;

/* Canonical ProtoJSON, with no final newline. PBW_ERROR_DATA for what it cannot express: a string
 * that is not UTF-8, or a well-known type out of its range. */
PBW_API pbw_status pbw_message_write_json(const pbw_message* message,
                                          const pbw_json_write_options* options,
                                          const pbw_sink* sink, pbw_error** error);

/* The same values as one YAML document, with its last line ended. An indent of 0 stands for 2, and
 * there is no colour. It takes memory for the whole message as JSON. */
PBW_API pbw_status pbw_message_write_yaml(const pbw_message* message,
                                          const pbw_json_write_options* options,
                                          const pbw_sink* sink, pbw_error** error);

typedef struct pbw_text_write_options {
  size_t struct_size;
  bool omit_unknown; /* Otherwise they are written by number, and can be read back. */
  /* Those omitted, and those that would read back with other bytes, as groups do. May be NULL. */
  pbw_losses* losses;
  bool readable; /* Unlike protoc: UTF-8 is written as it is, and an Any as what it holds. */
} pbw_text_write_options;

/* The text format, as `protoc --decode` prints it. */
PBW_API pbw_status pbw_message_write_text(const pbw_message* message,
                                          const pbw_text_write_options* options,
                                          const pbw_sink* sink, pbw_error** error);

typedef struct pbw_raw_options {
  size_t struct_size;
  const pbw_limits* limits; /* May be NULL. */
  /* Where the bytes came from, for errors: the input's name, and their offset and record in it. */
  const char* name;
  uint64_t offset;
  uint64_t record;
} pbw_raw_options;

/* Wire bytes without a schema, as `protoc --decode_raw` prints them. Any thread. */
PBW_API pbw_status pbw_bytes_write_raw(const char* data, size_t size,
                                       const pbw_raw_options* options, const pbw_sink* sink,
                                       pbw_error** error);

/* ---- Reading ---- */

typedef struct pbw_text_parse_options {
  size_t struct_size;
  const char* name;         /* Of the input, for errors. May be NULL. */
  const pbw_limits* limits; /* May be NULL. */
  bool ignore_unknown;      /* Skip fields and enum names that the schema lacks. */
  bool partial;             /* Required fields may be missing. */
  pbw_poll poll;
} pbw_text_parse_options;

/* From JSON. Makes a message that the caller releases, and keeps no pointer to `data`. A fault is
 * reported with its line and column. PBW_ERROR_INCOMPLETE names the missing required fields. Any
 * thread. */
PBW_API pbw_status pbw_message_parse_json(const pbw_type* type, const char* data, size_t size,
                                          const pbw_text_parse_options* options,
                                          pbw_message** message, pbw_error** error);
/* The same from one YAML document, in which the schema decides the type of each scalar. */
PBW_API pbw_status pbw_message_parse_yaml(const pbw_type* type, const char* data, size_t size,
                                          const pbw_text_parse_options* options,
                                          pbw_message** message, pbw_error** error);
/* The same from the text format. */
PBW_API pbw_status pbw_message_parse_text(const pbw_type* type, const char* data, size_t size,
                                          const pbw_text_parse_options* options,
                                          pbw_message** message, pbw_error** error);

#endif
