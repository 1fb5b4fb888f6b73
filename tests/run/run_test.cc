// What the jobs promise a program that embeds them.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "pbwalk.h"

namespace {

constexpr int kRecords = 100000;

class RunTest : public testing::TestWithParam<uint32_t> {
 public:
  RunTest() {
    std::ofstream file(path_);
    for (int i = 0; i < kRecords; i++) {
      file << "{\"producer\": " << i + 1 << "}\n";
      numbers_ += std::to_string(i + 1) + "\n";
    }
    reading_.struct_size = sizeof reading_;
    reading_.type_name = "VersionDef";
    options_.struct_size = sizeof options_;
    options_.reading = &reading_;
    options_.threads = GetParam();
    options_.sink = {Write, this};
    report_.struct_size = sizeof report_;
  }

  ~RunTest() override { pbw_error_free(error_); }

  pbw_status Query(const char* text, const std::vector<const char*>& paths) {
    options_.paths = paths.data();
    options_.path_count = paths.size();
    pbw_query_job job = {};
    job.struct_size = sizeof job;
    job.text = {text, std::strlen(text)};
    return pbw_run_query(&options_, &job, &report_, &error_);
  }

  static RunTest& Called(void* context) {
    RunTest& self = *static_cast<RunTest*>(context);
    EXPECT_EQ(std::this_thread::get_id(), self.caller_);
    return self;
  }

  static int Write(void* context, const char* data, size_t size) {
    Called(context).output_.append(data, size);
    return 0;
  }

  const std::string path_ = testing::TempDir() + "/versions.jsonl";
  const std::thread::id caller_ = std::this_thread::get_id();
  std::string numbers_, output_;
  std::vector<pbw_progress> progress_;
  int polls_ = 0;
  pbw_stream_options reading_ = {};
  pbw_run_options options_ = {};
  pbw_run_report report_ = {};
  pbw_error* error_ = nullptr;
};

TEST_P(RunTest, ReportsAFailureAtItsPlaceAndGoesOn) {
  options_.failures = {
      [](void* self, const pbw_error* failure) { Called(self).output_ += pbw_error_file(failure); },
      this};
  ASSERT_EQ(Query(".producer", {path_.c_str(), "absent", path_.c_str()}), PBW_OK);
  EXPECT_TRUE(output_ == numbers_ + "absent" + numbers_);
  EXPECT_EQ(report_.failure_count, 1U);
}

TEST_P(RunTest, ReturnsTheFirstFailureIfNoOneListens) {
  EXPECT_EQ(
      Query(".producer | if . % 60000 == 0 then error(tostring) end", {path_.c_str(), "absent"}),
      PBW_ERROR_QUERY);
  EXPECT_TRUE(output_ == numbers_.substr(0, numbers_.find("60000")));
}

TEST_P(RunTest, TellsProgressInOrder) {
  options_.progress_context = this;
  options_.progress = [](void* self, const pbw_progress* now) {
    Called(self).progress_.push_back(*now);
  };
  ASSERT_EQ(Query("empty", {path_.c_str(), path_.c_str()}), PBW_OK);
  ASSERT_GT(progress_.size(), 10U);
  for (size_t i = 1; i < progress_.size(); i++) {
    EXPECT_LE(std::pair(progress_[i - 1].file, progress_[i - 1].bytes),
              std::pair(progress_[i].file, progress_[i].bytes));
  }
  EXPECT_EQ(progress_.back().records, uint64_t{kRecords});
}

TEST_P(RunTest, CancelsAQueryWithoutEnd) {
  options_.poll = {[](void* self) { return ++Called(self).polls_ > 12; }, this};
  EXPECT_EQ(Query("select(.producer > 50000) | last(range(infinite))", {path_.c_str()}),
            PBW_ERROR_CANCELLED);
}

TEST_P(RunTest, ShowsResultsBeforeWaitingForAPipeAndCancelsTheWait) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const std::string lines = "{\"producer\": 1}\n{\"producer\": 2}\n{\"prod";
  ASSERT_EQ(write(ends[1], lines.data(), lines.size()), static_cast<ssize_t>(lines.size()));
  reading_.framing = PBW_FRAMING_LINES;
  reading_.format = PBW_FORMAT_JSON;
  options_.poll = {
      [](void* self) { return Called(self).output_ == "1\n2\n" && ++Called(self).polls_ > 2; },
      this};
  EXPECT_EQ(Query(".producer", {("/dev/fd/" + std::to_string(ends[0])).c_str()}),
            PBW_ERROR_CANCELLED);
  close(ends[0]);
  close(ends[1]);
}

TEST_P(RunTest, ReadsTheRestOfACallersStream) {
  ASSERT_EQ(pbw_stream_open(path_.c_str(), &reading_, &options_.stream, nullptr), PBW_OK);
  pbw_bytes first;
  ASSERT_EQ(pbw_stream_next_bytes(options_.stream, &first, nullptr, nullptr), PBW_OK);
  EXPECT_EQ(Query(".producer", {}), PBW_OK);
  EXPECT_TRUE(output_ == numbers_.substr(2));
  pbw_stream_close(options_.stream);
}

TEST_P(RunTest, SkipsOverFilesSplitsTheOutputAndWatchesKeys) {
  const std::string stem = testing::TempDir() + "/part-";
  pbw_output_options splitting = {};
  splitting.struct_size = sizeof splitting;
  splitting.split = 30000;
  ASSERT_EQ(pbw_output_open_with((stem + "%d").c_str(), &splitting, &options_.output, &error_),
            PBW_OK);
  reading_.skip = kRecords;
  options_.warnings = {[](void* self, const pbw_error* warning) {
                         Called(self).output_ += pbw_error_message(warning);
                       },
                       this};
  // An entry of Features whose key is "a".
  const char* query = R"(.producer | (select(. % 500 == 0) | "CgMKAWE=" | @base64d)"
                      R"( | decode("Features").feature | .a, .b | empty), .)";
  ASSERT_EQ(Query(query, {path_.c_str(), path_.c_str()}), PBW_OK) << pbw_error_text(error_);
  ASSERT_EQ(pbw_output_commit(options_.output, &error_), PBW_OK);
  EXPECT_EQ(output_, "no record had the key \"b\" where this looked");
  std::string joined;
  for (int i = 0; i < 4; i++) {
    std::string content;
    std::getline(std::ifstream(stem + std::to_string(i)), content, '\0');
    EXPECT_EQ(content.substr(0, content.find('\n')), std::to_string(i * 30000 + 1));
    joined += content;
  }
  EXPECT_TRUE(joined == numbers_);
}

TEST_P(RunTest, FillsInAReportWithoutASize) {
  report_.struct_size = 0;
  ASSERT_EQ(Query("true", {path_.c_str()}), PBW_OK);
  EXPECT_TRUE(report_.is_last_true);
}

TEST_P(RunTest, ReplacesNoFileAfterTheFailureThatEndsAnEdit) {
  const std::string later = testing::TempDir() + "/later.json";
  std::ofstream(later) << "{}";
  const char* paths[] = {path_.c_str(), later.c_str()};
  options_.paths = paths;
  options_.path_count = 2;
  const char* text = "if .producer == 90000 then error end | .producer = 7";
  pbw_edit_job job = {};
  job.struct_size = sizeof job;
  job.text = {text, std::strlen(text)};
  job.in_place = true;
  EXPECT_EQ(pbw_run_edit(&options_, &job, &report_, &error_), PBW_ERROR_QUERY);
  std::string content;
  std::getline(std::ifstream(later), content);
  EXPECT_EQ(content, "{}");
}

INSTANTIATE_TEST_SUITE_P(Threads, RunTest, testing::Values(0, 4));

}  // namespace
