// Short forms of the message API, which throw where a call should have succeeded.
#ifndef TESTS_MESSAGE_HANDY_H
#define TESTS_MESSAGE_HANDY_H

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/support.h"

namespace pbwtest {

// A pbw_value to give to a call. It borrows from its argument.
struct Value : pbw_value {
  Value(pbw_kind of_kind = PBW_KIND_NULL) : pbw_value{} { kind = of_kind; }
  Value(bool given) : Value(PBW_KIND_BOOL) { integer = given; }
  Value(int given) : Value(int64_t{given}) {}
  Value(int64_t given) : Value(PBW_KIND_INT) { integer = given; }
  Value(uint64_t given) : Value(PBW_KIND_UINT) { unsigned_integer = given; }
  Value(double given) : Value(PBW_KIND_DOUBLE) { real = given; }
  Value(const char* given) : Value(PBW_KIND_STRING) {
    data = given;
    size = std::string_view(given).size();
  }
  Value(const Message& given) : Value(PBW_KIND_MESSAGE) { message = given.get(); }
  operator const pbw_value*() const { return this; }
};

inline Value Bytes(std::string_view given) {
  Value value(PBW_KIND_BYTES);
  value.data = given.data();
  value.size = given.size();
  return value;
}

inline std::string Text(const pbw_value& value) { return {value.data, value.size}; }

inline Message New(const pbw_type* type, const pbw_limits* limits = nullptr) {
  pbw_message* message;
  MUST(pbw_message_new(type, limits, &message, error));
  return Own(message);
}

inline Message FromText(const pbw_type* type, const std::string& text) {
  pbw_message* message;
  MUST(pbw_message_parse_text(type, text.data(), text.size(), nullptr, &message, error));
  return Own(message);
}

inline Message Clone(const Message& message) {
  pbw_message* clone;
  MUST(pbw_message_clone(message.get(), &clone, error));
  return Own(clone);
}

inline pbw_value Get(const Message& message, const char* name) {
  pbw_value value;
  MUST(pbw_message_get(message.get(), name, &value, error));
  return value;
}

inline pbw_value At(const Message& message, const char* name, int64_t index) {
  pbw_value value;
  MUST(pbw_message_get_at(message.get(), name, index, &value, error));
  return value;
}

inline pbw_value Lookup(const Message& message, const char* name, const Value& key) {
  pbw_value value;
  MUST(pbw_message_lookup(message.get(), name, key, &value, error));
  return value;
}

inline Message Child(const Message& message, const char* name) {
  return Own(Get(message, name).message);
}

inline Message Child(const Message& message, const char* name, int64_t index) {
  return Own(At(message, name, index).message);
}

inline bool Has(const Message& message, const char* name) {
  bool has;
  MUST(pbw_message_has(message.get(), name, &has, error));
  return has;
}

inline size_t Count(const Message& message, const char* name) {
  size_t count;
  MUST(pbw_message_count(message.get(), name, &count, error));
  return count;
}

inline std::string Which(const Message& message, const char* oneof) {
  const pbw_field* field;
  MUST(pbw_message_which(message.get(), oneof, &field, error));
  return field ? pbw_field_key(field) : "";
}

inline void Set(const Message& message, const char* name, const Value& value) {
  MUST(pbw_message_set(message.get(), name, value, error));
}

inline void Add(const Message& message, const char* name, const Value& value) {
  MUST(pbw_message_add(message.get(), name, value, error));
}

inline Message Mutable(const Message& message, const char* name) {
  pbw_message* child;
  MUST(pbw_message_mutable(message.get(), name, &child, error));
  return Own(child);
}

inline Message AddMessage(const Message& message, const char* name) {
  pbw_message* child;
  MUST(pbw_message_add_message(message.get(), name, &child, error));
  return Own(child);
}

inline Message PutMessage(const Message& message, const char* name, const Value& key) {
  pbw_message* child;
  MUST(pbw_message_put_message(message.get(), name, key, &child, error));
  return Own(child);
}

// Deterministic and partial. It also holds pbw_message_byte_size to the result.
inline std::string Serialize(const Message& message) {
  pbw_serialize_options options = {sizeof options, true, true};
  Collector output;
  uint64_t size;
  MUST(pbw_message_serialize(message.get(), &options, &output.sink, error));
  MUST(pbw_message_byte_size(message.get(), &options, &size, error));
  EXPECT_EQ(size, output.text.size());
  return output.text;
}

inline std::string Print(const Message& message) {
  Collector output;
  MUST(pbw_message_write_text(message.get(), nullptr, &output.sink, error));
  return output.text;
}

inline std::string Unknown(const Message& message) {
  Collector output;
  MUST(pbw_message_unknown(message.get(), &output.sink, error));
  return output.text;
}

// It also holds the hash to the answer.
inline bool Equal(const Message& a, const Message& b) {
  bool equal;
  uint64_t hashes[2];
  MUST(pbw_message_equals(a.get(), b.get(), &equal, error));
  MUST(pbw_message_hash(a.get(), &hashes[0], error));
  MUST(pbw_message_hash(b.get(), &hashes[1], error));
  EXPECT_EQ(equal, hashes[0] == hashes[1]);
  return equal;
}

// Expects a call that names `error` as its slot to fail, with these words in its report.
#define EXPECT_FAILS(call, status, words)                                    \
  do {                                                                       \
    ::pbwtest::Error error;                                                  \
    pbw_status got = (call);                                                 \
    ::pbwtest::ExpectFailure(got, error, status, words, __FILE__, __LINE__); \
  } while (0)

inline void ExpectFailure(pbw_status got, const Error& error, pbw_status status, const char* words,
                          const char* file, int line) {
  if (got == status && error.text().find(words) != std::string::npos) return;
  ADD_FAILURE_AT(file, line) << "status " << pbw_status_name(got) << ": " << error.text();
}

}  // namespace pbwtest

#endif
