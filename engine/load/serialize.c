// A schema's descriptor set, for another process to load.
#include "engine/schema/schema.h"
#include "engine/wire/wire.h"
#include "pbwalk/load.h"

// FileDescriptorProto.source_code_info, which is most of the bytes.
static const uint32_t kSourceInfoTag = PBW_TAG(9, PBW_WIRE_LENGTH);

// Returns the size of the file without it, and writes that much unless `out` is NULL.
static size_t strip_file(const pbw_record* file, pbw_out* out) {
  size_t size = 0;
  for (const char *at = file->payload, *end = at + file->value, *next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    if (record.tag == kSourceInfoTag) continue;
    size += (size_t)(next - at);
    if (out) pbw_out_write(out, at, (size_t)(next - at));
  }
  return size;
}

pbw_status pbw_schema_serialize(const pbw_schema* schema, const pbw_sink* sink, pbw_error** error) {
  pbw_out out;
  pbw_out_init_sink(&out, sink);
  // The compiler wrote the set, so it is well formed and holds nothing but files.
  pbw_bytes rest = schema->descriptor_set;
  for (pbw_record file; pbw_next_record(&rest, &file);) {
    pbw_out_varint(&out, file.tag);
    pbw_out_varint(&out, strip_file(&file, NULL));
    strip_file(&file, &out);
  }
  return pbw_out_close(&out, PBW_OK, error);
}
