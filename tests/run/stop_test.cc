// A poll ends long work inside one message, and a source is read on the calling thread.
#include <gtest/gtest.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <thread>

#include "pbwalk.h"

namespace {

constexpr int kNodes = 70000;  // Enough for two polls.

std::string Repeated(const std::string& piece, int count) {
  std::string text;
  for (int i = 0; i < count; i++) text += piece;
  return text;
}

class StopTest : public testing::Test {
 public:
  StopTest() {
    const char* name = "tree.proto";
    const char* text =
        "syntax = 'proto3'; message Tree { repeated Tree children = 1; int32 n = 2; }";
    const pbw_memory_file file = {name, {text, std::strlen(text)}};
    pbw_load_options loading = {};
    loading.struct_size = sizeof loading;
    loading.sources = &file;
    loading.source_count = 1;
    EXPECT_EQ(pbw_schema_load(&name, 1, &loading, &schema_, nullptr), PBW_OK);
    reading_.struct_size = sizeof reading_;
    reading_.type = pbw_schema_type(schema_, 0);
    options_.struct_size = sizeof options_;
    options_.reading = &reading_;
    options_.paths = names_;
    options_.path_count = 1;
    options_.poll = poll_;
  }

  ~StopTest() override {
    for (pbw_message* message : messages_) pbw_message_release(message);
    pbw_schema_release(schema_);
  }

  // Two messages in which every child differs.
  void UseMessages() {
    for (int side = 0; side < 2; side++) {
      const std::string bytes = Repeated(side ? "\x0a\x02\x10\x01" : "\x0a\x02\x10\x02", kNodes);
      ASSERT_EQ(pbw_message_parse(reading_.type, bytes.data(), bytes.size(), nullptr,
                                  &messages_[side], nullptr),
                PBW_OK);
      inputs_[side].message = messages_[side];
    }
    options_.inputs = inputs_;
  }

  // The call asks at least twice, and ends if the poll says "stop" just once, early or late.
  void ExpectStoppable(const std::function<pbw_status()>& call) {
    stop_at_ = polls_ = 0;
    ASSERT_EQ(call(), PBW_OK);
    const int count = polls_;
    EXPECT_GE(count, 2);
    for (const int chosen : {1, 2, count}) {
      stop_at_ = chosen;
      polls_ = 0;
      EXPECT_EQ(call(), PBW_ERROR_CANCELLED) << chosen << " of " << count;
    }
  }

  static pbw_status Dropped(pbw_status status, pbw_data** data) {
    pbw_data_free(*data);
    return status;
  }

  static bool ShouldStop(void* context) {
    StopTest& self = *static_cast<StopTest*>(context);
    return ++self.polls_ == self.stop_at_;
  }

  int polls_ = 0, stop_at_ = 0;
  const pbw_poll poll_ = {ShouldStop, this};
  pbw_schema* schema_ = nullptr;
  pbw_message* messages_[2] = {};
  const char* names_[2] = {"", ""};
  pbw_run_input inputs_[2] = {};
  pbw_stream_options reading_ = {};
  pbw_run_options options_ = {};
  pbw_data* data_ = nullptr;
};

TEST_F(StopTest, Check) {
  UseMessages();
  ExpectStoppable(
      [&] { return Dropped(pbw_data_check(&options_, nullptr, &data_, nullptr), &data_); });
  EXPECT_EQ(data_, nullptr);
}

TEST_F(StopTest, Size) {
  UseMessages();
  ExpectStoppable(
      [&] { return Dropped(pbw_data_size(&options_, nullptr, 0, &data_, nullptr), &data_); });
}

TEST_F(StopTest, Diff) {
  UseMessages();
  options_.path_count = 2;
  ExpectStoppable(
      [&] { return Dropped(pbw_data_diff(&options_, nullptr, &data_, nullptr), &data_); });
}

TEST_F(StopTest, Infer) {
  UseMessages();
  reading_.type = nullptr;
  options_.sink.write = [](void*, const char*, size_t) { return 0; };
  ExpectStoppable([&] { return pbw_run_infer(&options_, nullptr, nullptr); });
}

TEST_F(StopTest, Hash) {
  UseMessages();
  ExpectStoppable([&] {
    uint64_t hash;
    pbw_message_set_poll(messages_[0], &poll_);
    return pbw_message_hash(messages_[0], &hash, nullptr);
  });
}

TEST_F(StopTest, ParsingText) {
  pbw_text_parse_options parsing = {};
  parsing.struct_size = sizeof parsing;
  parsing.poll = poll_;
  const std::string json = "{\"children\":[{}" + Repeated(",{}", kNodes) + "]}";
  const std::string text = Repeated("children {}\n", kNodes);
  for (const std::string* each : {&json, &text}) {
    ExpectStoppable([&] {
      pbw_message_release(messages_[0]);
      return (each == &json ? pbw_message_parse_json : pbw_message_parse_text)(
          reading_.type, each->data(), each->size(), &parsing, &messages_[0], nullptr);
    });
  }
}

TEST_F(StopTest, LoadingAFolderLeavesNoFileOut) {
  const std::string folder = testing::TempDir() + "/stop";
  std::filesystem::create_directory(folder);
  for (const std::string name : {"A", "B", "C"})
    std::ofstream(folder + "/" + name + ".proto") << "syntax = 'proto3'; message " << name << " {}";
  pbw_load_options loading = {};
  loading.struct_size = sizeof loading;
  loading.poll = poll_;
  const char* path = folder.c_str();
  ExpectStoppable([&] {
    pbw_schema_release(schema_);
    return pbw_schema_load(&path, 1, &loading, &schema_, nullptr);
  });
}

struct Lines {
  std::string unread = Repeated("{\"n\": 1}\n", kNodes);
  std::thread::id caller = std::this_thread::get_id();
  int reads = 0;

  // Every third read is interrupted.
  static int Read(void* context, char* data, size_t capacity, size_t* size) {
    Lines& self = *static_cast<Lines*>(context);
    EXPECT_EQ(std::this_thread::get_id(), self.caller);
    if (++self.reads % 3 == 0) return ECANCELED;
    *size = self.unread.copy(data, capacity);
    self.unread.erase(0, *size);
    return 0;
  }
};

TEST_F(StopTest, AQueryGoesOnAfterAStopBetweenRecords) {
  Lines source;
  inputs_[0].source = {Lines::Read, &source};
  names_[0] = "trees.jsonl";
  options_.inputs = inputs_;
  stop_at_ = 20;  // The poll stops it once too.
  pbw_query* query;
  ASSERT_EQ(pbw_query_compile(reading_.type, ".n", 2, nullptr, &query, nullptr), PBW_OK);
  pbw_batches* batches;
  ASSERT_EQ(pbw_batches_open(&options_, query, nullptr, &batches, nullptr), PBW_OK);
  size_t total = 0, stops = 0, count;
  pbw_status status;
  while ((status = pbw_batches_next(batches, &count, nullptr)) == PBW_OK ||
         status == PBW_ERROR_CANCELLED) {
    total += count;
    stops += status == PBW_ERROR_CANCELLED;
  }
  pbw_batches_free(batches);
  pbw_query_release(query);
  EXPECT_EQ(status, PBW_END);
  EXPECT_EQ(total, size_t{kNodes});
  EXPECT_GE(stops, 1U);
}

TEST_F(StopTest, ThreadsGoOnWithSourcesAfterEachStop) {
  Lines sources[2];
  for (int i = 0; i < 2; i++) inputs_[i].source = {Lines::Read, &sources[i]};
  names_[0] = names_[1] = "trees.jsonl";
  options_.inputs = inputs_;
  options_.path_count = 2;
  options_.threads = 3;
  pbw_batches* batches;
  ASSERT_EQ(pbw_batches_open(&options_, nullptr, nullptr, &batches, nullptr), PBW_OK);
  size_t total = 0, count;
  pbw_status status;
  while ((status = pbw_batches_next(batches, &count, nullptr)) == PBW_OK ||
         status == PBW_ERROR_CANCELLED) {
    total += count;
  }
  pbw_batches_free(batches);
  EXPECT_EQ(status, PBW_END);
  EXPECT_EQ(total, 2U * kNodes);
  EXPECT_GE(sources[1].reads, 3);
}

}  // namespace
