// Changing a whole message: clearing, merging, its unknown fields, and packing an Any.
#include "engine/message/mutation.h"
#include "engine/view/validate.h"

pbw_status pbw_message_clear(pbw_message* message, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, NULL, 0, error));
  upb_Message* tree = pbw_mutation_for_removal(&edit);
  if (tree) upb_Message_ClearByDef(tree, message->view.type->def);
  return PBW_OK;
}

typedef enum merge_kind { kMergeFields, kMergeUnknown, kReplaceUnknown } merge_kind;

static void drop_own_unknown(upb_Message* tree, upb_Arena* arena) {
  uintptr_t position = kUpb_Message_UnknownBegin;
  upb_StringView chunk;
  bool has_more = upb_Message_NextUnknown(tree, &chunk, &position);
  while (has_more) {
    has_more =
        upb_Message_DeleteUnknown(tree, &chunk, &position, arena) == kUpb_DeleteUnknown_IterUpdated;
  }
}

// Each record on its own, since a later one could hide it.
static pbw_status check_all_unknown(pbw_reader* reader, const pbw_type* type, pbw_bytes bytes) {
  for (const char *at = bytes.data, *end = at + bytes.size, *next; at < end; at = next) {
    pbw_record record;
    next = pbw_read_record(at, end, &record);
    pbw_view view = pbw_view_of_wire(type, (pbw_bytes){at, (size_t)(next - at)});
    pbw_members members;
    PBW_TRY(pbw_view_members(reader, &reader->scratch, &view, &members));
    if (members.count || !members.has_unknown) {
      return pbw_reader_fail(reader, PBW_ERROR_TYPE, at, "\"%s\" knows this field",
                             pbw_type_full_name(type));
    }
    pbw_arena_reset(&reader->scratch);
  }
  return PBW_OK;
}

static pbw_status merge_with_reader(const pbw_mutation* edit, pbw_reader* reader, pbw_bytes bytes,
                                    merge_kind kind) {
  const pbw_type* type = edit->message->view.type;
  pbw_findings findings = {0};
  PBW_TRY(pbw_tree_validate(reader, type, bytes, edit->message->depth, &findings));
  if (kind != kMergeFields) PBW_TRY(check_all_unknown(reader, type, bytes));
  upb_Message* tree;
  PBW_TRY(pbw_handle_mutable(edit->message, &tree));
  if (kind == kReplaceUnknown) drop_own_unknown(tree, edit->arena);
  return pbw_tree_merge_valid(reader, type, bytes, &findings, edit->arena, tree);
}

// The bytes live in the arena. They get a reader of their own, so that a fault has its offset.
static pbw_status merge_kept(const pbw_mutation* edit, pbw_bytes bytes, merge_kind kind) {
  pbw_mutation_note_waste(edit);
  pbw_reader reader;
  pbw_reader_init(&reader, &edit->access.reader->limits, &edit->message->document->budget);
  pbw_origin origin = {.type = edit->message->view.type, .bytes = bytes};
  reader.origin = &origin;
  reader.error = edit->access.reader->error;
  pbw_status status = merge_with_reader(edit, &reader, bytes, kind);
  pbw_reader_free(&reader);
  return status;
}

static pbw_status merge_bytes(pbw_message* message, pbw_bytes bytes, merge_kind kind,
                              pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, NULL, 0, error));
  PBW_TRY(pbw_mutation_keep_bytes(&edit, bytes, &bytes));
  return merge_kept(&edit, bytes, kind);
}

pbw_status pbw_message_merge(pbw_message* message, const pbw_message* other, pbw_error** error) {
  const pbw_type* type = pbw_message_type(message);
  if (!pbw_bytes_equal(type->full_name, pbw_message_type(other)->full_name)) {
    return pbw_fail(error, PBW_ERROR_TYPE, "cannot merge \"%s\" into \"%s\"",
                    pbw_type_full_name(pbw_message_type(other)), pbw_type_full_name(type));
  }
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, NULL, 0, error));
  pbw_bytes bytes;
  PBW_TRY(pbw_mutation_keep_encoded(&edit, other, &bytes));
  return merge_kept(&edit, bytes, kMergeFields);
}

pbw_status pbw_message_merge_bytes(pbw_message* message, const char* data, size_t size,
                                   pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kMergeFields, error);
}

pbw_status pbw_message_set_unknown(pbw_message* message, const char* data, size_t size,
                                   pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kReplaceUnknown, error);
}

pbw_status pbw_message_merge_unknown(pbw_message* message, const char* data, size_t size,
                                     pbw_error** error) {
  return merge_bytes(message, (pbw_bytes){data, size}, kMergeUnknown, error);
}

pbw_status pbw_message_discard_unknown(pbw_message* message, pbw_error** error) {
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, message, NULL, 0, error));
  const pbw_type* type = message->view.type;
  upb_Message* tree = pbw_mutation_for_removal(&edit);
  // No edit lets a tree pass the limit, so upb's own count of depth need not apply.
  if (tree) upb_Message_DiscardUnknown(tree, type->def, type->schema->pool, INT32_MAX);
  return PBW_OK;
}

pbw_status pbw_message_pack(pbw_message* any, const pbw_message* content, const char* url_prefix,
                            pbw_error** error) {
  const pbw_type* type = any->view.type;
  PBW_TRY(pbw_check_is_any(type, error));
  pbw_mutation edit;
  PBW_TRY(pbw_mutation_begin(&edit, any, NULL, 0, error));
  pbw_bytes value;
  PBW_TRY(pbw_mutation_keep_encoded(&edit, content, &value));

  pbw_bytes prefix = pbw_bytes_of(url_prefix ? url_prefix : "type.googleapis.com");
  if (prefix.size && prefix.data[prefix.size - 1] == '/') prefix.size--;
  pbw_arena* scratch = &edit.access.reader->scratch;
  pbw_mark mark = pbw_arena_mark(scratch);
  const char* text = pbw_arena_format(scratch, "%.*s/%s", (int)prefix.size, prefix.data,
                                      pbw_type_full_name(pbw_message_type(content)));
  edit.access.field = &type->fields[0];
  upb_MessageValue url;
  pbw_status status =
      text ? pbw_mutation_make_value(&edit, edit.access.field, PBW_STRING(text), &url)
           : pbw_mutation_fail_memory(&edit);
  pbw_arena_release(scratch, mark);
  PBW_TRY(status);
  PBW_TRY(pbw_mutation_store(&edit, &type->fields[0], url));
  return pbw_mutation_store(&edit, &type->fields[1],
                            (upb_MessageValue){.str_val = {value.data, value.size}});
}
