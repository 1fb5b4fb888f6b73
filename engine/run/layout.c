#include "engine/run/layout.h"

#include "engine/envelope/framer.h"
#include "engine/records/sniff.h"

static pbw_layout follow_name(const char* name, pbw_layout given) {
  pbw_writer_options options = {
      .format = given.format, .framing = given.framing, .compression = given.compression};
  if (name) pbw_writer_options_follow_name(&options, name);
  return (pbw_layout){options.format, options.framing, options.compression};
}

pbw_layout pbw_layout_for(const char* name, pbw_layout given) {
  pbw_layout layout = follow_name(name, given);
  if (!layout.format && layout.framing > PBW_FRAMING_SINGLE)
    layout.format =
        pbw_framing_name(layout.framing) ? pbw_framers[layout.framing]->format : PBW_FORMAT_BINARY;
  return layout;
}

pbw_layout pbw_layout_for_results(const char* name, pbw_layout given) {
  pbw_layout layout = follow_name(name, given);
  pbw_file_name parts = {0};
  if (name) pbw_read_file_name(name, &parts);
  if (!given.format && layout.format == PBW_FORMAT_TEXT && !parts.format)
    layout.format = PBW_FORMAT_AUTO;
  return layout;
}

bool pbw_names_npy(const char* name) { return name && pbw_glob_matches("*.[nN][pP][yY]", name); }

pbw_framing pbw_layout_framing(const pbw_layout* layout, pbw_framing usual) {
  if (layout->framing) return layout->framing;
  if (usual <= PBW_FRAMING_SINGLE) return PBW_FRAMING_SINGLE;
  if (layout->format == PBW_FORMAT_TEXT) return PBW_FRAMING_SINGLE;
  if (layout->format == PBW_FORMAT_YAML) return PBW_FRAMING_DOCUMENTS;
  if (pbw_lines_framer.formats & 1U << layout->format) return PBW_FRAMING_LINES;
  if (usual == PBW_FRAMING_SSTABLE) return PBW_FRAMING_DELIMITED;
  return pbw_framing_name(usual) && pbw_framers[usual]->formats ? PBW_FRAMING_DELIMITED : usual;
}

bool pbw_layout_is_binary(const pbw_layout* layout) {
  if (layout->format == PBW_FORMAT_HEX || layout->format == PBW_FORMAT_BASE64) return false;
  return layout->format == PBW_FORMAT_BINARY || pbw_framers[layout->framing]->read_header;
}

pbw_format pbw_table_format_of_name(const char* name) {
  pbw_file_name parts;
  pbw_read_file_name(name ? name : "", &parts);
  const char* dot = strrchr(parts.base, '.');
  if (dot && strcmp(dot, ".csv") == 0) return PBW_FORMAT_CSV;
  return dot && strcmp(dot, ".tsv") == 0 ? PBW_FORMAT_TSV : PBW_FORMAT_AUTO;
}

static pbw_layout promise_of(const char* name) {
  pbw_layout promise = follow_name(name, (pbw_layout){0});
  if (!promise.format) promise.format = pbw_table_format_of_name(name);
  if (promise.format && !promise.compression) promise.compression = PBW_COMPRESSION_NONE;
  return promise;
}

static bool is_broken(unsigned promised, unsigned promised_before, unsigned actual) {
  return promised && promised != promised_before && promised != actual;
}

const char* pbw_layout_broken_promise(const char* name, const char* former, pbw_layout actual) {
  pbw_layout now = promise_of(name), before = promise_of(former);
  if (is_broken(now.format, before.format, actual.format)) return "format";
  if (is_broken(now.framing, before.framing, actual.framing)) return "framing";
  return is_broken(now.compression, before.compression, actual.compression) ? "compression" : NULL;
}
