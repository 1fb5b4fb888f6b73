// Writes a list of changes as lines, as JSON or as annotations.
#include "engine/base/quote.h"
#include "engine/compat/compat.h"
#include "engine/lex/chars.h"

// In the order of their bits.
static const char* const kNames[] = {"wire", "json", "text", "type-names"};

static bool spells(const char* word, size_t size, const char* name) {
  size_t i = 0;
  while (i < size && pbw_to_lower(word[i]) == name[i]) i++;
  return i == size && !name[i];
}

pbw_status pbw_breaks_parse(const char* list, uint32_t* breaks, pbw_error** error) {
  *breaks = 0;
  for (const char* word = list;; word++) {
    size_t size = strcspn(word, ",");
    uint32_t named = spells(word, size, "any") ? PBW_BREAKS_ALL : 0;
    for (size_t i = 0; i < PBW_COUNT(kNames); i++) named |= spells(word, size, kNames[i]) << i;
    if (!named) {
      return pbw_fail(error, PBW_ERROR_ARGUMENT,
                      "a kind of break is any, wire, json, text or type-names, not \"%.*s\"",
                      (int)PBW_MIN(size, (size_t)64), word);
    }
    *breaks |= named;
    if (!*(word += size)) return PBW_OK;
  }
}

// Lost names are called a break only where they count.
static unsigned shown_breaks(const pbw_schema_changes* changes, const pbw_schema_change* change) {
  return pbw_breaks_of(change) & (PBW_BREAKS_ALL | changes->fail_on);
}

static void write_breaks(pbw_out* out, unsigned breaks, const char* quote, const char* separator) {
  for (size_t i = 0, count = 0; i < PBW_COUNT(kNames); i++) {
    if (breaks & 1U << i)
      pbw_out_format(out, "%s%s%s%s", count++ ? separator : "", quote, kNames[i], quote);
  }
}

static void write_line(pbw_out* out, const pbw_schema_change* change, unsigned breaks) {
  pbw_out_format(out, "%s %s %s%s%s", change->change, change->kind, change->name,
                 *change->detail ? ": " : "", change->detail);
  bool is_renamed = change->breaks_type_names && strcmp(change->change, "renamed") == 0;
  if (is_renamed && !breaks) pbw_out_string(out, PBW_ANY_PROVISO);
  pbw_out_string(out, breaks ? " [breaks " : " [safe");
  write_breaks(out, breaks, "", ", ");
  pbw_out_string(out, breaks && change->is_allowed ? "; allowed]" : "]");
}

static void write_object(pbw_out* out, const pbw_schema_change* change, unsigned breaks) {
  pbw_out_format(out,
                 "{\"change\":\"%s\",\"kind\":\"%s\",\"name\":\"%s\",\"detail\":", change->change,
                 change->kind, change->name);
  pbw_out_json_string(out, change->detail, strlen(change->detail));
  pbw_out_string(out, ",\"breaks\":[");
  write_breaks(out, breaks, "\"", ",");
  pbw_out_string(out, "],\"file\":");
  pbw_out_json_string(out, change->file, strlen(change->file));
  if (change->line) {
    pbw_out_format(out, ",\"line\":%u,\"column\":%u", change->line, change->column);
  } else {
    pbw_out_string(out, ",\"line\":null,\"column\":null");
  }
  pbw_out_string(out, change->is_allowed ? ",\"allowed\":true}" : "}");
}

pbw_status pbw_schema_changes_write(const pbw_schema_changes* changes, bool as_json,
                                    const pbw_sink* sink, pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  for (size_t i = 0; i < changes->list.count; i++) {
    const pbw_schema_change* change = &changes->list.items[i];
    if (as_json) pbw_out_string(&out, i ? ",\n" : "[\n");
    (as_json ? write_object : write_line)(&out, change, shown_breaks(changes, change));
    if (!as_json) pbw_out_char(&out, '\n');
  }
  if (as_json) pbw_out_string(&out, changes->list.count ? "\n]\n" : "[]\n");
  return pbw_out_close(&out, PBW_OK, error);
}

// The text has no line ends.
static void write_escaped(pbw_out* out, pbw_bytes text, const char* special) {
  for (size_t i = 0; i < text.size; i++)
    pbw_out_format(out, strchr(special, text.data[i]) ? "%%%02X" : "%c", text.data[i]);
}

pbw_status pbw_schema_changes_annotate(const pbw_schema_changes* changes, const pbw_sink* sink,
                                       pbw_error** error) {
  pbw_out out, line;
  pbw_out_init_sink(&out, sink);
  pbw_out_init_memory(&line, NULL);
  for (size_t i = 0; i < changes->list.count; i++) {
    const pbw_schema_change* change = &changes->list.items[i];
    line.at = line.begin;
    write_line(&line, change, shown_breaks(changes, change));
    if (line.failure) break;
    pbw_out_string(&out, change->fails ? "::error file=" : "::notice file=");
    write_escaped(&out, pbw_bytes_of(change->file), "%:,");
    if (change->line) pbw_out_format(&out, ",line=%u,col=%u", change->line, change->column);
    pbw_out_string(&out, "::");
    write_escaped(&out, pbw_out_bytes(&line), "%");
    pbw_out_char(&out, '\n');
  }
  return pbw_out_close(&out, pbw_out_close(&line, PBW_OK, error), error);
}
