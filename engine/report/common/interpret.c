#include "engine/report/common/interpret.h"

#include "engine/view/validate.h"

pbw_status pbw_parses_as(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes, bool* parses) {
  pbw_findings findings = {0};
  pbw_muted muted = pbw_reader_mute(reader, NULL);
  pbw_status status = pbw_validate(reader, type, bytes, &findings);
  pbw_reader_unmute(reader, muted);
  *parses = status == PBW_OK;
  if (status == PBW_OK || status == PBW_ERROR_DATA) return PBW_OK;
  // A limit, or no memory: again, to report it.
  PBW_TRY(pbw_validate(reader, type, bytes, &findings));
  *parses = true;
  return PBW_OK;
}

pbw_status pbw_any_content(pbw_reader* reader, const pbw_view* message, pbw_view* content,
                           pbw_bytes* type_url) {
  content->kind = PBW_KIND_NULL;
  if (message->type->well_known != kUpb_WellKnown_Any) return PBW_OK;
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  pbw_members members;
  pbw_status status = pbw_view_members(reader, &reader->scratch, message, &members);
  pbw_arena_release(&reader->scratch, mark);
  if (status != PBW_OK || members.has_unknown) return status;
  PBW_TRY(pbw_view_unpack_any(reader, message, content, type_url));
  if (!content->kind) return PBW_OK;
  bool parses;
  PBW_TRY(pbw_parses_as(reader, content->type, pbw_view_bytes(content), &parses));
  if (!parses) content->kind = PBW_KIND_NULL;
  return PBW_OK;
}

pbw_status pbw_try_elements(pbw_reader* reader, pbw_arena* arena, const pbw_view* message,
                            const char* path, pbw_read_extent extent, pbw_elements* elements,
                            pbw_error** reason) {
  elements->state = NULL;
  *reason = NULL;
  if (!reader->use_hints || !pbw_tensor_layout_of(message->type)) return PBW_OK;
  pbw_muted muted = pbw_reader_mute(reader, reason);
  uint64_t max_elements = reader->limits.max_elements;
  uint64_t refusals = arena->budget ? arena->budget->failures : 0;
  if (extent != PBW_READS_ALL) reader->limits.max_elements = UINT64_MAX;
  pbw_status status = (extent == PBW_READS_FIRST ? pbw_elements_peek : pbw_elements_open)(
      reader, arena, message, path, elements);
  reader->limits.max_elements = max_elements;
  pbw_reader_unmute(reader, muted);
  bool lacks_memory = status == PBW_ERROR_MEMORY ||
                      (status != PBW_OK && arena->budget && arena->budget->failures != refusals);
  if (lacks_memory) {
    pbw_error_append(reader->error, *reason);
    *reason = NULL;
    return status;
  }
  if (status == PBW_ERROR_TYPE) pbw_error_clear(reason);
  return PBW_OK;
}
