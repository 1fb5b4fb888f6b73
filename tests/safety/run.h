// One run of a job: what it wrote, and which of its reads and writes are to fail.
#ifndef TESTS_SAFETY_RUN_H
#define TESTS_SAFETY_RUN_H

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "pbwalk.h"

namespace pbwtest {

// Whether this thread is inside a call of the library, and not in a callback of ours.
inline thread_local bool in_library = false;

// How a job ends at the first call that goes otherwise than it should.
struct Stopped {
  pbw_status status;
  std::string text;
  const char* call;
};

// Counts events, and picks one of them, or one and all that follow it.
struct Trigger {
  size_t count = 0;
  size_t chosen = SIZE_MAX;
  bool lasts = false;

  bool Fires() {
    const size_t number = count++;
    return lasts ? number >= chosen : number == chosen;
  }
};

class Run {
 public:
  Run() = default;
  Run(const Run&) = delete;

  std::string output;
  Trigger reads;
  Trigger writes;
  pbw_error* error = nullptr;
  const pbw_sink sink = {Write, this};

  // Serves a few bytes at a time, so that every token and length is split somewhere.
  pbw_source Source(const std::string& bytes) {
    unread_ = {bytes.data(), bytes.size()};
    return {Read, this};
  }

  void Note(uint64_t number) { output += std::to_string(number) + "\n"; }
  void Note(const char* text) { output += std::string(text) + "\n"; }

  // False at PBW_END.
  bool Ended(pbw_status status, pbw_status expected, const char* call) {
    in_library = false;
    std::string text = error ? pbw_error_text(error) : "";
    pbw_error_free(error);
    error = nullptr;
    if (status != expected && status != PBW_END) throw Stopped{status, text, call};
    return status != PBW_END;
  }

 private:
  static int Write(void* context, const char* data, size_t size) {
    Run& run = *static_cast<Run*>(context);
    if (run.writes.Fires()) return ENOSPC;
    in_library = false;
    run.output.append(data, size);
    in_library = true;
    return 0;
  }

  static int Read(void* context, char* data, size_t capacity, size_t* size) {
    Run& run = *static_cast<Run*>(context);
    if (run.reads.Fires()) return EIO;
    *size = std::min({capacity, run.unread_.size, size_t{61}});
    std::memcpy(data, run.unread_.data, *size);
    run.unread_ = {run.unread_.data + *size, run.unread_.size - *size};
    return 0;
  }

  pbw_bytes unread_ = {};
};

// Each calls a function of the library with the error slot of `run` as its last argument.
#define REFUSED(status, function, ...) \
  run.Ended((::pbwtest::in_library = true, function(__VA_ARGS__, &run.error)), status, #function)
#define CALL(function, ...) REFUSED(PBW_OK, function, __VA_ARGS__)

// A handle that `&` lets a call fill in.
template <class T, void (*Release)(T*)>
class Held {
 public:
  Held() = default;
  Held(const Held&) = delete;
  ~Held() { Release(handle_); }

  operator T*() const { return handle_; }
  T** operator&() {
    Release(Take());
    return &handle_;
  }
  T* Take() { return std::exchange(handle_, nullptr); }

 private:
  T* handle_ = nullptr;
};

using HeldSchema = Held<pbw_schema, pbw_schema_release>;
using HeldMessage = Held<pbw_message, pbw_message_release>;
using HeldQuery = Held<pbw_query, pbw_query_release>;
using HeldResults = Held<pbw_results, pbw_results_free>;
using HeldStream = Held<pbw_stream, pbw_stream_close>;

template <class T>
T Options() {
  T options = {};
  options.struct_size = sizeof options;
  return options;
}

}  // namespace pbwtest

#endif
