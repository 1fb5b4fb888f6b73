#include "engine/envelope/input.h"

#include "engine/base/pace.h"
#include "engine/os/memory.h"

enum { kWindowSize = 256 << 10, kLongestRead = 16 << 20 };

void pbw_input_init_whole(pbw_input* input, pbw_chunk* chunk, pbw_bytes bytes) {
  const char* data = bytes.size ? bytes.data : "";
  *input =
      (pbw_input){.at = data, .end = data + bytes.size, .end_offset = bytes.size, .chunk = chunk};
  if (chunk && data == pbw_chunk_data(chunk) && !chunk->content.heap_capacity)
    input->resident = data;
}

void pbw_input_init_supplied(pbw_input* input, const pbw_supply* supply, pbw_chunk* parent,
                             uint64_t max_memory) {
  pbw_input_init_whole(input, NULL, (pbw_bytes){0});
  input->supply = *supply;
  input->parent = parent;
  input->least_capacity = kWindowSize;
  input->max_memory = max_memory;
}

void pbw_input_free(pbw_input* input) {
  pbw_chunk_release(input->chunk);
  pbw_error_free(input->failure);
  *input = (pbw_input){0};
}

static size_t capacity_of(const pbw_input* input) {
  return input->chunk ? input->chunk->content.heap_capacity : 0;
}

static size_t room_after_window(const pbw_input* input) {
  return input->chunk ? capacity_of(input) - (size_t)(input->end - pbw_chunk_data(input->chunk))
                      : 0;
}

// Moves the window to the start of a chunk that has room after it.
static pbw_status make_room(pbw_input* input) {
  pbw_bytes kept = pbw_input_window(input);
  size_t capacity = PBW_MIN(PBW_MAX(2 * kept.size, input->least_capacity), input->max_memory);
  if (capacity < kept.size + PBW_SUPPLY_ROOM_MIN) {
    return pbw_fail_budget(&input->failure,
                           &(pbw_budget){.limit = input->max_memory, .over_limit = true});
  }
  pbw_chunk* chunk = input->chunk;
  bool has_grown = true;
  if (chunk && !pbw_chunk_is_shared(chunk)) {
    if (kept.data != pbw_chunk_data(chunk)) memmove(pbw_chunk_data(chunk), kept.data, kept.size);
    if (capacity > capacity_of(input)) has_grown = pbw_chunk_resize(chunk, capacity);
  } else {
    chunk = pbw_chunk_new(input->parent, capacity);
    if (!chunk) return pbw_fail_memory(&input->failure);
    memcpy(pbw_chunk_data(chunk), kept.data, kept.size);
    pbw_chunk_release(input->chunk);
    input->chunk = chunk;
  }
  input->at = pbw_chunk_data(chunk);
  input->end = input->at + kept.size;
  return has_grown ? PBW_OK : pbw_fail_memory(&input->failure);
}

bool pbw_input_read_more(pbw_input* input, uint64_t size) {
  while (input->supply.read && !input->failure && pbw_input_window(input).size < size) {
    size_t count = 0;
    pbw_status status = room_after_window(input) >= PBW_SUPPLY_ROOM_MIN ? PBW_OK : make_room(input);
    if (status == PBW_OK) status = pbw_poll_ask(input->poll, &input->failure);
    if (status == PBW_OK) {
      size_t room = PBW_MIN(room_after_window(input), (size_t)kLongestRead);
      status = input->supply.read(input->supply.context, (char*)input->end, room, &count,
                                  &input->failure);
    }
    input->end += count;
    input->end_offset += count;
    if (status == PBW_OK ? count == 0 : status != PBW_ERROR_CANCELLED) input->supply.read = NULL;
  }
  return pbw_input_window(input).size >= size;
}

pbw_status pbw_input_take_failure(pbw_input* input, pbw_error** error) {
  if (!input->failure) return PBW_OK;
  pbw_status status = pbw_error_status(input->failure);
  pbw_error_append(error, input->failure);
  input->failure = NULL;
  return status;
}

void pbw_input_drop_pages(pbw_input* input) {
  // The latest half stays, since other threads may still be at work on it.
  const size_t step = PBW_INPUT_RESIDENT_MAX / 2;
  size_t size = ((size_t)(input->at - input->resident) / step - 1) * step;
  pbw_pages_drop((pbw_bytes){input->resident, size});
  input->resident += size;
}
