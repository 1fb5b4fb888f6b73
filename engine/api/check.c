#include "pbwalk/check.h"

#include "engine/api/stream.h"
#include "engine/base/utf8.h"
#include "engine/tree/required.h"
#include "engine/view/path.h"
#include "engine/view/validate.h"

static pbw_status remark(pbw_reader* reader, pbw_remark* remark, uint64_t count, const char* at) {
  const pbw_origin* origin = reader->origin;
  remark->count += count;
  if (!count || remark->count > count || !origin) return PBW_OK;
  remark->record = origin->record;
  remark->offset = origin->is_derived ? -1 : (int64_t)origin->offset + (at - origin->bytes.data);
  pbw_out path;
  pbw_out_init_memory(&path, NULL);
  pbw_path_to_address(&path, origin, at, reader->limits.max_depth);
  pbw_bytes text = pbw_out_bytes(&path);
  size_t size = pbw_utf8_valid_prefix(text.data, PBW_MIN(text.size, sizeof remark->path - 1));
  memcpy(remark->path, text.data, size);
  remark->path[size] = '\0';
  return pbw_out_close(&path, PBW_OK, reader->error);
}

static pbw_status check_bytes(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes,
                              pbw_check_report* report, bool* may_lack_required) {
  pbw_findings findings;
  PBW_TRY(pbw_validate(reader, type, bytes, &findings));
  *may_lack_required |= findings.may_lack_required;
  if (PBW_LIKELY(!findings.unknown_count && !findings.unchecked_text_count)) return PBW_OK;
  if (findings.unknown_count && !report->unknown.count) {
    uint64_t tag;
    pbw_read_varint(findings.first_unknown, bytes.data + bytes.size, &tag);
    report->unknown.number = (uint32_t)PBW_TAG_NUMBER(tag);
  }
  PBW_TRY(remark(reader, &report->unknown, findings.unknown_count, findings.first_unknown));
  return remark(reader, &report->not_text, findings.unchecked_text_count,
                findings.first_unchecked_text);
}

static pbw_status check_view(pbw_reader* reader, const pbw_view* message,
                             pbw_check_report* report) {
  bool may_lack_required = message->backend != PBW_BACKEND_WIRE;
  if (message->backend == PBW_BACKEND_WIRE) {
    PBW_TRY(
        check_bytes(reader, message->type, pbw_view_bytes(message), report, &may_lack_required));
  }
  for (size_t i = 0; message->backend == PBW_BACKEND_SPANS && i < message->size; i++) {
    PBW_TRY(check_bytes(reader, message->type, message->spans[i], report, &may_lack_required));
  }
  return may_lack_required ? pbw_check_required(reader, message) : PBW_OK;
}

pbw_status pbw_message_check(const pbw_message* message, pbw_check_report* report,
                             pbw_error** error) {
  pbw_check_report unwanted = {0};
  if (!report) report = &unwanted;
  pbw_view view;
  pbw_reader* reader;
  pbw_status status = pbw_message_enter(message, &view, &reader, error);
  if (status == PBW_OK) status = check_view(reader, &view, report);
  report->messages++;
  report->faults += pbw_is_fault_of_record(status);
  return status;
}

static pbw_status check_record(pbw_stream* stream, pbw_reader* reader, pbw_check_report* report) {
  pbw_origin origin;
  pbw_chunk* chunk;
  PBW_TRY(pbw_stream_read(stream, &origin, &chunk, reader->error));
  reader->origin = &origin;
  pbw_view view = pbw_view_of_wire(origin.type, origin.bytes);
  pbw_status status = check_view(reader, &view, report);
  reader->origin = NULL;
  pbw_reader_reset(reader);
  pbw_chunk_release(chunk);
  return status;
}

pbw_status pbw_stream_check(pbw_stream* stream, uint64_t limit, const pbw_warnings* faults,
                            pbw_check_report* report, pbw_error** error) {
  if (!stream->traits.type)
    return pbw_fail(error, PBW_ERROR_ARGUMENT, "a stream opened with no type cannot be checked");
  pbw_budget budget;
  pbw_budget_init(&budget, stream->traits.limits.max_memory);
  pbw_reader reader;
  pbw_reader_init(&reader, &stream->traits.limits, &budget);
  pbw_error* failure = NULL;
  reader.error = &failure;
  pbw_status status = PBW_OK;
  while (status == PBW_OK && report->messages < limit) {
    status = check_record(stream, &reader, report);
    report->messages += status != PBW_END;
    if (!pbw_is_fault_of_record(status)) continue;
    report->faults++;
    if (faults && faults->report) faults->report(faults->context, failure);
    pbw_error_clear(&failure);
    status = PBW_OK;
  }
  if (failure) pbw_error_append(error, failure);
  pbw_reader_free(&reader);
  return status == PBW_END ? PBW_OK : status;
}
