// The table of envelopes: what a system puts around each message, under any framing. Each is a row,
// which a file of its own fills in. An envelope may have a label, which names the message's type.
#ifndef ENGINE_ENVELOPE_ENVELOPE_H
#define ENGINE_ENVELOPE_ENVELOPE_H

#include "engine/base/out.h"
#include "engine/schema/schema.h"

// An envelope as the user chose it. A zeroed one is none. It owns nothing, and may be copied.
typedef struct pbw_envelope {
  const struct pbw_envelope_row* row;
  uint64_t number;     // The bytes to skip, or an identifier to write.
  char argument[128];  // What followed the colon.
} pbw_envelope;

// The parts of a record, each inside it.
typedef struct pbw_enclosure {
  pbw_bytes record;
  pbw_bytes message;
  pbw_bytes label;  // Equal labels name the same type. No data if the envelope has none.
} pbw_enclosure;

typedef struct pbw_envelope_row {
  const char* name;
  pbw_bytes mark;  // If it has one that no message starts with.
  // Fills in the rest from `record`.
  pbw_status (*open)(const pbw_envelope* envelope, pbw_enclosure* enclosure, pbw_error** error);
  // The type that a label names in the schema. `near`, which may be NULL, is a type that the user
  // chose. PBW_ERROR_NOT_FOUND if there is none.
  pbw_status (*find_type)(pbw_bytes label, const pbw_schema* schema, const pbw_type* near,
                          const pbw_type** type, pbw_error** error);
  // Writes an opened record with another message in it. NULL if that just takes its place.
  void (*refill)(const pbw_enclosure* enclosure, pbw_bytes message, pbw_out* out);
  // For a new one: checks `argument`, and writes a record. NULL if none can be made.
  pbw_status (*prepare)(pbw_envelope* envelope, pbw_error** error);
  void (*enclose)(const pbw_envelope* envelope, const pbw_type* type, pbw_bytes message,
                  pbw_out* out);
} pbw_envelope_row;

extern const pbw_envelope_row pbw_confluent_envelope, pbw_kubernetes_envelope, pbw_skipped_envelope;

// Reads "none", a row's name or a number. For writing, a name takes its argument after a colon.
PBW_MUST_USE pbw_status pbw_envelope_parse(const char* text, bool is_for_writing,
                                           pbw_envelope* envelope, pbw_error** error);

// Whether the text is a decimal number of at most `most`.
bool pbw_envelope_read_number(const char* text, uint32_t most, uint64_t* number);

// The row whose mark the record starts with, or NULL.
const pbw_envelope_row* pbw_envelope_marked(pbw_bytes record);

// A failure has no position.
PBW_MUST_USE static inline pbw_status pbw_envelope_open(const pbw_envelope* envelope,
                                                        pbw_bytes record, pbw_enclosure* enclosure,
                                                        pbw_error** error) {
  *enclosure = (pbw_enclosure){.record = record, .message = record};
  return envelope->row ? envelope->row->open(envelope, enclosure, error) : PBW_OK;
}

void pbw_envelope_refill(const pbw_envelope* envelope, const pbw_enclosure* enclosure,
                         pbw_bytes message, pbw_out* out);

#endif
