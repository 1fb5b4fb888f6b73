/* A schema as it was written: files, services, reserved numbers, options and comments.
 *
 * pbwalk/schema.h has what reading messages needs. The rest is in an outline: a tree of symbols
 * that is made on request, so that loading a schema does not pay for it. An outline and its symbols
 * are immutable, and may be used from any thread. */
#ifndef PBWALK_REFLECT_H
#define PBWALK_REFLECT_H

#include "pbwalk/message.h"

/* The FileDescriptorSet of all its files, each after its imports, with their comments if those are
 * known. It lives as long as the schema. */
PBW_API void pbw_schema_descriptor_set(const pbw_schema* schema, pbw_bytes* set);

/* What a singular field that is not a message reads as when it is unset; otherwise PBW_KIND_NULL.
 * Its strings live as long as the schema. */
PBW_API void pbw_field_default(const pbw_field* field, pbw_value* value);

typedef enum pbw_symbol_kind {
  PBW_SYMBOL_FILE = 0,
  PBW_SYMBOL_MESSAGE = 1,
  PBW_SYMBOL_FIELD = 2,
  PBW_SYMBOL_EXTENSION = 3,
  PBW_SYMBOL_ONEOF = 4,
  PBW_SYMBOL_ENUM = 5,
  PBW_SYMBOL_ENUM_VALUE = 6,
  PBW_SYMBOL_SERVICE = 7,
  PBW_SYMBOL_METHOD = 8,
  /* These have no full name. */
  PBW_SYMBOL_IMPORT = 9,
  PBW_SYMBOL_EXTENSION_RANGE = 10,
  PBW_SYMBOL_RESERVED_RANGE = 11,
  PBW_SYMBOL_RESERVED_NAME = 12,
} pbw_symbol_kind;

/* "file", "message", "enum value" and so on. */
PBW_API const char* pbw_symbol_kind_name(pbw_symbol_kind kind);

typedef struct pbw_symbol pbw_symbol;

/* Lives as long as its outline. A member that does not apply is zero, or "" for a string. Members
 * may be added at the end. */
struct pbw_symbol {
  pbw_symbol_kind kind;
  const char* name;
  /* Of a file, its path. An enum value's is the enum's, a dot and its own. */
  const char* full_name;
  const pbw_symbol* file;
  const pbw_symbol* parent;      /* The fields of a oneof are children of the message. */
  const pbw_symbol* first_child; /* In the order of the source, where that is known. */
  const pbw_symbol* next;        /* Its next sibling, or the next file. */

  /* Without the comment marks, as in SourceCodeInfo. */
  pbw_bytes leading_comment;
  pbw_bytes trailing_comment;
  const pbw_bytes* detached_comments;
  size_t detached_comment_count;
  uint32_t line; /* Counted from 1; 0 if it is not known. */

  pbw_bytes descriptor; /* Its DescriptorProto, FieldDescriptorProto or the like, serialized. */

  const char* package;         /* FILE */
  const char* syntax;          /* FILE: "proto2", "proto3", or an edition such as "2023". */
  const char* import_kind;     /* IMPORT: "", "public", "weak" or "option". */
  const pbw_type* type;        /* MESSAGE */
  const pbw_field* field;      /* FIELD, EXTENSION */
  const pbw_oneof* oneof;      /* ONEOF */
  const pbw_enum* enumeration; /* ENUM, ENUM_VALUE */
  int32_t number;              /* FIELD, EXTENSION, ENUM_VALUE; the first number of a range. */
  int32_t last_number;         /* Of a range, inclusive. */
  const pbw_type* request;     /* METHOD */
  const pbw_type* response;
  bool request_streams;
  bool response_streams;
};

typedef struct pbw_outline pbw_outline;

/* The outline keeps the schema alive. */
PBW_API pbw_status pbw_outline_new(const pbw_schema* schema, pbw_outline** outline,
                                   pbw_error** error);
/* Adds a reference and returns the outline. */
PBW_API pbw_outline* pbw_outline_retain(const pbw_outline* outline);
/* Its symbols go with the last reference. */
PBW_API void pbw_outline_release(pbw_outline* outline);

/* Files come after their imports. NULL if there is none. */
PBW_API const pbw_symbol* pbw_outline_first_file(const pbw_outline* outline);
/* The symbol after this one when all are walked, parents first; NULL after the last. */
PBW_API const pbw_symbol* pbw_symbol_walk(const pbw_symbol* symbol);

/* Finds by full name, or by an ending that only one has, or only one root type. A method may be
 * "Service/Method". Otherwise PBW_ERROR_NOT_FOUND, whose message gives the nearest name or the
 * candidates. */
PBW_API pbw_status pbw_outline_find(const pbw_outline* outline, const char* name, size_t size,
                                    const pbw_symbol** symbol, pbw_error** error);

/* The same, but a schema from a folder may compile more of it. `holder` receives the outline that
 * the symbol is in, which is yours to release. */
PBW_API pbw_status pbw_outline_reach(const pbw_outline* outline, const char* name, size_t size,
                                     pbw_outline** holder, const pbw_symbol** symbol,
                                     pbw_error** error);

/* Its google.protobuf.FileOptions, FieldOptions or the like, as a message that the caller releases.
 * A custom option is an extension, named "[full.name]". PBW_ERROR_ARGUMENT for a kind of symbol
 * that has no options. */
PBW_API pbw_status pbw_symbol_options(const pbw_symbol* symbol, pbw_message** options,
                                      pbw_error** error);

/* Writes it as .proto text with its comments. The text of a file compiles to the same descriptor.
 * Control characters are escaped. */
PBW_API pbw_status pbw_symbol_write(const pbw_symbol* symbol, const pbw_sink* sink,
                                    pbw_error** error);

/* Writes it and all that it holds as a line of JSON, with their options and comments. */
PBW_API pbw_status pbw_symbol_write_json(const pbw_symbol* symbol, const pbw_sink* sink,
                                         pbw_error** error);

#endif
