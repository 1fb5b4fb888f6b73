// What holds for every message and every schema, wherever it came from.
#ifndef TESTS_FUZZ_LAWS_H
#define TESTS_FUZZ_LAWS_H

#include "tests/fuzz/harness.h"

// NULL if the bytes are refused. Required fields may be missing.
pbw_message* parse_binary(const pbw_type* type, pbw_bytes bytes, pbw_parse_mode mode,
                          outcome* result);
// The same for any format.
pbw_message* parse_written(const pbw_type* type, pbw_format format, pbw_bytes text,
                           bool ignore_unknown, outcome* result);
// Binary is deterministic. `choices` picks among the options of the others.
outcome write_message(const pbw_message* message, pbw_format format, uint32_t choices,
                      pbw_losses* losses);

// The backends agree on these bytes, and what they print reads back.
void check_bytes(const pbw_type* type, pbw_bytes bytes, uint32_t choices);
// What the reader of JSON, YAML or text accepts is valid and prints; what it refuses has a
// position.
void check_reader(pbw_format format, pbw_bytes text);
// Show, size and the tensors of a message, which need not be valid.
void inspect_message(const pbw_message* message, uint32_t choices);

// The result of the edit in deterministic binary; nothing if it drops the message.
outcome edit_message(const pbw_message* message, const pbw_query* query);
// One of a list of edits gives the same when spliced into a Kinds message as when made on its tree.
void check_splice(pbw_bytes bytes, uint32_t choices);

// The schema can be stored, described and used. `data` is tried as a message of its types.
void check_schema(const pbw_schema* schema, pbw_bytes data);

#endif
