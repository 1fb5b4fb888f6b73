#include "engine/records/sniff.h"

#include "engine/base/utf8.h"
#include "engine/envelope/codec.h"
#include "engine/envelope/framer.h"
#include "engine/format/common/readers.h"
#include "engine/format/formats.h"
#include "engine/wire/wire.h"

// ---- Names ----

pbw_status pbw_check_layout(pbw_format format, pbw_framing framing, pbw_compression compression,
                            pbw_error** error) {
  if (pbw_format_name(format) && pbw_framing_name(framing) && pbw_compression_name(compression))
    return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "no such format, framing or compression");
}

pbw_status pbw_check_framing(pbw_format format, pbw_framing framing, const char* verb,
                             pbw_error** error) {
  const pbw_framer* framer = pbw_framers[framing];
  if (!framer->formats || framer->formats & 1U << format) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT, "only %s can be %s as %s",
                  framing == PBW_FRAMING_LINES       ? "JSON, hex and base64"
                  : framing == PBW_FRAMING_SEPARATED ? "JSON and text"
                  : framing == PBW_FRAMING_DOCUMENTS ? "YAML"
                                                     : "JSON",
                  verb, framer->name);
}

static char lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c); }

// `endings` is a row's, and may be NULL.
static bool is_among(pbw_bytes ending, const char* endings) {
  for (; endings; endings = strchr(endings + 1, '.')) {
    if (pbw_bytes_equal(ending, (pbw_bytes){endings, strcspn(endings, " ")})) return true;
  }
  return false;
}

void pbw_read_file_name(const char* path, pbw_file_name* name) {
  *name = (pbw_file_name){0};
  const char* slash = strrchr(path, '/');
  const char* base = slash ? slash + 1 : path;
  for (size_t i = 0; base[i] && i + 1 < sizeof name->base; i++) name->base[i] = lower(base[i]);

  char* dot = strrchr(name->base, '.');
  for (int i = 0; dot && pbw_compression_name(i); i++) {
    if (!is_among(pbw_bytes_of(dot), pbw_codecs[i]->endings)) continue;
    name->compression = (pbw_compression)i;
    *dot = '\0';
  }
  if (!(dot = strrchr(name->base, '.'))) return;
  pbw_bytes ending = {dot, strcspn(dot, "-*")};  // A shard's "-00001-of-00004" may follow.
  for (int i = 0; pbw_format_name(i); i++) {
    if (is_among(ending, pbw_formats[i].endings)) name->usual_format = name->format = (pbw_format)i;
    if (is_among(ending, pbw_formats[i].loose_endings)) name->usual_format = (pbw_format)i;
  }
  for (int i = 0; pbw_framing_name(i); i++) {
    if (is_among(ending, pbw_framers[i]->endings)) name->framing = (pbw_framing)i;
  }
}

bool pbw_is_generic_pattern(const char* pattern) {
  pbw_file_name name;
  pbw_read_file_name(pattern, &name);
  return pattern[0] == '*' && strrchr(pattern, '.') == pattern + 1 && name.usual_format;
}

// ---- Content ----

static bool starts_with(pbw_bytes bytes, const char* prefix) {
  size_t size = strlen(prefix);
  return bytes.size >= size && memcmp(bytes.data, prefix, size) == 0;
}

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

static pbw_bytes after_space(pbw_bytes text) {
  size_t start = starts_with(text, PBW_UTF8_BOM) ? 3 : 0;
  while (start < text.size && is_space(text.data[start])) start++;
  return (pbw_bytes){text.data + start, text.size - start};
}

bool pbw_is_white_space(pbw_bytes text) { return after_space(text).size == 0; }

// Text, and files of other kinds, hardly ever do.
static bool starts_as_wire(pbw_bytes bytes) { return !pbw_find_early_fault(bytes); }

bool pbw_has_control_bytes(pbw_bytes bytes) {
  for (size_t i = 0; i < PBW_MIN(bytes.size, (size_t)1024); i++) {
    char c = bytes.data[i];
    if ((uint8_t)c < ' ' && !is_space(c) && c != pbw_separated_framer.separator) return true;
  }
  return false;
}

static bool starts_as_tfrecord(pbw_input* input) {
  return pbw_input_fill(input, PBW_TFRECORD_HEADER_SIZE) && pbw_is_tfrecord_header(input->at);
}

// No message starts with a length in eight bytes, since a zero is not a tag. With a sound record
// after it, it is a header whose checksum was damaged.
static bool starts_as_damaged_tfrecord(pbw_bytes bytes) {
  bytes.size = PBW_MIN(bytes.size, (size_t)128 << 10);
  if (bytes.size < PBW_TFRECORD_HEADER_SIZE || starts_as_wire(bytes)) return false;
  size_t zeros = 0;
  for (size_t i = 3; i < 8; i++) zeros += bytes.data[i] == 0;
  if (zeros < 4) return false;
  pbw_frames frames = pbw_frames_of(bytes, PBW_FRAMING_TFRECORD);
  pbw_frame frame;
  pbw_status status = pbw_frames_next(&frames, &frame, NULL);
  if (status != PBW_OK) status = pbw_frames_next(&frames, &frame, NULL);
  return status == PBW_OK;
}

pbw_status pbw_sniff_compression(pbw_input* input, pbw_compression* compression,
                                 pbw_error** error) {
  PBW_TRY(pbw_sniff_codec(input, compression, error));
  if (*compression != PBW_COMPRESSION_NONE && starts_as_tfrecord(input))
    *compression = PBW_COMPRESSION_NONE;
  return PBW_OK;
}

// A comment, or a name before its value.
static bool starts_as_text_format(pbw_bytes text) {
  if (text.size == 0 || text.data[0] == '#' || text.data[0] == '[' || pbw_debug_marker_end(text))
    return true;
  size_t size = 0;
  for (; size < text.size; size++) {
    char c = lower(text.data[size]);
    if (!((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_')) break;
  }
  pbw_bytes rest = after_space((pbw_bytes){text.data + size, text.size - size});
  return size && rest.size && strchr(":{<[#", rest.data[0]);
}

static bool starts_as_json(pbw_bytes text) {
  if (starts_with(text, "[")) {
    text = after_space((pbw_bytes){text.data + 1, text.size - 1});
    if (starts_with(text, "]")) return true;
  }
  if (!starts_with(text, "{")) return false;
  text = after_space((pbw_bytes){text.data + 1, text.size - 1});
  return text.size == 0 || strchr("\"'}", text.data[0]) || starts_as_text_format(text);
}

// Without its marker or a directive, YAML could be the text format.
static bool starts_as_yaml(pbw_bytes text) {
  while (starts_with(text, "#")) {
    const char* newline = memchr(text.data, '\n', text.size);
    if (!newline) return false;
    text = after_space((pbw_bytes){newline, (size_t)(text.data + text.size - newline)});
  }
  return starts_with(text, "%YAML ") ||
         (starts_with(text, "---") && text.size > 3 && is_space(text.data[3]));
}

// For a text reader to refuse by name. Neither mark is the start of a valid tag.
static bool starts_as_utf16(pbw_bytes bytes) {
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) return true;
  if (bytes.size < 16 || starts_as_wire(bytes)) return false;
  size_t low = bytes.data[0] == 0;
  for (size_t i = 0; i < 16; i += 2) {
    char c = bytes.data[i + low];
    if (bytes.data[i + !low] || (c < ' ' && !is_space(c))) return false;
  }
  return true;
}

// A string in field 1 starts with a newline, and all the rest of it may be printable.
static bool is_all_field_one(pbw_bytes bytes) {
  const char* at = bytes.data;
  const char* end = at + bytes.size;
  for (pbw_record record; at && at < end && *at == '\n';) at = pbw_read_record(at, end, &record);
  return at == end;
}

static pbw_format sniff_format(pbw_input* input) {
  pbw_bytes bytes = pbw_input_window(input);
  if (starts_with(bytes, "{\"") && !pbw_has_control_bytes(bytes)) return PBW_FORMAT_JSON;

  pbw_input_fill(input, 4096);
  bytes = pbw_input_window(input);
  if (starts_as_utf16(bytes)) return PBW_FORMAT_TEXT;
  if (bytes.size == 0 || pbw_has_control_bytes(bytes)) return PBW_FORMAT_BINARY;
  if (is_all_field_one(bytes) && bytes.data[bytes.size - 1] != '\n') return PBW_FORMAT_BINARY;
  // The separator is no valid tag, so it cannot start a binary message.
  size_t start = pbw_measure_first_separator(input);
  pbw_bytes text = after_space((pbw_bytes){bytes.data + start, bytes.size - start});
  if (starts_as_json(text)) return PBW_FORMAT_JSON;
  if (starts_as_yaml(text)) return PBW_FORMAT_YAML;
  bool is_line_or_ascii = bytes.data[bytes.size - 1] == '\n' || !starts_as_wire(bytes) ||
                          (bytes.data[0] != '\n' && text.size > 4);
  return starts_as_text_format(text) && is_line_or_ascii ? PBW_FORMAT_TEXT : PBW_FORMAT_BINARY;
}

// Inside one JSON value, a line that ends in "}" is never followed by one that starts with "{".
static bool starts_as_lines(pbw_input* input, size_t longest_line) {
  bool has_ended_line = false;
  char last = '\0';
  size_t index = pbw_input_window(input).size - after_space(pbw_input_window(input)).size;
  while (index < longest_line && pbw_input_fill(input, index + 1)) {
    pbw_bytes rest = {input->at + index,
                      PBW_MIN(pbw_input_window(input).size, longest_line) - index};
    if (has_ended_line) {
      pbw_bytes next = after_space(rest);
      if (next.size) return next.data[0] == '{';
    } else {
      const char* newline = memchr(rest.data, '\n', rest.size);
      if (newline) rest.size = (size_t)(newline - rest.data);
      size_t size = rest.size;
      while (size && is_space(rest.data[size - 1])) size--;
      if (size) last = rest.data[size - 1];
      if (newline && last != '}') return false;
      has_ended_line = newline != NULL;
    }
    index += rest.size;
  }
  return false;
}

bool pbw_sniff_cr_lines(pbw_input* input, bool has_armor) {
  enum { kLongestLine = 256 << 10 };
  for (size_t i = 0; i < kLongestLine && pbw_input_fill(input, i + 1) && input->at[i] != '\n';
       i++) {
    if (i >= 2 && memcmp(input->at + i - 2, "}\r{", 3) == 0) return true;
    if (has_armor && i && input->at[i - 1] == '\r' && input->at[i] != '\r') return true;
  }
  return false;
}

// Whether the first record of that framing ends within `size` bytes, and not just with the input.
// `end` receives where.
static bool ends_first_record(pbw_input* input, pbw_framing framing, size_t size, size_t* end) {
  pbw_frames frames = {.input = *input, .framing = framing, .max_record_size = size};
  pbw_extent found;
  bool is_whole = pbw_framers[framing]->measure(&frames, &found) == PBW_WHOLE;
  *input = frames.input;
  *end = pbw_total_size(&found);
  return is_whole && !found.may_go_on;
}

// One message is read to its end anyway, so nothing is lost by waiting for a separator.
static bool is_separated(pbw_input* input, pbw_format format) {
  char separator = pbw_separated_framer.separator;
  if (pbw_measure_first_separator(input)) return true;
  for (size_t seen = 0; format == PBW_FORMAT_TEXT && pbw_input_fill(input, seen + 1);) {
    if (memchr(input->at + seen, separator, pbw_input_window(input).size - seen))
      return ends_first_record(input, PBW_FRAMING_SEPARATED, INT64_MAX, &seen);
    seen = pbw_input_window(input).size;
  }
  return false;
}

// Whether any line that has arrived does not end an object, although the first does.
static bool has_open_line(pbw_bytes text) {
  text.size = PBW_MIN(text.size, (size_t)64 << 10);
  return memmem(text.data, text.size, "\n{\n", 3) || memmem(text.data, text.size, "\n{\r\n", 4);
}

static pbw_framing sniff_json_framing(pbw_input* input, const pbw_file_name* name) {
  enum { kLongestFirstObject = 1 << 20 };  // After a longer one, the reader's error has the advice.
  while (pbw_is_white_space(pbw_input_window(input))) {
    if (!pbw_input_fill(input, 2 * pbw_input_window(input).size + 1)) break;
  }
  if (name->framing == PBW_FRAMING_LINES) return PBW_FRAMING_LINES;
  if (starts_with(after_space(pbw_input_window(input)), "[")) return PBW_FRAMING_ARRAY;
  // Where the name says plain JSON, a huge line is not worth a pass of its own.
  size_t longest_line = name->format == PBW_FORMAT_JSON ? 4 << 20 : SIZE_MAX;
  if (starts_as_lines(input, longest_line) || pbw_sniff_cr_lines(input, false))
    return has_open_line(pbw_input_window(input)) ? PBW_FRAMING_CONCATENATED : PBW_FRAMING_LINES;
  size_t end;
  if (!ends_first_record(input, PBW_FRAMING_CONCATENATED, kLongestFirstObject, &end))
    return PBW_FRAMING_SINGLE;
  while (pbw_input_fill(input, end + 1) && is_space(input->at[end])) end++;
  int next = pbw_input_fill(input, end + 1) ? input->at[end] : 0;
  if (next == pbw_separated_framer.separator) return PBW_FRAMING_SEPARATED;
  return next == '{' ? PBW_FRAMING_CONCATENATED : PBW_FRAMING_SINGLE;
}

void pbw_sniff_layout(pbw_input* input, const pbw_file_name* name, pbw_format* format,
                      pbw_framing* framing) {
  if (!*framing && starts_as_tfrecord(input)) *framing = PBW_FRAMING_TFRECORD;
  if (!*format && *framing != PBW_FRAMING_SEPARATED) *format = pbw_framers[*framing]->format;
  if (!*format) *format = name->format ? name->format : sniff_format(input);
  if (*framing) return;

  *framing = PBW_FRAMING_SINGLE;
  if (*format == PBW_FORMAT_YAML) {
    if (ends_first_record(input, PBW_FRAMING_DOCUMENTS, INT64_MAX, &(size_t){0}))
      *framing = PBW_FRAMING_DOCUMENTS;
  } else if (*format != PBW_FORMAT_BINARY && is_separated(input, *format)) {
    *framing = PBW_FRAMING_SEPARATED;
  } else if (*format == PBW_FORMAT_JSON) {
    *framing = sniff_json_framing(input, name);
  } else if (*format == PBW_FORMAT_BINARY) {
    pbw_input_fill(input, 128 << 10);
    pbw_bytes bytes = pbw_input_window(input);
    bool is_named = name->framing == PBW_FRAMING_TFRECORD;
    if (is_named ? bytes.size == 0 || !starts_as_wire(bytes) : starts_as_damaged_tfrecord(bytes)) {
      *framing = PBW_FRAMING_TFRECORD;
    }
  }
}

// A source file usually starts with its licence.
static pbw_bytes after_comments(pbw_bytes text) {
  for (;;) {
    text = after_space(text);
    if (text.size < 2 || text.data[0] != '/' || (text.data[1] != '/' && text.data[1] != '*'))
      return text;
    const char* closing = text.data[1] == '/' ? "\n" : "*/";
    const char* end = memmem(text.data + 2, text.size - 2, closing, strlen(closing));
    if (!end) return text;
    end += strlen(closing);
    text = (pbw_bytes){end, (size_t)(text.data + text.size - end)};
  }
}

// A space in the mark stands for any white space, or for none.
static bool has_text_mark(pbw_bytes text, pbw_bytes mark) {
  text = after_comments(text);
  for (size_t i = 0; i < mark.size; i++) {
    if (mark.data[i] == ' ') {
      text = after_space(text);
    } else if (text.size && lower(*text.data) == mark.data[i]) {
      text = (pbw_bytes){text.data + 1, text.size - 1};
    } else {
      return false;
    }
  }
  return true;
}

static bool has_signature(pbw_bytes bytes, const pbw_signature* signature) {
  if (signature->is_text) return has_text_mark(bytes, signature->mark);
  return bytes.size >= signature->offset + signature->mark.size &&
         memcmp(bytes.data + signature->offset, signature->mark.data, signature->mark.size) == 0;
}

const char* pbw_sniff_foreign(const pbw_input* input, pbw_framing framing,
                              const pbw_signature* signatures, size_t count) {
  pbw_bytes bytes = pbw_input_window(input);
  if (bytes.size >= PBW_TFRECORD_HEADER_SIZE && pbw_is_tfrecord_header(bytes.data)) return NULL;
  for (size_t i = 0; i < count; i++) {
    if (!has_signature(bytes, &signatures[i])) continue;
    // A mark further in could be part of a string, in a record or in text.
    bool may_be_string = signatures[i].offset &&
                         ((pbw_framers[framing]->read_header && framing != PBW_FRAMING_TFRECORD) ||
                          !pbw_has_control_bytes(bytes));
    if (!may_be_string && !starts_as_wire(bytes)) return signatures[i].description;
  }
  return NULL;
}
