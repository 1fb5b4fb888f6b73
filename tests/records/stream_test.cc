// Streams through the C API: framings, sources, lifetimes, and failures of reads and allocations.
#include <gtest/gtest.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "pbwalk.h"

extern "C" {
// The linker sends the library's allocations here. The one that takes this to 0 fails.
static thread_local long allocations_left = 0;
static bool Refuses() { return allocations_left-- == 1; }
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __wrap_malloc(size_t size) { return Refuses() ? nullptr : __real_malloc(size); }
void* __wrap_calloc(size_t count, size_t size) {
  return Refuses() ? nullptr : __real_calloc(count, size);
}
void* __wrap_realloc(void* block, size_t size) {
  return Refuses() ? nullptr : __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)
}

namespace {

using Strings = std::vector<std::string>;
using namespace std::string_literals;

constexpr pbw_framing kFramings[] = {PBW_FRAMING_DELIMITED, PBW_FRAMING_TFRECORD, PBW_FRAMING_GRPC,
                                     PBW_FRAMING_LINES};
constexpr pbw_compression kCompressions[] = {PBW_COMPRESSION_NONE, PBW_COMPRESSION_GZIP,
                                             PBW_COMPRESSION_ZLIB};

int Append(void* string, const char* data, size_t size) {
  static_cast<std::string*>(string)->append(data, size);
  return 0;
}

void Collect(void* strings, const pbw_error* warning) {
  static_cast<Strings*>(strings)->push_back(pbw_error_text(warning));
}

// Gives at most `step` bytes a call, and fails at call number `failing`.
struct Drip {
  std::string bytes;
  size_t step = 1;
  int failing = -1;
  size_t at = 0;

  static int Read(void* context, char* data, size_t capacity, size_t* size) {
    Drip* self = static_cast<Drip*>(context);
    if (self->failing-- == 0) return EIO;
    *size = self->bytes.copy(data, std::min(capacity, self->step), self->at);
    self->at += *size;
    return 0;
  }
};

class StreamTest : public testing::Test {
 protected:
  void SetUp() override {
    const char* text = "syntax = \"proto3\"; message Note { string text = 1; }";
    pbw_memory_file file = {"note.proto", {text, strlen(text)}};
    pbw_load_options load = {};
    load.struct_size = sizeof load;
    load.sources = &file;
    load.source_count = 1;
    ASSERT_EQ(pbw_schema_load(&file.name, 1, &load, &schema_, nullptr), PBW_OK);
    options_.struct_size = sizeof options_;
    options_.type = pbw_schema_type(schema_, 0);
    options_.warnings = {Collect, &warnings_};
  }
  void TearDown() override { pbw_schema_release(schema_); }

  std::string Write(const Strings& texts, pbw_framing framing,
                    pbw_compression compression = PBW_COMPRESSION_NONE) {
    std::string bytes;
    pbw_sink sink = {Append, &bytes};
    pbw_writer_options options = {
        sizeof options, PBW_FORMAT_AUTO, framing, compression, {}, {}, {}};
    pbw_writer* writer;
    EXPECT_EQ(pbw_writer_open(&sink, &options, &writer, nullptr), PBW_OK);
    for (const std::string& text : texts) {
      std::string json = "{\"text\":\"" + text + "\"}";
      pbw_message* message;
      EXPECT_EQ(pbw_message_parse_json(options_.type, json.data(), json.size(), nullptr, &message,
                                       nullptr),
                PBW_OK);
      EXPECT_EQ(pbw_writer_write(writer, message, nullptr), PBW_OK);
      pbw_message_release(message);
    }
    EXPECT_EQ(pbw_writer_finish(writer, nullptr), PBW_OK);
    return bytes;
  }

  pbw_stream* Open(const std::string& bytes, pbw_framing framing) {
    options_.framing = framing;
    pbw_stream* stream;
    EXPECT_EQ(pbw_stream_open_memory(bytes.data(), bytes.size(), nullptr, nullptr, &options_,
                                     &stream, nullptr),
              PBW_OK);
    return stream;
  }

  pbw_status Open(Drip& drip, pbw_framing framing, pbw_stream** stream,
                  pbw_error** error = nullptr) {
    options_.framing = framing;
    pbw_source source = {Drip::Read, &drip};
    return pbw_stream_open_source(&source, &options_, stream, error);
  }

  static std::string TakeText(pbw_message* message) {
    pbw_value value;
    EXPECT_EQ(pbw_message_get(message, "text", &value, nullptr), PBW_OK);
    std::string text(value.size ? value.data : "", value.size);
    pbw_message_release(message);
    return text;
  }

  // Reads to the end or the first failure, and closes the stream.
  static pbw_status Drain(pbw_stream* stream, Strings* texts) {
    pbw_status status;
    pbw_message* message;
    pbw_error* error = nullptr;
    while ((status = pbw_stream_next(stream, &message, &error)) == PBW_OK) {
      long left = std::exchange(allocations_left, 0);  // The test's own allocations do not count.
      texts->push_back(TakeText(message));
      allocations_left = left;
    }
    EXPECT_EQ(error != nullptr, status != PBW_END);
    pbw_error_free(error);
    pbw_stream_close(stream);
    return status;
  }

  static Strings Drain(pbw_stream* stream) {
    Strings texts;
    EXPECT_EQ(Drain(stream, &texts), PBW_END);
    return texts;
  }

  const Strings texts_ = {"first", "", std::string(300, 'x'), "last"};
  pbw_schema* schema_ = nullptr;
  pbw_stream_options options_ = {};
  Strings warnings_;
};

TEST_F(StreamTest, WritesTheSpecifiedFrames) {
  EXPECT_EQ(Write({"a"}, PBW_FRAMING_SINGLE), "\n\1a");
  EXPECT_EQ(Write({"a", ""}, PBW_FRAMING_DELIMITED), "\3\n\1a\0"s);
  EXPECT_EQ(Write({"a"}, PBW_FRAMING_GRPC), "\0\0\0\0\3\n\1a"s);
  EXPECT_EQ(Write({"a", ""}, PBW_FRAMING_LINES), "{\"text\":\"a\"}\n{}\n");
}

TEST_F(StreamTest, ReadsTheSameHoweverTheBytesArrive) {
  for (pbw_framing framing : kFramings) {
    for (pbw_compression compression : kCompressions) {
      bool is_marked = framing == PBW_FRAMING_TFRECORD || framing == PBW_FRAMING_LINES;
      for (size_t step : {1, 7, 100000}) {
        Drip drip{Write(texts_, framing, compression), step};
        pbw_stream* stream;
        ASSERT_EQ(Open(drip, is_marked ? PBW_FRAMING_AUTO : framing, &stream), PBW_OK);
        EXPECT_EQ(pbw_stream_framing(stream), framing);
        EXPECT_EQ(pbw_stream_compression(stream), compression);
        EXPECT_EQ(Drain(stream), texts_);
      }
    }
  }
  EXPECT_EQ(warnings_, Strings{});
}

TEST_F(StreamTest, GivesARecordWithoutWaitingForTheNext) {
  for (pbw_framing framing : kFramings) {
    Drip drip{Write(texts_, framing)};
    pbw_stream* stream;
    pbw_message* message;
    ASSERT_EQ(Open(drip, framing, &stream), PBW_OK);
    ASSERT_EQ(pbw_stream_next(stream, &message, nullptr), PBW_OK);
    EXPECT_EQ(drip.at, Write({texts_[0]}, framing).size());
    pbw_message_release(message);
    pbw_stream_close(stream);
  }
}

TEST_F(StreamTest, MessagesOutliveTheWindowTheStreamAndTheSchema) {
  Strings texts;
  for (char c = 'a'; c <= 'z'; c++) texts.emplace_back(c == 'm' ? 700000 : 40000, c);
  Drip drip{Write(texts, PBW_FRAMING_DELIMITED), 65536};
  pbw_stream* stream;
  ASSERT_EQ(Open(drip, PBW_FRAMING_DELIMITED, &stream), PBW_OK);
  std::vector<pbw_message*> messages(texts.size());
  for (pbw_message*& message : messages)
    ASSERT_EQ(pbw_stream_next(stream, &message, nullptr), PBW_OK);
  pbw_stream_close(stream);
  pbw_schema_release(std::exchange(schema_, nullptr));
  for (size_t i = 0; i < texts.size(); i++) EXPECT_TRUE(TakeText(messages[i]) == texts[i]) << i;
}

TEST_F(StreamTest, BorrowedMemoryIsReleasedOnceAfterItsLastUser) {
  int releases = 0;
  auto count = [](void* context) { ++*static_cast<int*>(context); };
  pbw_stream* stream;
  pbw_message* message;
  ASSERT_EQ(pbw_stream_open_memory("\n\1a", 3, count, &releases, &options_, &stream, nullptr),
            PBW_OK);
  ASSERT_EQ(pbw_stream_only(stream, &message, nullptr), PBW_OK);
  pbw_stream_close(stream);
  EXPECT_EQ(releases, 0);
  EXPECT_EQ(TakeText(message), "a");
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(pbw_stream_open_memory("<html>", 6, count, &releases, &options_, &stream, nullptr),
            PBW_ERROR_DATA);
  EXPECT_EQ(releases, 2);
}

TEST_F(StreamTest, PartsHoldEveryRecordOnceAndRunOnThreads) {
  Strings texts;
  for (int i = 0; i < 1500; i++) texts.push_back(std::to_string(i) + std::string(400, '.'));
  for (pbw_framing framing : kFramings) {
    Drip drip{Write(texts, framing), 150001};
    pbw_stream* stream;
    ASSERT_EQ(Open(drip, framing, &stream), PBW_OK);
    std::vector<Strings> parts(100);
    std::vector<std::thread> threads;
    for (pbw_stream* part; pbw_stream_split(stream, nullptr, &part, nullptr) == PBW_OK;) {
      threads.emplace_back([part, into = &parts[threads.size()]] { *into = Drain(part); });
    }
    EXPECT_EQ(pbw_stream_record(stream), texts.size());
    pbw_stream_close(stream);
    EXPECT_GT(threads.size(), 2U);
    for (std::thread& thread : threads) thread.join();
    Strings joined;
    for (const Strings& part : parts) joined.insert(joined.end(), part.begin(), part.end());
    EXPECT_TRUE(joined == texts);
  }
}

TEST_F(StreamTest, NoCutPassesForAnEndExceptBetweenRecords) {
  for (pbw_framing framing : {PBW_FRAMING_DELIMITED, PBW_FRAMING_TFRECORD, PBW_FRAMING_GRPC}) {
    std::string bytes = Write(texts_, framing);
    for (size_t size = 0; size < bytes.size(); size++) {
      Strings texts;
      pbw_status status = Drain(Open(bytes.substr(0, size), framing), &texts);
      EXPECT_EQ(texts, Strings(texts_.begin(), texts_.begin() + static_cast<long>(texts.size())));
      EXPECT_EQ(status, Write(texts, framing).size() == size ? PBW_END : PBW_ERROR_DATA) << size;
    }
  }
}

TEST_F(StreamTest, SkippingLosesOnlyTheDamagedRecord) {
  std::string bytes = Write(texts_, PBW_FRAMING_TFRECORD);
  options_.skip_corrupt = true;
  for (size_t at = 0, record = 0, end = 0; at < bytes.size(); at++) {
    if (at == end) end += Write({texts_[record++]}, PBW_FRAMING_TFRECORD).size();
    std::string damaged = bytes;
    damaged[at] ^= 0x10;
    Strings expected = texts_;
    expected.erase(expected.begin() + static_cast<long>(record) - 1);
    warnings_.clear();
    EXPECT_EQ(Drain(Open(damaged, PBW_FRAMING_TFRECORD)), expected) << at;
    ASSERT_EQ(warnings_.size(), 1U) << at;
    EXPECT_EQ(warnings_[0].rfind("record " + std::to_string(record) + ", byte ", 0), 0U)
        << warnings_[0];
  }
}

TEST_F(StreamTest, SalvageGivesWhatThereIsOfACutRecord) {
  options_.salvage = true;
  pbw_stream* stream = Open("\3\n\1a\7\n\5ab", PBW_FRAMING_DELIMITED);
  pbw_bytes bytes;
  uint64_t offset;
  ASSERT_EQ(pbw_stream_next_bytes(stream, &bytes, &offset, nullptr), PBW_OK);
  ASSERT_EQ(pbw_stream_next_bytes(stream, &bytes, &offset, nullptr), PBW_OK);
  EXPECT_EQ(std::string(bytes.data, bytes.size), "\n\5ab");
  EXPECT_EQ(offset, 5U);
  EXPECT_EQ(warnings_.size(), 1U);
  EXPECT_EQ(pbw_stream_next_bytes(stream, &bytes, &offset, nullptr), PBW_END);
  pbw_stream_close(stream);
}

TEST_F(StreamTest, AMessageThatStartsLikeZlibOrTextIsStillBinary) {
  for (const std::string& bytes : {"\x78\x01"s, "\x78\x9C\x01\n\1a"s, "\n{" + std::string(123, 'a'),
                                   "\n#" + std::string(35, 'a')}) {
    pbw_stream* stream = Open(bytes, PBW_FRAMING_AUTO);
    EXPECT_EQ(pbw_stream_compression(stream), PBW_COMPRESSION_NONE);
    EXPECT_EQ(pbw_stream_format(stream), PBW_FORMAT_BINARY) << bytes;
    pbw_stream_close(stream);
  }
}

TEST_F(StreamTest, OnlyRefusesNoneAndSeveral) {
  for (const Strings& texts : {Strings{}, texts_}) {
    pbw_stream* stream = Open(Write(texts, PBW_FRAMING_GRPC), PBW_FRAMING_GRPC);
    pbw_message* message;
    EXPECT_EQ(pbw_stream_only(stream, &message, nullptr), PBW_ERROR_DATA);
    EXPECT_EQ(message, nullptr);
    pbw_stream_close(stream);
  }
}

TEST_F(StreamTest, AWriterRefusesWhatWouldReadBackDifferently) {
  std::string bytes;
  pbw_sink sink = {Append, &bytes};
  EXPECT_EQ(pbw_write_record(PBW_FRAMING_LINES, "{\n}", 3, &sink, nullptr), PBW_ERROR_ARGUMENT);
  pbw_writer* writer;
  ASSERT_EQ(pbw_writer_open(&sink, nullptr, &writer, nullptr), PBW_OK);
  EXPECT_EQ(pbw_writer_write_bytes(writer, "\n\1a", 3, nullptr), PBW_OK);
  EXPECT_EQ(pbw_writer_write_bytes(writer, "\n\1b", 3, nullptr), PBW_ERROR_ARGUMENT);
  EXPECT_EQ(pbw_writer_finish(writer, nullptr), PBW_OK);
  EXPECT_EQ(bytes, "\n\1a");
}

TEST_F(StreamTest, AWriterDropsUnknownFieldsOnlyWhereItCanTell) {
  pbw_message* message;
  ASSERT_EQ(pbw_message_parse(options_.type, "\n\1a\x10\1", 5, nullptr, &message, nullptr), PBW_OK);
  pbw_losses losses = {};
  for (pbw_losses* told : {static_cast<pbw_losses*>(nullptr), &losses}) {
    std::string bytes;
    pbw_sink sink = {Append, &bytes};
    pbw_writer_options options = {
        sizeof options, PBW_FORMAT_JSON, PBW_FRAMING_LINES, {}, told, {}, {}};
    pbw_writer* writer;
    ASSERT_EQ(pbw_writer_open(&sink, &options, &writer, nullptr), PBW_OK);
    EXPECT_EQ(pbw_writer_write(writer, message, nullptr), told ? PBW_OK : PBW_ERROR_DATA);
    EXPECT_EQ(pbw_writer_finish(writer, nullptr), PBW_OK);
    EXPECT_EQ(bytes, told ? "{\"text\":\"a\"}\n" : "");
  }
  EXPECT_EQ(losses.count, 1U);
  pbw_message_release(message);
}

TEST_F(StreamTest, LinesThatEndInCrAreFoundHoweverTheyArrive) {
  Drip drip = {"{\"text\":\"a\"}\r{\"text\":\"b\"}\r"};
  pbw_source source = {Drip::Read, &drip};
  options_.framing = PBW_FRAMING_LINES;
  pbw_stream* stream;
  ASSERT_EQ(pbw_stream_open_source(&source, &options_, &stream, nullptr), PBW_OK);
  for (const char* expected : {"\n\1a", "\n\1b"}) {
    pbw_bytes record;
    EXPECT_EQ(pbw_stream_next_bytes(stream, &record, nullptr, nullptr), PBW_OK);
    EXPECT_EQ(std::string(record.data, record.size), expected);
  }
  pbw_stream_close(stream);
}

TEST_F(StreamTest, AFlushedRecordCanBeReadAtOnce) {
  for (pbw_compression compression : kCompressions) {
    std::string bytes;
    pbw_sink sink = {Append, &bytes};
    pbw_writer_options options = {0, PBW_FORMAT_AUTO, PBW_FRAMING_DELIMITED, compression, {}, {},
                                  {}};
    pbw_writer* writer;
    ASSERT_EQ(pbw_writer_open(&sink, &options, &writer, nullptr), PBW_OK);
    EXPECT_EQ(pbw_writer_write_bytes(writer, "\n\1a", 3, nullptr), PBW_OK);
    EXPECT_EQ(pbw_writer_flush(writer, nullptr), PBW_OK);
    options_.compression = compression;
    pbw_stream* stream = Open(bytes, PBW_FRAMING_DELIMITED);
    pbw_bytes record;
    ASSERT_EQ(pbw_stream_next_bytes(stream, &record, nullptr, nullptr), PBW_OK);
    EXPECT_EQ(std::string(record.data, record.size), "\n\1a");
    pbw_stream_close(stream);
    pbw_writer_discard(writer);
  }
}

TEST_F(StreamTest, ACheckedStreamRefusesAMalformedRecordAndGoesOn) {
  options_.checked = true;
  pbw_stream* stream = Open("\3\n\5a\3\n\1b", PBW_FRAMING_DELIMITED);
  pbw_bytes record;
  EXPECT_EQ(pbw_stream_next_bytes(stream, &record, nullptr, nullptr), PBW_ERROR_DATA);
  EXPECT_EQ(pbw_stream_next_bytes(stream, &record, nullptr, nullptr), PBW_OK);
  pbw_stream_close(stream);
}

TEST_F(StreamTest, AFailingSinkFailsTheWriter) {
  pbw_sink full = {[](void*, const char*, size_t) { return ENOSPC; }, nullptr};
  for (pbw_compression compression : kCompressions) {
    pbw_writer_options options = {
        sizeof options, PBW_FORMAT_AUTO, PBW_FRAMING_GRPC, compression, {}, {}, {}};
    pbw_writer* writer;
    ASSERT_EQ(pbw_writer_open(&full, &options, &writer, nullptr), PBW_OK);
    EXPECT_EQ(pbw_writer_write_bytes(writer, "", 0, nullptr), PBW_OK);
    EXPECT_EQ(pbw_writer_finish(writer, nullptr), PBW_ERROR_IO);
  }
}

TEST_F(StreamTest, EveryFailingReadIsReportedEvenWhenSkipping) {
  options_.skip_corrupt = true;
  for (pbw_framing framing : kFramings) {
    for (pbw_compression compression : kCompressions) {
      std::string bytes = Write(texts_, framing, compression);
      for (int failing = 0; static_cast<size_t>(failing) <= (bytes.size() + 8) / 9; failing++) {
        Drip drip{bytes, 9, failing};
        pbw_stream* stream;
        Strings texts;
        pbw_status status = Open(drip, framing, &stream);
        if (status == PBW_OK) status = Drain(stream, &texts);
        EXPECT_EQ(status, PBW_ERROR_IO) << framing << " " << compression << " " << failing;
      }
    }
  }
  EXPECT_EQ(warnings_, Strings{});
}

TEST_F(StreamTest, EveryFailingAllocationIsReported) {
  for (pbw_framing framing : kFramings) {
    for (pbw_compression compression : kCompressions) {
      std::string bytes = Write(texts_, framing, compression);
      pbw_stream_options typed = options_;
      options_.type = nullptr;
      options_.schema = schema_;
      bool has_failed = true;
      for (long failing = 1; has_failed; failing++) {
        Drip drip{bytes, 50};
        pbw_stream* stream;
        pbw_error* error = nullptr;
        Strings texts;
        allocations_left = failing;
        pbw_status status = Open(drip, framing, &stream, &error);
        if (status == PBW_OK) status = Drain(stream, &texts);
        has_failed = std::exchange(allocations_left, 0) <= 0;
        pbw_error_free(error);
        ASSERT_EQ(status, has_failed ? PBW_ERROR_MEMORY : PBW_END) << framing << " " << failing;
        EXPECT_TRUE(has_failed || texts == texts_);
      }
      options_ = typed;
    }
  }
}

TEST_F(StreamTest, ChecksAMessageAndRemarksOnUnknownFields) {
  pbw_stream* stream = Open("\5\n\1a\x10\7\3\n\1\xFF", PBW_FRAMING_DELIMITED);
  pbw_check_report report = {};
  for (pbw_status expected : {PBW_OK, PBW_ERROR_DATA}) {
    pbw_message* message;
    ASSERT_EQ(pbw_stream_next(stream, &message, nullptr), PBW_OK);
    EXPECT_EQ(pbw_message_check(message, &report, nullptr), expected);
    pbw_message_release(message);
  }
  pbw_stream_close(stream);
  EXPECT_EQ(report.messages, 2U);
  EXPECT_EQ(report.faults, 1U);
  EXPECT_EQ(report.unknown.count, 1U);
  EXPECT_EQ(report.unknown.number, 2U);
  EXPECT_EQ(report.unknown.offset, 4);
}

}  // namespace
