// Generated code holds a descriptor as strings in a row, or as a list of hexadecimal bytes. Both
// are recognised by how they start, so the code around them is never parsed, and never run.
#include <errno.h>

#include "engine/compiler/numbers.h"
#include "engine/inventory/embedded.h"
#include "engine/lex/literal.h"
#include "engine/wire/wire.h"

static bool starts_with(const char* at, const char* end, const char* text) {
  return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static bool is_quote(char c) { return c == '"' || c == '\''; }

// The escapes that generators write mean in Python and Go what they do in a .proto file.
static const char* read_strings(const char* at, const char* end, pbw_out* bytes) {
  pbw_budget* budget = bytes->budget;
  while (at < end && is_quote(*at)) {
    pbw_literal literal = pbw_scan_string(at, end);
    if (literal.fault) return PBW_MAX(literal.end, at + 1);
    size_t room = (size_t)(literal.end - at);
    char* value = pbw_budget_resize(budget, NULL, 0, room);
    if (value)
      pbw_out_write(bytes, value,
                    (size_t)(pbw_string_value(value, at + 1, literal.end - 1) - value));
    if (!value) bytes->failure = ENOMEM;
    pbw_budget_free(budget, value, room);
    for (at = literal.end; at < end && (pbw_is_space(*at) || *at == '+' || *at == '\\');) at++;
    if (end - at > 1 && *at == 'b' && is_quote(at[1])) at++;
  }
  return at;
}

static const char* read_numbers(const char* at, const char* end, pbw_out* bytes) {
  while (end - at >= 4 && starts_with(at, end, "0x") && pbw_is_hex(at[2]) && pbw_is_hex(at[3])) {
    pbw_out_char(bytes, (char)(pbw_hex_value(at[2]) << 4 | pbw_hex_value(at[3])));
    for (at += 4; at < end && (pbw_is_space(*at) || *at == ',');) at++;
  }
  return at;
}

// Old generators also have strings of options, and a Java package among those may end in ".proto".
static bool is_meant_as_descriptor(pbw_bytes bytes) {
  pbw_record name;
  if (!pbw_starts_as_descriptor(bytes) || !pbw_next_record(&bytes, &name) || !bytes.size)
    return false;
  uint32_t number = PBW_TAG_NUMBER((uint8_t)*bytes.data);
  return number < PBW_D_FILE_OPTIONS || number == PBW_D_FILE_SYNTAX;
}

static pbw_status take(pbw_finder* self, const pbw_text* code, const char* at, pbw_bytes bytes) {
  if (pbw_is_gzip(bytes)) return pbw_find_in_program(self, bytes);
  if (!is_meant_as_descriptor(bytes)) return PBW_OK;
  if (!pbw_is_one_descriptor(bytes)) {
    return pbw_fail_at(self->error, PBW_ERROR_DATA, code, (size_t)(at - code->data),
                       "the descriptor that starts here is cut or damaged");
  }
  pbw_finder_add(self, bytes);
  return PBW_OK;
}

pbw_status pbw_find_in_code(pbw_finder* self, const pbw_text* code) {
  pbw_out bytes;
  pbw_out_init_memory(&bytes, self->set->budget);
  pbw_status status = PBW_OK;
  const char* end = code->data + code->size;
  for (const char *at = code->data, *next; status == PBW_OK && at < end; at = next) {
    next = at + 1;
    bytes.at = bytes.begin;
    if (is_quote(*at) && starts_with(next, end, "\\n")) {
      next = read_strings(at, end, &bytes);
    } else if (*at == '0' && (starts_with(at, end, "0x0a") || starts_with(at, end, "0x1f"))) {
      next = read_numbers(at, end, &bytes);
    } else {
      continue;
    }
    status = pbw_out_finish(&bytes, self->error);
    if (status == PBW_OK) status = take(self, code, at, pbw_out_bytes(&bytes));
  }
  pbw_out_free(&bytes);
  return status == PBW_OK ? pbw_out_finish(self->set, self->error) : status;
}
