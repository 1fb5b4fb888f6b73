// Reading an open stream.
#include "engine/records/stream.h"

#include <inttypes.h>

#include "engine/format/common/readers.h"
#include "engine/records/sstable.h"
#include "engine/tree/required.h"
#include "engine/view/path.h"
#include "pbwalk/message.h"

// Large enough to make handing it over cheap, small enough to stay in a core's cache.
enum { kPartSize = 256 << 10 };

pbw_stream* pbw_stream_new(void) {
  pbw_stream* stream = pbw_budget_resize(NULL, NULL, 0, sizeof *stream);
  if (stream) *stream = (pbw_stream){0};
  return stream;
}

void pbw_stream_close(pbw_stream* stream) {
  if (!stream) return;
  pbw_sstable_free(stream->sstable);
  pbw_decoder_free(&stream->record_decoder);
  pbw_decoder_free(&stream->line_decoder);
  for (size_t i = 0; i < PBW_COUNT(stream->decoders); i++) pbw_decoder_free(&stream->decoders[i]);
  pbw_chunk_release(stream->latest.chunk);
  pbw_input_free(&stream->frames.input);
  pbw_chunk_release(stream->lent);
  pbw_chunk_release(stream->anchor);
  pbw_chunk_release(stream->traits.names);
  if (stream->owns_fd) pbw_fd_close(stream->fd);
  pbw_budget_free(NULL, stream, sizeof *stream);
}

const pbw_type* pbw_stream_type(const pbw_stream* stream) { return stream->traits.type; }
pbw_framing pbw_stream_framing(const pbw_stream* stream) { return stream->frames.framing; }
const char* pbw_stream_path(const pbw_stream* stream) { return stream->traits.path; }
uint64_t pbw_stream_record(const pbw_stream* stream) { return stream->frames.record; }
uint64_t pbw_stream_size(const pbw_stream* stream) { return stream->size; }

pbw_format pbw_stream_format(const pbw_stream* stream) {
  return stream->traits.armor ? stream->traits.armor : stream->traits.format;
}

pbw_compression pbw_stream_compression(const pbw_stream* stream) {
  return stream->traits.compression;
}

const char* pbw_stream_name(const pbw_stream* stream) {
  return stream->traits.name ? stream->traits.name : "";
}

uint64_t pbw_stream_position(const pbw_stream* stream) {
  const pbw_decoder* outermost = &stream->decoders[stream->decoders[0].codec == NULL];
  if (stream->sstable && !outermost->codec) return pbw_sstable_position(stream);
  return pbw_input_offset(outermost->codec ? &outermost->packed : &stream->frames.input);
}

pbw_status pbw_stream_warn_to(const pbw_stream* stream, const pbw_warnings* warnings,
                              pbw_error* warning, pbw_error** error) {
  pbw_error_set_file(&warning, stream->traits.name);
  return pbw_warn(warnings, warning, error);
}

pbw_status pbw_stream_warn(const pbw_stream* stream, pbw_error* warning, pbw_error** error) {
  return pbw_stream_warn_to(stream, &stream->warnings, warning, error);
}

// ---- From a frame to wire bytes ----

PBW_INLINE pbw_origin origin_of(const pbw_stream* stream, const pbw_frame* frame) {
  return (pbw_origin){
      .name = stream->traits.name,
      .type = stream->traits.type,
      .bytes = frame->bytes,
      .offset = frame->offset,
      .record = stream->frames.framing == PBW_FRAMING_SINGLE ? 0 : stream->frames.record,
      .line = pbw_framers[stream->frames.framing]->formats ? frame->position.lines + 1 : 0,
      .is_derived = frame->is_compressed || stream->traits.format != PBW_FORMAT_BINARY ||
                    pbw_stream_has_armored_lines(stream) ||
                    stream->frames.framing == PBW_FRAMING_SSTABLE,
  };
}

// A lone message may be whole although its compression is damaged, and then no field is to blame.
static bool is_cut_in_field(const pbw_stream* stream, const pbw_frame* frame) {
  if (!frame->is_cut || !frame->bytes.size || stream->traits.envelope.row) return false;
  return stream->frames.framing != PBW_FRAMING_SINGLE || !pbw_is_whole_records(frame->bytes);
}

// Completes the position of a failure in the latest record.
PBW_COLD static pbw_status locate(const pbw_stream* stream, const pbw_frame* frame,
                                  pbw_status status, pbw_error** error) {
  if (status == PBW_END) return status;
  pbw_origin origin = origin_of(stream, frame);
  pbw_error_set_file(error, origin.name);
  if (!frame->is_no_record && !frame->is_marker) pbw_error_set_record(error, origin.record);
  if (origin.type && !origin.is_derived && is_cut_in_field(stream, frame)) {
    pbw_out path;
    pbw_out_init_memory(&path, NULL);
    pbw_path_to_address(&path, &origin, origin.bytes.data + origin.bytes.size - 1,
                        stream->traits.limits.max_depth);
    if (!path.failure) pbw_error_set_path(error, pbw_out_bytes(&path));
    pbw_out_free(&path);
  }
  if (frame->is_cut && stream->subset.range_end &&
      stream->frames.input.end_offset == stream->subset.range_end) {
    pbw_note(error, NULL, 0,
             "if this record holds a TFRecord file, the byte range may have been ended inside "
             "it; then read the file without ranges");
  }
  return status;
}

// Moves what was written into a new chunk, without a copy if it is on the heap.
static pbw_status take_wire(pbw_out* wire, pbw_chunk* parent, pbw_chunk** chunk, pbw_bytes* bytes,
                            pbw_error** error) {
  *bytes = pbw_out_bytes(wire);
  bool is_on_heap = wire->begin != wire->storage;
  if (!(*chunk = pbw_chunk_new(parent, is_on_heap ? 0 : bytes->size + 1)))
    return pbw_fail_memory(error);
  if (is_on_heap) {
    (*chunk)->content = (pbw_content){*bytes, (size_t)(wire->end - wire->begin), NULL};
    pbw_out_init_memory(wire, NULL);
  } else {
    bytes->data = memcpy(pbw_chunk_data(*chunk), bytes->data, bytes->size);
  }
  return PBW_OK;
}

PBW_COLD static pbw_status warn_of_rounding(pbw_stream* stream, const pbw_text* text,
                                            const char* at, pbw_error** error) {
  stream->has_warned_of_rounding = true;
  pbw_error* warning = NULL;
  pbw_fail_at(&warning, PBW_ERROR_RANGE, text, (size_t)(at - text->data),
              "integers above 2^53 that have no type are read as doubles, so they may be rounded "
              "where they are printed, compared or written anew");
  pbw_error_shift_columns(&warning, stream->latest.frame.position);
  const pbw_warnings* once = &stream->warnings_once;
  return pbw_stream_warn_to(stream, once->report ? once : &stream->warnings, warning, error);
}

// Replaces the latest record's JSON or text by its wire bytes, which a new chunk holds.
static pbw_status parse(pbw_stream* stream, pbw_bytes* bytes, pbw_chunk** chunk,
                        pbw_error** error) {
  const pbw_stream_traits* traits = &stream->traits;
  pbw_text_position start = stream->latest.frame.position;
  pbw_text text = {traits->name, bytes->data, bytes->size, start.lines};
  pbw_read_options options = pbw_stream_read_options(stream);
  const char* wide_integer = NULL;
  if (!stream->has_warned_of_rounding) options.wide_integer = &wide_integer;
  // A record of a stream would be lost to a reader that goes on.
  if (stream->frames.framing == PBW_FRAMING_SINGLE) options.poll = &stream->file.poll;
  pbw_budget budget;
  pbw_budget_init(&budget, traits->limits.max_memory);
  pbw_out wire;
  pbw_out_init_memory(&wire, &budget);
  pbw_status status = pbw_formats[traits->format].read(&text, traits->type, &options, &wire, error);
  if (status != PBW_OK) pbw_error_shift_columns(error, start);
  if (status == PBW_OK) status = pbw_out_finish(&wire, error);
  if (status == PBW_OK && wide_integer)
    status = warn_of_rounding(stream, &text, wide_integer, error);
  if (status == PBW_OK) status = take_wire(&wire, traits->names, chunk, bytes, error);
  pbw_out_free(&wire);
  return status;
}

static pbw_status report_call_status(const pbw_stream* stream, pbw_error** error) {
  const pbw_frame* frame = &stream->latest.frame;
  pbw_stamp_pass_over(stream->traits.stamp, "the status of its call");
  pbw_error* warning = NULL;
  pbw_status status = pbw_read_call_status(*(frame->bytes.data - frame->header_size),
                                           stream->latest.enclosure.message, &warning, error);
  if (status != PBW_OK) pbw_error_set_offset(error, frame->offset - frame->header_size);
  return status == PBW_OK ? pbw_stream_warn(stream, warning, error) : status;
}

// Narrows the origin to the message. PBW_END if the frame holds none of the stream's type.
static pbw_status unwrap(pbw_stream* stream, pbw_origin* origin, pbw_error** error) {
  pbw_wrapping* latest = &stream->latest;
  pbw_chunk_release(latest->chunk);
  PBW_TRY(pbw_stream_unwrap(stream, latest, error));
  const pbw_enclosure* enclosure = &latest->enclosure;
  bool is_selected = !latest->frame.is_marker;
  if (pbw_is_tombstone(&stream->frames, &latest->frame)) {
    pbw_stream_pass_tombstone(stream);
  } else if (!is_selected) {
    PBW_TRY(report_call_status(stream, error));
  } else if (stream->traits.selection) {
    PBW_TRY(pbw_stream_select(stream, enclosure->label, &is_selected, error));
  }
  if (!is_selected && stream->bypass) PBW_TRY(pbw_stream_copy_frame(stream, stream->bypass, error));
  origin->bytes = enclosure->message;
  if (!latest->chunk) origin->offset += (uint64_t)(origin->bytes.data - enclosure->record.data);
  return is_selected ? PBW_OK : PBW_END;
}

PBW_NOINLINE static pbw_status derive(pbw_stream* stream, pbw_origin* origin, pbw_chunk** chunk,
                                      pbw_error** error) {
  if (pbw_stream_is_wrapped(stream)) PBW_TRY(unwrap(stream, origin, error));
  stream->text = origin->bytes;
  if (stream->traits.format != PBW_FORMAT_BINARY && stream->traits.type)
    return parse(stream, &origin->bytes, chunk, error);
  *chunk =
      pbw_chunk_retain(stream->latest.chunk ? stream->latest.chunk : stream->frames.input.chunk);
  return PBW_OK;
}

// After a failure of framing: PBW_OK if the frame is worth giving all the same.
PBW_COLD static pbw_status salvage(pbw_stream* stream, const pbw_frame* frame, pbw_status status,
                                   pbw_error* failure, pbw_error** error) {
  if (status == PBW_END && !stream->is_in_job && !stream->is_concluded) {
    stream->is_concluded = true;
    PBW_TRY(pbw_stream_conclude(stream, &stream->warnings, error));
  }
  locate(stream, frame, status, &failure);
  if (stream->traits.salvage && status == PBW_ERROR_DATA && frame->bytes.size) {
    return pbw_stream_warn(stream, failure, error);
  }
  if (failure) pbw_error_append(error, failure);
  return status;
}

pbw_status pbw_stream_read(pbw_stream* stream, pbw_origin* origin, pbw_chunk** chunk,
                           pbw_error** error) {
  *chunk = NULL;
  pbw_frame* frame = &stream->latest.frame;
  for (;;) {
    pbw_error* failure = NULL;
    pbw_status status = PBW_UNLIKELY(pbw_subset_leaves_out(&stream->subset))
                            ? pbw_subset_next(&stream->subset, &stream->frames, frame, &failure)
                            : pbw_frames_next(&stream->frames, frame, &failure);
    if (PBW_UNLIKELY(status != PBW_OK)) PBW_TRY(salvage(stream, frame, status, failure, error));
    *origin = origin_of(stream, frame);
    if (PBW_LIKELY(!origin->is_derived && !pbw_stream_is_wrapped(stream))) {
      *chunk = pbw_chunk_retain(stream->frames.input.chunk);
      return PBW_OK;
    }
    status = derive(stream, origin, chunk, error);
    if (status != PBW_END) return status == PBW_OK ? PBW_OK : locate(stream, frame, status, error);
  }
}

// ---- Passing over bad records ----

static pbw_status validate(const pbw_stream* stream, const pbw_origin* origin, pbw_error** error) {
  if (!origin->type) return PBW_OK;
  if (stream->traits.format != PBW_FORMAT_BINARY && !stream->traits.checked) return PBW_OK;
  pbw_budget budget;
  pbw_budget_init(&budget, stream->traits.limits.max_memory);
  pbw_reader reader;
  pbw_reader_init(&reader, &stream->traits.limits, &budget);
  reader.error = error;
  reader.origin = origin;
  pbw_view view = pbw_view_of_wire(origin->type, origin->bytes);
  pbw_status status = pbw_check_wire(&reader, &view, !stream->traits.checked);
  pbw_reader_free(&reader);
  return status;
}

// PBW_OK, having reported it, if the failure is one that `skip_corrupt` passes over. To pass over a
// lone message would be to give nothing, as if that were a success.
static pbw_status forgive(const pbw_stream* stream, pbw_status status, pbw_error* failure,
                          pbw_error** error) {
  if (stream->traits.skip_corrupt && pbw_is_fault_of_record(status) &&
      stream->frames.framing != PBW_FRAMING_SINGLE) {
    return pbw_stream_warn(stream, failure, error);
  }
  if (failure) pbw_error_append(error, failure);
  return status;
}

static pbw_status read_sound(pbw_stream* stream, pbw_origin* origin, pbw_chunk** chunk,
                             pbw_error** error) {
  if (PBW_LIKELY(!stream->traits.skip_corrupt && !stream->traits.checked))
    return pbw_stream_read(stream, origin, chunk, error);
  for (;;) {
    pbw_error* failure = NULL;
    pbw_status status = pbw_stream_read(stream, origin, chunk, &failure);
    if (status == PBW_OK) status = validate(stream, origin, &failure);
    if (status == PBW_OK) return PBW_OK;
    pbw_chunk_release(*chunk);
    *chunk = NULL;
    PBW_TRY(forgive(stream, status, failure, error));
  }
}

// ---- The public calls ----

static size_t heap_held_by(const pbw_stream* stream, const pbw_chunk* chunk) {
  size_t size = 0;
  for (; chunk && chunk != stream->traits.names; chunk = chunk->parent)
    size += chunk->content.heap_capacity;
  return size;
}

pbw_status pbw_stream_next(pbw_stream* stream, pbw_message** message, pbw_error** error) {
  *message = NULL;
  if (PBW_UNLIKELY(!stream->traits.type)) {
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a stream opened with no type gives only bytes");
  }
  pbw_backing backing = {.path = stream->traits.path,
                         .data_root = stream->traits.data_root,
                         .stamp = stream->traits.path ? stream->traits.stamp : NULL,
                         .release = pbw_chunk_release,
                         .holds_schema = true};
  if (!stream->anchor && !(stream->anchor = pbw_chunk_new(stream->traits.names, 0)))
    return pbw_fail_memory(error);
  pbw_chunk* chunk;
  PBW_TRY(read_sound(stream, &backing.origin, &chunk, error));
  size_t held = heap_held_by(stream, chunk);
  // A message that is kept must not keep a block many times its size.
  if (backing.origin.bytes.size >= held / 4 || stream->frames.framing == PBW_FRAMING_SINGLE) {
    backing.context = chunk;
    backing.heap_size = held;
    return pbw_message_adopt(&backing, &stream->traits.limits, message, error);
  }
  backing.context = pbw_chunk_retain(stream->anchor);
  pbw_status status = pbw_message_adopt_copy(&backing, &stream->traits.limits, message, error);
  pbw_chunk_release(chunk);
  return status;
}

pbw_status pbw_stream_next_bytes(pbw_stream* stream, pbw_bytes* bytes, uint64_t* offset,
                                 pbw_error** error) {
  *bytes = (pbw_bytes){0};
  pbw_chunk_release(stream->lent);
  pbw_origin origin;
  PBW_TRY(read_sound(stream, &origin, &stream->lent, error));
  *bytes = origin.bytes;
  if (offset) *offset = origin.offset;
  return PBW_OK;
}

pbw_status pbw_stream_only(pbw_stream* stream, pbw_message** message, pbw_error** error) {
  pbw_status status = pbw_stream_next(stream, message, error);
  if (status == PBW_END) {
    status = pbw_fail(error, PBW_ERROR_DATA, "expected one message, but there is none");
  } else if (status == PBW_OK) {
    pbw_bytes second;
    status = pbw_stream_next_bytes(stream, &second, NULL, error);
    if (status == PBW_END) return PBW_OK;
    if (status == PBW_OK) {
      status = pbw_fail(error, PBW_ERROR_DATA,
                        "expected one message, but this is a stream of several records");
    }
    pbw_message_release(*message);
    *message = NULL;
  }
  pbw_error_set_file(error, stream->traits.name);
  return status;
}

static pbw_status split_frames(pbw_stream* stream, pbw_frames* frames, pbw_error** error) {
  for (;;) {
    pbw_error* failure = NULL;
    pbw_frame frame;
    pbw_status status = pbw_subset_skip(&stream->subset, &stream->frames, &frame, &failure);
    if (status == PBW_OK)
      status = pbw_frames_split(&stream->frames, stream->part_size ? stream->part_size : kPartSize,
                                frames, &frame, &failure);
    if (status == PBW_OK) return PBW_OK;
    locate(stream, &frame, status, &failure);
    PBW_TRY(forgive(stream, status, failure, error));
  }
}

pbw_status pbw_stream_split(pbw_stream* stream, const pbw_warnings* warnings, pbw_stream** part,
                            pbw_error** error) {
  *part = NULL;
  // Both come first, so that running out of memory loses no record. The part has a chunk of its own
  // so that threads do not contend for one count of references.
  pbw_stream* made = pbw_stream_new();
  pbw_chunk* chunk = pbw_chunk_new(NULL, 0);
  pbw_frames frames;
  pbw_status status = made && chunk ? split_frames(stream, &frames, error) : pbw_fail_memory(error);
  if (status != PBW_OK) {
    pbw_chunk_release(chunk);
    pbw_stream_close(made);
    return status;
  }
  chunk->parent = pbw_chunk_retain(frames.input.chunk);
  made->frames = frames;
  made->frames.input.chunk = chunk;
  made->subset = stream->subset;
  made->subset.left_out_count = 0;
  made->traits = stream->traits;
  pbw_chunk_retain(made->traits.names);
  made->is_in_job = stream->is_in_job;
  if (warnings) made->warnings = *warnings;
  made->size = stream->size;
  *part = made;
  return PBW_OK;
}
