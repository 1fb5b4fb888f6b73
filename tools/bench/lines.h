// Buffered standard output for the protozero peer, with the escapes of JSON and TSV.
#ifndef TOOLS_BENCH_LINES_H
#define TOOLS_BENCH_LINES_H

#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "tools/bench/mapped.h"

struct Quoted {
  std::string_view text;
};

struct Cell {
  std::string_view text;
};

class Lines {
 public:
  ~Lines() { Flush(); }

  template <typename... Parts>
  void Print(Parts... parts) {
    (Put(parts), ...);
  }

 private:
  void Flush() {
    require(write(STDOUT_FILENO, buffer_, at_ - buffer_) == at_ - buffer_, "write");
    at_ = buffer_;
  }

  void Reserve(size_t size) {
    if (size <= static_cast<size_t>(std::end(buffer_) - at_)) return;
    require(size <= sizeof buffer_, "a long string");
    Flush();
  }

  void Put(char c) {
    Reserve(1);
    *at_++ = c;
  }

  void Put(std::string_view text) {
    Reserve(text.size());
    memcpy(at_, text.data(), text.size());
    at_ += text.size();
  }

  void Put(int64_t number) {
    Reserve(20);
    at_ = std::to_chars(at_, at_ + 20, number).ptr;
  }

  void Put(double number) {
    Reserve(32);
    at_ = std::to_chars(at_, at_ + 32, number).ptr;
  }

  void Put(Quoted string) {
    Reserve(6 * string.text.size() + 3);
    char* at = at_;
    *at++ = '"';
    for (unsigned char c : string.text) {
      if (c < ' ') {
        at += snprintf(at, 7, "\\u%04x", c);
        continue;
      }
      if (c == '"' || c == '\\') *at++ = '\\';
      *at++ = static_cast<char>(c);
    }
    *at++ = '"';
    at_ = at;
  }

  void Put(Cell cell) {
    Reserve(2 * cell.text.size());
    char* at = at_;
    for (char c : cell.text) {
      char escape = c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\\' ? c : '\0';
      if (escape) *at++ = '\\';
      *at++ = escape ? escape : c;
    }
    at_ = at;
  }

  char buffer_[1 << 16];
  char* at_ = buffer_;
};

#endif
