#include "engine/wire/message_set.h"

uint32_t pbw_read_set_item(const pbw_record* record, pbw_record* message) {
  if (record->tag != PBW_SET_ITEM_TAG) return 0;
  // Of repeated parts the first counts, unlike anywhere else in protobuf.
  pbw_record number = *message = (pbw_record){0};
  pbw_bytes rest = pbw_record_payload(record);
  for (pbw_record part; pbw_next_record(&rest, &part);) {
    if (part.tag == PBW_SET_ITEM_NUMBER_TAG && !number.tag) number = part;
    if (part.tag == PBW_SET_ITEM_MESSAGE_TAG && !message->tag) *message = part;
  }
  return message->tag && !rest.size ? (uint32_t)number.value : 0;
}
