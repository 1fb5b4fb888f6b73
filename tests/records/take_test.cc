// Taking many records from the window in one call.
#include <gtest/gtest.h>

#include <string>
#include <vector>

extern "C" {
#include "engine/envelope/framing.h"
}
#include "pbwalk.h"

namespace {

using Strings = std::vector<std::string>;
using namespace std::string_literals;

Strings Take(pbw_frames* frames, size_t count) {
  std::vector<pbw_bytes> records(count);
  records.resize(pbw_frames_take(frames, records.data(), count, SIZE_MAX));
  Strings texts;
  for (pbw_bytes record : records) texts.emplace_back(record.data, record.size);
  return texts;
}

TEST(TakeTest, StopsAtTheCountAndBeforeACutRecord) {
  std::string bytes = "\1x\0\2yz\3zz"s;
  pbw_frames frames = pbw_frames_of({bytes.data(), bytes.size()}, PBW_FRAMING_DELIMITED);
  EXPECT_EQ(Take(&frames, 2), (Strings{"x", ""}));
  EXPECT_EQ(Take(&frames, 9), Strings{"yz"});
  EXPECT_EQ(Take(&frames, 9), Strings{});
  EXPECT_EQ(frames.record, 3U);
  pbw_frame frame;
  EXPECT_EQ(pbw_frames_next(&frames, &frame, nullptr), PBW_ERROR_DATA);
}

TEST(TakeTest, LeavesACompressedRecordToTheSlowWay) {
  std::string bytes = "\0\0\0\0\1x\1\0\0\0\1y\0\0\0\0\1z"s;
  pbw_frames frames = pbw_frames_of({bytes.data(), bytes.size()}, PBW_FRAMING_GRPC);
  EXPECT_EQ(Take(&frames, 9), Strings{"x"});
  pbw_frame frame;
  ASSERT_EQ(pbw_frames_next(&frames, &frame, nullptr), PBW_OK);
  EXPECT_TRUE(frame.is_compressed);
  EXPECT_EQ(Take(&frames, 9), Strings{"z"});
}

}  // namespace
