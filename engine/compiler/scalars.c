#include "engine/compiler/scalars.h"

#define NAME(text) {text, sizeof(text) - 1}

const pbw_ir_type pbw_ir_types[PBW_IR_TYPE_LIMIT] = {
    [PBW_IR_TYPE_DOUBLE] = {NAME("double"), PBW_WIRE_FIXED64, true},
    [PBW_IR_TYPE_FLOAT] = {NAME("float"), PBW_WIRE_FIXED32, true},
    [PBW_IR_TYPE_INT64] = {NAME("int64"), PBW_WIRE_VARINT, true},
    [PBW_IR_TYPE_UINT64] = {NAME("uint64"), PBW_WIRE_VARINT, false},
    [PBW_IR_TYPE_INT32] = {NAME("int32"), PBW_WIRE_VARINT, true},
    [PBW_IR_TYPE_FIXED64] = {NAME("fixed64"), PBW_WIRE_FIXED64, false},
    [PBW_IR_TYPE_FIXED32] = {NAME("fixed32"), PBW_WIRE_FIXED32, false},
    [PBW_IR_TYPE_BOOL] = {NAME("bool"), PBW_WIRE_VARINT, false},
    [PBW_IR_TYPE_STRING] = {NAME("string"), PBW_WIRE_LENGTH, false},
    [PBW_IR_TYPE_GROUP] = {NAME("group"), PBW_WIRE_GROUP, false},
    [PBW_IR_TYPE_MESSAGE] = {NAME("message"), PBW_WIRE_LENGTH, false},
    [PBW_IR_TYPE_BYTES] = {NAME("bytes"), PBW_WIRE_LENGTH, false},
    [PBW_IR_TYPE_UINT32] = {NAME("uint32"), PBW_WIRE_VARINT, false},
    [PBW_IR_TYPE_ENUM] = {NAME("enum"), PBW_WIRE_VARINT, false},
    [PBW_IR_TYPE_SFIXED32] = {NAME("sfixed32"), PBW_WIRE_FIXED32, true},
    [PBW_IR_TYPE_SFIXED64] = {NAME("sfixed64"), PBW_WIRE_FIXED64, true},
    [PBW_IR_TYPE_SINT32] = {NAME("sint32"), PBW_WIRE_VARINT, true},
    [PBW_IR_TYPE_SINT64] = {NAME("sint64"), PBW_WIRE_VARINT, true},
};

const char* const pbw_ir_unstable_type_names[PBW_IR_TYPE_LIMIT] = {
    [PBW_IR_TYPE_INT32] = "varint32",   [PBW_IR_TYPE_INT64] = "varint64",
    [PBW_IR_TYPE_UINT32] = "uvarint32", [PBW_IR_TYPE_UINT64] = "uvarint64",
    [PBW_IR_TYPE_SINT32] = "zigzag32",  [PBW_IR_TYPE_SINT64] = "zigzag64",
    [PBW_IR_TYPE_SFIXED32] = "int32",   [PBW_IR_TYPE_SFIXED64] = "int64",
    [PBW_IR_TYPE_FIXED32] = "uint32",   [PBW_IR_TYPE_FIXED64] = "uint64",
};

uint8_t pbw_ir_type_named(pbw_bytes word) {
  for (int type = 1; type < PBW_IR_TYPE_LIMIT; type++) {
    pbw_bytes name = pbw_ir_types[type].name;
    if (name.size == word.size && name.data[0] == word.data[0] && pbw_bytes_equal(name, word)) {
      return type == PBW_IR_TYPE_MESSAGE || type == PBW_IR_TYPE_ENUM ? 0 : (uint8_t)type;
    }
  }
  return 0;
}
