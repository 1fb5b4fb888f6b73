// Each record is a line. Blank lines are passed over.
#include "engine/base/utf8.h"
#include "engine/envelope/framer.h"

static bool is_blank(const char* at, const char* end) {
  if (at < end && *at == '{') return false;
  if (end - at >= 3 && memcmp(at, PBW_UTF8_BOM, 3) == 0) at += 3;
  while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
  return at == end;
}

static pbw_outcome measure(pbw_frames* frames, pbw_extent* found) {
  pbw_input* input = &frames->input;
  while (pbw_input_fill(input, 1)) {
    const char* newline = NULL;
    size_t size = 0;
    while (!newline && size <= frames->max_record_size && pbw_input_fill(input, size + 1)) {
      newline = memchr(input->at + size, frames->ends_lines_with_cr ? '\r' : '\n',
                       pbw_input_window(input).size - size);
      size = (size_t)((newline ? newline : input->end) - input->at);
    }
    *found = (pbw_extent){.size = size, .trailer = newline != NULL, .may_go_on = !newline};
    if (size > frames->max_record_size) return PBW_TOO_LARGE;
    if (!newline && input->failure) return PBW_CUT_RECORD;
    if (!is_blank(input->at, input->at + size)) return PBW_WHOLE;
    input->at += size + found->trailer;
    frames->position.lines++;
  }
  return PBW_NOTHING;
}

static pbw_status check(pbw_bytes record, pbw_error** error) {
  if (record.size && !memchr(record.data, '\n', record.size)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "a record of the framing \"lines\" must be one line");
}

const pbw_framer pbw_lines_framer = {
    .name = "lines",
    .endings = ".jsonl .ndjson",
    .format = PBW_FORMAT_JSON,
    .formats = 1 << PBW_FORMAT_JSON | 1 << PBW_FORMAT_HEX | 1 << PBW_FORMAT_BASE64,
    .measure = measure,
    .check = check,
    .write_trailer = pbw_write_line_end};
