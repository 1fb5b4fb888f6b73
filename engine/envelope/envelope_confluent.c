// The header of Confluent's schema registry: a zero, the schema's ID in four bytes, and the indexes
// that lead from the schema's file through nested messages to the type. Those are zigzag varints
// after their count, and a count of 0 stands for the first message.
#include <inttypes.h>

#include "engine/envelope/envelope.h"
#include "engine/wire/wire.h"

enum { kIndexesOffset = 5, kMostIndexes = 100 };

// Of the count or of an index. NULL if it is cut or negative.
static const char* read_index(const char* at, const char* end, uint64_t* index) {
  at = pbw_read_varint(at, end, index);
  if (*index & 1 || *index > UINT32_MAX) return NULL;
  *index >>= 1;
  return at;
}

static pbw_status open_record(const pbw_envelope* envelope, pbw_enclosure* enclosure,
                              pbw_error** error) {
  (void)envelope;
  pbw_bytes record = enclosure->record;
  if (record.size && *record.data) {
    return pbw_fail(error, PBW_ERROR_DATA, "a Confluent header starts with 0, not with 0x%02X",
                    (uint8_t)*record.data);
  }
  if (record.size <= kIndexesOffset)
    return pbw_fail(error, PBW_ERROR_DATA, "the record is too short for a Confluent header");
  const char* start = record.data + kIndexesOffset;
  const char* end = record.data + record.size;
  uint64_t count;
  const char* at = read_index(start, end, &count);
  for (uint64_t index; at && count && count <= kMostIndexes; count--)
    at = read_index(at, end, &index);
  if (!at || count) {
    pbw_status status =
        pbw_fail(error, PBW_ERROR_DATA, "the Confluent header has no valid message indexes");
    return pbw_advise(error, status, "; if its writer leaves them out, read it with {}", "envelope",
                      "5");
  }
  enclosure->label = (pbw_bytes){start, (size_t)(at - start)};
  enclosure->message = (pbw_bytes){at, (size_t)(end - at)};
  return PBW_OK;
}

// ---- From indexes to a type ----

static bool imports(const upb_FileDef* file, const upb_FileDef* other) {
  for (int i = 0; i < upb_FileDef_DependencyCount(file); i++) {
    if (upb_FileDef_Dependency(file, i) == other) return true;
  }
  return false;
}

// The one file that no other imports, or NULL.
static const upb_FileDef* main_file_of(const pbw_schema* schema) {
  const upb_FileDef* const* files = schema->files.items;
  const upb_FileDef* found = NULL;
  for (size_t i = 0; i < schema->files.count; i++) {
    size_t importer = i + 1;
    while (importer < schema->files.count && !imports(files[importer], files[i])) importer++;
    if (importer < schema->files.count || !upb_FileDef_TopLevelMessageCount(files[i])) continue;
    if (found) return NULL;
    found = files[i];
  }
  return found;
}

// A message of `parent` or, if that is NULL, of the file. NULL past the last.
static const upb_MessageDef* child_at(const upb_FileDef* file, const upb_MessageDef* parent,
                                      uint64_t index) {
  int count =
      parent ? upb_MessageDef_NestedMessageCount(parent) : upb_FileDef_TopLevelMessageCount(file);
  if (index >= (uint64_t)count) return NULL;
  return parent ? upb_MessageDef_NestedMessage(parent, (int)index)
                : upb_FileDef_TopLevelMessage(file, (int)index);
}

// Some writers count the entries of maps among nested messages, and some do not. An index that
// leads to one must be from the latter.
static const upb_MessageDef* follow(const upb_FileDef* file, const upb_MessageDef* parent,
                                    uint64_t index) {
  const upb_MessageDef* child = child_at(file, parent, index);
  if (!child || !upb_MessageDef_IsMapEntry(child)) return child;
  for (uint64_t i = 0; (child = child_at(file, parent, i)) != NULL; i++) {
    if (!upb_MessageDef_IsMapEntry(child) && index-- == 0) break;
  }
  return child;
}

static pbw_status find_type(pbw_bytes label, const pbw_schema* schema, const pbw_type* near,
                            const pbw_type** type, pbw_error** error) {
  const upb_FileDef* file = near ? upb_MessageDef_File(near->def) : main_file_of(schema);
  if (!file) {
    return pbw_fail(
        error, PBW_ERROR_NOT_FOUND,
        "the Confluent header counts the messages of one file, and the schema has several");
  }
  const char* end = label.data + label.size;
  const char* at = read_index(label.data, end, &(uint64_t){0});
  const upb_MessageDef* def = NULL;
  uint64_t index = 0;
  do {
    if (at < end) at = read_index(at, end, &index);
    const upb_MessageDef* parent = def;
    if (!(def = follow(file, parent, index))) {
      return pbw_fail(error, PBW_ERROR_NOT_FOUND,
                      "the Confluent header has the message index %" PRIu64 ", which %s lacks",
                      index, parent ? upb_MessageDef_FullName(parent) : upb_FileDef_Name(file));
    }
  } while (at < end);
  *type = pbw_schema_type_of(schema, def);
  return PBW_OK;
}

// ---- Writing ----

static pbw_status prepare(pbw_envelope* envelope, pbw_error** error) {
  if (pbw_envelope_read_number(envelope->argument, INT32_MAX, &envelope->number)) return PBW_OK;
  return pbw_fail(error, PBW_ERROR_ARGUMENT,
                  "a Confluent header needs the schema's ID, as in confluent:42");
}

// `depth` counts `def` and the messages inside it that lead to the type.
static void write_indexes(const upb_MessageDef* def, uint64_t depth, pbw_out* out) {
  const upb_MessageDef* parent = upb_MessageDef_ContainingType(def);
  uint64_t index = 0;
  while (child_at(upb_MessageDef_File(def), parent, index) != def) index++;
  if (parent) {
    write_indexes(parent, depth + 1, out);
  } else if (depth > 1 || index) {
    pbw_out_varint(out, depth << 1);
  }
  pbw_out_varint(out, index << 1);
}

static void enclose(const pbw_envelope* envelope, const pbw_type* type, pbw_bytes message,
                    pbw_out* out) {
  uint32_t id = __builtin_bswap32((uint32_t)envelope->number);
  pbw_out_char(out, 0);
  pbw_out_write(out, (const char*)&id, sizeof id);
  write_indexes(type->def, 1, out);
  pbw_out_write(out, message.data, message.size);
}

const pbw_envelope_row pbw_confluent_envelope = {.name = "confluent",
                                                 .open = open_record,
                                                 .find_type = find_type,
                                                 .prepare = prepare,
                                                 .enclose = enclose};
