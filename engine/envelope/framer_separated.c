// Messages in text or JSON, parted by the byte 0x1E. One that comes first or last in the file parts
// nothing, so an empty message there needs a line break.
#include "engine/base/utf8.h"
#include "engine/envelope/framer.h"

enum { kSeparator = 0x1E };

size_t pbw_measure_first_separator(pbw_input* input) {
  if (pbw_input_starts_with(input, PBW_UTF8_BOM "\x1E", 4)) return 4;
  return pbw_input_starts_with(input, "\x1E", 1);
}

// The header is the separator. One inside a string is a part of that.
static pbw_outcome measure(pbw_frames* frames, pbw_extent* found) {
  pbw_input* input = &frames->input;
  *found = (pbw_extent){.may_go_on = true};
  if (!pbw_input_fill(input, 1)) return PBW_NOTHING;
  size_t end = found->header =
      frames->record ? *input->at == kSeparator : pbw_measure_first_separator(input);
  char within = 0;  // A quote, or "#". Each ends with its line.
  for (bool is_escaped = false; pbw_input_fill(input, end + 1); end++) {
    char c = input->at[end];
    if (c == kSeparator && (!within || within == '#')) found->may_go_on = false;
    if (!found->may_go_on || end - found->header > frames->max_record_size) break;
    if (c == '\n' || (c == within && c != '#' && !is_escaped)) {
      within = 0;
    } else if (!within && (c == '"' || c == '\'' || c == '#')) {
      within = c;
    }
    is_escaped = !is_escaped && c == '\\';
  }
  found->size = end - found->header;
  if (found->size > frames->max_record_size) return PBW_TOO_LARGE;
  if (found->may_go_on && input->failure) return PBW_CUT_RECORD;
  return found->size || !found->may_go_on || frames->is_part ? PBW_WHOLE : PBW_NOTHING;
}

static size_t write_separator(pbw_bytes record, char header[PBW_FRAME_HEADER_MAX]) {
  (void)record;
  header[0] = kSeparator;
  return 1;
}

const pbw_framer pbw_separated_framer = {.name = "separated",
                                         .format = PBW_FORMAT_TEXT,
                                         .formats = 1 << PBW_FORMAT_TEXT | 1 << PBW_FORMAT_JSON,
                                         .measure = measure,
                                         .write_header = write_separator,
                                         .write_trailer = pbw_write_line_end,
                                         .separator = kSeparator};
