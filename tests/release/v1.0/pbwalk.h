/* The headers of release 1.0, joined and without their comments. Never edit them. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define PBW_VERSION "1.0.0"
#ifdef __cplusplus
#define PBW_API extern "C" __attribute__((visibility("default")))
#else
#define PBW_API extern __attribute__((visibility("default")))
#endif
PBW_API const char* pbw_version(void);
typedef enum pbw_status {
  PBW_OK = 0,
  PBW_END = 1,
  PBW_ERROR_MEMORY = 2,
  PBW_ERROR_IO = 3,
  PBW_ERROR_LIMIT = 4,
  PBW_ERROR_SYNTAX = 5,
  PBW_ERROR_SCHEMA = 6,
  PBW_ERROR_DATA = 7,
  PBW_ERROR_NOT_FOUND = 8,
  PBW_ERROR_TYPE = 9,
  PBW_ERROR_RANGE = 10,
  PBW_ERROR_INCOMPLETE = 11,
  PBW_ERROR_QUERY = 12,
  PBW_ERROR_STALE = 13,
  PBW_ERROR_ARGUMENT = 14,
  PBW_ERROR_CANCELLED = 15,
} pbw_status;
PBW_API const char* pbw_status_name(pbw_status status);
typedef struct pbw_error pbw_error;
PBW_API void pbw_error_free(pbw_error* error);
PBW_API const char* pbw_error_text(const pbw_error* error);
PBW_API pbw_status pbw_error_status(const pbw_error* error);
PBW_API const char* pbw_error_message(const pbw_error* error);
PBW_API const char* pbw_error_file(const pbw_error* error);
PBW_API uint64_t pbw_error_line(const pbw_error* error);
PBW_API uint64_t pbw_error_column(const pbw_error* error);
PBW_API int64_t pbw_error_offset(const pbw_error* error);
PBW_API const char* pbw_error_path(const pbw_error* error);
PBW_API uint64_t pbw_error_record(const pbw_error* error);
PBW_API int pbw_error_errno(const pbw_error* error);
PBW_API const pbw_error* pbw_error_next(const pbw_error* error);
PBW_API bool pbw_error_is_note(const pbw_error* error);
typedef struct pbw_limits {
  size_t struct_size;
  uint64_t max_depth;
  uint64_t max_memory;
  uint64_t max_record_size;
  uint64_t max_expansion;
  uint64_t max_elements;
  uint64_t max_steps;
} pbw_limits;
typedef struct pbw_bytes {
  const char* data;
  size_t size;
} pbw_bytes;
typedef enum pbw_format {
  PBW_FORMAT_AUTO = 0,
  PBW_FORMAT_BINARY = 1,
  PBW_FORMAT_JSON = 2,
  PBW_FORMAT_TEXT = 3,
} pbw_format;
typedef enum pbw_framing {
  PBW_FRAMING_AUTO = 0,
  PBW_FRAMING_SINGLE = 1,
  PBW_FRAMING_DELIMITED = 2,
  PBW_FRAMING_TFRECORD = 3,
  PBW_FRAMING_GRPC = 4,
  PBW_FRAMING_LINES = 5,
} pbw_framing;
typedef struct pbw_warnings {
  void (*report)(void* context, const pbw_error* warning);
  void* context;
} pbw_warnings;
typedef struct pbw_sink {
  int (*write)(void* context, const char* data, size_t size);
  void* context;
} pbw_sink;
typedef struct pbw_source {
  int (*read)(void* context, char* data, size_t capacity, size_t* size);
  void* context;
} pbw_source;
typedef struct pbw_buffer {
  char* data;
  size_t size;
  size_t capacity;
} pbw_buffer;
PBW_API int pbw_buffer_write(void* buffer, const char* data, size_t size);
PBW_API void pbw_buffer_free(pbw_buffer* buffer);
PBW_API pbw_status pbw_write_printable(const char* data, size_t size, const pbw_sink* sink,
                                       pbw_error** error);
PBW_API size_t pbw_nearest_name(const char* word, size_t size, const char* const* names,
                                size_t count);
typedef struct pbw_output pbw_output;
PBW_API pbw_status pbw_output_open(const char* path, pbw_output** output, pbw_error** error);
PBW_API const pbw_sink* pbw_output_sink(pbw_output* output);
PBW_API pbw_status pbw_output_commit(pbw_output* output, pbw_error** error);
PBW_API void pbw_output_discard(pbw_output* output);
typedef struct pbw_schema pbw_schema;
typedef struct pbw_type pbw_type;
typedef struct pbw_field pbw_field;
typedef struct pbw_oneof pbw_oneof;
typedef struct pbw_enum pbw_enum;
typedef enum pbw_field_type {
  PBW_TYPE_DOUBLE = 1,
  PBW_TYPE_FLOAT = 2,
  PBW_TYPE_INT64 = 3,
  PBW_TYPE_UINT64 = 4,
  PBW_TYPE_INT32 = 5,
  PBW_TYPE_FIXED64 = 6,
  PBW_TYPE_FIXED32 = 7,
  PBW_TYPE_BOOL = 8,
  PBW_TYPE_STRING = 9,
  PBW_TYPE_GROUP = 10,
  PBW_TYPE_MESSAGE = 11,
  PBW_TYPE_BYTES = 12,
  PBW_TYPE_UINT32 = 13,
  PBW_TYPE_ENUM = 14,
  PBW_TYPE_SFIXED32 = 15,
  PBW_TYPE_SFIXED64 = 16,
  PBW_TYPE_SINT32 = 17,
  PBW_TYPE_SINT64 = 18,
} pbw_field_type;
PBW_API const char* pbw_field_type_name(pbw_field_type type);
typedef enum pbw_kind {
  PBW_KIND_NULL = 0,
  PBW_KIND_BOOL = 1,
  PBW_KIND_INT = 2,
  PBW_KIND_UINT = 3,
  PBW_KIND_FLOAT = 4,
  PBW_KIND_DOUBLE = 5,
  PBW_KIND_ENUM = 6,
  PBW_KIND_STRING = 7,
  PBW_KIND_BYTES = 8,
  PBW_KIND_MESSAGE = 9,
  PBW_KIND_LIST = 10,
  PBW_KIND_MAP = 11,
} pbw_kind;
PBW_API pbw_schema* pbw_schema_retain(const pbw_schema* schema);
PBW_API void pbw_schema_release(pbw_schema* schema);
PBW_API pbw_status pbw_schema_find_type(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_type** type, pbw_error** error);
PBW_API pbw_status pbw_schema_find_enum(const pbw_schema* schema, const char* name, size_t size,
                                        const pbw_enum** enumeration, pbw_error** error);
PBW_API size_t pbw_schema_type_count(const pbw_schema* schema);
PBW_API const pbw_type* pbw_schema_type(const pbw_schema* schema, size_t index);
PBW_API size_t pbw_schema_enum_count(const pbw_schema* schema);
PBW_API const pbw_enum* pbw_schema_enum(const pbw_schema* schema, size_t index);
PBW_API const pbw_schema* pbw_type_schema(const pbw_type* type);
PBW_API const char* pbw_type_name(const pbw_type* type);
PBW_API const char* pbw_type_full_name(const pbw_type* type);
PBW_API bool pbw_type_is_map_entry(const pbw_type* type);
PBW_API size_t pbw_type_field_count(const pbw_type* type);
PBW_API const pbw_field* pbw_type_field(const pbw_type* type, size_t index);
PBW_API size_t pbw_type_extension_count(const pbw_type* type);
PBW_API const pbw_field* pbw_type_extension(const pbw_type* type, size_t index);
PBW_API pbw_status pbw_type_find_field(const pbw_type* type, const char* name, size_t size,
                                       const pbw_field** field, pbw_error** error);
PBW_API const pbw_field* pbw_type_field_by_name(const pbw_type* type, const char* name,
                                                size_t size);
PBW_API const pbw_field* pbw_type_field_by_json_name(const pbw_type* type, const char* name,
                                                     size_t size);
PBW_API const pbw_field* pbw_type_field_by_number(const pbw_type* type, uint32_t number);
PBW_API size_t pbw_type_oneof_count(const pbw_type* type);
PBW_API const pbw_oneof* pbw_type_oneof(const pbw_type* type, size_t index);
PBW_API pbw_status pbw_type_find_oneof(const pbw_type* type, const char* name, size_t size,
                                       const pbw_oneof** oneof, pbw_error** error);
PBW_API const char* pbw_field_name(const pbw_field* field);
PBW_API const char* pbw_field_full_name(const pbw_field* field);
PBW_API const char* pbw_field_json_name(const pbw_field* field);
PBW_API uint32_t pbw_field_number(const pbw_field* field);
PBW_API pbw_field_type pbw_field_declared_type(const pbw_field* field);
PBW_API pbw_kind pbw_field_kind(const pbw_field* field);
PBW_API pbw_kind pbw_field_element_kind(const pbw_field* field);
PBW_API bool pbw_field_has_presence(const pbw_field* field);
PBW_API bool pbw_field_is_required(const pbw_field* field);
PBW_API bool pbw_field_is_packed(const pbw_field* field);
PBW_API bool pbw_field_is_extension(const pbw_field* field);
PBW_API const pbw_type* pbw_field_parent(const pbw_field* field);
PBW_API const pbw_type* pbw_field_message_type(const pbw_field* field);
PBW_API const pbw_enum* pbw_field_enum(const pbw_field* field);
PBW_API const pbw_oneof* pbw_field_oneof(const pbw_field* field);
PBW_API const char* pbw_oneof_name(const pbw_oneof* oneof);
PBW_API const pbw_type* pbw_oneof_parent(const pbw_oneof* oneof);
PBW_API size_t pbw_oneof_field_count(const pbw_oneof* oneof);
PBW_API const pbw_field* pbw_oneof_field(const pbw_oneof* oneof, size_t index);
typedef struct pbw_enum_value {
  const pbw_enum* enumeration;
  const char* name;
  size_t name_size;
  int32_t number;
  int32_t index;
} pbw_enum_value;
PBW_API const pbw_schema* pbw_enum_schema(const pbw_enum* enumeration);
PBW_API const char* pbw_enum_name(const pbw_enum* enumeration);
PBW_API const char* pbw_enum_full_name(const pbw_enum* enumeration);
PBW_API bool pbw_enum_is_closed(const pbw_enum* enumeration);
PBW_API size_t pbw_enum_value_count(const pbw_enum* enumeration);
PBW_API const pbw_enum_value* pbw_enum_value_at(const pbw_enum* enumeration, size_t index);
PBW_API const pbw_enum_value* pbw_enum_from_name(const pbw_enum* enumeration, const char* name,
                                                 size_t size);
PBW_API pbw_status pbw_enum_find_value(const pbw_enum* enumeration, const char* name, size_t size,
                                       const pbw_enum_value** value, pbw_error** error);
PBW_API const pbw_enum_value* pbw_enum_for_number(const pbw_enum* enumeration, int32_t number);
PBW_API void pbw_enum_from_value(const pbw_enum* enumeration, int32_t number,
                                 pbw_enum_value* value);
typedef struct pbw_message pbw_message;
PBW_API const char* pbw_field_key(const pbw_field* field);
typedef struct pbw_value {
  pbw_kind kind;
  int64_t integer;
  uint64_t unsigned_integer;
  double real;
  const char* data;
  size_t size;
  const pbw_enum* enumeration;
  const pbw_field* field;
  pbw_message* message;
} pbw_value;
PBW_API pbw_status pbw_message_new(const pbw_type* type, const pbw_limits* limits,
                                   pbw_message** message, pbw_error** error);
typedef enum pbw_parse_mode {
  PBW_PARSE_CHECKED = 0,
  PBW_PARSE_LAZY = 1,
  PBW_PARSE_TREE = 2,
} pbw_parse_mode;
typedef struct pbw_parse_options {
  size_t struct_size;
  pbw_parse_mode mode;
  bool partial;
  const char* name;
  const pbw_limits* limits;
  void (*release)(void* context);
  void* context;
} pbw_parse_options;
PBW_API pbw_status pbw_message_parse(const pbw_type* type, const char* data, size_t size,
                                     const pbw_parse_options* options, pbw_message** message,
                                     pbw_error** error);
PBW_API pbw_status pbw_message_clone(const pbw_message* message, pbw_message** clone,
                                     pbw_error** error);
PBW_API pbw_status pbw_message_with_hints(const pbw_message* message, bool use_hints,
                                          pbw_message** handle, pbw_error** error);
PBW_API pbw_message* pbw_message_retain(const pbw_message* message);
PBW_API void pbw_message_release(pbw_message* message);
PBW_API const pbw_type* pbw_message_type(const pbw_message* message);
PBW_API pbw_status pbw_message_has(const pbw_message* message, const char* name, bool* has,
                                   pbw_error** error);
PBW_API pbw_status pbw_message_get(const pbw_message* message, const char* name, pbw_value* value,
                                   pbw_error** error);
PBW_API pbw_status pbw_message_which(const pbw_message* message, const char* oneof,
                                     const pbw_field** field, pbw_error** error);
PBW_API pbw_status pbw_message_fields(const pbw_message* message, const pbw_field** fields,
                                      size_t capacity, size_t* count, pbw_error** error);
PBW_API pbw_status pbw_message_unknown(const pbw_message* message, const pbw_sink* sink,
                                       pbw_error** error);
PBW_API pbw_status pbw_message_count(const pbw_message* message, const char* name, size_t* count,
                                     pbw_error** error);
PBW_API pbw_status pbw_message_get_at(const pbw_message* message, const char* name, int64_t index,
                                      pbw_value* value, pbw_error** error);
PBW_API pbw_field_type pbw_field_number_type(const pbw_field* field);
PBW_API size_t pbw_field_number_size(const pbw_field* field);
PBW_API pbw_status pbw_message_get_numbers(const pbw_message* message, const char* name,
                                           void* array, pbw_field_type element_type,
                                           size_t capacity, size_t* count, pbw_error** error);
PBW_API pbw_status pbw_message_borrow_numbers(const pbw_message* message, const char* name,
                                              pbw_bytes* bytes, pbw_error** error);
PBW_API pbw_status pbw_message_lookup(const pbw_message* message, const char* name,
                                      const pbw_value* key, pbw_value* value, pbw_error** error);
typedef struct pbw_iterator pbw_iterator;
PBW_API pbw_status pbw_message_iterate(const pbw_message* message, const char* name,
                                       pbw_iterator** iterator, pbw_error** error);
PBW_API pbw_status pbw_iterator_next(pbw_iterator* iterator, pbw_value* key, pbw_value* value,
                                     pbw_error** error);
PBW_API void pbw_iterator_free(pbw_iterator* iterator);
PBW_API pbw_status pbw_message_unpack(const pbw_message* any, const pbw_type* type,
                                      pbw_message** content, pbw_error** error);
PBW_API pbw_status pbw_message_equals(const pbw_message* a, const pbw_message* b, bool* equal,
                                      pbw_error** error);
PBW_API pbw_status pbw_message_hash(const pbw_message* message, uint64_t* hash, pbw_error** error);
PBW_API pbw_status pbw_message_is_initialized(const pbw_message* message, const pbw_sink* missing,
                                              bool* is_initialized, pbw_error** error);
typedef struct pbw_serialize_options {
  size_t struct_size;
  bool partial;
  bool deterministic;
} pbw_serialize_options;
PBW_API pbw_status pbw_message_serialize(const pbw_message* message,
                                         const pbw_serialize_options* options, const pbw_sink* sink,
                                         pbw_error** error);
PBW_API pbw_status pbw_message_byte_size(const pbw_message* message,
                                         const pbw_serialize_options* options, uint64_t* size,
                                         pbw_error** error);
#ifndef __cplusplus
#include <string.h>
#define PBW_BOOL(b) (&(pbw_value){.kind = PBW_KIND_BOOL, .integer = (b)})
#define PBW_INT(i) (&(pbw_value){.kind = PBW_KIND_INT, .integer = (i)})
#define PBW_UINT(u) (&(pbw_value){.kind = PBW_KIND_UINT, .unsigned_integer = (u)})
#define PBW_DOUBLE(d) (&(pbw_value){.kind = PBW_KIND_DOUBLE, .real = (d)})
#define PBW_STRING(s) (&(pbw_value){.kind = PBW_KIND_STRING, .data = (s), .size = strlen(s)})
#define PBW_BYTES(d, n) (&(pbw_value){.kind = PBW_KIND_BYTES, .data = (d), .size = (n)})
#define PBW_MESSAGE(m) (&(pbw_value){.kind = PBW_KIND_MESSAGE, .message = (m)})
#endif
PBW_API pbw_status pbw_message_decode(pbw_message* message, pbw_error** error);
PBW_API pbw_status pbw_message_set(pbw_message* message, const char* name, const pbw_value* value,
                                   pbw_error** error);
PBW_API pbw_status pbw_message_mutable(pbw_message* message, const char* name, pbw_message** child,
                                       pbw_error** error);
PBW_API pbw_status pbw_message_clear_field(pbw_message* message, const char* name,
                                           pbw_error** error);
PBW_API pbw_status pbw_message_clear_oneof(pbw_message* message, const char* oneof,
                                           pbw_error** error);
PBW_API pbw_status pbw_message_set_at(pbw_message* message, const char* name, int64_t index,
                                      const pbw_value* value, pbw_error** error);
PBW_API pbw_status pbw_message_add(pbw_message* message, const char* name, const pbw_value* value,
                                   pbw_error** error);
PBW_API pbw_status pbw_message_add_all(pbw_message* message, const char* name,
                                       const pbw_value* values, size_t count, pbw_error** error);
PBW_API pbw_status pbw_message_add_numbers(pbw_message* message, const char* name,
                                           const void* array, pbw_field_type element_type,
                                           size_t count, pbw_error** error);
PBW_API pbw_status pbw_message_add_message(pbw_message* message, const char* name,
                                           pbw_message** child, pbw_error** error);
PBW_API pbw_status pbw_message_remove(pbw_message* message, const char* name, int64_t index,
                                      pbw_error** error);
PBW_API pbw_status pbw_message_splice(pbw_message* message, const char* name, size_t start,
                                      size_t removed, const pbw_value* values, size_t count,
                                      pbw_error** error);
PBW_API pbw_status pbw_message_put(pbw_message* message, const char* name, const pbw_value* key,
                                   const pbw_value* value, pbw_error** error);
PBW_API pbw_status pbw_message_put_all(pbw_message* message, const char* name,
                                       const pbw_value* keys, const pbw_value* values, size_t count,
                                       bool replace, pbw_error** error);
PBW_API pbw_status pbw_message_put_message(pbw_message* message, const char* name,
                                           const pbw_value* key, pbw_message** child,
                                           pbw_error** error);
PBW_API pbw_status pbw_message_delete(pbw_message* message, const char* name, const pbw_value* key,
                                      bool* was_present, pbw_error** error);
PBW_API pbw_status pbw_message_clear(pbw_message* message, pbw_error** error);
PBW_API pbw_status pbw_message_merge(pbw_message* message, const pbw_message* other,
                                     pbw_error** error);
PBW_API pbw_status pbw_message_merge_bytes(pbw_message* message, const char* data, size_t size,
                                           pbw_error** error);
PBW_API pbw_status pbw_message_set_unknown(pbw_message* message, const char* data, size_t size,
                                           pbw_error** error);
PBW_API pbw_status pbw_message_merge_unknown(pbw_message* message, const char* data, size_t size,
                                             pbw_error** error);
PBW_API pbw_status pbw_message_discard_unknown(pbw_message* message, pbw_error** error);
PBW_API pbw_status pbw_message_pack(pbw_message* any, const pbw_message* content,
                                    const char* url_prefix, pbw_error** error);
typedef struct pbw_message pbw_message;
typedef struct pbw_losses {
  uint64_t count;
  uint64_t first_record;
  char first_path[256];
  uint64_t unresolved_count;
} pbw_losses;
typedef struct pbw_json_write_options {
  size_t struct_size;
  uint32_t indent;
  bool colour;
  bool schema_names;
  bool defaults;
  bool enums_as_numbers;
  pbw_losses* losses;
} pbw_json_write_options;
PBW_API pbw_status pbw_message_write_json(const pbw_message* message,
                                          const pbw_json_write_options* options,
                                          const pbw_sink* sink, pbw_error** error);
typedef struct pbw_text_write_options {
  size_t struct_size;
  bool omit_unknown;
  pbw_losses* losses;
} pbw_text_write_options;
PBW_API pbw_status pbw_message_write_text(const pbw_message* message,
                                          const pbw_text_write_options* options,
                                          const pbw_sink* sink, pbw_error** error);
typedef struct pbw_raw_options {
  size_t struct_size;
  const pbw_limits* limits;
  const char* name;
  uint64_t offset;
  uint64_t record;
} pbw_raw_options;
PBW_API pbw_status pbw_bytes_write_raw(const char* data, size_t size,
                                       const pbw_raw_options* options, const pbw_sink* sink,
                                       pbw_error** error);
typedef struct pbw_text_parse_options {
  size_t struct_size;
  const char* name;
  const pbw_limits* limits;
  bool ignore_unknown;
  bool partial;
} pbw_text_parse_options;
PBW_API pbw_status pbw_message_parse_json(const pbw_type* type, const char* data, size_t size,
                                          const pbw_text_parse_options* options,
                                          pbw_message** message, pbw_error** error);
PBW_API pbw_status pbw_message_parse_text(const pbw_type* type, const char* data, size_t size,
                                          const pbw_text_parse_options* options,
                                          pbw_message** message, pbw_error** error);
typedef struct pbw_stream pbw_stream;
typedef struct pbw_writer pbw_writer;
typedef struct pbw_catalog pbw_catalog;
typedef enum pbw_compression {
  PBW_COMPRESSION_AUTO = 0,
  PBW_COMPRESSION_NONE = 1,
  PBW_COMPRESSION_GZIP = 2,
  PBW_COMPRESSION_ZLIB = 3,
} pbw_compression;
PBW_API pbw_status pbw_catalog_new(pbw_catalog** catalog, pbw_error** error);
PBW_API void pbw_catalog_free(pbw_catalog* catalog);
typedef struct pbw_stream_options {
  size_t struct_size;
  const pbw_type* type;
  const char* type_name;
  const pbw_schema* schema;
  pbw_catalog* catalog;
  const char* const* hints;
  size_t hint_count;
  const char* const* include;
  size_t include_count;
  const char* name;
  const pbw_limits* limits;
  pbw_warnings warnings;
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
  bool no_hints;
  bool skip_corrupt;
  bool ignore_unknown;
  bool no_mapping;
  bool no_type;
  bool salvage;
  bool checked;
  bool may_lack_type;
} pbw_stream_options;
PBW_API pbw_status pbw_stream_open(const char* path, const pbw_stream_options* options,
                                   pbw_stream** stream, pbw_error** error);
PBW_API pbw_status pbw_stream_open_fd(int fd, const pbw_stream_options* options,
                                      pbw_stream** stream, pbw_error** error);
PBW_API pbw_status pbw_stream_open_source(const pbw_source* source,
                                          const pbw_stream_options* options, pbw_stream** stream,
                                          pbw_error** error);
PBW_API pbw_status pbw_stream_open_memory(const char* data, size_t size,
                                          void (*release)(void* context), void* context,
                                          const pbw_stream_options* options, pbw_stream** stream,
                                          pbw_error** error);
PBW_API void pbw_stream_close(pbw_stream* stream);
PBW_API pbw_status pbw_message_open(const char* path, const pbw_stream_options* options,
                                    pbw_message** message, pbw_error** error);
PBW_API const pbw_type* pbw_stream_type(const pbw_stream* stream);
PBW_API pbw_format pbw_stream_format(const pbw_stream* stream);
PBW_API pbw_framing pbw_stream_framing(const pbw_stream* stream);
PBW_API pbw_compression pbw_stream_compression(const pbw_stream* stream);
PBW_API const char* pbw_stream_name(const pbw_stream* stream);
PBW_API const char* pbw_stream_path(const pbw_stream* stream);
PBW_API uint64_t pbw_stream_record(const pbw_stream* stream);
PBW_API uint64_t pbw_stream_position(const pbw_stream* stream);
PBW_API uint64_t pbw_stream_size(const pbw_stream* stream);
PBW_API pbw_status pbw_stream_next(pbw_stream* stream, pbw_message** message, pbw_error** error);
PBW_API pbw_status pbw_stream_next_bytes(pbw_stream* stream, pbw_bytes* bytes, uint64_t* offset,
                                         pbw_error** error);
PBW_API pbw_status pbw_stream_only(pbw_stream* stream, pbw_message** message, pbw_error** error);
PBW_API pbw_status pbw_stream_split(pbw_stream* stream, const pbw_warnings* warnings,
                                    pbw_stream** part, pbw_error** error);
PBW_API pbw_status pbw_write_record(pbw_framing framing, const char* data, size_t size,
                                    const pbw_sink* sink, pbw_error** error);
typedef struct pbw_writer_options {
  size_t struct_size;
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
  pbw_losses* losses;
  const pbw_serialize_options* binary;
} pbw_writer_options;
PBW_API void pbw_writer_options_follow_name(pbw_writer_options* options, const char* path);
PBW_API pbw_status pbw_writer_open(const pbw_sink* sink, const pbw_writer_options* options,
                                   pbw_writer** writer, pbw_error** error);
PBW_API pbw_status pbw_writer_write(pbw_writer* writer, const pbw_message* message,
                                    pbw_error** error);
PBW_API pbw_status pbw_writer_write_bytes(pbw_writer* writer, const char* data, size_t size,
                                          pbw_error** error);
PBW_API const pbw_sink* pbw_writer_sink(pbw_writer* writer);
PBW_API pbw_status pbw_writer_flush(pbw_writer* writer, pbw_error** error);
PBW_API pbw_status pbw_writer_finish(pbw_writer* writer, pbw_error** error);
PBW_API void pbw_writer_discard(pbw_writer* writer);
typedef struct pbw_remark {
  uint64_t count;
  uint64_t record;
  int64_t offset;
  uint32_t number;
  char path[256];
} pbw_remark;
typedef struct pbw_check_report {
  uint64_t messages;
  uint64_t faults;
  pbw_remark unknown;
  pbw_remark not_text;
  pbw_remark lacking;
} pbw_check_report;
PBW_API pbw_status pbw_message_check(const pbw_message* message, pbw_check_report* report,
                                     pbw_error** error);
PBW_API pbw_status pbw_stream_check(pbw_stream* stream, uint64_t limit, const pbw_warnings* faults,
                                    pbw_check_report* report, pbw_error** error);
typedef struct pbw_schema_change {
  const char* change;
  const char* kind;
  const char* name;
  const char* detail;
  bool breaks_wire;
  bool breaks_json;
  bool breaks_text;
} pbw_schema_change;
typedef struct pbw_schema_changes pbw_schema_changes;
PBW_API pbw_status pbw_schema_compare(const pbw_schema* old_schema, const pbw_schema* new_schema,
                                      const pbw_limits* limits, pbw_schema_changes** changes,
                                      pbw_error** error);
PBW_API void pbw_schema_changes_free(pbw_schema_changes* changes);
PBW_API const pbw_schema_change* pbw_schema_changes_at(const pbw_schema_changes* changes,
                                                       size_t index);
PBW_API pbw_status pbw_schema_changes_write(const pbw_schema_changes* changes, bool as_json,
                                            const pbw_sink* sink, pbw_error** error);
typedef struct pbw_show_options {
  size_t struct_size;
  const char* title;
  uint32_t width;
  bool full;
  bool colour;
  bool no_hints;
  bool salvage;
} pbw_show_options;
PBW_API pbw_status pbw_message_show(const pbw_message* message, const pbw_show_options* options,
                                    const pbw_sink* sink, uint64_t* damage_count,
                                    pbw_error** error);
typedef struct pbw_diff_options {
  size_t struct_size;
  const char* const* keys;
  size_t key_count;
  const char* const* ignore;
  size_t ignore_count;
  double tolerance;
  double relative_tolerance;
  uint64_t max_records;
  const pbw_limits* limits;
  pbw_warnings warnings;
  bool json;
  bool full;
  bool colour;
  bool no_hints;
} pbw_diff_options;
PBW_API pbw_status pbw_message_diff(const pbw_message* a, const pbw_message* b,
                                    const pbw_diff_options* options, const pbw_sink* sink,
                                    uint64_t* count, pbw_error** error);
PBW_API pbw_status pbw_stream_diff(pbw_stream* a, pbw_stream* b, const pbw_diff_options* options,
                                   const pbw_sink* sink, uint64_t* count, pbw_error** error);
typedef struct pbw_sizes pbw_sizes;
typedef struct pbw_measure_options {
  size_t struct_size;
  uint32_t largest_count;
  uint64_t max_records;
  const pbw_limits* limits;
  bool no_hints;
} pbw_measure_options;
PBW_API pbw_status pbw_message_measure(const pbw_message* message,
                                       const pbw_measure_options* options, pbw_sizes** sizes,
                                       pbw_error** error);
PBW_API pbw_status pbw_stream_measure(pbw_stream* stream, const pbw_measure_options* options,
                                      pbw_sizes** sizes, pbw_error** error);
PBW_API void pbw_sizes_free(pbw_sizes* sizes);
typedef enum pbw_sizes_form {
  PBW_SIZES_TABLE = 0,
  PBW_SIZES_JSON = 1,
  PBW_SIZES_SVG = 2,
} pbw_sizes_form;
typedef struct pbw_sizes_write_options {
  size_t struct_size;
  pbw_sizes_form form;
  uint32_t depth;
  bool colour;
} pbw_sizes_write_options;
PBW_API pbw_status pbw_sizes_write(const pbw_sizes* sizes, const pbw_sizes_write_options* options,
                                   const pbw_sink* sink, pbw_error** error);
typedef struct pbw_memory_file {
  const char* name;
  pbw_bytes content;
} pbw_memory_file;
typedef struct pbw_importer {
  int (*find)(void* context, const char* name, pbw_bytes* content);
  void* context;
} pbw_importer;
typedef struct pbw_load_options {
  size_t struct_size;
  const char* const* include;
  size_t include_count;
  const pbw_memory_file* sources;
  size_t source_count;
  pbw_importer importer;
  const pbw_limits* limits;
  const char* const* hints;
  size_t hint_count;
  bool no_hints;
  pbw_warnings warnings;
} pbw_load_options;
PBW_API pbw_status pbw_schema_load(const char* const* paths, size_t count,
                                   const pbw_load_options* options, pbw_schema** schema,
                                   pbw_error** error);
PBW_API pbw_status pbw_schema_load_set(const char* data, size_t size,
                                       const pbw_load_options* options, pbw_schema** schema,
                                       pbw_error** error);
PBW_API pbw_status pbw_schema_builtin(const char* bundle, pbw_schema** schema, pbw_error** error);
PBW_API pbw_status pbw_schema_builtin_with(const char* bundle, const pbw_load_options* options,
                                           pbw_schema** schema, pbw_error** error);
PBW_API const char* pbw_schema_builtin_name(size_t index);
PBW_API pbw_status pbw_schema_serialize(const pbw_schema* schema, const pbw_sink* sink,
                                        pbw_error** error);
typedef struct pbw_compile_options {
  size_t struct_size;
  const pbw_load_options* load;
  bool include_imports;
  bool include_source_info;
  bool retain_options;
  const char* const* descriptor_set_in;
  size_t descriptor_set_in_count;
} pbw_compile_options;
PBW_API pbw_status pbw_compile(const char* const* paths, size_t count,
                               const pbw_compile_options* options, const pbw_sink* sink,
                               pbw_error** error);
typedef struct pbw_message pbw_message;
typedef struct pbw_stream pbw_stream;
typedef struct pbw_value pbw_value;
typedef struct pbw_query pbw_query;
typedef struct pbw_results pbw_results;
typedef struct pbw_argument {
  const char* name;
  const char* data;
  size_t size;
  bool is_json;
} pbw_argument;
typedef struct pbw_query_options {
  size_t struct_size;
  const char* name;
  const pbw_argument* arguments;
  size_t argument_count;
  const pbw_limits* limits;
  bool no_hints;
  bool null_input;
  bool is_edit;
} pbw_query_options;
PBW_API pbw_status pbw_query_compile(const pbw_type* type, const char* text, size_t size,
                                     const pbw_query_options* options, pbw_query** query,
                                     pbw_error** error);
PBW_API pbw_query* pbw_query_retain(const pbw_query* query);
PBW_API void pbw_query_release(pbw_query* query);
PBW_API bool pbw_query_reads_inputs(const pbw_query* query);
PBW_API const char* pbw_type_summary(const pbw_type* type);
PBW_API pbw_status pbw_results_new(const pbw_query* query, pbw_results** results,
                                   pbw_error** error);
PBW_API void pbw_results_free(pbw_results* results);
typedef struct pbw_inputs {
  pbw_status (*next)(void* context, pbw_message** message, pbw_error** error);
  void* context;
} pbw_inputs;
PBW_API void pbw_results_set_inputs(pbw_results* results, const pbw_inputs* inputs);
PBW_API void pbw_results_set_stream(pbw_results* results, pbw_stream* stream);
PBW_API void pbw_results_set_poll(pbw_results* results, bool (*should_stop)(void* context),
                                  void* context);
PBW_API pbw_status pbw_results_start(pbw_results* results, const pbw_message* message,
                                     pbw_error** error);
PBW_API pbw_status pbw_results_next(pbw_results* results, pbw_error** error);
PBW_API pbw_kind pbw_results_kind(const pbw_results* results);
PBW_API bool pbw_results_is_true(const pbw_results* results);
PBW_API pbw_status pbw_results_read(pbw_results* results, pbw_value* value, pbw_message** message,
                                    pbw_error** error);
typedef struct pbw_print_options {
  size_t struct_size;
  pbw_format format;
  uint32_t indent;
  bool use_tabs;
  bool sort_keys;
  bool colour;
  bool raw;
  bool printable;
  bool no_newline;
} pbw_print_options;
PBW_API pbw_status pbw_results_print(pbw_results* results, const pbw_print_options* options,
                                     const pbw_sink* sink, pbw_error** error);
PBW_API pbw_status pbw_results_print_all(pbw_results* results, const pbw_print_options* options,
                                         const pbw_sink* sink, pbw_error** error);
typedef struct pbw_edit_report {
  uint64_t matched;
  uint64_t changed;
  uint64_t dropped;
  uint64_t kept;
} pbw_edit_report;
PBW_API pbw_status pbw_results_edit(pbw_results* results, const pbw_message* message,
                                    const pbw_sink* sink, pbw_edit_report* report,
                                    pbw_error** error);
PBW_API pbw_status pbw_message_edit(const pbw_message* message, const pbw_query* query,
                                    pbw_message** edited, pbw_edit_report* report,
                                    pbw_error** error);
typedef struct pbw_edit_options {
  size_t struct_size;
  const char* output_path;
  pbw_warnings warnings;
  bool drop_comments;
  bool has_max_records;
  uint64_t max_records;
} pbw_edit_options;
PBW_API pbw_status pbw_stream_edit(pbw_stream* stream, const pbw_query* query,
                                   const pbw_edit_options* options, const pbw_sink* sink,
                                   pbw_edit_report* report, pbw_error** error);
PBW_API void pbw_schema_descriptor_set(const pbw_schema* schema, pbw_bytes* set);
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
  PBW_SYMBOL_IMPORT = 9,
  PBW_SYMBOL_EXTENSION_RANGE = 10,
  PBW_SYMBOL_RESERVED_RANGE = 11,
  PBW_SYMBOL_RESERVED_NAME = 12,
} pbw_symbol_kind;
PBW_API const char* pbw_symbol_kind_name(pbw_symbol_kind kind);
typedef struct pbw_symbol pbw_symbol;
struct pbw_symbol {
  pbw_symbol_kind kind;
  const char* name;
  const char* full_name;
  const pbw_symbol* file;
  const pbw_symbol* parent;
  const pbw_symbol* first_child;
  const pbw_symbol* next;
  pbw_bytes leading_comment;
  pbw_bytes trailing_comment;
  const pbw_bytes* detached_comments;
  size_t detached_comment_count;
  uint32_t line;
  pbw_bytes descriptor;
  const char* package;
  const char* syntax;
  const char* import_kind;
  const pbw_type* type;
  const pbw_field* field;
  const pbw_oneof* oneof;
  const pbw_enum* enumeration;
  int32_t number;
  int32_t last_number;
  const pbw_type* request;
  const pbw_type* response;
  bool request_streams;
  bool response_streams;
};
typedef struct pbw_outline pbw_outline;
PBW_API pbw_status pbw_outline_new(const pbw_schema* schema, pbw_outline** outline,
                                   pbw_error** error);
PBW_API pbw_outline* pbw_outline_retain(const pbw_outline* outline);
PBW_API void pbw_outline_release(pbw_outline* outline);
PBW_API const pbw_symbol* pbw_outline_first_file(const pbw_outline* outline);
PBW_API const pbw_symbol* pbw_symbol_walk(const pbw_symbol* symbol);
PBW_API pbw_status pbw_outline_find(const pbw_outline* outline, const char* name, size_t size,
                                    const pbw_symbol** symbol, pbw_error** error);
PBW_API pbw_status pbw_symbol_options(const pbw_symbol* symbol, pbw_message** options,
                                      pbw_error** error);
PBW_API pbw_status pbw_symbol_write(const pbw_symbol* symbol, const pbw_sink* sink,
                                    pbw_error** error);
struct pbw_message;
typedef enum pbw_element_type {
  PBW_ELEMENT_BOOL = 1,
  PBW_ELEMENT_STRING = 2,
  PBW_ELEMENT_INT2 = 3,
  PBW_ELEMENT_INT4 = 4,
  PBW_ELEMENT_INT8 = 5,
  PBW_ELEMENT_INT16 = 6,
  PBW_ELEMENT_INT32 = 7,
  PBW_ELEMENT_INT64 = 8,
  PBW_ELEMENT_UINT2 = 9,
  PBW_ELEMENT_UINT4 = 10,
  PBW_ELEMENT_UINT8 = 11,
  PBW_ELEMENT_UINT16 = 12,
  PBW_ELEMENT_UINT32 = 13,
  PBW_ELEMENT_UINT64 = 14,
  PBW_ELEMENT_FLOAT16 = 15,
  PBW_ELEMENT_FLOAT32 = 16,
  PBW_ELEMENT_FLOAT64 = 17,
  PBW_ELEMENT_COMPLEX64 = 18,
  PBW_ELEMENT_COMPLEX128 = 19,
  PBW_ELEMENT_BFLOAT16 = 20,
  PBW_ELEMENT_FLOAT8_E4M3FN = 21,
  PBW_ELEMENT_FLOAT8_E4M3FNUZ = 22,
  PBW_ELEMENT_FLOAT8_E4M3B11FNUZ = 23,
  PBW_ELEMENT_FLOAT8_E5M2 = 24,
  PBW_ELEMENT_FLOAT8_E5M2FNUZ = 25,
  PBW_ELEMENT_FLOAT8_E8M0FNU = 26,
  PBW_ELEMENT_FLOAT4_E2M1FN = 27,
} pbw_element_type;
PBW_API const char* pbw_element_type_name(pbw_element_type type);
PBW_API pbw_element_type pbw_element_type_widened(pbw_element_type type);
PBW_API size_t pbw_element_type_widened_size(pbw_element_type type);
typedef struct pbw_tensor pbw_tensor;
PBW_API bool pbw_type_is_tensor(const pbw_type* type);
PBW_API pbw_status pbw_tensor_open(const struct pbw_message* message, pbw_tensor** tensor,
                                   pbw_error** error);
PBW_API void pbw_tensor_free(pbw_tensor* tensor);
PBW_API pbw_element_type pbw_tensor_element_type(const pbw_tensor* tensor);
PBW_API const char* pbw_tensor_type_name(const pbw_tensor* tensor);
PBW_API size_t pbw_tensor_rank(const pbw_tensor* tensor);
PBW_API const uint64_t* pbw_tensor_shape(const pbw_tensor* tensor);
PBW_API uint64_t pbw_tensor_count(const pbw_tensor* tensor);
PBW_API pbw_status pbw_tensor_data(const pbw_tensor* tensor, pbw_bytes* data, pbw_error** error);
PBW_API pbw_status pbw_tensor_read(pbw_tensor* tensor, void* elements, size_t capacity,
                                   size_t* count, pbw_error** error);
PBW_API pbw_status pbw_message_check_external_data(const struct pbw_message* message,
                                                   const char* path, const pbw_warnings* warnings,
                                                   pbw_error** error);
