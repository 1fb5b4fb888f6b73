// MessageSet, an old way to store extensions. Each is an item: a group, numbered 1, that holds the
// extension's number and its message. That number may be too large for a tag.
#ifndef ENGINE_WIRE_MESSAGE_SET_H
#define ENGINE_WIRE_MESSAGE_SET_H

#include "engine/wire/wire.h"

enum {
  PBW_SET_ITEM_TAG = PBW_TAG(1, PBW_WIRE_GROUP),
  PBW_SET_ITEM_NUMBER_TAG = PBW_TAG(2, PBW_WIRE_VARINT),
  PBW_SET_ITEM_MESSAGE_TAG = PBW_TAG(3, PBW_WIRE_LENGTH),
};

// The extension's number and the record of its message. 0 unless `record` is an item with both.
uint32_t pbw_read_set_item(const pbw_record* record, pbw_record* message);

#endif
