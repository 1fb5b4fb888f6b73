// JSON values in a row, and as the items of an array. Only brackets and quotes are followed here:
// what else is wrong with a value is for its reader to say.
#include "engine/base/utf8.h"
#include "engine/envelope/framer.h"
#include "engine/lex/chars.h"

// Positions count from the start of the window, which stops growing past the longest record.
PBW_INLINE bool has_byte(pbw_frames* frames, size_t position) {
  return position < pbw_input_window(&frames->input).size ||
         (position <= frames->max_record_size && pbw_input_fill(&frames->input, position + 1));
}

// The byte at the first position from there on that is no white space, or -1.
static int peek(pbw_frames* frames, size_t* position) {
  if (!*position && !frames->record && pbw_input_starts_with(&frames->input, PBW_UTF8_BOM, 3))
    *position = 3;
  for (; has_byte(frames, *position); ++*position) {
    if (!pbw_is_space(frames->input.at[*position])) return (uint8_t)frames->input.at[*position];
  }
  return -1;
}

// The value starts at `found->header`.
static pbw_outcome measure_value(pbw_frames* frames, pbw_extent* found) {
  size_t depth = 0;
  bool is_in_string = false;
  bool has_ended = false;
  size_t end = found->header;
  for (; !has_ended && end - found->header <= frames->max_record_size && has_byte(frames, end);
       end++) {
    char c = frames->input.at[end];
    if (is_in_string) {
      end += c == '\\' && has_byte(frames, end + 1);
      is_in_string = c != '"';
      has_ended = !is_in_string && !depth;
    } else if (c == '"') {
      is_in_string = true;
    } else if (c == '{' || c == '[') {
      depth++;
    } else if (depth) {
      has_ended = (c == '}' || c == ']') && --depth == 0;
    } else if (end > found->header && (pbw_is_space(c) || c == ',' || c == ']')) {
      has_ended = true;  // A number or a word.
      break;
    }
  }
  found->size = end - found->header;
  found->may_go_on = !has_ended;
  if ((has_ended ? found->size : end) > frames->max_record_size) return PBW_TOO_LARGE;
  return !has_ended && frames->input.failure ? PBW_CUT_RECORD : PBW_WHOLE;
}

// After `peek` found nothing.
static pbw_outcome measure_rest(const pbw_frames* frames, pbw_extent* found) {
  if (found->header <= frames->max_record_size || !frames->input.supply.read) return PBW_NOTHING;
  found->size = found->header;
  return PBW_TOO_LARGE;
}

static pbw_outcome measure_next(pbw_frames* frames, pbw_extent* found) {
  *found = (pbw_extent){0};
  return peek(frames, &found->header) < 0 ? measure_rest(frames, found)
                                          : measure_value(frames, found);
}

// The header is the bracket or the comma, with the white space around it.
static pbw_outcome measure_item(pbw_frames* frames, pbw_extent* found) {
  *found = (pbw_extent){0};
  int next = peek(frames, &found->header);
  if (next < 0 && (!frames->record || frames->is_part)) return measure_rest(frames, found);
  if (next == (frames->record ? ',' : '[')) {
    found->header++;
    next = peek(frames, &found->header);
    if (next >= 0 && (next != ']' || frames->record)) return measure_value(frames, found);
  } else if (!frames->record) {
    return PBW_BAD_HEADER;
  }
  if (next != ']') return next < 0 && frames->input.failure ? PBW_CUT_HEADER : PBW_BAD_HEADER;
  found->header++;
  return peek(frames, &found->header) < 0 ? measure_rest(frames, found) : PBW_BAD_HEADER;
}

static pbw_status fail_item(pbw_frames* frames, const pbw_extent* found, pbw_error** error) {
  pbw_bytes before = {frames->input.at, found->header};
  const char* reason = memchr(before.data, ']', before.size) ? "something follows the array"
                       : before.size == pbw_input_window(&frames->input).size
                           ? "the array is never closed"
                       : frames->record == 1 ? "expected an array"
                                             : "expected \",\" or \"]\"";
  pbw_status status = pbw_fail(error, PBW_ERROR_SYNTAX, "%s", reason);
  pbw_text_position position = frames->position;
  pbw_text_position_pass(&position, before);
  pbw_error_set_line(error, position.lines + 1, position.columns + 1);
  return status;
}

static size_t write_separator(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  (void)record;
  header[0] = ',';
  header[1] = '\n';
  return 2;
}

const pbw_framer pbw_concatenated_framer = {.name = "concatenated",
                                            .format = PBW_FORMAT_JSON,
                                            .formats = 1 << PBW_FORMAT_JSON,
                                            .measure = measure_next,
                                            .write_trailer = pbw_write_line_end};

const pbw_framer pbw_array_framer = {.name = "array",
                                     .format = PBW_FORMAT_JSON,
                                     .formats = 1 << PBW_FORMAT_JSON,
                                     .measure = measure_item,
                                     .fail_header = fail_item,
                                     .write_header = write_separator,
                                     .separator = ',',
                                     .opening = '[',
                                     .closing = "\n]\n",
                                     .empty = "[]\n"};
