#include "engine/report/check/check.h"

#include <stdio.h>

#include "engine/base/folder.h"
#include "engine/base/utf8.h"
#include "engine/records/detect.h"
#include "engine/records/stream.h"
#include "engine/tensor/external.h"
#include "engine/tensor/tensor.h"
#include "engine/tensor/walk.h"
#include "engine/tree/required.h"
#include "engine/view/path.h"
#include "engine/view/validate.h"

// The check of one message.
typedef struct checker {
  pbw_reader* reader;
  const char* path;  // Of its file, or NULL.
  pbw_check_report* report;
  // Set if one record looks faulty on its own. Only a walk of the merged message can tell.
  bool may_lack_required;
  bool may_have_bad_tensor;
} checker;

// ---- Tensors ----

// `reason` receives what is wrong, without a position, since finding that scans the input.
static pbw_status try_tensor(const checker* self, const pbw_view* tensor, pbw_error** reason) {
  pbw_reader* reader = self->reader;
  pbw_error** error = reader->error;
  const pbw_origin* origin = reader->origin;
  uint64_t max_elements = reader->limits.max_elements;
  reader->error = reason;
  reader->origin = NULL;
  reader->limits.max_elements = UINT64_MAX;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_status status = pbw_tensor_check(reader, &reader->scratch, tensor, self->path);
  pbw_arena_release(&reader->scratch, mark);
  reader->error = error;
  reader->origin = origin;
  reader->limits.max_elements = max_elements;
  bool cannot_be_judged = status == PBW_ERROR_TYPE || (status == PBW_ERROR_IO && !self->path);
  if (status == PBW_OK || cannot_be_judged) return PBW_OK;
  return status == PBW_ERROR_DATA || status == PBW_ERROR_IO ? PBW_ERROR_DATA : PBW_ERROR_MEMORY;
}

static pbw_status screen_tensor(void* context, const pbw_view* tensor) {
  checker* self = context;
  pbw_status status = self->may_have_bad_tensor ? PBW_OK : try_tensor(self, tensor, NULL);
  self->may_have_bad_tensor |= status == PBW_ERROR_DATA;
  return status == PBW_ERROR_MEMORY ? pbw_reader_fail_memory(self->reader) : PBW_OK;
}

static pbw_status check_tensor(void* context, const pbw_view* tensor) {
  checker* self = context;
  pbw_error* reason = NULL;
  pbw_status status = try_tensor(self, tensor, &reason);
  if (status == PBW_ERROR_DATA) {
    status = pbw_reader_place(self->reader,
                              pbw_fail_from(self->reader->error, status, NULL, 0, reason), tensor);
  } else if (status != PBW_OK) {
    status = pbw_reader_fail_memory(self->reader);
  }
  pbw_error_free(reason);
  return status;
}

// ---- Messages ----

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

static pbw_status check_bytes(checker* self, const pbw_type* type, pbw_bytes bytes) {
  pbw_reader* reader = self->reader;
  pbw_check_report* report = self->report;
  pbw_findings findings;
  PBW_TRY(pbw_validate_visiting(reader, type, bytes, &(pbw_tensor_visitor){screen_tensor, self},
                                &findings));
  self->may_lack_required |= findings.may_lack_required;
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

static pbw_status check_view(pbw_reader* reader, const pbw_view* message, const char* path,
                             pbw_check_report* report) {
  bool is_one_record = pbw_view_has_payload(message);
  checker self = {reader, path, report, !is_one_record, !is_one_record};
  for (size_t i = 0; i < pbw_view_span_count(message); i++)
    PBW_TRY(check_bytes(&self, message->type, pbw_view_span(message, i)));
  if (self.may_lack_required) PBW_TRY(pbw_check_required(reader, message));
  if (!self.may_have_bad_tensor) return PBW_OK;
  return pbw_walk_tensors(reader, message, pbw_type_is_tensor,
                          &(pbw_tensor_visitor){check_tensor, &self});
}

pbw_status pbw_message_check(const pbw_message* message, pbw_check_report* report,
                             pbw_error** error) {
  pbw_check_report unwanted = {0};
  if (!report) report = &unwanted;
  pbw_view view;
  pbw_reader* reader;
  pbw_status status = pbw_message_enter(message, &view, &reader, error);
  if (status == PBW_OK)
    status = check_view(reader, &view, pbw_message_backing(message)->path, report);
  report->messages++;
  report->faults += pbw_is_fault_of_record(status);
  return status;
}

// ---- Files ----

// What a stream is checked for, and where the results go. All but the report may be NULL.
typedef struct stream_check {
  const pbw_warnings* faults;
  pbw_rules* rules;
  pbw_finite_check* finite;
  pbw_check_report* report;
} stream_check;

// For a file of one message. In a stream, an empty record is nothing strange.
static pbw_status check_expected(pbw_reader* reader, const pbw_view* message, pbw_remark* lacking) {
  const pbw_root* root = pbw_root_of(message->type);
  if (!root || !root->expected_count) return PBW_OK;
  if (!message->size) {
    return pbw_reader_fail(reader, PBW_ERROR_DATA, NULL,
                           "the message is empty, which no real %s is", root->type->full_name.data);
  }
  for (size_t i = 0; i < root->expected_count; i++) {
    const pbw_field* field = root->expected[i];
    pbw_view value;
    PBW_TRY(pbw_view_get(reader, message, field, &value));
    bool is_there = value.kind != PBW_KIND_NULL;
    if (field->kind >= PBW_KIND_LIST) PBW_TRY(pbw_view_has_any(reader, &value, &is_there));
    if (is_there || lacking->count++) continue;
    lacking->offset = -1;
    lacking->number = field->number;
    snprintf(lacking->path, sizeof lacking->path, ".%s", field->name.data);
  }
  return PBW_OK;
}

static bool has_match(const pbw_paths* names, const char* pattern) {
  for (size_t i = 0; i < names->count; i++) {
    if (pbw_glob_matches(pattern, names->items[i])) return true;
  }
  return false;
}

// As in a download cache. That is no fault of the model, so it only gets a warning.
static pbw_status warn_if_linked(const pbw_stream* records, const pbw_companion* companion,
                                 const pbw_paths* names, bool* is_linked, pbw_error** error) {
  for (size_t i = 0; i < names->count; i++) {
    const char* name = names->items[i];
    *is_linked =
        pbw_companion_expects(companion, name) && strcmp(name, companion->records_file) != 0 &&
        pbw_link_leads_out(records->traits.path, records->traits.data_root, pbw_bytes_of(name));
    if (!*is_linked) continue;
    pbw_error* warning = NULL;
    pbw_fail(&warning, PBW_ERROR_IO,
             "its records are not checked, since a link leads \"%s\" out of the model's folder",
             name);
    pbw_advise(&warning, PBW_ERROR_IO, "; {} names a folder that links may lead into", "data_root",
               NULL);
    pbw_error_set_file(&warning, records->traits.path);
    return pbw_warn(&records->warnings, warning, error);
  }
  return PBW_OK;
}

// Removes the names that the companion expects, if its records stand for them.
static pbw_status check_records_of(const pbw_stream* stream, const pbw_companion* companion,
                                   pbw_paths* names, const stream_check* check, pbw_error** error) {
  pbw_stream* records;
  PBW_TRY(pbw_stream_open_companion(stream, companion, &records, error));
  if (!records) return PBW_OK;
  pbw_check_report own = {0};
  bool is_linked = false;
  // Values that were asked about must be read.
  pbw_status status =
      check->finite ? PBW_OK : warn_if_linked(records, companion, names, &is_linked, error);
  if (status == PBW_OK && !is_linked) {
    status = pbw_check_stream(records, UINT64_MAX, check->faults, check->rules, check->finite, &own,
                              error);
  }
  pbw_stream_close(records);
  check->report->faults += own.faults;
  size_t kept = 0;
  for (size_t i = 0; i < names->count; i++) {
    if (!pbw_companion_expects(companion, names->items[i])) names->items[kept++] = names->items[i];
  }
  names->count = kept;
  return status;
}

// Of files that are no protobuf, all that can be told is whether they are there.
static pbw_status check_companion(const pbw_stream* stream, pbw_reader* reader,
                                  const pbw_companion* companion, const stream_check* check) {
  const char* path = pbw_join_path(&reader->scratch, stream->traits.folder, companion->folder);
  if (!path) return pbw_reader_fail_memory(reader);
  pbw_paths names = {0};
  if (pbw_is_folder(path)) PBW_TRY(pbw_list_files(path, &reader->scratch, &names, reader->error));
  size_t found = 0;
  while (found < companion->expected_count && has_match(&names, companion->expected[found]))
    found++;
  if (found == companion->expected_count)
    PBW_TRY(check_records_of(stream, companion, &names, check, reader->error));
  pbw_error* warning = NULL;
  if (found < companion->expected_count) {
    pbw_fail(&warning, PBW_ERROR_NOT_FOUND, "\"%s\" is missing%s", companion->expected[found],
             names.count ? ", and the content of the other files is not checked" : "");
  } else if (names.count) {
    pbw_fail(&warning, PBW_ERROR_DATA, "the content of its %zu file%s is not checked", names.count,
             names.count == 1 ? "" : "s");
  }
  pbw_error_set_file(&warning, path);
  return pbw_warn(&stream->warnings, warning, reader->error);
}

static pbw_status check_companions(const pbw_stream* stream, pbw_reader* reader,
                                   const stream_check* check) {
  if (check->finite)
    PBW_TRY(pbw_stream_warn_of_companions(stream, "a NaN there would go unnoticed", reader->error));
  const pbw_root* root = stream->traits.folder.size ? pbw_root_of(stream->traits.type) : NULL;
  for (size_t i = 0; root && i < root->companion_count; i++)
    PBW_TRY(check_companion(stream, reader, &root->companions[i], check));
  return PBW_OK;
}

static pbw_status check_record(pbw_stream* stream, pbw_reader* reader, const stream_check* check) {
  pbw_check_report* report = check->report;
  pbw_origin origin;
  pbw_chunk* chunk;
  PBW_TRY(pbw_stream_read(stream, &origin, &chunk, reader->error));
  reader->origin = &origin;
  pbw_view view = pbw_view_of_wire(origin.type, origin.bytes);
  pbw_status status = origin.type ? check_view(reader, &view, stream->traits.path, report) : PBW_OK;
  if (status == PBW_OK && origin.type && !origin.record)
    status = check_expected(reader, &view, &report->lacking);
  if (status == PBW_OK && origin.type && check->finite)
    status = pbw_finite_check_message(check->finite, reader, &view, stream->traits.path);
  if (status == PBW_OK && origin.type && check->rules)
    status = pbw_rules_check(check->rules, reader, &view, stream->traits.path);
  if (status == PBW_OK && origin.type && origin.record <= 1)
    status = check_companions(stream, reader, check);
  status = pbw_pace_conclude(&reader->pace, status, reader->error);
  reader->origin = NULL;
  pbw_reader_reset(reader);
  pbw_chunk_release(chunk);
  return status;
}

static uint64_t count_given(const pbw_stream* stream) {
  return stream->frames.record - stream->unselected_count - stream->subset.left_out_count;
}

pbw_status pbw_check_stream(pbw_stream* stream, uint64_t limit, const pbw_warnings* faults,
                            pbw_rules* rules, pbw_finite_check* finite, pbw_check_report* report,
                            pbw_error** error) {
  pbw_budget budget;
  pbw_budget_init(&budget, stream->traits.limits.max_memory);
  pbw_reader reader;
  pbw_reader_init(&reader, &stream->traits.limits, &budget);
  pbw_error* failure = NULL;
  reader.error = &failure;
  reader.data_root = stream->traits.data_root;
  reader.pace.poll = &stream->file.poll;
  pbw_status status = PBW_OK;
  while (status == PBW_OK && report->messages < limit) {
    uint64_t latest = count_given(stream);
    status = check_record(stream, &reader, &(stream_check){faults, rules, finite, report});
    report->messages += count_given(stream) - latest;
    if (!pbw_is_fault_of_record(status) || (rules && rules->has_failed)) continue;
    report->faults++;
    if (faults && faults->report) faults->report(faults->context, failure);
    pbw_error_clear(&failure);
    status = PBW_OK;
  }
  if (failure) pbw_error_append(error, failure);
  pbw_reader_free(&reader);
  return status == PBW_END ? PBW_OK : status;
}

pbw_status pbw_stream_check(pbw_stream* stream, uint64_t limit, const pbw_warnings* faults,
                            pbw_check_report* report, pbw_error** error) {
  return pbw_check_stream(stream, limit, faults, NULL, NULL, report, error);
}
