#include "engine/report/show/direct.h"

#include <stdlib.h>

#include "engine/format/common/direct.h"
#include "engine/report/common/preview.h"

// With these bounds, no line outgrows one reservation.
enum { kLargestMessage = 2048, kTextSize = 16 << 10, kMostLevels = 16, kDeepestStart = 32 };
enum { kCopyStep = 32 };

typedef enum form { kScalar, kScalars, kMessage, kMessages } form;

// A value in the draft. Its parts follow it.
typedef struct node {
  const pbw_field* field;
  const char* text;
  const char* text_end;
  struct node* after;  // Its last part.
  uint32_t size;       // Of a message, on the wire. Of a scalar, about how wide it is.
  form form;
} node;

struct pbw_draft {
  pbw_direct direct;
  bool use_hints;
  uint32_t width;
  pbw_out* out;
  node* unused;
  node nodes[kLargestMessage + 2];  // Each takes a byte at least.
  char text[kTextSize + PBW_DIRECT_SLACK];
};

// ---- Spelling. Each function returns the end of what it wrote, or NULL to give up. ----

PBW_INLINE node* begin_node(pbw_draft* self, const pbw_field* field, form kind, const char* text) {
  node* made = self->unused++;
  made->field = field;
  made->text = text;
  made->form = kind;
  return made;
}

PBW_INLINE char* end_node(pbw_draft* self, node* made, char* to) {
  made->text_end = to;
  made->after = self->unused;
  return to;
}

PBW_INLINE char* spell_scalar(pbw_draft* self, char* to, const pbw_field* field,
                              const pbw_record* record) {
  node* made = begin_node(self, field, kScalar, to);
  const pbw_hint* hint = self->use_hints ? field->hint : NULL;
  if (field->element_kind >= PBW_KIND_STRING) {
    bool is_text = field->element_kind == PBW_KIND_STRING || (hint && hint->is_text);
    if (!is_text || record->value > PBW_LONG_TEXT) return NULL;
    made->size = (uint32_t)pbw_guess_width(PBW_KIND_STRING, record->value);
    return end_node(self, made,
                    pbw_direct_string(&self->direct, to, record->payload, record->value, '"'));
  }
  pbw_view value = {.kind = field->element_kind,
                    .enumeration = field->enumeration,
                    .unsigned_integer = pbw_widen(field, record->value)};
  if (PBW_UNLIKELY(hint)) pbw_view_apply_hint(field, &value);
  made->size = (uint32_t)pbw_guess_width(value.kind, 0);
  if (PBW_LIKELY(value.kind == PBW_KIND_INT)) {
    bool is_digit = value.unsigned_integer < 10;
    *to = (char)('0' + value.unsigned_integer);
    to = is_digit ? to + 1 : pbw_format_int(to, value.integer);
  } else if (value.kind == PBW_KIND_ENUM) {
    const pbw_enum_value* named = pbw_enum_numbered(value.enumeration, (int32_t)value.integer);
    if (!named || named->name_size > PBW_LONG_TEXT || value.enumeration->is_null_value) return NULL;
    to = mempcpy(to, named->name, named->name_size);
  } else if (value.kind == PBW_KIND_UINT) {
    to = pbw_format_uint(to, value.unsigned_integer);
  } else if (value.kind == PBW_KIND_BOOL) {
    to = stpcpy(to, value.integer ? "true" : "false");
  } else {
    to = pbw_format_real(to, &value);
  }
  return end_node(self, made, to);
}

static char* spell_run(pbw_draft* self, char* to, const pbw_field* field, const char* at,
                       const char* end) {
  for (pbw_record record = {0};; to = mempcpy(to, ", ", 2)) {
    if (!(at = pbw_read_packed(field, at, end, &record.value)) || to > self->direct.limit)
      return NULL;
    if (!(to = spell_scalar(self, to, field, &record)) || at == end) return to;
  }
}

PBW_INLINE char* end_list(pbw_draft* self, node* list, char* to) {
  if (list->form == kScalars && self->unused - (list + 1) > PBW_LONG_LIST) return NULL;
  *to = ']';
  return end_node(self, list, to + 1);
}

PBW_INLINE bool is_ordinary(const pbw_type* type) { return !type->well_known && !type->is_tensor; }

static char* spell_message(pbw_draft* self, char* to, const pbw_field* own, const pbw_type* type,
                           pbw_bytes bytes, unsigned levels_left) {
  pbw_direct* direct = &self->direct;
  node* made = begin_node(self, own, kMessage, to);
  made->size = (uint32_t)bytes.size;
  if (!bytes.size) return end_node(self, made, mempcpy(to, "{}", 2));
  pbw_direct_order order = {0};
  const pbw_field* field = NULL;
  node* list = NULL;  // Of the last field, if it is open.
  const char *at = bytes.data, *end = at + bytes.size;
  for (const char* next; at < end; at = next) {
    pbw_record record;
    if (PBW_UNLIKELY(!(next = pbw_read_record(at, end, &record))))
      return pbw_direct_give_up(direct, at);
    if (list && record.tag == field->tag) {
      to = mempcpy(to, ", ", 2);
    } else {
      if (list && !(to = end_list(self, list, to))) return pbw_direct_give_up(direct, at);
      to = mempcpy(to, field ? ", " : "{ ", 2);
      field = pbw_direct_field(direct, type, &record, &order);
      if (PBW_UNLIKELY(!field || field->type == PBW_TYPE_GROUP ||
                       !(to = pbw_direct_label(to, field->text_name)))) {
        return pbw_direct_give_up(direct, at);
      }
      *to = ':';
      to += field->kind != PBW_KIND_MESSAGE;
      *to++ = ' ';
      list = NULL;
      if (field->kind == PBW_KIND_LIST) {
        list = begin_node(self, field, field->message ? kMessages : kScalars, to);
        *to++ = '[';
      }
    }
    if (PBW_UNLIKELY(to > direct->limit)) return pbw_direct_give_up(direct, at);
    if (field->message) {
      to = levels_left && is_ordinary(field->message)
               ? spell_message(self, to, field, field->message, pbw_record_payload(&record),
                               levels_left - 1)
               : NULL;
    } else if (PBW_LIKELY(record.tag == field->tag)) {
      to = spell_scalar(self, to, field, &record);
    } else {
      to = spell_run(self, to, field, record.payload, record.payload + record.value);
    }
    if (PBW_UNLIKELY(!to || to > direct->limit)) return pbw_direct_give_up(direct, at);
  }
  if (list && !(to = end_list(self, list, to))) return pbw_direct_give_up(direct, end - 1);
  return end_node(self, made, mempcpy(to, " }", 2));
}

// ---- Cutting lines. `to` has room for the rest of its line, which has `used` columns. ----

PBW_INLINE size_t length_of(const node* value) { return (size_t)(value->text_end - value->text); }

PBW_INLINE char* put_text(char* to, const node* value) {
  size_t length = length_of(value);
  memcpy(to, value->text, kCopyStep);
  for (size_t i = kCopyStep; i < length; i += kCopyStep) memcpy(to + i, value->text + i, kCopyStep);
  return to + length;
}

PBW_INLINE void end_line(pbw_draft* self, char* to) {
  *to = '\n';
  self->out->at = to + 1;
}

PBW_INLINE char* begin_line(pbw_draft* self, size_t indent) {
  char* to = pbw_out_reserve(self->out, PBW_OUT_RESERVE_MAX);
  for (size_t i = 0; i < indent; i += kCopyStep) memset(to + i, ' ', kCopyStep);
  return to + indent;
}

// Counts the indentation, since the line has not been ended yet.
PBW_INLINE size_t columns_to(const pbw_draft* self, const char* to) {
  return (size_t)(to - self->out->at);
}

static void put_scalars(pbw_draft* self, char* to, const node* list, size_t depth) {
  size_t width = pbw_show_width_at(self->width, depth);
  *to++ = '[';
  for (const node* each = list + 1; each < list->after; each++) {
    if (each > list + 1) {
      *to++ = ',';
      if (columns_to(self, to) + each->size + 2 <= width) {
        *to++ = ' ';
      } else {
        end_line(self, to);
        to = begin_line(self, 2 * depth + 4);
      }
    }
    to = put_text(to, each);
  }
  *to = ']';
  end_line(self, to + 1);
}

static void put_block(pbw_draft* self, const node* message, size_t depth);

PBW_INLINE void put_message(pbw_draft* self, char* to, size_t used, const node* message,
                            size_t depth) {
  *to++ = ' ';
  if (used + 1 + PBW_MAX(length_of(message), message->size) <=
      pbw_show_width_at(self->width, depth)) {
    end_line(self, put_text(to, message));
    return;
  }
  *to = '{';
  end_line(self, to + 1);
  put_block(self, message, depth);
}

static void put_messages(pbw_draft* self, const node* list, size_t depth) {
  size_t index = 0;
  for (const node* each = list + 1; each < list->after; each = each->after) {
    char* to = pbw_direct_label(begin_line(self, 2 * depth), list->field->text_name);
    *to = '[';
    to = pbw_format_uint(to + 1, index++);
    *to++ = ']';
    put_message(self, to, columns_to(self, to), each, depth);
  }
}

// The fields, and the closing brace.
static void put_block(pbw_draft* self, const node* message, size_t depth) {
  size_t inner = depth + 1;
  for (const node* each = message + 1; each < message->after; each = each->after) {
    char* to = pbw_direct_label(begin_line(self, 2 * inner), each->field->text_name);
    if (each->form == kMessage) {
      put_message(self, to, columns_to(self, to), each, inner);
      continue;
    }
    to = mempcpy(to, ": ", 2);
    if (each->form == kScalars) {
      put_scalars(self, to, each, inner);
    } else if (each->form == kScalar ||
               columns_to(self, to) + length_of(each) <= pbw_show_width_at(self->width, inner)) {
      end_line(self, put_text(to, each));
    } else {
      put_messages(self, each, inner);
    }
  }
  char* to = begin_line(self, 2 * depth);
  *to = '}';
  end_line(self, to + 1);
}

bool pbw_show_directly(pbw_draft** draft, const pbw_reader* reader, pbw_out* out,
                       const pbw_view* message, uint32_t width, uint64_t depth, uint64_t used) {
  if (!pbw_view_has_payload(message) || message->size > kLargestMessage || message->flags ||
      !is_ordinary(message->type) || depth > kDeepestStart ||
      depth + kMostLevels >= reader->limits.max_depth) {
    return false;
  }
  if (!*draft && (*draft = malloc(sizeof **draft)) != NULL) (*draft)->direct = (pbw_direct){0};
  pbw_draft* self = *draft;
  if (!self || (uintptr_t)self->direct.obstacle - (uintptr_t)message->data < message->size)
    return false;
  self->direct.limit = self->text + kTextSize;
  self->direct.has_given_up = false;
  self->use_hints = reader->use_hints;
  self->width = width;
  self->out = out;
  self->unused = self->nodes;
  if (!spell_message(self, self->text, NULL, message->type, pbw_view_bytes(message), kMostLevels))
    return false;
  put_message(self, pbw_out_reserve(out, PBW_OUT_RESERVE_MAX), used, self->nodes, depth);
  return true;
}
