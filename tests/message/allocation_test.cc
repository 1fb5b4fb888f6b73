// Fails each allocation in turn. The linker sends the library's calls here.
#include <utility>

#include "tests/message/handy.h"

namespace {

// How many allocations succeed before one fails. Negative: all do.
thread_local long allocations_left = -1;

bool MayAllocate() {
  if (allocations_left < 0) return true;
  return allocations_left-- != 0;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" {
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __wrap_malloc(size_t size) { return MayAllocate() ? __real_malloc(size) : nullptr; }
void* __wrap_calloc(size_t count, size_t size) {
  return MayAllocate() ? __real_calloc(count, size) : nullptr;
}
void* __wrap_realloc(void* block, size_t size) {
  return MayAllocate() ? __real_realloc(block, size) : nullptr;
}
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

namespace pbwtest {
namespace {

struct Handles {
  pbw_message* handles[5] = {};
  pbw_iterator* iterator = nullptr;
  pbw_buffer output = {};
  ~Handles() {
    for (pbw_message* handle : handles) pbw_message_release(handle);
    pbw_iterator_free(iterator);
    pbw_buffer_free(&output);
  }
};

// Whether every call succeeded.
bool RunEdits(Handles& held, const pbw_type* type, const std::string& bytes, pbw_bytes padding,
              pbw_error** error) {
  auto& [root, element, entry, added, clone] = held.handles;
  pbw_value value = {};
  pbw_sink sink = {pbw_buffer_write, &held.output};
  uint64_t hash;
  bool equal = false;
  const int32_t numbers[40] = {};
  return !pbw_message_parse(type, bytes.data(), bytes.size(), nullptr, &root, error) &&
         !pbw_message_get_at(root, "list", 0, &value, error) && (element = value.message) &&
         !pbw_message_iterate(root, "map", &held.iterator, error) &&
         !pbw_message_set(root, "data", Bytes({padding.data, padding.size}), error) &&
         !pbw_message_put_message(element, "map", Value("new"), &entry, error) &&
         !pbw_message_add_message(entry, "list", &added, error) &&
         !pbw_message_add_numbers(added, "numbers", numbers, PBW_TYPE_INT32, 40, error) &&
         !pbw_message_set(added, "[extra]", Value("extension"), error) &&
         !pbw_message_merge_unknown(added, "\x78\x01", 2, error) &&
         !pbw_message_clear_field(root, "data", error) && !pbw_message_clone(root, &clone, error) &&
         !pbw_message_equals(root, clone, &equal, error) && equal &&
         !pbw_message_merge(element, clone, error) &&
         !pbw_message_merge_bytes(root, bytes.data(), bytes.size(), error) &&
         !pbw_message_hash(root, &hash, error) &&
         !pbw_message_serialize(root, nullptr, &sink, error);
}

TEST(Allocation, EachFailureIsACleanError) {
  Schema schema = LoadSchema(R"(syntax = "proto2";
    message M {
      optional bytes data = 1; repeated M list = 2; map<string, M> map = 3;
      repeated int32 numbers = 4; extensions 10 to 11;
    }
    extend M { optional string extra = 10; })");
  const pbw_type* type = FindType(schema, "M");
  const std::string value = BytesField(2, BytesField(10, "x") + VarintField(4, 1));
  const std::string padding(4096, 'p');
  int failures = 0;
  // The second entry is one that upb cannot decode for us.
  for (const std::string& entry : {value, value + VarintField(3, 0)}) {
    const std::string bytes = BytesField(2, VarintField(14, 0)) + BytesField(3, entry);
    Handles reference;
    ASSERT_TRUE(RunEdits(reference, type, bytes, {"", 0}, nullptr));
    // upb asks for whole blocks, so padding moves the end of each from one object to the next.
    for (size_t size = 0; size < padding.size() && !HasFailure(); size += 16) {
      for (long nth = 0, left = -1; left < 0; nth++) {
        Handles held;
        Error error;
        allocations_left = nth;
        bool succeeded = RunEdits(held, type, bytes, {padding.data(), size}, error);
        left = std::exchange(allocations_left, -1);
        if (succeeded) {
          EXPECT_EQ(std::string(held.output.data, held.output.size),
                    std::string(reference.output.data, reference.output.size));
          continue;
        }
        failures++;
        ASSERT_TRUE(error.get());
        EXPECT_EQ(pbw_error_status(error.get()), PBW_ERROR_MEMORY) << error.text();
        if (held.handles[0]) Serialize(Own(pbw_message_retain(held.handles[0])));
      }
    }
  }
  EXPECT_GT(failures, 1000);
}

}  // namespace
}  // namespace pbwtest
