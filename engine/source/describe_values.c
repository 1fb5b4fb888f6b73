// The names and values inside a declaration.
#include "engine/base/utf8.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/scalars.h"
#include "engine/source/describe.h"
#include "engine/view/wire_backend.h"

// Deeper than the compiler accepts by default, and shallow enough for a small stack.
enum { kDeepestValue = 300 };

void pbw_describe_string(pbw_out* out, pbw_bytes text) {
  pbw_out_char(out, '"');
  for (size_t at = 0, size; at < text.size; at += size) {
    uint32_t code = 0;
    size = pbw_utf8_decode(text.data + at, text.size - at, &code);
    if (size && !pbw_is_control(code) && !pbw_reorders_line(code)) {
      if (code == '"' || code == '\\') pbw_out_char(out, '\\');
      pbw_out_write(out, text.data + at, size);
    } else {
      pbw_out_format(out, text.data[at] == '\n' ? "\\n" : "\\%03o", (uint8_t)text.data[at]);
      size = 1;
    }
  }
  pbw_out_char(out, '"');
}

// The length of the scope in which a search for `first` from `scope` outwards would stop.
static size_t scope_having(const pbw_outline* outline, pbw_bytes scope, pbw_bytes first) {
  pbw_out name;
  pbw_out_init_memory(&name, NULL);
  while (scope.size) {
    name.at = name.begin;
    pbw_out_write(&name, scope.data, scope.size);
    pbw_out_char(&name, '.');
    pbw_out_write(&name, first.data, first.size);
    if (name.failure || pbw_table_find(&outline->by_name, pbw_out_bytes(&name)) ||
        pbw_table_find(&outline->packages, pbw_out_bytes(&name))) {
      break;
    }
    const char* dot = memrchr(scope.data, '.', scope.size);
    scope.size = dot ? (size_t)(dot - scope.data) : 0;
  }
  size_t size = name.failure ? SIZE_MAX : scope.size;
  pbw_out_free(&name);
  return size;
}

// A reference that starts with one would be read as that keyword.
static bool is_keyword(pbw_bytes word) {
  static const char* const kWords[] = {"message", "enum",     "oneof",    "extend",   "extensions",
                                       "option",  "reserved", "optional", "repeated", "required",
                                       "map",     "stream",   "export",   "local"};
  for (size_t i = 0; i < PBW_COUNT(kWords); i++) {
    if (pbw_ir_is(word, kWords[i])) return true;
  }
  return pbw_ir_type_named(word);
}

void pbw_describe_reference(pbw_out* out, const pbw_symbol* user, pbw_bytes full_name) {
  const pbw_symbol* holder = user->parent ? user->parent : user;
  // These are looked up from beside their parent, as its own options are.
  if (user->kind == PBW_SYMBOL_ENUM_VALUE || user->kind == PBW_SYMBOL_EXTENSION_RANGE) {
    holder = holder->parent;
  }
  pbw_bytes scope = pbw_bytes_of(holder->parent ? holder->full_name : holder->package);
  for (size_t end = full_name.size; end;) {
    size_t start = end;
    while (start && full_name.data[start - 1] != '.') start--;
    pbw_bytes first = {full_name.data + start, end - start};
    end = start - (start > 0);
    if (end <= scope.size && memcmp(scope.data, full_name.data, end) == 0 && !is_keyword(first) &&
        scope_having(pbw_outline_of(user), scope, first) == end) {
      pbw_out_write(out, first.data, full_name.size - start);
      return;
    }
  }
  pbw_out_char(out, '.');
  pbw_out_write(out, full_name.data, full_name.size);
}

pbw_option_cursor pbw_describe_options(const pbw_symbol* symbol) {
  pbw_option_cursor cursor = {.symbol = symbol};
  cursor.type = pbw_symbol_option_bytes(symbol, &cursor.rest);
  return cursor;
}

static bool next_in_run(pbw_option_cursor* cursor) {
  pbw_bytes* run = &cursor->run;
  if (!run->size) return false;
  const char* end = run->data + run->size;
  const char* next = NULL;
  pbw_wire_type wire_type = PBW_TAG_WIRE_TYPE(cursor->field->tag);
  size_t width = wire_type == PBW_WIRE_FIXED32 ? 4 : 8;
  if (wire_type == PBW_WIRE_VARINT) {
    next = pbw_read_varint(run->data, end, &cursor->record.value);
  } else if (run->size >= width) {
    cursor->record.value = width == 4 ? pbw_load32(run->data) : pbw_load64(run->data);
    next = run->data + width;
  }
  *run = (pbw_bytes){next, next ? (size_t)(end - next) : 0};
  return next != NULL;
}

bool pbw_describe_next_option(pbw_option_cursor* cursor) {
  pbw_record* record = &cursor->record;
  while (!next_in_run(cursor)) {
    if (!pbw_next_record(&cursor->rest, record)) return false;
    if (!(cursor->field = pbw_field_of_record(cursor->type, record))) continue;
    if (record->tag == cursor->field->tag) break;
    cursor->run = pbw_record_payload(record);
  }
  return true;
}

static PBW_NOINLINE void write_scalar(pbw_out* out, const pbw_field* field,
                                      const pbw_record* record) {
  uint64_t bits = record->value;
  float narrow;
  double wide;
  const pbw_enum_value* value;
  switch (field->type) {
    case PBW_TYPE_STRING:
    case PBW_TYPE_BYTES:
      pbw_describe_string(out, pbw_record_payload(record));
      return;
    case PBW_TYPE_BOOL:
      pbw_out_string(out, bits ? "true" : "false");
      return;
    case PBW_TYPE_FLOAT:
    case PBW_TYPE_DOUBLE:
      memcpy(&narrow, &bits, sizeof narrow);
      memcpy(&wide, &bits, sizeof wide);
      if (field->type == PBW_TYPE_FLOAT) wide = narrow;
      // "-0" would be an integer, which has no negative zero.
      if (wide == 0 && bits) {
        pbw_out_string(out, "-0.0");
        return;
      }
      char* at = pbw_out_reserve(out, PBW_NUMBER_MAX);
      out->at = field->type == PBW_TYPE_FLOAT ? pbw_format_float_as_protoc(at, narrow)
                                              : pbw_format_double_as_protoc(at, wide);
      return;
    case PBW_TYPE_ENUM:
      if (!(value = pbw_enum_numbered(field->enumeration, (int32_t)bits))) break;
      pbw_out_string(out, value->name);
      return;
    case PBW_TYPE_SINT32:
    case PBW_TYPE_SINT64:
      bits = (uint64_t)pbw_unzigzag(bits);
      break;
    case PBW_TYPE_SFIXED32:
      bits = (uint64_t)(int64_t)(int32_t)bits;
      break;
    default:
      break;
  }
  if (field->element_kind == PBW_KIND_UINT) {
    pbw_out_uint(out, bits);
  } else {
    pbw_out_int(out, (int64_t)bits);
  }
}

static void write_value(pbw_out* out, const pbw_option_cursor* at, unsigned depth) {
  if (!at->field->message) {
    write_scalar(out, at->field, &at->record);
    return;
  }
  pbw_option_cursor inner = {at->symbol, at->field->message, pbw_record_payload(&at->record),
                             .run = {0}};
  pbw_out_string(out, depth < kDeepestValue ? "{" : "{ ...");
  while (depth < kDeepestValue && pbw_describe_next_option(&inner)) {
    pbw_out_format(out, " %s%s ", inner.field->text_name.data, inner.field->message ? "" : ":");
    write_value(out, &inner, depth + 1);
  }
  pbw_out_string(out, " }");
}

static void write_name(pbw_out* out, const pbw_option_cursor* cursor) {
  const pbw_field* field = cursor->field;
  if (field->is_extension && upb_FieldDef_ExtensionScope(field->def)) {
    // "import option" shows an extension, but not the message around it.
    pbw_out_format(out, "(.%s)", pbw_field_full_name(field));
  } else if (field->is_extension) {
    pbw_out_char(out, '(');
    pbw_describe_reference(out, cursor->symbol, pbw_bytes_of(pbw_field_full_name(field)));
    pbw_out_char(out, ')');
  } else {
    pbw_out_string(out, field->name.data);
  }
}

void pbw_describe_option(pbw_out* out, const pbw_option_cursor* cursor) {
  write_name(out, cursor);
  // A message whose fields were set one by one is stored as several records, and so is written.
  pbw_option_cursor at = *cursor;
  for (unsigned depth = 0; at.field->kind == PBW_KIND_MESSAGE && depth < kDeepestValue; depth++) {
    pbw_option_cursor inner = {at.symbol, at.field->message, pbw_record_payload(&at.record),
                               .run = {0}};
    if (!pbw_describe_next_option(&inner) || inner.rest.size || inner.run.size) break;
    // Only braces can hold a number that its enum lacks.
    const pbw_enum* values = inner.field->enumeration;
    if (values && !pbw_enum_numbered(values, (int32_t)inner.record.value)) break;
    pbw_out_char(out, '.');
    write_name(out, &inner);
    at = inner;
  }
  pbw_out_string(out, " = ");
  write_value(out, &at, 0);
}
