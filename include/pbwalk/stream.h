/* Opening files and record streams, finding out what they hold, and writing them.
 *
 * A file of one message is a stream of one. A stream or a writer belongs to one thread at a time.
 * The messages of a stream are independent of it and of each other: each may outlive the stream and
 * go to any thread. */
#ifndef PBWALK_STREAM_H
#define PBWALK_STREAM_H

#include "pbwalk/format.h"
#include "pbwalk/message.h"

typedef struct pbw_stream pbw_stream;
typedef struct pbw_writer pbw_writer;
typedef struct pbw_catalog pbw_catalog;

typedef enum pbw_compression {
  PBW_COMPRESSION_AUTO = 0,
  PBW_COMPRESSION_NONE = 1,
  PBW_COMPRESSION_GZIP = 2,
  PBW_COMPRESSION_ZLIB = 3,
  PBW_COMPRESSION_ZSTD = 4,
} pbw_compression;

/* The word for a pbw_format, such as "json". AUTO is "auto",
 * and NULL comes after the last, so counting from 0 lists what this library has. */
PBW_API const char* pbw_format_name(int format);
/* The same for a pbw_framing. */
PBW_API const char* pbw_framing_name(int framing);
/* The same for a pbw_compression. */
PBW_API const char* pbw_compression_name(int compression);

/* ---- Opening ---- */

/* Keeps the built-in schemas that opening has loaded, so that each is loaded once for many files,
 * whose messages then share their types. Any number of threads may use one at once, and so may the
 * child of a fork. Give the same
 * `hints` with each use. Streams do not need it once they are open. */
PBW_API pbw_status pbw_catalog_new(pbw_catalog** catalog, pbw_error** error);
/* No call may be using it. Streams and messages keep their schemas. */
PBW_API void pbw_catalog_free(pbw_catalog* catalog);

/* Nothing here needs to outlive the call, except the contexts of `warnings` and `poll`. */
typedef struct pbw_stream_options {
  size_t struct_size;
  /* The messages' type, or else its name or an ending of it. With neither, the type is detected
   * from the name and the content; if several fit, the error lists them. */
  const pbw_type* type;
  const char* type_name;
  const pbw_schema* schema; /* Where to look for the type. Default: the built-in schemas. */
  pbw_catalog* catalog;
  const char* const* hints; /* Paths of hints files, for a schema that opening loads. */
  size_t hint_count;
  const char* const* include; /* More folders to look in for a `# proto-file:` header's file. */
  size_t include_count;
  const char* name; /* For errors and detection. Default: the path. */
  const pbw_limits* limits;
  pbw_warnings warnings;
  pbw_format format;
  pbw_framing framing;
  pbw_compression compression;
  bool no_hints;     /* Messages of a schema that opening loads are read without hints. */
  bool skip_corrupt; /* Validate each record, and pass over a bad one of a stream with a warning. */
  bool ignore_unknown; /* In JSON and text, drop names that the schema lacks. */
  bool no_mapping;     /* Read, never map: a mapped file that is cut short raises SIGBUS. */
  bool no_type;        /* Binary records for pbw_stream_next_bytes only; no schema is loaded. */
  bool salvage;        /* Give what there is of a cut or damaged record, with a warning. */
  bool checked;        /* Fail on a malformed or incomplete record, as pbw_message_parse does. */
  bool may_lack_type;  /* A TFRecord file that fits no type opens with none, and with a warning. */
  /* A call that it stops fails with PBW_ERROR_CANCELLED; after a read, the next one goes on with
   * the same record. With it, a source may stop a call too, by the errno value ECANCELED. */
  pbw_poll poll;
  /* As with pbw_output_protect, for the file and those that belong to it, such as external data. */
  pbw_output* output;
  /* Beside a loaded `schema` or `type`, `hints` is an error, not a warning, and so is `include`. */
  bool strict_hints;
  bool no_checksums; /* Those of TFRecord are not verified. */
  /* What is around each message: "confluent", "k8s", a number of bytes to skip, or "none". Default:
   * "k8s" if the first record has its mark. The first two name each message's type. A type that you
   * give then selects records, and a warning at the end counts the others. */
  const char* envelope;
  /* Infer the type from all the messages, as pbw_run_infer does, which opening then reads. A pipe
   * or a source is first copied to a temporary file. A job infers one type for all its paths. */
  bool no_schema;
  bool allow_missing_imports; /* As in pbw_load_options, for the schema that a header names. */
  /* Only the records that start at byte_range[0] or after, and before byte_range[1], of an
   * uncompressed TFRecord file or buffer. Ranges that tile it read each record once. Records are
   * numbered from the range's first, and offsets remain the file's. */
  uint64_t byte_range[2];
  bool has_byte_range;
  /* Leaves out so many records first. A job counts them over all its files, as it does its limit.
   */
  uint64_t skip;
  /* Then keeps each record with this probability; 0 keeps all. The seed, the record's number and
   * the file's place in a job decide. What is left out is unframed and verified, but not parsed. */
  double sample;
  uint64_t seed;
  /* A folder that links to external tensor data may lead into, as in a download cache. Or NULL. */
  const char* data_root;
  /* With `no_schema`: an edit that is to come. Its strings in capitals become values of each enum
   * that is inferred from text. pbw_run_edit sets it. */
  pbw_bytes expression;
} pbw_stream_options;

/* Opens a file, or a folder that stands for one. Only the start of the content is looked at, so a
 * cut or corrupt file opens, and fails when the fault is read. Fails with PBW_ERROR_DATA for a file
 * of another kind, and with PBW_ERROR_NOT_FOUND if its type cannot be told. */
PBW_API pbw_status pbw_stream_open(const char* path, const pbw_stream_options* options,
                                   pbw_stream** stream, pbw_error** error);
/* Reads from the descriptor's position. It stays yours, and must stay open as long as the stream.
 */
PBW_API pbw_status pbw_stream_open_fd(int fd, const pbw_stream_options* options,
                                      pbw_stream** stream, pbw_error** error);
/* The source's context must live as long as the stream. */
PBW_API pbw_status pbw_stream_open_source(const pbw_source* source,
                                          const pbw_stream_options* options, pbw_stream** stream,
                                          pbw_error** error);
/* With `release` NULL the bytes are copied. Otherwise they are borrowed until `release(context)`,
 * which is called once, on any thread, also if the call fails. */
PBW_API pbw_status pbw_stream_open_memory(const char* data, size_t size,
                                          void (*release)(void* context), void* context,
                                          const pbw_stream_options* options, pbw_stream** stream,
                                          pbw_error** error);
/* Frees the stream. Its messages stay valid, and keep a mapping or borrowed bytes in use. */
PBW_API void pbw_stream_close(pbw_stream* stream);

/* Opens a file that must hold exactly one message. */
PBW_API pbw_status pbw_message_open(const char* path, const pbw_stream_options* options,
                                    pbw_message** message, pbw_error** error);

/* ---- What was opened. Borrowed from the stream. ---- */

/* NULL with `no_type`, and perhaps with `may_lack_type`. */
PBW_API const pbw_type* pbw_stream_type(const pbw_stream* stream);
/* How each message is written. Never AUTO. */
PBW_API pbw_format pbw_stream_format(const pbw_stream* stream);
/* How its messages follow one another. Never AUTO. */
PBW_API pbw_framing pbw_stream_framing(const pbw_stream* stream);
/* How it is compressed. Never AUTO. */
PBW_API pbw_compression pbw_stream_compression(const pbw_stream* stream);
/* The name used in errors, or "". */
PBW_API const char* pbw_stream_name(const pbw_stream* stream);
/* The file that is read (for a folder, the one inside), or NULL if no path was opened. */
PBW_API const char* pbw_stream_path(const pbw_stream* stream);
/* The number of the latest record, counted from 1, bad ones too. */
PBW_API uint64_t pbw_stream_record(const pbw_stream* stream);
/* How many bytes of the input were consumed. */
PBW_API uint64_t pbw_stream_position(const pbw_stream* stream);
/* How many bytes the input has, or 0 if that is not known. */
PBW_API uint64_t pbw_stream_size(const pbw_stream* stream);

/* ---- Reading ---- */

/* The next message, yours to release, or PBW_END. Checksums are verified, but binary content only
 * as far as you read it, unless the stream is `checked`. After a failure, the next call goes on
 * past the bad record, or gives PBW_END if there is no way on. */
PBW_API pbw_status pbw_stream_next(pbw_stream* stream, pbw_message** message, pbw_error** error);
/* The same, as wire bytes that are valid until the next call on the stream. `offset`, which may be
 * NULL, receives where they start in the (inflated) input. */
PBW_API pbw_status pbw_stream_next_bytes(pbw_stream* stream, pbw_bytes* bytes, uint64_t* offset,
                                         pbw_error** error);
/* The stream's one remaining message. PBW_ERROR_DATA if it has none, or more. */
PBW_API pbw_status pbw_stream_only(pbw_stream* stream, pbw_message** message, pbw_error** error);

/* For parallel work: takes the next few hundred kilobytes of records, unparsed and unverified, as a
 * stream of their own, which is yours to close and may go to another thread. It keeps their record
 * numbers and offsets, and sends its warnings to `warnings`, which may be NULL. Ends and fails as
 * pbw_stream_next does. */
PBW_API pbw_status pbw_stream_split(pbw_stream* stream, const pbw_warnings* warnings,
                                    pbw_stream** part, pbw_error** error);

/* ---- Writing ---- */

/* Writes one encoded message with its length and checksums, or its newline. It keeps no state, so
 * threads may frame records at once, each to a sink of its own. A JSON array's brackets come from
 * pbw_writer_sink. */
PBW_API pbw_status pbw_write_record(pbw_framing framing, const char* data, size_t size,
                                    const pbw_sink* sink, pbw_error** error);

typedef struct pbw_writer_options {
  size_t struct_size;
  pbw_format format;           /* Default: JSON for lines, else binary. */
  pbw_framing framing;         /* Default: single, which takes one message. */
  pbw_compression compression; /* Default: none. */
  /* Counts the unknown fields that JSON or text cannot carry, and must outlive the writer. If it is
   * NULL, a message that would lose one is PBW_ERROR_DATA. */
  pbw_losses* losses;
  const pbw_serialize_options* binary; /* For that format. Must outlive the writer, or be NULL. */
  const char* envelope; /* Around each message: "confluent:ID" or "k8s:API_VERSION". Or NULL. */
} pbw_writer_options;

/* Fills in the format, framing and compression that are AUTO, as far as a name such as
 * "shard.jsonl.gz" promises them. */
PBW_API void pbw_writer_options_follow_name(pbw_writer_options* options, const char* path);

/* The sink's context must live as long as the writer. */
PBW_API pbw_status pbw_writer_open(const pbw_sink* sink, const pbw_writer_options* options,
                                   pbw_writer** writer, pbw_error** error);
/* After a failure, a record of a stream was left out whole; a single message may be half written.
 */
PBW_API pbw_status pbw_writer_write(pbw_writer* writer, const pbw_message* message,
                                    pbw_error** error);
/* Writes a message that is already in the writer's format, which for hex and base64 is binary. */
PBW_API pbw_status pbw_writer_write_bytes(pbw_writer* writer, const char* data, size_t size,
                                          pbw_error** error);
/* Takes bytes that are already framed, and does what concerns the whole output, such as compressing
 * it. Borrowed from the writer. */
PBW_API const pbw_sink* pbw_writer_sink(pbw_writer* writer);
/* Hands the sink all that was written so far, as a reader at the end of a pipe needs. */
PBW_API pbw_status pbw_writer_flush(pbw_writer* writer, pbw_error** error);
/* Writes what is left and ends the compressed stream. Frees the writer, also on failure. */
PBW_API pbw_status pbw_writer_finish(pbw_writer* writer, pbw_error** error);
/* Frees the writer and leaves its output unfinished. */
PBW_API void pbw_writer_discard(pbw_writer* writer);

#endif
