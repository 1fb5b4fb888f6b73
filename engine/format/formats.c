#include "engine/format/formats.h"

#include <stdio.h>

#include "engine/base/options.h"
#include "engine/format/json/writer.h"
#include "engine/format/losses.h"
#include "engine/format/text/writer.h"
#include "engine/format/yaml/writer.h"
#include "pbwalk/stream.h"

enum { kWidestIndent = 16 };

static pbw_status locate_first_loss(pbw_reader* reader, const pbw_view* view, pbw_loss loss,
                                    pbw_losses* losses) {
  pbw_out path;
  pbw_out_init_memory(&path, reader->scratch.budget);
  pbw_status status = pbw_find_unknown(reader, view, loss, &path);
  snprintf(losses->first_path, sizeof losses->first_path, "%.*s", PBW_QUOTE(pbw_out_bytes(&path)));
  losses->first_record = reader->origin->record;
  return pbw_out_close(&path, status, reader->error);
}

static pbw_status add_losses(pbw_reader* reader, const pbw_view* view, uint64_t count,
                             pbw_loss loss, pbw_losses* losses) {
  if (!losses || !count) return PBW_OK;
  if (!losses->count) PBW_TRY(locate_first_loss(reader, view, loss, losses));
  losses->count += count;
  return PBW_OK;
}

static pbw_status write_json_for(pbw_format format, pbw_reader* reader, pbw_out* out,
                                 const pbw_view* message, const void* options, pbw_losses* losses) {
  pbw_json_write_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, reader->error));
  if (chosen.indent > kWidestIndent)
    return pbw_fail(reader->error, PBW_ERROR_ARGUMENT, "the indent is at most %d", kWidestIndent);
  pbw_json_options json = {.style = {.indent = chosen.indent, .colour = chosen.colour},
                           .schema_names = chosen.schema_names,
                           .defaults = chosen.defaults,
                           .enums_as_numbers = chosen.enums_as_numbers,
                           .spells_as_jq = format == PBW_FORMAT_YAML};
  pbw_omissions tally;
  PBW_TRY(pbw_write_json(reader, out, message, &json, &tally));
  if (!losses) losses = chosen.losses;
  if (losses) losses->unresolved_count += tally.unresolved;
  return add_losses(reader, message, tally.dropped, PBW_LOSS_JSON, losses);
}

static pbw_status write_json(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                             const void* options, pbw_losses* losses) {
  return write_json_for(PBW_FORMAT_JSON, reader, out, message, options, losses);
}

static pbw_status write_yaml(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                             const void* options, pbw_losses* losses) {
  pbw_json_write_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, reader->error));
  uint32_t indent = chosen.indent;
  if (indent > kWidestIndent)
    return pbw_fail(reader->error, PBW_ERROR_ARGUMENT, "the indent is at most %d", kWidestIndent);
  chosen.struct_size = sizeof chosen;
  chosen.indent = chosen.colour = 0;
  pbw_budget* budget = reader->scratch.budget;
  pbw_out json;
  pbw_out_init_memory(&json, budget);
  pbw_status status = write_json_for(PBW_FORMAT_YAML, reader, &json, message, &chosen, losses);
  if (status == PBW_OK && !json.failure)
    status = pbw_json_to_yaml(out, pbw_out_bytes(&json), indent, budget, reader->error);
  return pbw_out_close(&json, status, reader->error);
}

static pbw_status write_readable_text(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                                      bool omit_unknown, uint64_t* dropped) {
  pbw_style style = pbw_usual_style();
  pbw_styled_writer writer = {reader, out, &style, .omit_unknown = omit_unknown};
  pbw_mark mark = pbw_arena_mark(&reader->scratch);
  size_t count;
  pbw_status status = pbw_write_styled_fields(&writer, message, &count);
  pbw_arena_release(&reader->scratch, mark);
  if (count) pbw_out_char(out, '\n');
  *dropped = writer.dropped;
  return status;
}

static pbw_status write_text(pbw_reader* reader, pbw_out* out, const pbw_view* message,
                             const void* options, pbw_losses* losses) {
  pbw_text_write_options chosen;
  PBW_TRY(PBW_COPY_OPTIONS(&chosen, options, reader->error));
  pbw_text_options text = {.omit_unknown = chosen.omit_unknown};
  uint64_t dropped = 0;
  PBW_TRY(chosen.readable ? write_readable_text(reader, out, message, chosen.omit_unknown, &dropped)
                          : pbw_write_text(reader, out, message, &text, &dropped));
  pbw_loss loss = chosen.omit_unknown ? PBW_LOSS_TEXT : PBW_LOSS_INEXACT_TEXT;
  return add_losses(reader, message, dropped, loss, losses ? losses : chosen.losses);
}

const pbw_format_row pbw_formats[] = {
    [PBW_FORMAT_AUTO] = {.name = "auto"},
    [PBW_FORMAT_BINARY] = {"binary", NULL, ".pb .binpb .bin .tfrecord .tfrecords .tfrec", NULL,
                           NULL},
    [PBW_FORMAT_JSON] = {"json", ".json .jsonl .ndjson", NULL, pbw_read_json, write_json},
    [PBW_FORMAT_TEXT] = {"text", ".txtpb .textproto .textpb .pbtxt .pbtext .prototxt .asciipb",
                         ".txt", pbw_read_text, write_text},
    [PBW_FORMAT_HEX] = {.name = "hex"},
    [PBW_FORMAT_BASE64] = {.name = "base64"},
    [PBW_FORMAT_YAML] = {"yaml", ".yaml .yml", NULL, pbw_read_yaml, write_yaml},
};

const char* pbw_format_name(int format) {
  return (size_t)format < PBW_COUNT(pbw_formats) ? pbw_formats[format].name : NULL;
}
