// Each record is a line. The blank lines before it are its header.
#include "engine/base/utf8.h"
#include "engine/envelope/framer.h"

static bool is_blank(const char* at, const char* end) {
  if (at < end && *at == '{') return false;
  if (end - at >= 3 && memcmp(at, PBW_UTF8_BOM, 3) == 0) at += 3;
  while (at < end && (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n')) at++;
  return at == end;
}

// Consumes the blank lines that were found.
static void drop_header(pbw_frames* frames, pbw_extent* found) {
  frames->input.at += found->header;
  frames->position.lines += found->header_lines;
  found->header = found->header_lines = 0;
}

static pbw_outcome measure(pbw_frames* frames, pbw_extent* found) {
  enum { kLongestHeader = 1 << 20 };  // So that endless blank lines take no memory.
  pbw_input* input = &frames->input;
  *found = (pbw_extent){0};
  while (pbw_input_fill(input, found->header + 1)) {
    const char* newline = NULL;
    size_t end = found->header;
    while (!newline && end - found->header <= frames->max_record_size &&
           pbw_input_fill(input, end + 1)) {
      newline = memchr(input->at + end, frames->ends_lines_with_cr ? '\r' : '\n',
                       pbw_input_window(input).size - end);
      end = (size_t)((newline ? newline : input->end) - input->at);
    }
    found->size = end - found->header;
    found->trailer = newline != NULL;
    found->may_go_on = !newline;
    if (found->size > frames->max_record_size || (!newline && input->failure)) {
      drop_header(frames, found);
      return found->size > frames->max_record_size ? PBW_TOO_LARGE : PBW_CUT_RECORD;
    }
    if (!is_blank(input->at + found->header, input->at + end)) return PBW_WHOLE;
    found->header = end + found->trailer;
    found->header_lines++;
    if (found->header > kLongestHeader) drop_header(frames, found);
  }
  if (input->failure) drop_header(frames, found);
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
