// What Kubernetes stores and serves: "k8s\0", and a runtime.Unknown that holds the message's API
// version, its kind and its bytes.
#include "engine/envelope/envelope.h"
#include "engine/lex/chars.h"
#include "engine/wire/wire.h"

#define MARK "k8s"  // With its NUL.

enum { kTypeMeta = 1, kRaw = 2, kContentEncoding = 3, kContentType = 4 };
enum { kApiVersion = 1, kKind = 2 };

static pbw_bytes after_mark(pbw_bytes record) {
  return (pbw_bytes){record.data + sizeof MARK, record.size - sizeof MARK};
}

static bool contains(pbw_bytes text, const char* word) {
  return text.size && memmem(text.data, text.size, word, strlen(word));
}

static pbw_status open_record(const pbw_envelope* envelope, pbw_enclosure* enclosure,
                              pbw_error** error) {
  if (pbw_envelope_marked(enclosure->record) != envelope->row)
    return pbw_fail(error, PBW_ERROR_DATA,
                    "the record does not start with Kubernetes' mark, \"k8s\\0\"");
  pbw_bytes unknown = after_mark(enclosure->record);
  pbw_bytes rest = unknown;
  for (pbw_record record; pbw_next_record(&rest, &record);) continue;
  if (rest.size) {
    pbw_wire_fault fault;
    pbw_diagnose_record(rest.data, rest.data + rest.size, &fault);
    const char* filler = pbw_name_filler(rest);
    return filler ? pbw_fail(error, PBW_ERROR_DATA, "%s follows the Kubernetes envelope", filler)
                  : pbw_fail(error, PBW_ERROR_DATA, "the Kubernetes envelope is %s: %s",
                             fault.is_cut ? "cut" : "damaged", fault.reason);
  }
  pbw_bytes form = pbw_string_in(unknown, kContentEncoding);
  if (!form.size && contains(form = pbw_string_in(unknown, kContentType), "protobuf"))
    form.size = 0;
  if (form.size) {
    return pbw_fail(error, PBW_ERROR_DATA,
                    "the Kubernetes envelope holds \"%.*s\", not plain protobuf", PBW_QUOTE(form));
  }
  enclosure->label = pbw_string_in(unknown, kTypeMeta);
  enclosure->message = pbw_string_in(unknown, kRaw);
  if (!enclosure->label.data) enclosure->label = rest;
  if (!enclosure->message.data) enclosure->message = rest;
  return PBW_OK;
}

// ---- From an API version and a kind to a type ----

static pbw_bytes before(pbw_bytes text, char mark) {
  const char* end = text.size ? memchr(text.data, mark, text.size) : NULL;
  return (pbw_bytes){text.data, end ? (size_t)(end - text.data) : text.size};
}

static pbw_bytes after_last(pbw_bytes text, char mark) {
  const char* start = text.size ? memrchr(text.data, mark, text.size) : NULL;
  return start ? (pbw_bytes){start + 1, text.size - (size_t)(start + 1 - text.data)} : text;
}

// "apps/v1" is in a package such as k8s.io.api.apps.v1, and "v1" in one such as k8s.io.api.core.v1.
// Returns 0 for a package of another version, and else more for each of the two that it has.
static int match(pbw_bytes api_version, pbw_bytes package) {
  pbw_bytes version = after_last(api_version, '/');
  pbw_bytes group = version.size < api_version.size ? before(before(api_version, '/'), '.')
                                                    : pbw_bytes_of("core");
  pbw_bytes last = after_last(package, '.');
  bool has_version = last.size > 1 && *last.data == 'v' && pbw_is_digit(last.data[1]);
  if (has_version && !pbw_bytes_equal(last, version)) return 0;
  if (has_version) package.size -= PBW_MIN(package.size, last.size + 1);
  return 1 + has_version + 2 * pbw_bytes_equal(after_last(package, '.'), group);
}

static pbw_status find_type(pbw_bytes label, const pbw_schema* schema, const pbw_type* near,
                            const pbw_type** type, pbw_error** error) {
  pbw_bytes api_version = pbw_string_in(label, kApiVersion);
  pbw_bytes kind = pbw_string_in(label, kKind);
  int best = 0;
  bool is_tied = false;
  for (const pbw_type* each = schema->types; each < schema->types + schema->type_count; each++) {
    if (!pbw_bytes_equal(after_last(each->full_name, '.'), kind) ||
        upb_MessageDef_ContainingType(each->def))
      continue;
    int score =
        match(api_version, pbw_bytes_of(upb_FileDef_Package(upb_MessageDef_File(each->def))));
    score = 2 * score + (score && each == near);
    if (score >= best) is_tied = score == best;
    if (score > best) *type = each;
    best = PBW_MAX(best, score);
  }
  if (best && !is_tied) return PBW_OK;
  return pbw_fail(
      error, PBW_ERROR_NOT_FOUND,
      "the Kubernetes envelope holds the kind \"%.*s\" of \"%.*s\", for which the schema has %s",
      PBW_QUOTE(kind), PBW_QUOTE(api_version), best ? "several types" : "no type");
}

// ---- Writing ----

static void write_field(uint32_t number, pbw_bytes payload, pbw_out* out) {
  pbw_out_varint(out, PBW_LENGTH_TAG(number));
  pbw_out_varint(out, payload.size);
  pbw_out_write(out, payload.data, payload.size);
}

static void refill(const pbw_enclosure* enclosure, pbw_bytes message, pbw_out* out) {
  pbw_out_write(out, MARK, sizeof MARK);
  bool is_written = false;
  pbw_bytes rest = after_mark(enclosure->record);
  pbw_record record;
  for (const char* start = rest.data; pbw_next_record(&rest, &record); start = rest.data) {
    if (record.tag == PBW_LENGTH_TAG(kRaw) && record.payload == enclosure->message.data) {
      write_field(kRaw, message, out);
      is_written = true;
    } else {
      pbw_out_write(out, start, (size_t)(rest.data - start));
    }
  }
  if (!is_written && message.size) write_field(kRaw, message, out);
}

static pbw_status prepare(pbw_envelope* envelope, pbw_error** error) {
  if (*envelope->argument) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "a Kubernetes envelope needs the API version, as in k8s:apps/v1");
}

// As Kubernetes does, it writes the fields that are empty too.
static void enclose(const pbw_envelope* envelope, const pbw_type* type, pbw_bytes message,
                    pbw_out* out) {
  pbw_bytes api_version = pbw_bytes_of(envelope->argument);
  pbw_bytes kind = after_last(type->full_name, '.');
  pbw_out_write(out, MARK, sizeof MARK);
  pbw_out_varint(out, PBW_LENGTH_TAG(kTypeMeta));
  pbw_out_varint(out, 2 + pbw_varint_size(api_version.size) + api_version.size +
                          pbw_varint_size(kind.size) + kind.size);
  write_field(kApiVersion, api_version, out);
  write_field(kKind, kind, out);
  write_field(kRaw, message, out);
  write_field(kContentEncoding, (pbw_bytes){0}, out);
  write_field(kContentType, (pbw_bytes){0}, out);
}

const pbw_envelope_row pbw_kubernetes_envelope = {
    "k8s", {MARK, sizeof MARK}, open_record, find_type, refill, prepare, enclose};
