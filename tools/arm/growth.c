// upb 6.33.5 tells the compiler that upb_Arena_Realloc cannot fail, so reaching `max_memory` would
// crash. These replace the calls that grow a list or a message with it.
#include <string.h>

#include "upb/mem/arena.h"
#include "upb/message/array.h"
#include "upb/message/internal/message.h"
#include "upb/message/message.h"

// After the other headers, as upb asks.
#include "upb/port/def.inc"

// NULL if memory ran out.
static void* grow(upb_Arena* arena, void* old, size_t old_size, size_t size) {
  if (old_size && upb_Arena_TryExtend(arena, old, old_size, size)) return old;
  void* moved = upb_Arena_Malloc(arena, size);
  return moved && old_size ? memcpy(moved, old, old_size) : moved;
}

bool UPB_PRIVATE(_upb_Array_Realloc)(upb_Array* array, size_t min_size, upb_Arena* arena) {
  size_t old_capacity = array->UPB_PRIVATE(capacity);
  size_t shift = UPB_PRIVATE(_upb_Array_ElemSizeLg2)(array);
  if (min_size <= old_capacity) return true;
  if (min_size > SIZE_MAX / 4 >> shift) return false;
  size_t capacity = old_capacity < 4 ? 4 : old_capacity;
  while (capacity < min_size) capacity *= 2;
  void* data =
      grow(arena, upb_Array_MutableDataPtr(array), old_capacity << shift, capacity << shift);
  if (!data) return false;
  UPB_PRIVATE(_upb_Array_SetTaggedPtr)(array, data, shift);
  array->UPB_PRIVATE(capacity) = capacity;
  return true;
}

// upb's next three were compiled in the belief that the call above always succeeds.

bool upb_Array_Resize(upb_Array* array, size_t size, upb_Arena* arena) {
  size_t old_size = upb_Array_Size(array);
  if (!UPB_PRIVATE(_upb_Array_ResizeUninitialized)(array, size, arena)) return false;
  size_t shift = UPB_PRIVATE(_upb_Array_ElemSizeLg2)(array);
  char* data = upb_Array_MutableDataPtr(array);
  if (size > old_size) memset(data + (old_size << shift), 0, (size - old_size) << shift);
  return true;
}

bool upb_Array_Insert(upb_Array* array, size_t index, size_t count, upb_Arena* arena) {
  size_t old_size = upb_Array_Size(array);
  if (!UPB_PRIVATE(_upb_Array_ResizeUninitialized)(array, old_size + count, arena)) return false;
  upb_Array_Move(array, index + count, index, old_size - index);
  return true;
}

bool upb_Array_Append(upb_Array* array, upb_MessageValue value, upb_Arena* arena) {
  size_t index = upb_Array_Size(array);
  if (!upb_Array_Insert(array, index, 1, arena)) return false;
  upb_Array_Set(array, index, value);
  return true;
}

static size_t size_for_slots(uint32_t count) {
  return sizeof(upb_Message_Internal) + count * sizeof(upb_TaggedAuxPtr);
}

// A slot holds an extension or a run of unknown fields.
bool UPB_PRIVATE(_upb_Message_ReserveSlot)(upb_Message* message, upb_Arena* arena) {
  upb_Message_Internal* old = UPB_PRIVATE(_upb_Message_GetInternal)(message);
  uint32_t count = old ? old->size : 0;
  if (old && count < old->capacity) return true;
  if (count > UINT32_MAX / 2) return false;
  uint32_t capacity = count ? 2 * count : 4;
  upb_Message_Internal* slots =
      grow(arena, old, old ? size_for_slots(count) : 0, size_for_slots(capacity));
  if (!slots) return false;
  slots->size = count;
  slots->capacity = capacity;
  UPB_PRIVATE(_upb_Message_SetInternal)(message, slots);
  return true;
}
