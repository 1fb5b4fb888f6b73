// Evidence from wire bytes. A payload is entered on trial, and stays a message until one is not.
#include "engine/base/utf8.h"
#include "engine/infer/evidence.h"
#include "engine/view/wire_backend.h"

enum {
  kMostFields = 100000,  // In all, which bounds memory.
  // After this many unprintable payloads have parsed, or one this long, nothing else is tried.
  kConvincingCount = 8,
  kConvincingSize = 4096,
  kVarintSample = 32,  // Bytes of a payload.
  kEnoughVarintBytes = 1024,
};

static const uint64_t kOnes = 0x0101010101010101;
static const uint64_t kHighBits = 0x8080808080808080;

typedef struct gatherer {
  pbw_inference* inference;
  pbw_reader reader;  // For errors.
} gatherer;

// ---- Fixed-width values. Few numbers that programs store are outside these magnitudes, and few
// integers or random bits are inside. ----

PBW_INLINE void tally_word(uint64_t* tallies, uint32_t bits) {
  uint32_t magnitude = bits & INT32_MAX;
  bool is_extreme = magnitude == 0x7F7FFFFF || magnitude == 0x7F800000 || magnitude == 0x7FC00000;
  bool is_usual = (magnitude >> 23) - (127 - 40) <= 40 + 34 || is_extreme;  // 1e-12 to 3e10.
  tallies[PBW_TALLY_WORDS] += magnitude != 0;
  tallies[PBW_TALLY_FLOATS] += is_usual;
  tallies[PBW_TALLY_ROUND_FLOATS] += is_usual && !(bits & 0xFFF);
}

PBW_INLINE void tally_double_word(uint64_t* tallies, uint64_t bits) {
  uint64_t magnitude = bits & INT64_MAX;
  bool is_extreme = magnitude == 0x7FEFFFFFFFFFFFFF || magnitude == 0x7FF0000000000000 ||
                    magnitude == 0x7FF8000000000000;
  tallies[PBW_TALLY_DOUBLE_WORDS] += magnitude != 0;
  tallies[PBW_TALLY_DOUBLES] += (magnitude >> 52) - (1023 - 100) <= 200 || is_extreme;  // 1e±30.
}

static void weigh_words(pbw_seen_field* field, pbw_bytes payload) {
  enum { kEnoughWords = 1024 };
  uint64_t* tallies = field->tallies;
  size_t size = PBW_MIN(payload.size, tallies[PBW_TALLY_WORDS] < kEnoughWords ? 256U : 8U);
  for (size_t i = 0; i < size; i += 4) {
    uint32_t word = pbw_load32(payload.data + i);
    tally_word(tallies, word);
    if (i % 8 == 0) tallies[PBW_TALLY_LOW_WORDS] += word != 0;
    if (i % 8) tally_double_word(tallies, pbw_load64(payload.data + i - 4));
  }
}

// ---- Text ----

PBW_INLINE bool is_control(char c) {
  const uint32_t usual = 1 << '\t' | 1 << '\n' | 1 << '\r' | 1 << '\x1B';
  return (uint8_t)c < ' ' ? !(usual >> c & 1) : c == '\x7F';
}

// Whether all eight bytes are from " " to "~".
PBW_INLINE bool is_plain_word(uint64_t word) {
  return !(((word - ' ' * kOnes) | (word + kOnes) | word) & kHighBits);
}

// Counts up to `enough` control characters, and tells whether the bytes that it read were ASCII.
PBW_INLINE size_t count_controls(pbw_bytes text, size_t enough, bool* is_ascii) {
  *is_ascii = true;
  if (text.size >= 4 && text.size <= 8 &&
      is_plain_word(pbw_load32(text.data) | (uint64_t)pbw_load32(text.data + text.size - 4) << 32))
    return 0;
  size_t count = 0;
  for (size_t i = 0; i < text.size && count < enough; i += 8) {
    if (text.size >= 8 && is_plain_word(pbw_load64(text.data + PBW_MIN(i, text.size - 8))))
      continue;
    for (size_t j = i; j < PBW_MIN(i + 8, text.size) && count < enough; j++) {
      count += is_control(text.data[j]);
      *is_ascii &= (uint8_t)text.data[j] < 0x80;
    }
  }
  return count;
}

// Text may have a few control characters, but no NUL.
static void weigh_unprintable_text(pbw_seen_field* field, pbw_bytes payload) {
  bool is_ascii;
  pbw_bytes start = {payload.data, PBW_MIN(payload.size, (size_t)256)};
  if (count_controls(start, 16, &is_ascii) == 16 || memchr(start.data, 0, start.size) ||
      !pbw_utf8_is_valid(payload.data, payload.size)) {
    field->marks |= PBW_SEEN_NO_TEXT;
    return;
  }
  field->tallies[PBW_TALLY_TEXT] += payload.size;
  field->tallies[PBW_TALLY_CONTROLS] += count_controls(payload, SIZE_MAX, &is_ascii);
}

// ---- Packed varints ----

// As writers make them: of at most ten bytes, and with no zero for the last of several.
static bool is_varints(pbw_bytes payload) {
  size_t run = 0;  // Bytes of the varint so far.
  size_t i = 0;
  for (; i + 8 <= payload.size; i += 8) {
    uint64_t word = pbw_load64(payload.data + i);
    uint64_t ends = ~word & kHighBits;
    uint64_t zeros = ends & ~((word & ~kHighBits) + ~kHighBits);
    if (zeros & ((word & kHighBits) << 8 | (run ? 0x80 : 0))) return false;
    if (run + (ends ? (size_t)__builtin_ctzll(ends) / 8 : 8) >= PBW_VARINT_MAX) return false;
    run = ends ? (size_t)__builtin_clzll(ends) / 8 : run + 8;
  }
  for (; i < payload.size; i++) {
    if (run && !payload.data[i]) return false;
    run = payload.data[i] & 0x80 ? run + 1 : 0;
    if (run == PBW_VARINT_MAX) return false;
  }
  return !run;
}

// A long payload without a high bit is as likely an array of bytes, and need not be read to its
// end.
static bool is_long_and_narrow(pbw_bytes payload) {
  enum { kLong = 64 << 10, kLookedAt = 4096 };
  if (payload.size < kLong) return false;
  uint64_t bits = 0;
  for (size_t i = 0; i < kLookedAt; i += 8) bits |= pbw_load64(payload.data + i);
  return !(bits & kHighBits);
}

static void weigh_varints(pbw_seen_field* field, pbw_bytes payload, bool is_telling) {
  if (is_long_and_narrow(payload) || !is_varints(payload)) {
    field->marks |= PBW_SEEN_NO_VARINTS;
    return;
  }
  uint64_t* tallies = field->tallies;
  if (!is_telling || tallies[PBW_TALLY_VARINT_BYTES] > kEnoughVarintBytes) return;
  size_t size =
      PBW_MIN(payload.size, (size_t)(field->tallies[PBW_TALLY_VARIED] > 1 ? kVarintSample : 256));
  tallies[PBW_TALLY_VARINT_BYTES] += size;
  for (size_t i = 0, run = 1; i < size; i++) {
    uint8_t byte = (uint8_t)payload.data[i];
    tallies[PBW_TALLY_SMALL_ENDS] += byte < 32;
    tallies[PBW_TALLY_ZEROS] += !byte;
    // A negative number takes ten bytes, and says nothing of the size of the others.
    if (byte < 0x80 && run < PBW_VARINT_MAX && run > field->longest_varint)
      field->longest_varint = (uint8_t)run;
    run = byte < 0x80 ? 1 : run + 1;
  }
}

// ---- Messages. Each gives PBW_END for bytes that are none. ----

static pbw_status gather(gatherer* self, pbw_node* node, pbw_bytes bytes, uint64_t levels_left);

PBW_COLD static pbw_status fail_depth(gatherer* self, pbw_bytes payload) {
  pbw_view view = pbw_view_of_wire(NULL, payload);
  return pbw_reader_fail_depth(&self->reader, &view);
}

PBW_COLD static pbw_status fail_memory(gatherer* self) {
  return pbw_fail_budget(self->reader.error, &self->inference->budget);
}

PBW_INLINE pbw_status enter(gatherer* self, pbw_seen_field* field, pbw_bytes payload,
                            uint64_t levels_left) {
  pbw_node* child = field->child;
  // A failed trial leaves its traces, which must not spoil a node that other fields lead to.
  if (PBW_UNLIKELY(!child || child->is_merged || !levels_left) && !pbw_is_whole_records(payload))
    return PBW_END;
  if (PBW_UNLIKELY(!levels_left)) return fail_depth(self, payload);
  if (PBW_UNLIKELY(!child) && !(child = field->child = pbw_node_new(self->inference)))
    return fail_memory(self);
  return gather(self, child, payload, levels_left - 1);
}

PBW_INLINE bool note_variety(pbw_seen_field* field, pbw_bytes payload) {
  const char* last = payload.data + payload.size - 1;
  uint64_t fingerprint =
      payload.size >= 8 ? pbw_load64(payload.data) + 3 * pbw_load64(last - 7)
      : payload.size >= 4
          ? pbw_load32(payload.data) | (uint64_t)pbw_load32(last - 3) << 32
          : (uint64_t)((uint8_t)*payload.data << 16 | (uint8_t)payload.data[payload.size / 2] << 8 |
                       (uint8_t)*last);
  fingerprint += payload.size * kOnes;
  bool is_varied = fingerprint != field->fingerprint || !field->sample_size;
  field->fingerprint = fingerprint;
  field->tallies[PBW_TALLY_VARIED] += is_varied;
  if (PBW_UNLIKELY(!field->sample_size)) pbw_note_sample(field, payload);
  return is_varied;
}

// As all but a message.
PBW_NOINLINE static void weigh_content(pbw_seen_field* field, pbw_bytes payload, bool is_varied) {
  bool is_ascii = false;
  bool is_printable = !(field->marks & PBW_SEEN_NO_TEXT) &&
                      !count_controls(payload, 1, &is_ascii) &&
                      (is_ascii || pbw_utf8_is_valid(payload.data, payload.size));
  if (is_printable) {
    field->tallies[PBW_TALLY_TEXT] += payload.size;
    if (is_ascii) return;  // Each byte is a varint.
  } else {
    field->marks |= PBW_SEEN_UNPRINTABLE;
    if (field->child &&
        (payload.size >= kConvincingSize || field->tallies[PBW_TALLY_VARIED] >= kConvincingCount)) {
      field->marks |= PBW_SEEN_NO_TEXT | PBW_SEEN_NO_VARINTS;
      return;
    }
    if (!(field->marks & PBW_SEEN_NO_TEXT)) weigh_unprintable_text(field, payload);
    if (is_varied && field->size_bits % 4 == 0) weigh_words(field, payload);
  }
  if (!(field->marks & PBW_SEEN_NO_VARINTS))
    weigh_varints(field, payload, is_varied && !is_printable);
}

PBW_INLINE pbw_status weigh_payload(gatherer* self, pbw_seen_field* field, pbw_bytes payload,
                                    uint64_t levels_left) {
  pbw_note_value(field, (int64_t)payload.size);
  if (!payload.size) return PBW_OK;
  field->size_bits |= payload.size;
  bool is_varied = note_variety(field, payload);
  if (!(field->marks & PBW_SEEN_NO_MESSAGE)) {
    pbw_status status = enter(self, field, payload, levels_left);
    if (PBW_UNLIKELY(status != PBW_OK)) {
      if (status != PBW_END) return status;
      field->marks |= PBW_SEEN_NO_MESSAGE;
      field->child = NULL;
    }
  }
  const uint32_t settled = PBW_SEEN_NO_TEXT | PBW_SEEN_NO_VARINTS;
  if ((field->marks & settled) != settled || (!field->child && field->size_bits % 4 == 0))
    weigh_content(field, payload, is_varied);
  return PBW_OK;
}

// Gives NULL and PBW_OK for a tag that there is no room for.
PBW_NOINLINE static pbw_status add_field(gatherer* self, pbw_node* node, uint32_t tag,
                                         pbw_seen_field** field) {
  pbw_inference* inference = self->inference;
  bool is_full = inference->field_count >= kMostFields && node != inference->root;
  node->is_overfull |= is_full || node->field_count >= PBW_MOST_FIELDS_OF_TYPE;
  *field = node->is_overfull ? NULL : pbw_node_add(inference, node, tag);
  return *field || node->is_overfull ? PBW_OK : fail_memory(self);
}

PBW_NOINLINE static void weigh_fixed(pbw_seen_field* field, uint64_t bits) {
  if (PBW_TAG_WIRE_TYPE(field->tag) == PBW_WIRE_FIXED32) {
    float single;
    memcpy(&single, &bits, sizeof single);
    pbw_note_real(field, single);
    pbw_note_value(field, (int32_t)bits);
    tally_word(field->tallies, (uint32_t)bits);
  } else {
    double real;
    memcpy(&real, &bits, sizeof real);
    pbw_note_real(field, real);
    pbw_note_value(field, (int64_t)bits);
    tally_double_word(field->tallies, bits);
  }
}

static pbw_status gather(gatherer* self, pbw_node* node, pbw_bytes bytes, uint64_t levels_left) {
  PBW_TRY(pbw_reader_step(&self->reader));
  uint64_t visit = ++self->inference->visit_count;
  uint32_t highest = 0;
  for (const char *at = bytes.data, *end = at + bytes.size; at != end;) {
    pbw_record record;
    if (PBW_UNLIKELY(!(at = pbw_read_record(at, end, &record)))) return PBW_END;
    pbw_seen_field* field = pbw_node_find(node, record.tag);
    if (PBW_UNLIKELY(!field)) {
      pbw_seen_field* added;
      PBW_TRY(add_field(self, node, record.tag, &added));
      if (!(field = added)) continue;
    }
    // A later visit is one inside this message, of a recursive type. It may have hidden this one's.
    if (record.tag > highest) {
      highest = record.tag;
    } else if (field->visit >= visit) {
      field->marks |= PBW_SEEN_REPEATED;
    } else {
      node->disorder++;
    }
    field->visit = visit;
    field->tallies[PBW_TALLY_OCCURRENCES]++;
    pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(record.tag);
    if (wire_type == PBW_WIRE_LENGTH) {
      PBW_TRY(weigh_payload(self, field, pbw_record_payload(&record), levels_left));
    } else if (wire_type == PBW_WIRE_VARINT) {
      pbw_note_value(field, (int64_t)record.value);
    } else if (wire_type == PBW_WIRE_GROUP) {
      if (!field->child && !(field->child = pbw_node_new(self->inference)))
        return fail_memory(self);
      PBW_TRY(enter(self, field, pbw_record_payload(&record), levels_left));
    } else {
      weigh_fixed(field, record.value);
    }
  }
  return PBW_OK;
}

pbw_status pbw_infer_from_wire(pbw_inference* inference, const pbw_origin* message, bool salvage,
                               const pbw_poll* poll, pbw_error** error) {
  assert(!inference->is_text);
  gatherer self;
  self.inference = inference;
  pbw_reader_init(&self.reader, &inference->limits, &inference->budget);
  self.reader.origin = message;
  self.reader.error = error;
  self.reader.pace.poll = poll;
  pbw_bytes rest = message->bytes;
  for (pbw_record record; pbw_next_record(&rest, &record);) continue;
  if (!rest.size || salvage) {
    inference->message_count++;
    pbw_bytes whole = {message->bytes.size ? message->bytes.data : "",
                       message->bytes.size - rest.size};
    pbw_status status = gather(&self, inference->root, whole, inference->limits.max_depth);
    if (status == PBW_END)
      return pbw_reader_fail(&self.reader, PBW_ERROR_DATA, whole.data,
                             "a group inside a group is closed under another number");
    PBW_TRY(status);
  }
  if (rest.size) return pbw_reader_fail_record(&self.reader, rest.data, rest.data + rest.size);
  return pbw_fold_if_grown(inference, error);
}
