// The inside of a pbw_stream, for the files that open, read and check one.
#ifndef ENGINE_RECORDS_STREAM_H
#define ENGINE_RECORDS_STREAM_H

#include "engine/base/file.h"
#include "engine/base/stamp.h"
#include "engine/format/formats.h"
#include "engine/message/document.h"
#include "engine/records/sniff.h"
#include "engine/records/subset.h"
#include "engine/records/wrapping.h"
#include "pbwalk/load.h"

// Of a whole file, over all its parts. Atomic.
typedef struct pbw_file_counts {
  pbw_expansion expansion;
  uint64_t untold_unselected;  // Records of other types that no warning has counted yet.
  uint64_t untold_tombstones;
  bool joins_lines;  // Each line may be a message, but all are read as one.
} pbw_file_counts;

// What becomes of a record whose envelope names another type than the stream's.
typedef enum pbw_selection {
  PBW_SELECT_ALL,    // Labels are not looked at.
  PBW_SELECT_FIRST,  // It is an error, since only the first record chose the type.
  PBW_SELECT_GIVEN,  // It is passed over.
} pbw_selection;

// An envelope's label whose type was looked up.
typedef struct pbw_known_label {
  bool is_set;
  size_t size;
  char data[96];
} pbw_known_label;

// What a part shares with the stream that it was split from.
typedef struct pbw_stream_traits {
  pbw_chunk* names;  // Holds what the pointers below point to. An ancestor of all its chunks.
  pbw_file_counts* counts;
  const char* name;       // Or NULL.
  const char* path;       // Or NULL.
  const char* data_root;  // A real path, or NULL.
  pbw_bytes folder;       // The start of `path`, if it was a folder that was opened. Else empty.
  pbw_stamp* stamp;       // Of a regular file, or NULL. `names` holds it.
  const pbw_type* type;   // Or NULL.
  pbw_format format;      // Of its messages, once any armor is undone.
  pbw_format armor;       // Of each line, or else of all that `compression` holds. Or AUTO.
  pbw_compression compression;
  pbw_packing packing;
  pbw_envelope envelope;
  pbw_selection selection;
  bool has_decoder;
  pbw_limits limits;
  bool skip_corrupt;
  bool salvage;
  bool checked;
  bool ignore_unknown;
} pbw_stream_traits;

struct pbw_stream {
  pbw_stream_traits traits;
  pbw_warnings warnings;
  // For what each part of a file may find again. If it is not set, `warnings` serves.
  pbw_warnings warnings_once;
  bool has_warned_of_rounding;
  bool can_keep_unknown;  // See pbw_read_options.
  pbw_frames frames;
  pbw_subset subset;
  pbw_chunk* lent;  // Keeps alive what pbw_stream_next_bytes gave last.
  // For messages that hold a copy of their bytes. It keeps only the names alive, and is the
  // stream's own so that threads do not contend for one count of references. Or NULL.
  pbw_chunk* anchor;
  pbw_bytes text;  // The latest record as it was written, unless it is binary.
  uint64_t size;
  size_t part_size;     // For pbw_stream_split. 0 for the usual.
  pbw_wrapping latest;  // But for its frame, only if pbw_stream_is_wrapped.
  // If it is set, gets a copy of each frame that holds no message of the stream's type.
  const pbw_sink* bypass;
  uint64_t unselected_count;  // Of those that this stream or part passed over itself.
  bool is_in_job;             // The job calls pbw_stream_conclude.
  bool is_concluded;
  pbw_known_label own_label, other_label;

  pbw_source source;
  int fd;
  bool owns_fd;
  bool could_map;  // It reads its file only because that is quicker on one thread.
  pbw_file file;   // The source's context, if it reads `fd`.
  // Each that has a codec supplies the next, and the last `frames`: compression, armor, and
  // compression inside that.
  pbw_decoder decoders[3];
  struct pbw_sstable_reader* sstable;  // Comes after those, if the framing is that. Or NULL.
  pbw_decoder line_decoder;            // For armor, line by line.
  pbw_decoder record_decoder;          // For records that are compressed one by one.
};

static inline bool pbw_stream_has_armored_lines(const pbw_stream* stream) {
  return stream->traits.armor && stream->frames.framing == PBW_FRAMING_LINES;
}

// Whether there is more around the latest message than its frame.
static inline bool pbw_stream_is_wrapped(const pbw_stream* stream) {
  const pbw_frame* frame = &stream->latest.frame;
  return stream->traits.envelope.row || frame->is_compressed || frame->is_marker ||
         pbw_stream_has_armored_lines(stream);
}

static inline pbw_read_options pbw_stream_read_options(const pbw_stream* stream) {
  const pbw_stream_traits* traits = &stream->traits;
  return (pbw_read_options){.max_depth = traits->limits.max_depth,
                            .ignore_unknown = traits->ignore_unknown,
                            .max_expansion = traits->limits.max_expansion,
                            .can_keep_unknown = stream->can_keep_unknown};
}

// Empty, or NULL if memory ran out.
pbw_stream* pbw_stream_new(void);

// Reports and frees a warning, which may be NULL. Fails if it could not be made.
PBW_MUST_USE pbw_status pbw_stream_warn(const pbw_stream* stream, pbw_error* warning,
                                        pbw_error** error);
// The same, to other warnings than the stream's own.
PBW_MUST_USE pbw_status pbw_stream_warn_to(const pbw_stream* stream, const pbw_warnings* warnings,
                                           pbw_error* warning, pbw_error** error);

// Counts it, for pbw_stream_conclude.
void pbw_stream_pass_tombstone(const pbw_stream* stream);

// Whether the label names the stream's type, as far as traits.selection cares.
PBW_MUST_USE pbw_status pbw_stream_select(pbw_stream* stream, pbw_bytes label, bool* is_selected,
                                          pbw_error** error);
// Where reading ends: warns of the records that any part of the file has not selected, and of
// empty ones that may be padding.
PBW_MUST_USE pbw_status pbw_stream_conclude(const pbw_stream* stream, const pbw_warnings* warnings,
                                            pbw_error** error);

// The next record as wire bytes, whatever `skip_corrupt` says. `chunk` receives a reference.
PBW_MUST_USE pbw_status pbw_stream_read(pbw_stream* stream, pbw_origin* origin, pbw_chunk** chunk,
                                        pbw_error** error);

// Whether a failure is one record's, so that reading may go on after it.
static inline bool pbw_is_fault_of_record(pbw_status status) {
  return status != PBW_OK && status != PBW_END && status != PBW_ERROR_MEMORY &&
         status != PBW_ERROR_IO && status != PBW_ERROR_LIMIT && status != PBW_ERROR_CANCELLED;
}

// For compressing. Before anything is written.
void pbw_writer_allow_threads(pbw_writer* writer, size_t threads);

// ---- Opening ----

// A stream of one message, which pbw_message_from_view made and nobody edits. Of the options, only
// the name, limits, warnings and poll apply.
PBW_MUST_USE pbw_status pbw_stream_open_message(pbw_message* message,
                                                const pbw_stream_options* options,
                                                pbw_stream** stream, pbw_error** error);

// Settles the compression, armor, framing, format and envelope, and starts the decoders.
PBW_MUST_USE pbw_status pbw_stream_find_layout(pbw_stream* stream,
                                               const pbw_stream_options* options,
                                               const pbw_file_name* name, pbw_error** error);
// Damage to the data can wait until reading reaches it. Any other failure may have misled opening.
PBW_MUST_USE pbw_status pbw_check_input(pbw_input* input, pbw_error** error);

// Names the options that would read the input: in an error if its first record does not read as it
// is, and in a warning if that looks odd.
PBW_MUST_USE pbw_status pbw_stream_explain(pbw_stream* stream, const pbw_stream_options* options,
                                           const pbw_file_name* name, pbw_error** error);
// The same for armor that is about to be decoded as a whole, if each line is a message or the text
// is in the other armor.
PBW_MUST_USE pbw_status pbw_stream_check_armor(pbw_stream* stream, pbw_error** error);
// Fails if that found a message on each line, and `output`, which may be NULL, replaces the input.
PBW_MUST_USE pbw_status pbw_stream_refuse_joining(const pbw_stream* stream,
                                                  const pbw_output* output, pbw_error** error);

// Sets traits.type, as the options, a text file's header or the content says.
PBW_MUST_USE pbw_status pbw_stream_find_type(pbw_stream* stream, const pbw_stream_options* options,
                                             const pbw_file_name* name, pbw_error** error);

// Fails if the output would destroy a file that belongs to the stream's, such as external data.
PBW_MUST_USE pbw_status pbw_stream_protect(pbw_stream* stream, pbw_output* output,
                                           pbw_error** error);

// Whether a file's name, from the companion's folder, is among those that it expects.
bool pbw_companion_expects(const pbw_companion* companion, const char* name);
// Opens the records that stand for a companion of a folder that was opened. Gives NULL if it has
// none.
PBW_MUST_USE pbw_status pbw_stream_open_companion(const pbw_stream* owner,
                                                  const pbw_companion* companion,
                                                  pbw_stream** stream, pbw_error** error);

// Warns of such records beside a file that was not opened by its folder.
PBW_MUST_USE pbw_status pbw_stream_warn_of_companions(const pbw_stream* stream, const char* loss,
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
