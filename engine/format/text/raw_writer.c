// Records without a schema. Whether bytes are shown as a message is a guess, and the guess is
// protoc's: they must parse, by its rules, within ten levels.
#include "engine/format/common/writing.h"
#include "engine/format/text/writer.h"
#include "engine/view/wire_backend.h"

enum { kGuessedLevels = 10 };

// A tag and what follows it. A group's fields are not part of it.
typedef struct token {
  uint32_t tag;
  uint64_t value;  // The bits of a number, or the size of the payload that ends the token.
  bool is_padded;  // Written otherwise than an encoder would write it.
} token;

static const char* read_varint(const char* at, const char* end, uint64_t* value, bool* is_padded) {
  const char* next = pbw_read_varint(at, end, value);
  if (next && next - at > 1)
    *is_padded |= !next[-1] || (next - at == PBW_VARINT_MAX && next[-1] > 1);
  return next;
}

// Unlike pbw_read_record, this drops the bits of a tag or a length past 32, as protoc's guess does.
static const char* read_token(const char* at, const char* end, bool is_guess, token* result) {
  uint64_t tag;
  *result = (token){0};
  if (!(at = read_varint(at, end, &tag, &result->is_padded))) return NULL;
  result->tag = (uint32_t)tag;
  if (!PBW_TAG_NUMBER(result->tag) || (tag >> 32 && !is_guess)) return NULL;
  result->is_padded |= tag >> 32;
  size_t size = 0;
  switch (PBW_TAG_WIRE_TYPE(tag)) {
    case PBW_WIRE_VARINT:
      return read_varint(at, end, &result->value, &result->is_padded);
    case PBW_WIRE_GROUP:
    case PBW_WIRE_GROUP_END:
      return at;
    case PBW_WIRE_LENGTH:
      if (!(at = read_varint(at, end, &result->value, &result->is_padded))) return NULL;
      if (is_guess && result->value >> 32) {
        result->value &= UINT32_MAX;
        result->is_padded = true;
      }
      return result->value <= (uint64_t)(end - at) ? at + result->value : NULL;
    case PBW_WIRE_FIXED64:
    case PBW_WIRE_FIXED32:
      size = PBW_TAG_WIRE_TYPE(tag) == PBW_WIRE_FIXED64 ? 8 : 4;
      if ((size_t)(end - at) < size) return NULL;
      memcpy(&result->value, at, size);
      return at + size;
    default:
      return NULL;
  }
}

static bool looks_like_message(const char* at, const char* end, int64_t levels) {
  if (at == end || levels <= 0) return false;
  uint32_t groups[kGuessedLevels];
  int64_t open = 0;
  while (at < end) {
    token next;
    if (!(at = read_token(at, end, true, &next))) return false;
    if (PBW_TAG_WIRE_TYPE(next.tag) == PBW_WIRE_GROUP) {
      if (open == levels) return false;
      groups[open++] = next.tag;
    } else if (PBW_TAG_WIRE_TYPE(next.tag) == PBW_WIRE_GROUP_END) {
      if (!open || groups[open - 1] != next.tag - 1) return false;
      open--;
    }
  }
  return !open;
}

typedef struct writer {
  pbw_reader* reader;
  pbw_out* out;
  size_t first_level;
  bool is_inexact;  // Of the outermost field in hand.
  uint64_t* inexact;
} writer;

static void end_field(writer* self) {
  *self->inexact += self->is_inexact;
  self->is_inexact = false;
}

static void write_hex(pbw_out* out, uint64_t bits, int digits) {
  pbw_out_string(out, ": 0x");
  while (digits--) pbw_out_char(out, "0123456789abcdef"[bits >> 4 * digits & 15]);
}

static pbw_status write_records(writer* self, const char** at, const char* end, uint32_t group,
                                bool is_guess, size_t depth);

static pbw_status write_block(writer* self, const char** at, const char* end, uint32_t group,
                              bool is_guess, size_t depth) {
  // A guess is only a way to show bytes, so it is not nesting that the limit should refuse.
  if (!is_guess && depth >= self->reader->limits.max_depth) {
    return pbw_reader_fail_depth(self->reader, &(pbw_view){.kind = PBW_KIND_BYTES, .data = *at});
  }
  pbw_out_string(self->out, " {\n");
  PBW_TRY(write_records(self, at, end, group, is_guess, depth + 1));
  pbw_out_indent(self->out, ' ', 2 * (self->first_level + depth));
  pbw_out_char(self->out, '}');
  return PBW_OK;
}

// `*at` is the end of the token.
static pbw_status write_field(writer* self, const token* field, const char** at, const char* end,
                              bool is_guess, size_t depth) {
  pbw_out* out = self->out;
  pbw_out_indent(out, ' ', 2 * (self->first_level + depth));
  pbw_out_uint(out, PBW_TAG_NUMBER(field->tag));
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(field->tag);
  if (wire_type == PBW_WIRE_VARINT) {
    pbw_out_string(out, ": ");
    pbw_out_uint(out, field->value);
  } else if (wire_type == PBW_WIRE_GROUP) {
    self->is_inexact = true;
    PBW_TRY(write_block(self, at, end, field->tag, is_guess, depth));
  } else if (wire_type == PBW_WIRE_LENGTH) {
    const char* payload = *at - field->value;
    if (looks_like_message(payload, *at, kGuessedLevels - (int64_t)depth)) {
      PBW_TRY(write_block(self, &payload, *at, 0, true, depth));
    } else {
      pbw_out_string(out, ": ");
      pbw_out_c_string(out, payload, field->value);
    }
  } else {
    write_hex(out, field->value, wire_type == PBW_WIRE_FIXED64 ? 16 : 8);
  }
  pbw_out_char(out, '\n');
  return PBW_OK;
}

// Up to `end`, or through the end of the group that the tag `group` started.
static pbw_status write_records(writer* self, const char** at, const char* end, uint32_t group,
                                bool is_guess, size_t depth) {
  while (*at < end && !self->out->failure) {
    const char* start = *at;
    pbw_record whole;
    if (!depth && !pbw_read_record(start, end, &whole))
      return pbw_reader_fail_record(self->reader, start, end);
    token next;
    *at = read_token(start, end, is_guess, &next);
    if (*at && group && next.tag == group + 1) break;
    if (!*at || PBW_TAG_WIRE_TYPE(next.tag) == PBW_WIRE_GROUP_END) {
      return pbw_reader_fail_record(self->reader, start, end);
    }
    // Outside a guess, padding is no part of the value.
    self->is_inexact |= is_guess && next.is_padded;
    PBW_TRY(write_field(self, &next, at, end, is_guess, depth));
    if (!depth) end_field(self);
  }
  return PBW_OK;
}

pbw_status pbw_write_raw(pbw_reader* reader, pbw_out* out, pbw_bytes records, size_t level,
                         uint64_t* inexact) {
  if (!records.size) return PBW_OK;
  writer self = {reader, out, level, false, inexact};
  return write_records(&self, &records.data, records.data + records.size, 0, false, 0);
}

// protoc shows an item of a MessageSet as a field with the extension's number.
static pbw_status write_items(writer* self, pbw_bytes records) {
  const char* end = records.data + records.size;
  for (const char* at = records.data; at < end;) {
    pbw_record item;
    const char* next = pbw_read_record(at, end, &item);
    if (!next) return pbw_reader_fail_record(self->reader, at, end);
    // Only an item that holds just its two parts, in order, would read back the same.
    token id = {0};
    token message = {0};
    const char* stop = NULL;
    if (item.tag == PBW_SET_ITEM_TAG && (stop = read_token(item.payload, next, false, &id))) {
      stop = read_token(stop, next, false, &message);
    }
    if (stop && stop == item.payload + item.value && id.tag == PBW_SET_ITEM_NUMBER_TAG &&
        message.tag == PBW_SET_ITEM_MESSAGE_TAG && id.value && !(id.value >> 29)) {
      message.tag = PBW_LENGTH_TAG(id.value);
      PBW_TRY(write_field(self, &message, &stop, next, false, 0));
      end_field(self);
    } else {
      PBW_TRY(write_records(self, &at, next, 0, false, 0));
    }
    at = next;
  }
  return PBW_OK;
}

pbw_status pbw_write_unknown(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                             size_t level, uint64_t* inexact) {
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_spans unknown = {0};
  pbw_status status = pbw_view_unknown(reader, &reader->scratch, message, &unknown);
  writer self = {reader, out, level, false, inexact};
  for (size_t i = 0; status == PBW_OK && i < unknown.count; i++) {
    status = message->type->is_message_set
                 ? write_items(&self, unknown.items[i])
                 : pbw_write_raw(reader, out, unknown.items[i], level, inexact);
  }
  pbw_arena_release(&reader->scratch, mark);
  return status;
}
