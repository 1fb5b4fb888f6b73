// How a call ended, as the last frame of gRPC-Web or of Connect says.
#include "engine/envelope/framing.h"
#include "engine/format/json/lexer.h"
#include "engine/lex/chars.h"

enum { kWebTrailerFlag = 0x80, kDeepestJson = 64 };

typedef struct call_status {
  pbw_bytes code;
  pbw_bytes message;
  bool has_failed;
} call_status;

// ---- gRPC-Web: HTTP headers ----

static pbw_bytes trimmed(const char* at, const char* end) {
  while (at < end && pbw_is_space(*at)) at++;
  while (end > at && pbw_is_space(end[-1])) end--;
  return (pbw_bytes){at, (size_t)(end - at)};
}

static pbw_bytes find_header(pbw_bytes text, const char* name) {
  for (const char *at = text.data, *end = at + text.size; at < end;) {
    const char* newline = memchr(at, '\n', (size_t)(end - at));
    const char* stop = newline ? newline + 1 : end;
    const char* colon = memchr(at, ':', (size_t)(stop - at));
    if (colon && pbw_equals_folded(trimmed(at, colon), name)) return trimmed(colon + 1, stop);
    at = stop;
  }
  return (pbw_bytes){0};
}

static pbw_bytes without_percents(pbw_bytes text, char* room, size_t capacity) {
  size_t size = 0;
  for (size_t i = 0; i < text.size && size < capacity; i++) {
    const char* at = text.data + i;
    bool is_escape = *at == '%' && text.size - i > 2 && pbw_is_hex(at[1]) && pbw_is_hex(at[2]);
    room[size++] =
        (char)(is_escape ? pbw_hex_value(at[1]) << 4 | pbw_hex_value(at[2]) : (uint8_t)*at);
    i += is_escape ? 2 : 0;
  }
  return (pbw_bytes){room, size};
}

static const char* name_of_code(pbw_bytes code) {
  static const char* const kNames[] = {"OK",
                                       "CANCELLED",
                                       "UNKNOWN",
                                       "INVALID_ARGUMENT",
                                       "DEADLINE_EXCEEDED",
                                       "NOT_FOUND",
                                       "ALREADY_EXISTS",
                                       "PERMISSION_DENIED",
                                       "RESOURCE_EXHAUSTED",
                                       "FAILED_PRECONDITION",
                                       "ABORTED",
                                       "OUT_OF_RANGE",
                                       "UNIMPLEMENTED",
                                       "INTERNAL",
                                       "UNAVAILABLE",
                                       "DATA_LOSS",
                                       "UNAUTHENTICATED"};
  size_t number = 0;
  for (size_t i = 0; i < code.size; i++) {
    if (!pbw_is_digit(code.data[i]) || number >= PBW_COUNT(kNames)) return NULL;
    number = 10 * number + (size_t)(code.data[i] - '0');
  }
  return code.size && number < PBW_COUNT(kNames) ? kNames[number] : NULL;
}

// ---- Connect: {"error": {"code": "not_found", "message": "..."}} ----

static pbw_status read_object(pbw_json_lexer* lexer, bool is_error, call_status* call) {
  if (pbw_json_peek(lexer) != '{') return PBW_ERROR_SYNTAX;
  lexer->at++;
  pbw_status status;
  for (bool is_first = true; (status = pbw_json_next(lexer, '}', is_first)) == PBW_OK;
       is_first = false) {
    pbw_bytes key;
    PBW_TRY(pbw_json_read_key(lexer, &key));
    bool is_code = pbw_equals_folded(key, "code");
    if (!is_error && pbw_equals_folded(key, "error") && pbw_json_peek(lexer) == '{') {
      call->has_failed = true;
      PBW_TRY(read_object(lexer, true, call));
    } else if (is_error && (is_code || pbw_equals_folded(key, "message")) &&
               pbw_json_peek(lexer) == '"') {
      PBW_TRY(pbw_json_read_string(lexer, is_code ? &call->code : &call->message));
    } else {
      PBW_TRY(pbw_json_skip_value(lexer, 0, kDeepestJson));
    }
  }
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_read_call_status(char flags, pbw_bytes content, pbw_error** warning,
                                pbw_error** error) {
  call_status call = {.code = pbw_bytes_of("unknown")};
  const char* name = NULL;
  char message[200];
  pbw_arena arena = {0};
  pbw_status status = PBW_OK;
  if (flags & kWebTrailerFlag) {
    call.code = find_header(content, "grpc-status");
    call.message = without_percents(find_header(content, "grpc-message"), message, sizeof message);
    call.has_failed = call.code.size && !pbw_bytes_equal(call.code, pbw_bytes_of("0"));
    name = name_of_code(call.code);
    if (!call.code.size) status = PBW_ERROR_SYNTAX;
  } else {
    pbw_text text = {.data = content.data, .size = content.size};
    pbw_json_lexer lexer;
    status = pbw_json_lexer_init(&lexer, &text, &arena, NULL);
    if (status == PBW_OK) status = read_object(&lexer, false, &call);
  }
  if (status == PBW_OK && call.has_failed) {
    pbw_fail(warning, PBW_ERROR_DATA, "the call failed with status %.*s%s%s%s%s%.*s",
             PBW_QUOTE(call.code), name ? " (" : "", name ? name : "", name ? ")" : "",
             call.message.size ? ": " : "", PBW_QUOTE(call.message));
  }
  pbw_arena_free(&arena);
  if (status == PBW_ERROR_MEMORY) return pbw_fail_memory(error);
  if (status == PBW_OK) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_DATA,
                  "this frame is flagged 0x%02X as the end of a call, but holds no status",
                  (uint8_t)flags);
}
