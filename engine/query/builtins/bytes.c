// Between bytes and text.
#include "engine/base/utf8.h"
#include "engine/envelope/codec.h"
#include "engine/format/common/hex.h"
#include "engine/lex/chars.h"
#include "engine/query/builtins/builtin.h"
#include "engine/value/print.h"
#include "engine/value/well_known.h"

static pbw_status give_bytes(pbw_call* call, pbw_item* item) {
  item->view.kind = PBW_KIND_BYTES;
  item->view.flags = 0;
  return pbw_call_give(call, pbw_item_take(item));
}

// Makes the input what it is stored as: bytes, also where a hint or `text` made something else of
// them, or a string's UTF-8.
static pbw_status take_stored(pbw_call* call) {
  pbw_item* input = call->input;
  PBW_TRY(pbw_item_to_scalar(call->runtime, input));
  PBW_TRY(pbw_string_restore(call->runtime, input));
  bool has_bytes = input->view.kind == PBW_KIND_STRING || input->view.kind == PBW_KIND_BYTES ||
                   (input->view.kind == PBW_KIND_MESSAGE && (input->view.flags & PBW_VIEW_HINTED));
  return has_bytes ? PBW_OK : pbw_call_refuse(call, "bytes", input);
}

static pbw_status give_as_text(pbw_call* call, pbw_item* bytes) {
  PBW_TRY(pbw_string_repair(call->runtime, bytes));
  return pbw_call_give(call, pbw_item_take(bytes));
}

static pbw_status read_text(pbw_call* call) {
  if (!call->input->view.kind) return PBW_OK;
  if (!(call->input->view.flags & PBW_ITEM_REPAIRED)) PBW_TRY(take_stored(call));
  return give_as_text(call, call->input);
}

// ---- Hex and base64 ----

static pbw_status encode_hex(pbw_call* call) {
  PBW_TRY(take_stored(call));
  pbw_out out;
  pbw_out_init_memory(&out, &call->runtime->budget);
  pbw_out_hex(&out, call->input->view.data, call->input->view.size);
  return pbw_string_from_out(call->runtime, PBW_OK, &out, &call->result);
}

// Bytes are decoded already, however they print.
static pbw_status decode_to_bytes(pbw_call* call) {
  if (call->input->view.kind == PBW_KIND_BYTES) return give_bytes(call, call->input);
  PBW_TRY(pbw_item_simplify(call->runtime, call->input));
  return (call->builtin->variant ? pbw_string_from_hex : pbw_string_from_base64)(
      call->runtime, call->input, &call->result);
}

static pbw_status encode_base64(pbw_call* call) {
  if (call->input->view.kind != PBW_KIND_BYTES) {
    PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  }
  PBW_TRY(give_bytes(call, call->input));
  return pbw_item_to_string(call->runtime, &call->result);
}

static pbw_status decode_base64(pbw_call* call) {
  if (call->input->view.kind == PBW_KIND_BYTES) return give_as_text(call, call->input);
  PBW_TRY(pbw_item_to_scalar(call->runtime, call->input));
  PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  // jq takes any amount of padding.
  pbw_view* text = &call->input->view;
  while (text->size && text->data[text->size - 1] == '=') text->size--;
  PBW_HELD bytes = {0};
  PBW_TRY(pbw_string_from_base64(call->runtime, call->input, &bytes));
  return give_as_text(call, &bytes);
}

// ---- URIs ----

static pbw_status encode_uri(pbw_call* call) {
  PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  pbw_out out;
  pbw_out_init_memory(&out, &call->runtime->budget);
  for (size_t i = 0; i < call->input->view.size; i++) {
    char c = call->input->view.data[i];
    if (pbw_is_word(c) || c == '-' || c == '.' || c == '~') {
      pbw_out_char(&out, c);
    } else {
      pbw_out_format(&out, "%%%02X", (uint8_t)c);
    }
  }
  return pbw_string_from_out(call->runtime, PBW_OK, &out, &call->result);
}

static pbw_status decode_uri(pbw_call* call) {
  PBW_TRY(pbw_item_to_scalar(call->runtime, call->input));
  PBW_TRY(pbw_item_to_string(call->runtime, call->input));
  pbw_bytes text = pbw_item_bytes(call->input);
  char* to = NULL;
  PBW_TRY(pbw_string_new(call->runtime, text.size, &to, &call->result));
  const char* start = to;
  for (size_t i = 0; to && i < text.size; i++) {
    const char* fault;
    if (text.data[i] != '%') {
      *to++ = text.data[i];
    } else {
      to = text.size - i > 2 ? pbw_hex_decode(to, text.data + i + 1, 2, &fault) : NULL;
      i += 2;
    }
  }
  if (to && pbw_utf8_is_valid(start, call->result.view.size = (size_t)(to - start))) return PBW_OK;
  return pbw_call_refuse(call, "UTF-8 in percent escapes", call->input);
}

// ---- Compression ----

static pbw_status inflate_bytes(pbw_call* call) {
  pbw_runtime* runtime = call->runtime;
  if (!call->input->view.kind) return PBW_OK;
  PBW_TRY(take_stored(call));
  pbw_out out;
  pbw_out_init_memory(&out, &runtime->budget);
  pbw_error* error = NULL;
  pbw_status status = pbw_decode_whole(&pbw_gzip_codec, pbw_item_bytes(call->input),
                                       runtime->settings->limits.max_expansion, &out, &error);
  if (status != PBW_OK) status = pbw_raise_error(runtime, status, error);
  PBW_HELD bytes = {0};
  PBW_TRY(pbw_string_from_out(runtime, status, &out, &bytes));
  return give_bytes(call, &bytes);
}

const pbw_builtin pbw_byte_builtins[] = {
    {"text", ".", .run = read_text},
    {"@hex", ".", .run = encode_hex},
    {"fromhex", "b", decode_to_bytes, .variant = true},
    {"frombase64", "b", decode_to_bytes, .variant = false},
    {"@base64", ".", .run = encode_base64},
    {"@base64d", ".", .run = decode_base64},
    {"@uri", ".", .run = encode_uri},
    {"@urid", ".", .run = decode_uri},
    {"inflate", ".", .run = inflate_bytes},
    {0},
};
