// The inside of a pbw_stream, for the files that open, read and check one.
#ifndef ENGINE_RECORDS_STREAM_H
#define ENGINE_RECORDS_STREAM_H

#include "engine/base/file.h"
#include "engine/base/stamp.h"
#include "engine/envelope/codec.h"
#include "engine/envelope/framer.h"
#include "engine/format/formats.h"
#include "engine/message/document.h"
#include "engine/records/sniff.h"
#include "pbwalk/load.h"

// What a part shares with the stream that it was split from.
typedef struct pbw_stream_traits {
  pbw_chunk* names;  // Holds what the pointers below point to. An ancestor of all its chunks.
  pbw_expansion* expansion;
  const char* name;      // Or NULL.
  const char* path;      // Or NULL.
  pbw_bytes folder;      // The start of `path`, if it was a folder that was opened. Else empty.
  pbw_stamp* stamp;      // Of a regular file, or NULL. `names` holds it.
  const pbw_type* type;  // Or NULL.
  pbw_format format;
  pbw_compression compression;
  pbw_limits limits;
  bool skip_corrupt;
  bool salvage;
  bool checked;
  bool ignore_unknown;
} pbw_stream_traits;

struct pbw_stream {
  pbw_stream_traits traits;
  pbw_warnings warnings;
  pbw_frames frames;
  pbw_chunk* lent;  // Keeps alive what pbw_stream_next_bytes gave last.
  // For messages that hold a copy of their bytes. It keeps only the names alive, and is the
  // stream's own so that threads do not contend for one count of references. Or NULL.
  pbw_chunk* anchor;
  pbw_bytes text;  // The latest record as it was written, if in JSON or text and not compressed.
  uint64_t size;

  pbw_source source;
  int fd;
  bool owns_fd;
  pbw_file file;               // The source's context, if it reads `fd`.
  pbw_decoder decoder;         // Supplies `frames`, if the input is compressed.
  pbw_decoder record_decoder;  // For records that are compressed one by one.
};

// Empty, or NULL if memory ran out.
pbw_stream* pbw_stream_new(void);

// Reports and frees a warning, which may be NULL. Fails if it could not be made.
PBW_MUST_USE pbw_status pbw_stream_warn(const pbw_stream* stream, pbw_error* warning,
                                        pbw_error** error);
// The same, to other warnings than the stream's own.
PBW_MUST_USE pbw_status pbw_stream_warn_to(const pbw_stream* stream, const pbw_warnings* warnings,
                                           pbw_error* warning, pbw_error** error);

// Points a compressed frame at its inflated bytes, which a new chunk holds.
PBW_MUST_USE pbw_status pbw_stream_inflate_frame(pbw_stream* stream, pbw_frame* frame,
                                                 pbw_chunk** chunk, pbw_error** error);

// The next record as wire bytes, whatever `skip_corrupt` says. `chunk` receives a reference.
PBW_MUST_USE pbw_status pbw_stream_read(pbw_stream* stream, pbw_origin* origin, pbw_chunk** chunk,
                                        pbw_error** error);

// Many records at once, as wire bytes that are valid until the next call on the stream. The last is
// number pbw_stream_record. After 0, read one with pbw_stream_read or a public call, and try again.
static inline size_t pbw_stream_take(pbw_stream* stream, pbw_bytes* records, size_t count) {
  const pbw_stream_traits* traits = &stream->traits;
  if (traits->format != PBW_FORMAT_BINARY || traits->skip_corrupt || traits->checked) return 0;
  return pbw_frames_take(&stream->frames, records, count);
}

// Whether a failure is one record's, so that reading may go on after it.
static inline bool pbw_is_fault_of_record(pbw_status status) {
  return status != PBW_OK && status != PBW_END && status != PBW_ERROR_MEMORY &&
         status != PBW_ERROR_IO && status != PBW_ERROR_LIMIT && status != PBW_ERROR_CANCELLED;
}

// ---- Opening ----

// Sets traits.type, as the options, a text file's header or the content says.
PBW_MUST_USE pbw_status pbw_stream_find_type(pbw_stream* stream, const pbw_stream_options* options,
                                             const pbw_file_name* name, pbw_error** error);

// Fails if the output would destroy a file that belongs to the stream's, such as external data.
PBW_MUST_USE pbw_status pbw_stream_protect(pbw_stream* stream, pbw_output* output,
                                           pbw_error** error);

// For a schema that opening loads.
pbw_load_options pbw_load_options_of(const pbw_stream_options* options);

// With more bundles than this, all would be loaded together.
enum { PBW_CATALOG_BUNDLES = 8 };

struct pbw_catalog {
  // Without hints and with them: each bundle, and then all together. Atomic, and set once.
  pbw_schema* schemas[2][PBW_CATALOG_BUNDLES + 1];
};

void pbw_catalog_init(pbw_catalog* catalog);
void pbw_catalog_clear(pbw_catalog* catalog);

// Each gives a schema that is borrowed from options->catalog.
// The built-in schemas one at a time, the quickest to load first; PBW_END after the last.
PBW_MUST_USE pbw_status pbw_catalog_bundle(const pbw_stream_options* options, size_t index,
                                           const pbw_schema** schema, pbw_error** error);
PBW_MUST_USE pbw_status pbw_catalog_whole(const pbw_stream_options* options,
                                          const pbw_schema** schema, pbw_error** error);

#endif
