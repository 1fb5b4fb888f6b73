#include "engine/envelope/envelope.h"

#include <inttypes.h>
#include <stdio.h>

#include "engine/lex/chars.h"

static const pbw_envelope_row* const kRows[] = {&pbw_confluent_envelope, &pbw_kubernetes_envelope};

static pbw_status skip(const pbw_envelope* envelope, pbw_enclosure* enclosure, pbw_error** error) {
  pbw_bytes record = enclosure->record;
  if (record.size < envelope->number) {
    return pbw_fail(error, PBW_ERROR_DATA, "the record has %zu of the %" PRIu64 " bytes to skip",
                    record.size, envelope->number);
  }
  enclosure->message = (pbw_bytes){record.data + envelope->number, record.size - envelope->number};
  return PBW_OK;
}

const pbw_envelope_row pbw_skipped_envelope = {.open = skip};

bool pbw_envelope_read_number(const char* text, uint32_t most, uint64_t* number) {
  *number = 0;
  const char* at = text;
  for (; pbw_is_digit(*at) && *number <= most; at++) *number = 10 * *number + (uint64_t)(*at - '0');
  return at > text && !*at && *number <= most;
}

pbw_status pbw_envelope_parse(const char* text, bool is_for_writing, pbw_envelope* envelope,
                              pbw_error** error) {
  *envelope = (pbw_envelope){0};
  if (!text || pbw_equals_folded(pbw_bytes_of(text), "none")) return PBW_OK;
  if (!is_for_writing && pbw_envelope_read_number(text, UINT32_MAX, &envelope->number)) {
    envelope->row = &pbw_skipped_envelope;
    return PBW_OK;
  }
  pbw_bytes name = {text, is_for_writing ? strcspn(text, ":") : strlen(text)};
  const char* argument = text + name.size + (text[name.size] == ':');
  for (size_t i = 0; i < PBW_COUNT(kRows) && strlen(argument) < sizeof envelope->argument; i++) {
    if (!pbw_equals_folded(name, kRows[i]->name)) continue;
    envelope->row = kRows[i];
    snprintf(envelope->argument, sizeof envelope->argument, "%s", argument);
    return is_for_writing ? kRows[i]->prepare(envelope, error) : PBW_OK;
  }
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "an envelope %s, not \"%.*s\"",
                  is_for_writing ? "to write is confluent:ID, k8s:API_VERSION or none"
                                 : "is confluent, k8s, none or a number of bytes to skip",
                  PBW_QUOTE(pbw_bytes_of(text)));
}

const pbw_envelope_row* pbw_envelope_marked(pbw_bytes record) {
  for (size_t i = 0; i < PBW_COUNT(kRows); i++) {
    pbw_bytes mark = kRows[i]->mark;
    if (mark.size &&
        pbw_bytes_equal(mark, (pbw_bytes){record.data, PBW_MIN(record.size, mark.size)}))
      return kRows[i];
  }
  return NULL;
}

void pbw_envelope_refill(const pbw_envelope* envelope, const pbw_enclosure* enclosure,
                         pbw_bytes message, pbw_out* out) {
  if (envelope->row && envelope->row->refill) {
    envelope->row->refill(enclosure, message, out);
    return;
  }
  pbw_out_write(out, enclosure->record.data, enclosure->record.size - enclosure->message.size);
  pbw_out_write(out, message.data, message.size);
}
