// A program stores a descriptor without its length. But compilers write the fields in order of
// number, so it ends at the first record that is out of order or is not what its field would hold.
#include "engine/inventory/embedded.h"

#include <stdlib.h>
#include <zlib.h>

#include "engine/base/limits.h"
#include "engine/compiler/buffer.h"
#include "engine/compiler/names.h"
#include "engine/lex/chars.h"

enum { kLongestName = 1024, kWorkPerByte = 8, kLeastWork = 1 << 20 };

// ---- The end of a descriptor ----

static bool is_path(pbw_bytes text) {
  for (size_t i = 0; i < PBW_MIN(text.size, (size_t)kLongestName); i++) {
    if ((uint8_t)text.data[i] < ' ') return false;
  }
  return text.size && text.size <= kLongestName;
}

static bool is_proto_path(pbw_bytes text) {
  return text.size > 6 && memcmp(text.data + text.size - 6, ".proto", 6) == 0 && is_path(text);
}

static bool is_package(pbw_bytes text) {
  for (size_t i = 0; i < PBW_MIN(text.size, (size_t)kLongestName); i++) {
    if (!pbw_is_word(text.data[i]) && text.data[i] != '.') return false;
  }
  return text.size <= kLongestName;
}

// A group would have to be read through to be passed over, so the caller must want one.
static bool next_record(pbw_bytes* rest, pbw_record* record) {
  return rest->size && (*rest->data & 7) != PBW_WIRE_GROUP && pbw_next_record(rest, record);
}

static bool is_definition(pbw_bytes rest, uint64_t* work) {
  pbw_record record;
  if (!next_record(&rest, &record) || record.tag != PBW_LENGTH_TAG(PBW_D_NAME) ||
      record.value > kLongestName || !pbw_is_identifier(pbw_record_payload(&record))) {
    return false;
  }
  while (next_record(&rest, &record)) ++*work;
  return !rest.size;
}

static bool is_message(pbw_bytes rest, uint64_t* work) {
  *work += rest.size;
  for (pbw_record record; pbw_next_record(&rest, &record);) continue;
  return !rest.size;
}

typedef struct extent {
  size_t size;
  size_t import_count;
  size_t part_count;  // Its package, imports, options and syntax.
  bool has_definition;
  bool has_editions;
} extent;

static bool belongs(extent* found, const pbw_record* record, uint64_t* work) {
  bool has_payload = PBW_TAG_WIRE_TYPE(record->tag) == PBW_WIRE_LENGTH;
  pbw_bytes payload = has_payload ? pbw_record_payload(record) : (pbw_bytes){0};
  switch (record->tag) {
    case PBW_LENGTH_TAG(PBW_D_FILE_PACKAGE):
      return is_package(payload);
    case PBW_LENGTH_TAG(PBW_D_FILE_DEPENDENCY):
      found->import_count++;
      return is_path(payload);
    case PBW_LENGTH_TAG(PBW_D_FILE_MESSAGE):
    case PBW_LENGTH_TAG(PBW_D_FILE_ENUM):
    case PBW_LENGTH_TAG(PBW_D_FILE_SERVICE):
    case PBW_LENGTH_TAG(PBW_D_FILE_EXTENSION):
      return is_definition(payload, work) && (found->has_definition = true);
    case PBW_LENGTH_TAG(PBW_D_FILE_OPTIONS):
      return is_message(payload, work);
    case PBW_LENGTH_TAG(PBW_D_FILE_SOURCE_INFO):
      return payload.size && *payload.data == '\n' && is_message(payload, work);
    case PBW_TAG(PBW_D_FILE_PUBLIC_DEPENDENCY, PBW_WIRE_VARINT):
    case PBW_TAG(PBW_D_FILE_WEAK_DEPENDENCY, PBW_WIRE_VARINT):
      return record->value < found->import_count;
    case PBW_LENGTH_TAG(PBW_D_FILE_SYNTAX):
      found->has_editions = pbw_ir_is(payload, "editions");
      return found->has_editions || pbw_ir_is(payload, "proto2") || pbw_ir_is(payload, "proto3");
    case PBW_TAG(PBW_D_FILE_EDITION, PBW_WIRE_VARINT):
      return found->has_editions;
    case PBW_LENGTH_TAG(PBW_D_FILE_OPTION_DEPENDENCY):
      return found->has_editions && is_proto_path(payload);
    default:
      return false;
  }
}

static bool may_repeat(uint32_t number) {
  return number != PBW_D_FILE_PACKAGE && number != PBW_D_FILE_OPTIONS &&
         number != PBW_D_FILE_SOURCE_INFO && number != PBW_D_FILE_SYNTAX &&
         number != PBW_D_FILE_EDITION;
}

static extent measure(pbw_bytes bytes, uint64_t* work) {
  extent found = {0};
  pbw_bytes rest = bytes;
  pbw_record record;
  if (!next_record(&rest, &record) || record.tag != PBW_LENGTH_TAG(PBW_D_NAME) ||
      !is_path(pbw_record_payload(&record))) {
    return found;
  }
  for (uint32_t least = PBW_D_FILE_PACKAGE;; found.part_count++, ++*work) {
    found.size = bytes.size - rest.size;
    if (!next_record(&rest, &record)) break;
    uint32_t number = PBW_TAG_NUMBER(record.tag);
    if (number < least || !belongs(&found, &record, work)) break;
    least = number + !may_repeat(number);
  }
  return found;
}

bool pbw_starts_as_descriptor(pbw_bytes bytes) {
  pbw_record name;
  return bytes.size && *bytes.data == '\n' && pbw_next_record(&bytes, &name) &&
         is_proto_path(pbw_record_payload(&name));
}

bool pbw_is_one_descriptor(pbw_bytes bytes) {
  uint64_t work = 0;
  extent found = measure(bytes, &work);
  return found.size == bytes.size &&
         (found.has_definition || (found.part_count && pbw_starts_as_descriptor(bytes)));
}

void pbw_finder_add(pbw_finder* self, pbw_bytes descriptor) {
  char* at = pbw_out_reserve(self->set, 1 + PBW_VARINT_MAX);
  *at = PBW_LENGTH_TAG(PBW_D_SET_FILE);
  self->set->at = pbw_write_varint(at + 1, descriptor.size);
  pbw_out_write(self->set, descriptor.data, descriptor.size);
}

// ---- gzip ----

void pbw_finder_free(pbw_finder* self) {
  if (self->inflater) inflateEnd(self->inflater);
  free(self->inflater);
}

static z_stream* ready_inflater(pbw_finder* self) {
  enum { kGzipWindow = 16 + MAX_WBITS };
  if (self->inflater) return inflateReset(self->inflater) == Z_OK ? self->inflater : NULL;
  z_stream* made = calloc(1, sizeof *made);
  if (made && inflateInit2(made, kGzipWindow) == Z_OK) return self->inflater = made;
  free(made);
  return NULL;
}

pbw_status pbw_finder_inflate(pbw_finder* self, pbw_bytes* packed, size_t most, pbw_out* out) {
  z_stream* stream = ready_inflater(self);
  if (!stream) return pbw_fail_memory(self->error);
  stream->next_in = (Bytef*)packed->data;
  stream->avail_in = (uInt)PBW_MIN(packed->size, (size_t)INT32_MAX);
  int result = Z_OK;
  while (result == Z_OK && !out->failure && stream->total_out <= PBW_MIN(most, self->allowance)) {
    stream->next_out = (Bytef*)pbw_out_reserve(out, PBW_OUT_RESERVE_MAX);
    stream->avail_out = PBW_OUT_RESERVE_MAX;
    result = inflate(stream, Z_NO_FLUSH);
    out->at = (char*)stream->next_out;
  }
  *packed = (pbw_bytes){packed->data + stream->total_in, packed->size - stream->total_in};
  self->work += stream->total_in;
  if (result == Z_MEM_ERROR) return pbw_fail_memory(self->error);
  PBW_TRY(pbw_out_finish(out, self->error));
  if (stream->total_out > self->allowance) {
    pbw_status status = pbw_fail(self->error, PBW_ERROR_LIMIT, "it inflates to too many bytes");
    return pbw_advise_limit(self->error, status, "max_expansion");
  }
  self->allowance -= stream->total_out;
  return result == Z_STREAM_END ? PBW_OK : result == Z_OK ? PBW_END : PBW_ERROR_DATA;
}

// ---- Programs ----

// Each takes a descriptor off the start of `rest`, or else one byte.
static pbw_status take_plain(pbw_finder* self, pbw_bytes* rest) {
  extent found = pbw_starts_as_descriptor(*rest) ? measure(*rest, &self->work) : (extent){0};
  // A name alone, or with one more string, is found among any program's data.
  size_t size = found.has_definition || found.part_count > 1 ? found.size : 1;
  if (size > 1) pbw_finder_add(self, (pbw_bytes){rest->data, size});
  *rest = (pbw_bytes){rest->data + size, rest->size - size};
  return PBW_OK;
}

static pbw_status take_gzipped(pbw_finder* self, pbw_bytes* rest) {
  pbw_bytes after = *rest;
  pbw_out inflated;
  pbw_out_init_memory(&inflated, self->set->budget);
  // Programs hold other gzipped things, which may be large.
  pbw_status status = pbw_is_gzip(*rest) ? pbw_finder_inflate(self, &after, kLongestName, &inflated)
                                         : PBW_ERROR_DATA;
  bool is_descriptor = pbw_starts_as_descriptor(pbw_out_bytes(&inflated));
  if (status == PBW_END && is_descriptor) {
    inflated.at = inflated.begin;
    after = *rest;
    status = pbw_finder_inflate(self, &after, SIZE_MAX, &inflated);
  }
  if (status == PBW_OK && is_descriptor) pbw_finder_add(self, pbw_out_bytes(&inflated));
  pbw_out_free(&inflated);
  *rest = status == PBW_OK && is_descriptor ? after : (pbw_bytes){rest->data + 1, rest->size - 1};
  return status == PBW_END || status == PBW_ERROR_DATA ? PBW_OK : status;
}

static pbw_status take_each(pbw_finder* self, pbw_bytes program, char first,
                            pbw_status (*take)(pbw_finder*, pbw_bytes*)) {
  const char* end = program.data + program.size;
  for (pbw_bytes rest = program; rest.size && (rest.data = memchr(rest.data, first, rest.size));) {
    rest.size = (size_t)(end - rest.data);
    PBW_TRY(take(self, &rest));
    if (self->work > kLeastWork + (uint64_t)kWorkPerByte * program.size) {
      return pbw_fail(self->error, PBW_ERROR_LIMIT,
                      "too much of it starts as a descriptor and is none");
    }
  }
  return pbw_out_finish(self->set, self->error);
}

pbw_status pbw_find_in_program(pbw_finder* self, pbw_bytes program) {
  PBW_TRY(take_each(self, program, '\n', take_plain));
  return take_each(self, program, '\x1F', take_gzipped);
}
