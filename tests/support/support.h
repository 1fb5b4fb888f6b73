// Conveniences for GoogleTest over the public API.
#ifndef TESTS_SUPPORT_SUPPORT_H
#define TESTS_SUPPORT_SUPPORT_H

#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "pbwalk.h"

namespace pbwtest {

// An error slot that frees itself. Pass it wherever a pbw_error** is wanted.
class Error {
 public:
  Error() = default;
  Error(const Error&) = delete;
  ~Error() { pbw_error_free(error_); }

  operator pbw_error**() {
    pbw_error_free(error_);
    error_ = nullptr;
    return &error_;
  }
  const pbw_error* get() const { return error_; }
  std::string text() const { return error_ ? pbw_error_text(error_) : ""; }

 private:
  pbw_error* error_ = nullptr;
};

// Runs a call that names `error` as its slot, and fails the test by throwing unless it succeeds.
#define MUST(call)                                                             \
  do {                                                                         \
    ::pbwtest::Error error;                                                    \
    if ((call) != PBW_OK) throw std::runtime_error(#call ": " + error.text()); \
  } while (0)

// A sink that collects into a string.
struct Collector {
  std::string text;
  const pbw_sink sink = {[](void* context, const char* data, size_t size) {
                           static_cast<std::string*>(context)->append(data, size);
                           return 0;
                         },
                         &text};
};

using Schema = std::shared_ptr<pbw_schema>;
using Message = std::shared_ptr<pbw_message>;

inline Schema Own(pbw_schema* schema) { return {schema, pbw_schema_release}; }
inline Message Own(pbw_message* message) { return {message, pbw_message_release}; }

// Compiles the text as "test.proto".
inline Schema LoadSchema(const std::string& source) {
  const char* name = "test.proto";
  pbw_memory_file file = {name, {source.data(), source.size()}};
  pbw_load_options options = {};
  options.struct_size = sizeof options;
  options.sources = &file;
  options.source_count = 1;
  pbw_schema* schema;
  MUST(pbw_schema_load(&name, 1, &options, &schema, error));
  return Own(schema);
}

inline Schema Builtin(const char* bundle) {
  pbw_schema* schema;
  MUST(pbw_schema_builtin(bundle, &schema, error));
  return Own(schema);
}

inline const pbw_type* FindType(const Schema& schema, const std::string& name) {
  const pbw_type* type;
  MUST(pbw_schema_find_type(schema.get(), name.data(), name.size(), &type, error));
  return type;
}

inline Message Parse(const pbw_type* type, const std::string& bytes,
                     pbw_parse_mode mode = PBW_PARSE_LAZY) {
  pbw_parse_options options = {};
  options.struct_size = sizeof options;
  options.mode = mode;
  options.partial = true;
  pbw_message* message;
  MUST(pbw_message_parse(type, bytes.data(), bytes.size(), &options, &message, error));
  return Own(message);
}

inline std::string Sample(const std::string& name) { return "tests/data/samples/" + name; }

}  // namespace pbwtest

#endif
