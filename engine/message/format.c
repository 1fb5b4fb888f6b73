// Messages to and from JSON, YAML and text.
#include "pbwalk/format.h"

#include <stdlib.h>

#include "engine/format/formats.h"
#include "engine/format/text/writer.h"
#include "engine/message/document.h"
#include "engine/tree/required.h"
#include "pbwalk/message.h"

// ---- Writing ----

pbw_status pbw_message_write_as(const pbw_message* message, pbw_format format, const void* options,
                                pbw_losses* losses, const pbw_sink* sink, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  pbw_out out;
  pbw_paced_sink paced = {&reader->pace, *sink};
  pbw_out_init_sink(&out, reader->pace.poll ? &(pbw_sink){pbw_paced_sink_write, &paced} : sink);
  pbw_status status = pbw_formats[format].write(reader, &out, &view, options, losses);
  // Output that has begun goes on to the fault, wherever the buffer happened to end.
  if (status != PBW_OK && out.flushed) pbw_out_close(&out, PBW_OK, NULL);
  return pbw_pace_conclude(&reader->pace, pbw_out_close(&out, status, error), error);
}

pbw_status pbw_message_write_json(const pbw_message* message, const pbw_json_write_options* options,
                                  const pbw_sink* sink, pbw_error** error) {
  return pbw_message_write_as(message, PBW_FORMAT_JSON, options, NULL, sink, error);
}

pbw_status pbw_message_write_yaml(const pbw_message* message, const pbw_json_write_options* options,
                                  const pbw_sink* sink, pbw_error** error) {
  return pbw_message_write_as(message, PBW_FORMAT_YAML, options, NULL, sink, error);
}

pbw_status pbw_message_write_text(const pbw_message* message, const pbw_text_write_options* options,
                                  const pbw_sink* sink, pbw_error** error) {
  return pbw_message_write_as(message, PBW_FORMAT_TEXT, options, NULL, sink, error);
}

pbw_status pbw_bytes_write_raw(const char* data, size_t size, const pbw_raw_options* options,
                               const pbw_sink* sink, pbw_error** error) {
  pbw_raw_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, error));
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(chosen.limits, &limits, error));
  pbw_origin origin = {
      .name = chosen.name, .bytes = {data, size}, .offset = chosen.offset, .record = chosen.record};
  pbw_reader reader;
  pbw_reader_init(&reader, &limits, NULL);
  reader.origin = &origin;
  reader.error = error;
  uint64_t inexact = 0;
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  pbw_status status = pbw_write_raw(&reader, &out, origin.bytes, 0, &inexact);
  pbw_reader_free(&reader);
  return pbw_out_close(&out, status, error);
}

// ---- Reading ----

// What a parsed message reads from.
typedef struct parsed {
  pbw_budget budget;
  pbw_out wire;
  char name[];
} parsed;

static void free_parsed(void* context) {
  pbw_out_free(&((parsed*)context)->wire);
  free(context);
}

static pbw_status check_required(const pbw_message* message, pbw_error** error) {
  pbw_view view;
  pbw_reader* reader;
  PBW_TRY(pbw_message_enter(message, &view, &reader, error));
  return pbw_check_required(reader, &view);
}

static pbw_status parse(pbw_format format, const pbw_type* type, pbw_bytes bytes,
                        const pbw_text_parse_options* options, pbw_message** message,
                        pbw_error** error) {
  *message = NULL;
  pbw_text_parse_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, error));
  pbw_limits limits;
  PBW_TRY(pbw_limits_resolve(chosen.limits, &limits, error));
  size_t name_size = chosen.name ? strlen(chosen.name) + 1 : 0;
  parsed* result = pbw_budget_resize(NULL, NULL, 0, sizeof *result + name_size);
  if (!result) return pbw_fail_memory(error);
  pbw_budget_init(&result->budget, limits.max_memory);
  pbw_out_init_memory(&result->wire, &result->budget);
  const char* name = chosen.name ? memcpy(result->name, chosen.name, name_size) : NULL;

  pbw_text text = {name, bytes.size ? bytes.data : "", bytes.size, 0};
  pbw_read_options reading = {.max_depth = limits.max_depth,
                              .ignore_unknown = chosen.ignore_unknown,
                              .poll = &chosen.poll,
                              .max_expansion = limits.max_expansion};
  pbw_status status = pbw_formats[format].read(&text, type, &reading, &result->wire, error);
  if (status != PBW_OK) {
    free_parsed(result);
    return status;
  }
  pbw_backing backing = {.origin = {.name = name,
                                    .type = type,
                                    .bytes = pbw_out_bytes(&result->wire),
                                    .is_derived = true},
                         .release = free_parsed,
                         .context = result,
                         .heap_size = sizeof *result + result->budget.used};
  PBW_TRY(pbw_message_adopt(&backing, &limits, message, error));
  if (chosen.partial || (status = check_required(*message, error)) == PBW_OK) return PBW_OK;
  pbw_message_release(*message);
  *message = NULL;
  return status;
}

pbw_status pbw_message_parse_json(const pbw_type* type, const char* data, size_t size,
                                  const pbw_text_parse_options* options, pbw_message** message,
                                  pbw_error** error) {
  return parse(PBW_FORMAT_JSON, type, (pbw_bytes){data, size}, options, message, error);
}

pbw_status pbw_message_parse_yaml(const pbw_type* type, const char* data, size_t size,
                                  const pbw_text_parse_options* options, pbw_message** message,
                                  pbw_error** error) {
  return parse(PBW_FORMAT_YAML, type, (pbw_bytes){data, size}, options, message, error);
}

pbw_status pbw_message_parse_text(const pbw_type* type, const char* data, size_t size,
                                  const pbw_text_parse_options* options, pbw_message** message,
                                  pbw_error** error) {
  return parse(PBW_FORMAT_TEXT, type, (pbw_bytes){data, size}, options, message, error);
}
