#include "engine/records/sstable.h"

#include <inttypes.h>

#include "engine/base/folder.h"
#include "engine/base/output.h"
#include "engine/base/utf8.h"
#include "engine/envelope/sorted_table.h"

// One pass over the entries. It must not be moved.
typedef struct scan {
  pbw_sorted_table entries;
  const pbw_stream_traits* traits;
  const pbw_sstable_layout* layout;  // Or NULL.
  bool has_header;
  pbw_bytes header;  // No data until it was read.
  pbw_bytes value;
  pbw_out key;        // As it goes into its field.
  pbw_out file_name;  // Empty unless the layout makes one.
} scan;

typedef struct pbw_sstable_reader {
  pbw_input file;
  scan scan;
  pbw_schema* schema;  // Keeps the layout alive, if the stream's own does not. Or NULL.
  pbw_out record;      // The latest, after its length.
  size_t supplied;     // Of that.
  uint64_t total_size;
} table_reader;

void pbw_sniff_sstable(pbw_stream* stream, const pbw_file_name* name) {
  pbw_input* input = &stream->frames.input;
  pbw_bytes start = pbw_input_window(input);
  // Its first key shares nothing, and no message starts with that zero.
  if (!start.size || *start.data || stream->traits.format != PBW_FORMAT_BINARY ||
      (start.size >= PBW_TFRECORD_HEADER_SIZE && pbw_is_tfrecord_header(start.data))) {
    return;
  }
  // One message is read to its end anyway.
  bool is_single = stream->frames.framing == PBW_FRAMING_SINGLE;
  if (is_single) pbw_input_fill(input, UINT64_MAX);
  bool is_named = pbw_glob_matches("*.index", name->base) || pbw_glob_matches("*.sst", name->base);
  if (!input->supply.read &&
      (pbw_is_sorted_table(pbw_input_window(input)) || (is_single && is_named)))
    stream->frames.framing = PBW_FRAMING_SSTABLE;
}

// ---- Entries ----

static void begin_scan(scan* self, pbw_bytes file, const pbw_stream_traits* traits,
                       const pbw_sstable_layout* layout, bool has_header) {
  *self = (scan){.traits = traits, .layout = layout, .has_header = has_header};
  pbw_sorted_table_init(&self->entries, file);
  pbw_out_init_memory(&self->key, NULL);
  pbw_out_init_memory(&self->file_name, NULL);
}

static void end_scan(scan* self) {
  pbw_sorted_table_free(&self->entries);
  pbw_out_free(&self->key);
  pbw_out_free(&self->file_name);
}

// The last value of a varint field. What is malformed is left for whoever reads the message.
static uint64_t number_in(pbw_bytes message, const pbw_field* field) {
  uint64_t number = 0;
  for (pbw_record record; pbw_next_record(&message, &record);) {
    if (record.tag == field->tag) number = record.value;
  }
  return number;
}

static pbw_status take_header(scan* self, pbw_error** error) {
  self->header = self->value;
  if (!self->layout) return PBW_OK;
  const pbw_type* type = self->layout->header;
  if (!pbw_is_whole_records(self->header))
    return pbw_fail(error, PBW_ERROR_DATA, "the table's header is no %s", type->full_name.data);
  const pbw_field* field = self->layout->unsupported;
  uint64_t number = field ? number_in(self->header, field) : 0;
  if (!number) return PBW_OK;
  const pbw_enum_value* value =
      field->enumeration ? pbw_enum_for_number(field->enumeration, (int32_t)number) : NULL;
  return pbw_fail(error, PBW_ERROR_DATA, "cannot read a table whose \"%s\" is %s", field->name.data,
                  value ? value->name : "set");
}

// A string takes a key that is no text with escapes, so that no two such keys become one.
static void spell_key(pbw_out* out, const pbw_field* field, pbw_bytes key) {
  bool is_plain = field->kind == PBW_KIND_BYTES ||
                  (pbw_utf8_is_valid(key.data, key.size) && !memchr(key.data, '\0', key.size));
  if (is_plain) pbw_out_write(out, key.data, key.size);
  for (size_t i = 0; !is_plain && i < key.size; i++) {
    uint8_t byte = (uint8_t)key.data[i];
    pbw_out_format(out, byte < ' ' || byte > '~' || byte == '\\' ? "\\x%02x" : "%c", byte);
  }
}

static void spell_file_name(scan* self) {
  const char* path = self->traits->path ? self->traits->path : "";
  const char* slash = strrchr(path, '/');
  const char* base = slash ? slash + 1 : path;
  const char* dot = strrchr(base, '.');
  pbw_out_write(&self->file_name, base, dot ? (size_t)(dot - base) : strlen(base));
  for (size_t i = 0; i < self->layout->file_parts.count; i++) {
    const pbw_file_part* part = &self->layout->file_parts.items[i];
    pbw_out_string(&self->file_name, part->text);
    if (!part->field) continue;
    pbw_out_format(&self->file_name, "%0*" PRIu64, part->digits,
                   number_in(part->is_in_header ? self->header : self->value, part->field));
  }
}

static pbw_status next_entry(scan* self, pbw_error** error) {
  pbw_bytes key;
  PBW_TRY(pbw_sorted_table_next(&self->entries, &key, &self->value, error));
  if (self->has_header && !self->header.data && !key.size) {
    PBW_TRY(take_header(self, error));
    PBW_TRY(pbw_sorted_table_next(&self->entries, &key, &self->value, error));
  }
  const pbw_sstable_layout* layout = self->layout;
  if (!layout) return PBW_OK;
  if (layout->header && !self->header.data)
    return pbw_fail(error, PBW_ERROR_DATA, "the table has no header under the empty key");
  self->key.at = self->key.begin;
  self->file_name.at = self->file_name.begin;
  if (layout->key) spell_key(&self->key, layout->key, key);
  if (layout->file) spell_file_name(self);
  PBW_TRY(pbw_out_finish(&self->key, error));
  return pbw_out_finish(&self->file_name, error);
}

// ---- Records ----

static void write_varint(pbw_out* out, uint64_t value) {
  out->at = pbw_write_varint(pbw_out_reserve(out, PBW_VARINT_MAX), value);
}

static pbw_status make_record(table_reader* self, pbw_error** error) {
  const scan* entry = &self->scan;
  const pbw_sstable_layout* layout = entry->layout;
  const pbw_field* fields[] = {layout ? layout->key : NULL, layout ? layout->file : NULL};
  pbw_bytes texts[] = {pbw_out_bytes(&entry->key), pbw_out_bytes(&entry->file_name)};
  size_t size = entry->value.size;
  for (size_t i = 0; i < PBW_COUNT(fields); i++) {
    if (fields[i])
      size += pbw_varint_size(fields[i]->tag) + pbw_varint_size(texts[i].size) + texts[i].size;
  }
  // Many keys can share one long start.
  enum { kAlwaysAllowed = 1 << 20 };
  uint64_t limit = entry->traits->limits.max_expansion;
  self->total_size += size;
  if (self->total_size > kAlwaysAllowed && self->total_size / entry->entries.file.size >= limit) {
    pbw_status status = pbw_fail(error, PBW_ERROR_LIMIT,
                                 "the table's keys expand it more than %" PRIu64 " times", limit);
    return pbw_advise_limit(error, status, "max_expansion");
  }
  pbw_out* out = &self->record;
  write_varint(out, size);
  pbw_out_write(out, entry->value.data, entry->value.size);
  for (size_t i = 0; i < PBW_COUNT(fields); i++) {
    if (!fields[i]) continue;
    write_varint(out, fields[i]->tag);
    write_varint(out, texts[i].size);
    pbw_out_write(out, texts[i].data, texts[i].size);
  }
  return pbw_out_finish(out, error);
}

static pbw_status supply(void* context, char* data, size_t capacity, size_t* size,
                         pbw_error** error) {
  table_reader* self = context;
  for (*size = 0; *size < capacity;) {
    if (self->supplied == pbw_out_bytes(&self->record).size) {
      self->supplied = 0;
      self->record.at = self->record.begin;
      pbw_status status = next_entry(&self->scan, error);
      if (status != PBW_OK) return status == PBW_END ? PBW_OK : status;
      PBW_TRY(make_record(self, error));
    }
    size_t count = PBW_MIN(capacity - *size, pbw_out_bytes(&self->record).size - self->supplied);
    memcpy(data + *size, self->record.begin + self->supplied, count);
    self->supplied += count;
    *size += count;
  }
  return PBW_OK;
}

// ---- The stream ----

static void start(pbw_stream* stream, const pbw_sstable_layout* layout, bool has_header) {
  table_reader* self = stream->sstable;
  const pbw_stream_traits* traits = &stream->traits;
  begin_scan(&self->scan, pbw_input_window(&self->file), traits, layout, has_header);
  self->record.at = self->record.begin;
  self->total_size = self->supplied = 0;
  pbw_input* input = &stream->frames.input;
  pbw_input_init_supplied(input, &(pbw_supply){supply, self}, traits->names,
                          traits->limits.max_memory);
  input->poll = &stream->file.poll;
}

pbw_status pbw_sstable_begin(pbw_stream* stream, bool has_header, pbw_error** error) {
  pbw_input* input = &stream->frames.input;
  pbw_input_fill(input, UINT64_MAX);
  PBW_TRY(pbw_input_take_failure(input, error));
  table_reader* self = stream->sstable = pbw_budget_resize(NULL, NULL, 0, sizeof *self);
  if (!self) return pbw_fail_memory(error);
  *self = (table_reader){.file = *input};
  pbw_out_init_memory(&self->record, NULL);
  start(stream, NULL, has_header);
  pbw_input_fill(input, 1);
  return pbw_check_input(input, error);
}

// How a built-in type's table is read does not depend on whether its values are hinted.
static pbw_status find_layout(const pbw_stream* stream, const pbw_stream_options* options,
                              const pbw_sstable_layout** layout, pbw_error** error) {
  const pbw_type* type = stream->traits.type;
  if (type && options->no_hints && !options->schema && !options->type) {
    pbw_stream_options hinted = *options;
    hinted.no_hints = false;
    const pbw_schema* schema;
    PBW_TRY(pbw_catalog_whole(&hinted, &schema, error));
    stream->sstable->schema = pbw_schema_retain(schema);
    type = pbw_schema_type_named(schema, type->full_name);
  }
  *layout = type && type->hints ? type->hints->sstable : NULL;
  return PBW_OK;
}

pbw_status pbw_sstable_restart(pbw_stream* stream, const pbw_stream_options* options,
                               pbw_error** error) {
  const pbw_sstable_layout* layout;
  PBW_TRY(find_layout(stream, options, &layout, error));
  pbw_input* input = &stream->frames.input;
  pbw_input_free(input);
  end_scan(&stream->sstable->scan);
  stream->frames.record = stream->frames.last_filled = 0;
  stream->frames.is_done = false;
  start(stream, layout, layout && layout->header);
  pbw_input_fill(input, 1);
  PBW_TRY(pbw_check_input(input, error));
  if (layout && layout->key) return PBW_OK;
  pbw_error* warning = NULL;
  pbw_fail(&warning, PBW_ERROR_DATA,
           "the table's keys are left out, since no hint has a field for them");
  return pbw_stream_warn(stream, warning, error);
}

uint64_t pbw_sstable_position(const pbw_stream* stream) {
  const pbw_sorted_table* entries = &stream->sstable->scan.entries;
  return stream->frames.input.supply.read ? entries->position : entries->file.size;
}

static pbw_status protect_files(scan* entries, const pbw_output* output, pbw_arena* arena,
                                pbw_error** error) {
  const char* path = entries->traits->path;
  const char* slash = strrchr(path, '/');
  pbw_bytes folder = slash ? (pbw_bytes){path, (size_t)(slash + 1 - path)} : pbw_bytes_of(".");
  pbw_table seen = {0};
  pbw_status status;
  while ((status = next_entry(entries, NULL)) == PBW_OK) {
    pbw_bytes name = pbw_out_bytes(&entries->file_name);
    if (pbw_table_find(&seen, name)) continue;
    char* copy = pbw_arena_copy(arena, name.data, name.size);
    const char* file = copy ? pbw_join_path(arena, folder, copy) : NULL;
    pbw_table_entry* entry =
        file ? pbw_table_insert(&seen, arena, (pbw_bytes){copy, name.size}) : NULL;
    if (!entry) return pbw_fail_memory(error);
    entry->value = copy;
    PBW_TRY(pbw_output_protect(output, file, error));
  }
  // Damage is for reading to report.
  return status == PBW_ERROR_MEMORY ? pbw_fail_memory(error) : PBW_OK;
}

pbw_status pbw_sstable_protect(const pbw_stream* stream, const pbw_output* output,
                               pbw_error** error) {
  const scan* own = &stream->sstable->scan;
  if (!own->layout || !own->layout->file) return PBW_OK;
  pbw_sstable_layout keyless = *own->layout;
  keyless.key = NULL;
  scan entries;
  begin_scan(&entries, own->entries.file, own->traits, &keyless, own->has_header);
  pbw_arena arena = {0};
  pbw_status status = protect_files(&entries, output, &arena, error);
  pbw_arena_free(&arena);
  end_scan(&entries);
  return status;
}

void pbw_sstable_free(table_reader* table) {
  if (!table) return;
  end_scan(&table->scan);
  pbw_out_free(&table->record);
  pbw_input_free(&table->file);
  pbw_schema_release(table->schema);
  pbw_budget_free(NULL, table, sizeof *table);
}
