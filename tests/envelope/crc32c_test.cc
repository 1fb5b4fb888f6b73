// The checksum of TFRecord files.
#include <gtest/gtest.h>

#include <random>
#include <string>

extern "C" {
#include "engine/base/crc32c.h"
}

TEST(Crc32c, MatchesTheVectorsOfRfc3720) {
  std::string ascending;
  for (char c = 0; c < 32; c++) ascending += c;
  for (auto* crc : {pbw_crc32c, pbw_crc32c_portable}) {
    EXPECT_EQ(crc(std::string(32, '\0').data(), 32), 0x8A9136AAU);
    EXPECT_EQ(crc(std::string(32, '\xFF').data(), 32), 0x62A8AB43U);
    EXPECT_EQ(crc(ascending.data(), 32), 0x46DD794EU);
  }
}

TEST(Crc32c, InstructionsAgreeWithThePortablePath) {
  std::mt19937 random(1);
  std::string bytes(1000, '\0');
  for (char& c : bytes) c = static_cast<char>(random());
  for (size_t size = 0; size < 990; size++) {
    ASSERT_EQ(pbw_crc32c(&bytes[size % 8], size), pbw_crc32c_portable(&bytes[size % 8], size))
        << size;
    ASSERT_EQ(pbw_crc32c_extend(pbw_crc32c(bytes.data(), size), &bytes[size], 1000 - size),
              pbw_crc32c_portable(bytes.data(), 1000));
  }
}
