// Finding the wrappers that would explain an input which does not read as it was opened. They are
// only ever advised. Each way of reading is tried on the first records, and needs no schema.
#include "engine/base/crc32c.h"
#include "engine/base/output.h"
#include "engine/records/stream.h"
#include "engine/wire/wire.h"

enum { kEnoughRecords = 16, kMostFrames = 1024, kLongestPadding = 64 << 10 };

typedef struct reading {
  pbw_format armor;  // That is still to be undone.
  pbw_framing framing;
  bool no_checksums;
  pbw_envelope envelope;
} reading;

typedef struct explainer {
  const pbw_stream* stream;
  reading asked;
  pbw_out decoded;  // The whole input.
  pbw_out line;
  bool is_whole;  // The window holds all of the input.
  bool lacks_memory;
} explainer;

// ---- Trying one way ----

static bool decode(explainer* self, pbw_format armor, bool has_pieces, pbw_bytes* bytes,
                   pbw_out* out) {
  out->at = out->begin;
  pbw_status status = pbw_decode_armor(armor, has_pieces, *bytes, out, NULL);
  self->lacks_memory |= status == PBW_ERROR_MEMORY || (out->failure && !out->budget->over_limit);
  *bytes = pbw_out_bytes(out);
  return status == PBW_OK && !out->failure;
}

static bool is_compressed(explainer* self, pbw_bytes bytes) {
  pbw_input input;
  pbw_input_init_whole(&input, NULL, bytes);
  pbw_compression compression;
  self->lacks_memory |= pbw_sniff_codec(&input, &compression, NULL) != PBW_OK;
  return compression != PBW_COMPRESSION_NONE;
}

// A filler at its end is for the reader to name.
static bool holds_message(const reading* way, pbw_bytes record) {
  pbw_enclosure enclosure;
  if (pbw_envelope_marked(record)) return true;
  if (pbw_envelope_open(&way->envelope, record, &enclosure, NULL) != PBW_OK) return false;
  const char* fault = pbw_find_early_fault(enclosure.message);
  const char* end = enclosure.message.data + enclosure.message.size;
  return !fault || (way->framing == PBW_FRAMING_SINGLE && fault > enclosure.message.data &&
                    pbw_name_filler((pbw_bytes){fault, (size_t)(end - fault)}));
}

static bool is_sound(explainer* self, const reading* way, const pbw_frame* frame) {
  pbw_bytes record = frame->bytes;
  if (way->armor && way->framing == PBW_FRAMING_LINES &&
      !decode(self, way->armor, false, &record, &self->line))
    return false;
  if (frame->is_compressed) return is_compressed(self, record) || pbw_name_foreign_codec(record);
  return holds_message(way, record) || (way->armor && is_compressed(self, record));
}

// How many records that are not empty bear out the way, or 0 if anything speaks against it.
static size_t count_support(explainer* self, const reading* way, pbw_bytes bytes) {
  pbw_frames frames = pbw_frames_of(bytes, way->framing);
  frames.no_checksums = true;  // Or a bad header would start a search for the next.
  frames.ends_lines_with_cr =
      way->framing == PBW_FRAMING_LINES && pbw_sniff_cr_lines(&frames.input, true);
  size_t full = 0, empty = 0;
  while (full < kEnoughRecords && empty < kMostFrames) {
    pbw_frame frame;
    pbw_status status = pbw_frames_next(&frames, &frame, NULL);
    if (status == PBW_END || (full && !self->is_whole && frames.input.at == frames.input.end))
      break;
    if (status != PBW_OK) {
      // A varint is too easily found by chance to excuse a cut.
      bool may_be_cut = full >= (self->is_whole ? 2 : 1) && way->framing != PBW_FRAMING_DELIMITED;
      pbw_bytes rest = pbw_input_window(&frames.input);
      if (may_be_cut || (full && pbw_name_filler(rest))) break;
      return 0;
    }
    if (pbw_is_tombstone(&frames, &frame)) continue;
    if (frame.is_marker) {
      full += pbw_read_call_status(frame.bytes.data[-(ptrdiff_t)frame.header_size], frame.bytes,
                                   NULL, NULL) != PBW_ERROR_DATA;
      continue;
    }
    if (!is_sound(self, way, &frame)) return 0;
    pbw_bytes rest = pbw_input_window(&frames.input);
    if (full && rest.size < kLongestPadding && pbw_name_filler(rest) && !frame.bytes.size) break;
    ++*(frame.bytes.size ? &full : &empty);
  }
  // The zeros of a wider length, or of some header, read as empty records.
  return empty < full || (empty == full && way->framing != PBW_FRAMING_DELIMITED) ? full : 0;
}

// Damage spoils one checksum here and there. A writer that does not compute them spoils all.
static bool lacks_checksums(pbw_bytes bytes, size_t record_count) {
  pbw_frames frames = pbw_frames_of(bytes, PBW_FRAMING_TFRECORD);
  frames.no_checksums = true;
  bool is_zero = true;
  pbw_frame frame;
  for (size_t i = 0; i < record_count && pbw_frames_next(&frames, &frame, NULL) == PBW_OK; i++) {
    uint32_t stored = pbw_load32(frame.bytes.data + frame.bytes.size);
    if (stored == pbw_masked_crc32c(frame.bytes.data, frame.bytes.size)) return false;
    is_zero &= !stored;
  }
  return is_zero || record_count > 1 || !pbw_is_tfrecord_header(bytes.data);
}

// ---- The search ----

static bool try_framing(explainer* self, reading* way, pbw_framing framing, pbw_bytes bytes) {
  way->framing = framing;
  if (framing == PBW_FRAMING_SINGLE && !self->is_whole) return false;
  size_t count = count_support(self, way, bytes);
  way->no_checksums = framing == PBW_FRAMING_TFRECORD && count && lacks_checksums(bytes, count);
  // Sound TFRecord is known by its mark.
  return count && (framing != PBW_FRAMING_TFRECORD || way->no_checksums || way->armor ||
                   self->asked.framing != PBW_FRAMING_SINGLE);
}

// Those that are hardest to meet by chance come first, and the widest lengths, whose zeros also
// read as empty records of narrow ones.
static bool try_framings(explainer* self, reading* way, pbw_bytes bytes) {
  static const pbw_framing kFramings[] = {
      PBW_FRAMING_TFRECORD, PBW_FRAMING_U64LE, PBW_FRAMING_U64BE,  PBW_FRAMING_GRPC,
      PBW_FRAMING_U32BE,    PBW_FRAMING_U32LE, PBW_FRAMING_SINGLE, PBW_FRAMING_DELIMITED};
  pbw_framing asked = self->asked.framing;
  if (asked != PBW_FRAMING_LINES && try_framing(self, way, asked, bytes)) return true;
  for (size_t i = 0; i < PBW_COUNT(kFramings); i++) {
    if (kFramings[i] != asked && try_framing(self, way, kFramings[i], bytes)) return true;
  }
  return false;
}

static bool try_envelopes(explainer* self, reading* way, pbw_bytes bytes, bool has_lines) {
  const pbw_envelope envelopes[] = {self->asked.envelope, {.row = &pbw_confluent_envelope}};
  for (size_t i = 0; i < (self->asked.envelope.row ? 1 : PBW_COUNT(envelopes)); i++) {
    *way = (reading){way->armor, PBW_FRAMING_LINES, .envelope = envelopes[i]};
    size_t least = self->asked.framing == PBW_FRAMING_LINES ? 1 : 2;
    if (has_lines ? count_support(self, way, bytes) >= least : try_framings(self, way, bytes))
      return true;
  }
  return false;
}

static bool try_armor(explainer* self, pbw_format armor, reading* way, pbw_bytes text) {
  way->armor = armor;
  if (try_envelopes(self, way, text, true)) return true;
  if (!self->is_whole) text.size &= ~(size_t)3;
  return decode(self, armor, true, &text, &self->decoded) && try_envelopes(self, way, text, false);
}

static bool search(explainer* self, pbw_bytes bytes, bool only_armor, reading* way) {
  *way = self->asked;
  if (way->armor) return try_armor(self, way->armor, way, bytes);
  if (!self->stream->traits.armor && !pbw_has_control_bytes(bytes) &&
      (try_armor(self, PBW_FORMAT_HEX, way, bytes) ||
       try_armor(self, PBW_FORMAT_BASE64, way, bytes)))
    return true;
  *way = self->asked;
  return !only_armor && try_envelopes(self, way, bytes, false);
}

// ---- The advice ----

static const char* describe(const reading* way) {
  switch (way->framing) {
    case PBW_FRAMING_SINGLE:
      return "a message";
    case PBW_FRAMING_LINES:
      return "a message on each line";
    case PBW_FRAMING_DELIMITED:
      return "a stream of records";
    case PBW_FRAMING_GRPC:
      return "a stream of gRPC frames";
    case PBW_FRAMING_TFRECORD:
      return way->no_checksums ? "TFRecord without valid checksums" : "TFRecord";
    default:
      return "records with fixed-width lengths";
  }
}

// Fails with the status `kind`, unless the way is the one that was asked for.
static pbw_status advise(const reading* asked, const reading* way, pbw_status kind,
                         pbw_error** error) {
  bool is_named = way->framing == PBW_FRAMING_TFRECORD && asked->framing == PBW_FRAMING_SINGLE;
  const pbw_advice changes[] = {
      {"format", way->armor != asked->armor ? pbw_format_name(way->armor) : NULL},
      {"framing",
       way->framing != asked->framing && !is_named ? pbw_framing_name(way->framing) : NULL},
      {"no_checksums", way->no_checksums && !asked->no_checksums ? "true" : NULL},
      {"envelope", way->envelope.row != asked->envelope.row ? way->envelope.row->name : NULL}};
  pbw_status status = PBW_OK;
  for (size_t i = 0; i < PBW_COUNT(changes); i++) {
    if (!changes[i].value) continue;
    const char* clause = status == PBW_OK ? "; read it with {}" : " and {}";
    if (status == PBW_OK) {
      status = pbw_fail(error, kind, "this looks like %s%s%s%s", describe(way),
                        changes[3].value ? ", behind Confluent's header" : "",
                        way->armor ? ", in " : "", way->armor ? pbw_format_name(way->armor) : "");
    }
    status = pbw_advise(error, status, clause, changes[i].option, changes[i].value);
  }
  return status;
}

static void begin(explainer* self, const pbw_stream* stream, pbw_budget* budget) {
  const pbw_stream_traits* traits = &stream->traits;
  self->stream = stream;
  self->asked = (reading){pbw_stream_has_armored_lines(stream) ? traits->armor : PBW_FORMAT_AUTO,
                          stream->frames.framing, stream->frames.no_checksums, traits->envelope};
  if (!self->asked.framing) self->asked.framing = PBW_FRAMING_SINGLE;
  self->is_whole = !stream->frames.input.supply.read;
  self->lacks_memory = false;
  pbw_budget_init(budget, traits->limits.max_memory);
  pbw_out_init_memory(&self->decoded, budget);
  pbw_out_init_memory(&self->line, budget);
}

// Takes over what was found, which may be NULL.
static pbw_status end(explainer* self, pbw_error* finding, bool is_fatal, pbw_error** error) {
  pbw_out_free(&self->decoded);
  pbw_out_free(&self->line);
  if (self->lacks_memory) {
    pbw_error_free(finding);
    return pbw_fail_memory(error);
  }
  if (!finding || !is_fatal) return pbw_stream_warn(self->stream, finding, error);
  pbw_status status = pbw_error_status(finding);
  pbw_error_append(error, finding);
  return status;
}

pbw_status pbw_stream_explain(pbw_stream* stream, const pbw_stream_options* options,
                              const pbw_file_name* name, pbw_error** error) {
  bool has_given_format = options->format || name->format;
  const pbw_stream_traits* traits = &stream->traits;
  pbw_frames frames = pbw_frames_preview(&stream->frames);
  pbw_bytes bytes = pbw_input_window(&frames.input);
  bool is_binary = traits->format == PBW_FORMAT_BINARY;
  if (!bytes.size || stream->frames.input.failure || (!is_binary && has_given_format))
    return PBW_OK;
  explainer self;
  pbw_budget budget;
  begin(&self, stream, &budget);
  pbw_frame first;
  pbw_status status = pbw_frames_next(&frames, &first, NULL);
  bool fails = is_binary
                   ? status > PBW_END || (status == PBW_OK && !first.is_marker &&
                                          !is_sound(&self, &self.asked, &first))
                   : frames.framing == PBW_FRAMING_LINES && !memchr(bytes.data, '{', bytes.size);
  // Digits and letters are often valid fields, and zeros are valid lengths.
  bool is_odd = is_binary && !first.bytes.size && frames.framing != PBW_FRAMING_SINGLE;
  bool may_be_armor = !has_given_format && frames.framing == PBW_FRAMING_SINGLE &&
                      !pbw_format_is_like_json(traits->format) && !pbw_has_control_bytes(bytes);
  pbw_error* finding = NULL;
  reading way;
  if ((fails || is_odd || may_be_armor) &&
      search(&self, bytes, !is_binary || !(fails || is_odd), &way)) {
    fails |= may_be_armor && is_binary && pbw_find_early_fault(bytes);
    // The little that has arrived is no ground to overrule a framing that holds so far.
    if (!self.is_whole && is_binary && status == PBW_OK && way.framing != frames.framing)
      fails = false;
    bool seeks_type = !options->type && !options->type_name && !options->no_type;
    advise(&self.asked, &way, seeks_type ? PBW_ERROR_NOT_FOUND : PBW_ERROR_DATA, &finding);
  } else if (fails && pbw_refuse_foreign_codec(bytes, &finding) == PBW_OK && status == PBW_OK) {
    pbw_enclosure enclosure;
    if ((!self.asked.armor || decode(&self, self.asked.armor, false, &first.bytes, &self.line)) &&
        pbw_envelope_open(&traits->envelope, first.bytes, &enclosure, NULL) == PBW_OK)
      pbw_refuse_foreign_codec(enclosure.message, &finding);
  }
  bool goes_on = traits->salvage || (traits->skip_corrupt && frames.framing != PBW_FRAMING_SINGLE);
  // Records that are wanted as bytes need not be messages, so a framing that holds stands.
  goes_on |= options->no_type && options->framing > PBW_FRAMING_SINGLE && status == PBW_OK;
  return end(&self, finding, fails && !goes_on, error);
}

pbw_status pbw_stream_check_armor(pbw_stream* stream, pbw_error** error) {
  enum { kLongestComparison = 64 << 10 };  // Of the two armors, which decodes all of the text.
  pbw_input_fill(&stream->frames.input, kLongestComparison);
  pbw_bytes text = pbw_input_window(&stream->frames.input);
  explainer self;
  pbw_budget budget;
  begin(&self, stream, &budget);
  reading way = {.armor = self.asked.armor = stream->traits.armor};
  pbw_error* finding = NULL;
  // After padding, nothing more can be read as the same message.
  const char* padding = memchr(text.data, '=', text.size);
  const char* line_end =
      padding ? memchr(padding, '\n', (size_t)(text.data + text.size - padding)) : NULL;
  bool fails = line_end && !pbw_is_white_space(
                               (pbw_bytes){line_end, (size_t)(text.data + text.size - line_end)});
  pbw_format other = way.armor == PBW_FORMAT_HEX ? PBW_FORMAT_BASE64 : PBW_FORMAT_HEX;
  bool is_other = text.size < kLongestComparison && !try_armor(&self, way.armor, &way, text) &&
                  try_armor(&self, other, &way, text);
  if (!is_other) way.armor = self.asked.armor;
  fails |= is_other;
  if (is_other || try_envelopes(&self, &way, text, true))
    advise(&self.asked, &way, PBW_ERROR_DATA, &finding);
  stream->traits.counts->joins_lines = finding != NULL;
  return end(&self, finding, fails, error);
}

pbw_status pbw_stream_refuse_joining(const pbw_stream* stream, const pbw_output* output,
                                     pbw_error** error) {
  if (!stream->traits.counts->joins_lines) return PBW_OK;
  pbw_status status = pbw_output_refuse_loss(output, "the bounds of its lines", error);
  if (status == PBW_OK) return PBW_OK;
  return pbw_advise(error, status, "; {} makes one message of them", "framing", "single");
}
