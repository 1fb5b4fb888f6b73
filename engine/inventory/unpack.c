#include "engine/inventory/unpack.h"

#include "engine/base/utf8.h"
#include "engine/inventory/embedded.h"
#include "engine/lex/chars.h"
#include "engine/wire/wire.h"

bool pbw_has_ending(const char* path, const char* ending) {
  size_t size = strlen(path);
  size_t part = strlen(ending);
  return size >= part && pbw_equals_folded((pbw_bytes){path + size - part, part}, ending);
}

bool pbw_is_generated_code(const char* path) {
  return pbw_has_ending(path, "_pb2.py") || pbw_has_ending(path, ".pb.go");
}

static bool starts_with(pbw_bytes bytes, const char* mark) {
  return bytes.size >= strlen(mark) && memcmp(bytes.data, mark, strlen(mark)) == 0;
}

// Every descriptor set that defines anything has a control character among its first tags.
static bool is_binary(pbw_bytes content) {
  for (size_t i = 0; i < content.size; i++) {
    if ((uint8_t)content.data[i] < ' ' && !pbw_is_space(content.data[i])) return true;
  }
  return content.size == 0;
}

// ELF, Mach-O alone or for several processors, Windows, an archive of objects, and WebAssembly.
static bool is_program(pbw_bytes bytes) {
  static const char* const kMarks[] = {"\177ELF", "\xCF\xFA\xED\xFE", "\xCA\xFE\xBA\xBE", "MZ",
                                       "!<arch>\n"};
  for (size_t i = 0; i < PBW_COUNT(kMarks); i++) {
    if (starts_with(bytes, kMarks[i])) return is_binary(bytes);
  }
  return bytes.size > 4 && memcmp(bytes.data, "\0asm", 4) == 0;
}

// What follows the opening brace and any space. No data if it is no JSON object.
static pbw_bytes inside_object(pbw_bytes text) {
  const char* end = text.data + text.size;
  const char* at = text.data + (starts_with(text, PBW_UTF8_BOM) ? 3 : 0);
  while (at < end && pbw_is_space(*at)) at++;
  if (at == end || *at != '{') return (pbw_bytes){0};
  for (at++; at < end && pbw_is_space(*at);) at++;
  return (pbw_bytes){at, (size_t)(end - at)};
}

static bool starts_as_set(pbw_bytes bytes) {
  uint64_t size;
  const char* end = bytes.data + bytes.size;
  const char* file = starts_with(bytes, "\n") ? pbw_read_varint(bytes.data + 1, end, &size) : NULL;
  return file && pbw_starts_as_descriptor((pbw_bytes){file, (size_t)(end - file)});
}

// A set of files that define nothing is all text.
static bool is_taken_for_set(pbw_bytes content) {
  pbw_bytes rest = content;
  for (pbw_record file; starts_as_set(rest) && pbw_next_record(&rest, &file);) continue;
  return !rest.size || is_binary(content);
}

static bool is_worth_unpacking(pbw_bytes head) {
  return is_program(head) || starts_as_set(head) || pbw_starts_as_descriptor(head) ||
         (starts_with(inside_object(head), "\"file\"") &&
          memmem(head.data, head.size, ".proto\"", 7));
}

pbw_status pbw_may_hold_descriptors(pbw_bytes head, bool* answer, pbw_error** error) {
  *answer = is_worth_unpacking(head);
  if (!pbw_is_gzip(head)) return PBW_OK;
  pbw_finder finder = {.allowance = UINT64_MAX, .error = error};
  pbw_out inflated;
  pbw_out_init_memory(&inflated, NULL);
  pbw_status status = pbw_finder_inflate(&finder, &head, PBW_HEAD_SIZE - 1, &inflated);
  *answer = is_worth_unpacking(pbw_out_bytes(&inflated));
  pbw_out_free(&inflated);
  pbw_finder_free(&finder);
  return status == PBW_ERROR_MEMORY ? status : PBW_OK;
}

static pbw_status inflate_all(pbw_finder* finder, pbw_bytes packed, pbw_out* out) {
  pbw_status status = PBW_OK;
  while (status == PBW_OK && packed.size)
    status = pbw_finder_inflate(finder, &packed, SIZE_MAX, out);
  if (status != PBW_ERROR_DATA) return status;
  return pbw_fail(finder->error, status, "the gzip data is cut or corrupt");
}

// Leaves the finder's set empty if the content is source, or is a set already.
static pbw_status find(const pbw_unpacker* self, pbw_finder* finder, const pbw_text* text) {
  pbw_bytes content = {text->data, text->size};
  const char* lack = NULL;
  if (is_program(content)) {
    PBW_TRY(pbw_find_in_program(finder, content));
    lack = "this program holds no descriptors; protobuf's lite runtime leaves them out";
  } else if (pbw_is_one_descriptor(content) ||
             (pbw_starts_as_descriptor(content) && !starts_as_set(content) && is_binary(content))) {
    pbw_finder_add(finder, content);
  } else if (is_taken_for_set(content)) {
    return PBW_OK;
  } else if (inside_object(content).data) {
    PBW_TRY(self->read_json(self->context, text, finder->set, finder->error));
    lack = "this JSON is no descriptor set: it has no \"file\"";
  } else {
    PBW_TRY(pbw_find_in_code(finder, text));
    if (pbw_has_ending(text->name, ".py") || pbw_has_ending(text->name, ".go"))
      lack = "this code holds no descriptor; that is in the file named *_pb2.py or *.pb.go";
  }
  PBW_TRY(pbw_out_finish(finder->set, finder->error));
  if (!lack || pbw_out_bytes(finder->set).size) return PBW_OK;
  return pbw_fail(finder->error, PBW_ERROR_NOT_FOUND, "%s", lack);
}

pbw_status pbw_unpack(const pbw_unpacker* self, const char* path, pbw_bytes content,
                      pbw_arena* arena, pbw_bytes* set, pbw_error** error) {
  enum { kFreeBytes = 2 << 20 };
  pbw_out found, inflated;
  pbw_out_init_memory(&found, arena->budget);
  pbw_out_init_memory(&inflated, arena->budget);
  pbw_finder finder = {.set = &found, .error = error};
  if (__builtin_mul_overflow(content.size + kFreeBytes, self->limits->max_expansion,
                             &finder.allowance))
    finder.allowance = UINT64_MAX;
  bool is_packed = pbw_is_gzip(content);
  pbw_status status = is_packed ? inflate_all(&finder, content, &inflated) : PBW_OK;
  if (is_packed) content = pbw_out_bytes(&inflated);
  if (status == PBW_OK)
    status = find(self, &finder, &(pbw_text){path, content.data, content.size, 0});
  *set = pbw_out_bytes(&found);
  bool needs_copy = set->size || is_packed;
  if (!set->size) *set = is_packed || is_taken_for_set(content) ? content : (pbw_bytes){0};
  if (status == PBW_OK && needs_copy && !(set->data = pbw_arena_copy(arena, set->data, set->size)))
    status = pbw_fail_budget(error, arena->budget);
  if (status != PBW_OK) pbw_error_set_file(error, path);
  pbw_finder_free(&finder);
  pbw_out_free(&inflated);
  pbw_out_free(&found);
  return status;
}
