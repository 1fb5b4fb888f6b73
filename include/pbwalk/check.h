/* Validating every byte: wire format, UTF-8, depth, required fields, checksums and tensors. */
#ifndef PBWALK_CHECK_H
#define PBWALK_CHECK_H

#include "pbwalk/stream.h"

/* Something that protobuf allows but that deserves a look: how often, and where first. */
typedef struct pbw_remark {
  uint64_t count;
  uint64_t record; /* In a stream, counted from 1. 0 elsewhere. */
  int64_t offset;  /* -1 if the input is not binary. */
  uint32_t number; /* Of an unknown field. */
  char path[256];  /* Written as a query; for an unknown field, the path of its message. */
} pbw_remark;

/* Start from a zeroed one; calls add to it. */
typedef struct pbw_check_report {
  uint64_t messages; /* Those that were looked at, bad ones too. */
  uint64_t faults;
  pbw_remark unknown;  /* Fields that the schema lacks, or declares with another wire type. */
  pbw_remark not_text; /* Strings that are not UTF-8, where the schema allows it, as proto2 does. */
  pbw_remark lacking; /* Fields that hints expect of a file's only message, and that are not set. */
} pbw_check_report;

/* Fails with the message's first fault: PBW_ERROR_DATA, or PBW_ERROR_INCOMPLETE for required fields
 * that are not set. A tensor must fit its shape, and its external data must be there if the message
 * came from a file. `report` may be NULL. Remarks are made only on a message that was not edited.
 */
PBW_API pbw_status pbw_message_check(const pbw_message* message, pbw_check_report* report,
                                     pbw_error** error);

/* Reads on until the stream ends or report->messages reaches `limit`. A bad record does not fail
 * the call: its first fault is counted and given to `faults`, which may be NULL. A limit, a lack of
 * memory or a failure to read does. Of a stream with no type, only the framing is checked. */
PBW_API pbw_status pbw_stream_check(pbw_stream* stream, uint64_t limit, const pbw_warnings* faults,
                                    pbw_check_report* report, pbw_error** error);

#endif
