// upb refuses a few schemas that protoc accepts. Those that can be restated for it are, on a second
// attempt, so that usual schemas pay nothing.
#include "engine/schema/pool.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "engine/base/number.h"
#include "google/protobuf/descriptor.upb.h"

typedef google_protobuf_FileDescriptorProto file_proto;
typedef google_protobuf_DescriptorProto message_proto;
typedef google_protobuf_FieldDescriptorProto field_proto;

// upb's bound on one message type.
enum { kMostFields = UINT16_MAX };

// upb takes the underflow that strtod reports for a subnormal number as an error. There is none if
// the number is exact, as it is in hexadecimal.
static bool restate_defaults(field_proto** fields, size_t count, upb_Arena* arena) {
  for (size_t i = 0; i < count; i++) {
    int32_t type = google_protobuf_FieldDescriptorProto_type(fields[i]);
    upb_StringView text = google_protobuf_FieldDescriptorProto_default_value(fields[i]);
    double value;
    if ((type != PBW_TYPE_FLOAT && type != PBW_TYPE_DOUBLE) || !text.size ||
        !pbw_parse_double(text.data, text.data + text.size, &value) || !isfinite(value)) {
      continue;
    }
    char* exact = upb_Arena_Malloc(arena, PBW_NUMBER_MAX);
    if (!exact) return false;
    snprintf(exact, PBW_NUMBER_MAX, "%a", type == PBW_TYPE_FLOAT ? (float)value : value);
    google_protobuf_FieldDescriptorProto_set_default_value(fields[i],
                                                           upb_StringView_FromString(exact));
  }
  return true;
}

// upb holds at most 63 required fields in a message, and is never asked to check them. So it gets
// them as optional, each marked with an uninterpreted option, which no valid descriptor has.
static bool restate_required(field_proto* field, upb_Arena* arena) {
  const google_protobuf_FieldOptions* given = google_protobuf_FieldDescriptorProto_options(field);
  const google_protobuf_FeatureSet* features =
      given ? google_protobuf_FieldOptions_features(given) : NULL;
  if (features && google_protobuf_FeatureSet_field_presence(features) ==
                      google_protobuf_FeatureSet_LEGACY_REQUIRED) {
    google_protobuf_FeatureSet_set_field_presence((google_protobuf_FeatureSet*)features,
                                                  google_protobuf_FeatureSet_EXPLICIT);
  } else if (google_protobuf_FieldDescriptorProto_label(field) != kUpb_Label_Required) {
    return true;
  }
  google_protobuf_FieldDescriptorProto_set_label(field, kUpb_Label_Optional);
  google_protobuf_FieldOptions* options =
      google_protobuf_FieldDescriptorProto_mutable_options(field, arena);
  return options && google_protobuf_FieldOptions_add_uninterpreted_option(options, arena);
}

bool pbw_pool_is_required(const upb_FieldDef* field) {
  size_t marks = 0;
  if (upb_FieldDef_HasOptions(field)) {
    google_protobuf_FieldOptions_uninterpreted_option(upb_FieldDef_Options(field), &marks);
  }
  return marks || upb_FieldDef_IsRequired(field);
}

// Messages nest at most 31 deep.
static bool restate_messages(message_proto** messages, size_t count, upb_Arena* arena) {
  for (size_t i = 0; i < count; i++) {
    // The compiler has refused the clashes of JSON names that matter. upb would refuse more.
    google_protobuf_MessageOptions* options =
        google_protobuf_DescriptorProto_mutable_options(messages[i], arena);
    if (!options) return false;
    google_protobuf_MessageOptions_set_deprecated_legacy_json_field_conflicts(options, true);
    size_t size;
    field_proto** fields = google_protobuf_DescriptorProto_mutable_field(messages[i], &size);
    if (!restate_defaults(fields, size, arena)) return false;
    for (size_t j = 0; j < size; j++) {
      if (!restate_required(fields[j], arena)) return false;
    }
    fields = google_protobuf_DescriptorProto_mutable_extension(messages[i], &size);
    if (!restate_defaults(fields, size, arena)) return false;
    message_proto** nested =
        google_protobuf_DescriptorProto_mutable_nested_type(messages[i], &size);
    if (!restate_messages(nested, size, arena)) return false;
  }
  return true;
}

static bool restate_file(file_proto* file, upb_Arena* arena) {
  size_t size;
  message_proto** messages = google_protobuf_FileDescriptorProto_mutable_message_type(file, &size);
  if (!restate_messages(messages, size, arena)) return false;
  field_proto** fields = google_protobuf_FileDescriptorProto_mutable_extension(file, &size);
  return restate_defaults(fields, size, arena);
}

// upb would drop the fields past its bound without a word.
static const message_proto* find_too_wide(message_proto** messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t size;
    google_protobuf_DescriptorProto_field(messages[i], &size);
    if (size > kMostFields) return messages[i];
    message_proto** nested =
        google_protobuf_DescriptorProto_mutable_nested_type(messages[i], &size);
    const message_proto* found = find_too_wide(nested, size);
    if (found) return found;
  }
  return NULL;
}

static pbw_status refuse(const file_proto* file, const char* reason, pbw_error** error) {
  upb_StringView name = google_protobuf_FileDescriptorProto_name(file);
  return pbw_fail(error, PBW_ERROR_SCHEMA,
                  "\"%.*s\" is a valid schema, but past what upb can load: %s", PBW_QUOTE(name),
                  reason);
}

static pbw_status add_file(pbw_schema* schema, file_proto* proto, pbw_error** error) {
  upb_Status status;
  upb_Status_Clear(&status);
  size_t count;
  message_proto** messages =
      google_protobuf_FileDescriptorProto_mutable_message_type(proto, &count);
  const message_proto* wide = find_too_wide(messages, count);
  if (wide) {
    upb_StringView name = google_protobuf_DescriptorProto_name(wide);
    upb_Status_SetErrorFormat(&status, "\"%.*s\" has more than %d fields", PBW_QUOTE(name),
                              kMostFields);
  }
  errno = 0;
  const upb_FileDef* file = wide ? NULL : upb_DefPool_AddFile(schema->pool, proto, &status);
  // upb has many wordings for a lack of memory.
  if (!file && errno == ENOMEM) return pbw_fail_memory(error);
  if (!file) return refuse(proto, upb_Status_ErrorMessage(&status), error);
  const upb_FileDef** slot = PBW_PUSH(&schema->arena, &schema->files);
  if (!slot) return pbw_fail_memory(error);
  *slot = file;
  return PBW_OK;
}

// ---- Extensions of two files that have one number ----

// As in protoc, the first keeps the number. The second is removed before its file enters the pool.
typedef struct clash_search {
  const upb_DefPool* pool;
  const file_proto* file;
  upb_Arena* arena;  // The file's.
  pbw_error** found;
} clash_search;

static bool clashes(const clash_search* self, const field_proto* extension) {
  upb_StringView extendee = google_protobuf_FieldDescriptorProto_extendee(extension);
  int32_t number = google_protobuf_FieldDescriptorProto_number(extension);
  const upb_MessageDef* extended =
      upb_DefPool_FindMessageByNameWithSize(self->pool, extendee.data + 1, extendee.size - 1);
  const upb_FieldDef* first =
      extended ? upb_DefPool_FindExtensionByNumber(self->pool, extended, number) : NULL;
  if (!first) return false;
  upb_StringView name = google_protobuf_FieldDescriptorProto_name(extension);
  upb_StringView file = google_protobuf_FileDescriptorProto_name(self->file);
  pbw_fail(self->found, PBW_ERROR_SCHEMA,
           "the extension \"%.*s\" of \"%.*s\" is left out: number %d of \"%s\" is read as \"%s\", "
           "which had it first",
           PBW_QUOTE(name), PBW_QUOTE(file), number, upb_MessageDef_FullName(extended),
           upb_FieldDef_FullName(first));
  return true;
}

// Returns how many are left.
static size_t drop_clashing(const clash_search* self, field_proto** extensions, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (!clashes(self, extensions[i])) extensions[kept++] = extensions[i];
  }
  return kept;
}

// Shrinking a list allocates nothing, so it cannot fail.
static void drop_nested_clashes(const clash_search* self, message_proto** messages, size_t count) {
  for (size_t i = 0; i < count; i++) {
    size_t size;
    field_proto** fields = google_protobuf_DescriptorProto_mutable_extension(messages[i], &size);
    size_t kept = drop_clashing(self, fields, size);
    if (kept < size)
      google_protobuf_DescriptorProto_resize_extension(messages[i], kept, self->arena);
    message_proto** nested =
        google_protobuf_DescriptorProto_mutable_nested_type(messages[i], &size);
    drop_nested_clashes(self, nested, size);
  }
}

// Adds a warning to `found` for each.
static void drop_clashes(const upb_DefPool* pool, file_proto* file, upb_Arena* arena,
                         pbw_error** found) {
  clash_search search = {pool, file, arena, found};
  size_t size;
  field_proto** fields = google_protobuf_FileDescriptorProto_mutable_extension(file, &size);
  size_t kept = drop_clashing(&search, fields, size);
  if (kept < size) google_protobuf_FileDescriptorProto_resize_extension(file, kept, arena);
  message_proto** messages = google_protobuf_FileDescriptorProto_mutable_message_type(file, &size);
  drop_nested_clashes(&search, messages, size);
}

// ---- Loading ----

// Always into a new pool: one that refused a file may point into its freed memory. `clashes_found`
// is NULL on the first attempt.
static pbw_status add_files(pbw_schema* schema, file_proto** files, size_t count, upb_Arena* arena,
                            pbw_error** clashes_found, pbw_error** error) {
  if (schema->pool) upb_DefPool_Free(schema->pool);
  schema->files.count = 0;
  if (!(schema->pool = upb_DefPool_New())) return pbw_fail_memory(error);
  for (size_t i = 0; i < count; i++) {
    if (clashes_found) drop_clashes(schema->pool, files[i], arena, clashes_found);
    PBW_TRY(add_file(schema, files[i], error));
  }
  return PBW_OK;
}

// upb checks only some allocations of a pool, and a pool takes no allocator. So first see that more
// than it usually needs can be had.
static bool has_room_for_pool(size_t set_size) {
  size_t size = (256 << 10) + 32 * PBW_MIN(set_size, (size_t)32 << 20);
  void* room = pbw_budget_resize(NULL, NULL, 0, size);
  bool has_room = room != NULL;
  pbw_budget_free(NULL, room, size);
  return has_room;
}

static pbw_status load(pbw_schema* schema, pbw_bytes descriptor_set, upb_Arena* arena,
                       pbw_error** warning, pbw_error** error) {
  int options = (int)(kUpb_DecodeOption_AliasString | upb_DecodeOptions_MaxDepth(UINT16_MAX));
  google_protobuf_FileDescriptorSet* set = google_protobuf_FileDescriptorSet_new(arena);
  if (!set || !has_room_for_pool(descriptor_set.size)) return pbw_fail_memory(error);
  upb_DecodeStatus decoded =
      upb_Decode(descriptor_set.data, descriptor_set.size, (upb_Message*)set,
                 &google__protobuf__FileDescriptorSet_msg_init, NULL, options, arena);
  if (decoded == kUpb_DecodeStatus_OutOfMemory) return pbw_fail_memory(error);
  // The compiler passes these two on without reading all of them.
  if (decoded != kUpb_DecodeStatus_Ok) {
    return pbw_fail(error, PBW_ERROR_DATA,
                    "the options or the source info of a descriptor are corrupt");
  }
  size_t count;
  file_proto** files = google_protobuf_FileDescriptorSet_mutable_file(set, &count);
  pbw_status status = add_files(schema, files, count, arena, NULL, NULL);
  if (status != PBW_ERROR_SCHEMA) return status == PBW_OK ? PBW_OK : pbw_fail_memory(error);
  for (size_t i = 0; i < count; i++) {
    if (!restate_file(files[i], arena)) return pbw_fail_memory(error);
  }
  return add_files(schema, files, count, arena, warning, error);
}

pbw_status pbw_schema_load_pool(pbw_schema* schema, pbw_bytes descriptor_set,
                                const pbw_warnings* warnings, pbw_error** error) {
  void* locale = pbw_locale_use_c();  // upb reads defaults with strtod.
  if (!locale) return pbw_fail_memory(error);
  upb_Arena* arena = upb_Arena_New();
  pbw_error* warning = NULL;
  pbw_status status =
      arena ? load(schema, descriptor_set, arena, &warning, error) : pbw_fail_memory(error);
  if (arena) upb_Arena_Free(arena);
  pbw_locale_restore(locale);
  if (status == PBW_OK) return pbw_warn(warnings, warning, error);
  pbw_error_free(warning);
  return status;
}
