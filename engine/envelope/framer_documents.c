// The documents of a YAML stream. A line that starts with "---" is a marker wherever it stands, so
// no parser is needed. A record keeps its marker and comments. An empty document is no record, and
// goes with the next one, or else with the last.
#include "engine/base/utf8.h"
#include "engine/envelope/framer.h"
#include "engine/lex/chars.h"

static const char kMarker[] = "---\n";
enum { kMarkerSize = 3 };

static bool has_marker(pbw_bytes line, const char* marker) {
  return line.size >= kMarkerSize && memcmp(line.data, marker, kMarkerSize) == 0 &&
         (line.size == kMarkerSize || pbw_is_space(line.data[kMarkerSize]));
}

static bool has_content(pbw_bytes line, size_t start) {
  while (start < line.size && pbw_is_space(line.data[start])) start++;
  return start < line.size && line.data[start] != '#';
}

// The line at `start` in the window, with its end. Empty at the end of the input.
static pbw_bytes read_line(pbw_frames* frames, size_t start) {
  pbw_input* input = &frames->input;
  size_t end = start;
  for (const char* newline = NULL;
       !newline && end - start <= frames->max_record_size && pbw_input_fill(input, end + 1);) {
    newline = memchr(input->at + end, '\n', pbw_input_window(input).size - end);
    end = newline ? (size_t)(newline + 1 - input->at) : pbw_input_window(input).size;
  }
  return (pbw_bytes){input->at + start, end - start};
}

static pbw_outcome measure(pbw_frames* frames, pbw_extent* found) {
  pbw_input* input = &frames->input;
  *found = (pbw_extent){.may_go_on = true};
  size_t end = pbw_input_starts_with(input, PBW_UTF8_BOM, 3) ? 3 : 0;
  size_t cut = 0;  // Where the next document starts, if it proves to have content.
  bool is_filled = false, is_open = false;
  for (pbw_bytes line; (line = read_line(frames, end)).size; end += line.size) {
    bool starts = has_marker(line, "---"), ends = has_marker(line, "...");
    bool is_directive = !is_open && *line.data == '%';
    if (is_filled && !cut && (starts || is_directive)) cut = end;
    if (starts || ends) is_open = false;
    if (!is_directive && has_content(line, starts || ends ? kMarkerSize : 0)) {
      is_filled = is_open = true;
      found->may_go_on = !cut;
    }
    if (!found->may_go_on || end > frames->max_record_size) break;
  }
  found->size = found->may_go_on ? end : cut;
  if (found->size > frames->max_record_size) return PBW_TOO_LARGE;
  if (found->may_go_on && input->failure) return PBW_CUT_RECORD;
  return is_filled ? PBW_WHOLE : PBW_NOTHING;
}

static size_t write_marker(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  if (has_marker(record, "---")) return 0;
  memcpy(header, kMarker, sizeof kMarker - 1);
  return sizeof kMarker - 1;
}

const pbw_framer pbw_documents_framer = {.name = "documents",
                                         .format = PBW_FORMAT_YAML,
                                         .formats = 1 << PBW_FORMAT_YAML,
                                         .measure = measure,
                                         .write_header = write_marker,
                                         .write_trailer = pbw_write_line_end};
