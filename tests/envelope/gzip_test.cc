// The members of gzip output, as zlib reads them.
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <string>

extern "C" {
#include "engine/envelope/gzip_writer.h"
}

namespace {

constexpr size_t kPieceSize = 4 << 20;

class Encoder {
 public:
  explicit Encoder(size_t threads = 1) {
    encoder_.sink = {Append, this};
    encoder_.threads = threads;
  }
  ~Encoder() {
    if (encoder_.state) pbw_gzip_free_encoder(encoder_.state);
  }

  int Write(std::string_view bytes, pbw_flush flush) {
    return pbw_gzip_encode(&encoder_, {bytes.data(), bytes.size()}, flush);
  }

  std::string output;
  size_t room = SIZE_MAX;

 private:
  static int Append(void* context, const char* data, size_t size) {
    auto* self = static_cast<Encoder*>(context);
    if (self->output.size() + size > self->room) return ENOSPC;
    self->output.append(data, size);
    return 0;
  }

  pbw_encoder encoder_{};
};

std::string Compress(std::string_view plain, size_t threads, size_t step) {
  Encoder encoder(threads);
  for (size_t at = 0; at < plain.size(); at += step)
    EXPECT_EQ(encoder.Write(plain.substr(at, step), PBW_FLUSH_NONE), 0);
  EXPECT_EQ(encoder.Write({}, PBW_FLUSH_FINISH), 0);
  return encoder.output;
}

struct Inflated {
  std::string plain;
  size_t members = 0;
};

// Reads as TensorFlow does: a step that yields nothing asks for another block, and if the file has
// none, that is the end.
Inflated Inflate(std::string packed, size_t block_size = 256 << 10) {
  Inflated result;
  std::string buffer(block_size, 0);
  z_stream zlib{};
  EXPECT_EQ(inflateInit2(&zlib, MAX_WBITS + 16), Z_OK);
  zlib.next_in = reinterpret_cast<Bytef*>(packed.data());
  for (size_t unread = packed.size();;) {
    zlib.next_out = reinterpret_cast<Bytef*>(buffer.data());
    zlib.avail_out = buffer.size();
    int status = inflate(&zlib, Z_NO_FLUSH);
    EXPECT_NE(status, Z_DATA_ERROR);
    result.plain.append(buffer, 0, buffer.size() - zlib.avail_out);
    if (status == Z_STREAM_END && inflateReset(&zlib) == Z_OK) result.members++;
    if (zlib.avail_out < buffer.size()) continue;
    size_t more = std::min(unread, block_size - zlib.avail_in);
    if (!more) break;
    zlib.avail_in += more;
    unread -= more;
  }
  inflateEnd(&zlib);
  return result;
}

std::string Noise(size_t size, unsigned alphabet = 256) {
  std::mt19937 random(size);
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = static_cast<char>(random() % alphabet);
  return bytes;
}

TEST(Gzip, ThreadsAndTheSizesOfWritesChangeNothing) {
  std::string stretch = Noise(10007), plain;
  while (plain.size() <= 7 * kPieceSize) plain += stretch + std::to_string(plain.size());
  for (size_t size : {7 * kPieceSize + 1, kPieceSize, kPieceSize - 1}) {
    plain.resize(size);
    std::string alone = Compress(plain, 1, size);
    Inflated inflated = Inflate(alone);
    EXPECT_TRUE(inflated.plain == plain);
    EXPECT_EQ(inflated.members, (size - 1) / kPieceSize + 1);
    EXPECT_TRUE(Compress(plain, 2, 70001) == alone);
    EXPECT_TRUE(Compress(plain, 100, 4096) == alone);
  }
}

TEST(Gzip, WhatComesWholeIsOneMember) {
  for (size_t size : {size_t{0}, size_t{1}, kPieceSize + 1}) {
    Encoder encoder;
    std::string plain = Noise(size);
    ASSERT_EQ(encoder.Write({}, PBW_FLUSH_SYNC), 0);
    ASSERT_EQ(encoder.Write(plain, PBW_FLUSH_FINISH), 0);
    Inflated inflated = Inflate(encoder.output);
    EXPECT_TRUE(inflated.plain == plain);
    EXPECT_EQ(inflated.members, 1U);
  }
}

TEST(Gzip, AFlushGivesAllThatWasWrittenAndNoEmptyMember) {
  for (size_t threads : {1, 2}) {
    Encoder encoder(threads);
    std::string plain;
    for (size_t size : {0, 1, 0, 50, 40000, 0, 0, 700}) {
      std::string more = Noise(size, 20);
      ASSERT_EQ(encoder.Write(more, PBW_FLUSH_SYNC), 0);
      EXPECT_TRUE(Inflate(encoder.output).plain == (plain += more));
    }
    ASSERT_EQ(encoder.Write({}, PBW_FLUSH_FINISH), 0);
    EXPECT_EQ(Inflate(encoder.output).members, 4U);
  }
}

TEST(Gzip, NoMemberIsLostWhereverTheLastBlockStarts) {
  for (size_t size = 4040; size < 4110; size++) {
    Encoder encoder;
    std::string plain = Noise(size);
    ASSERT_EQ(encoder.Write(plain, PBW_FLUSH_SYNC), 0);
    ASSERT_EQ(encoder.Write("last", PBW_FLUSH_FINISH), 0);
    EXPECT_TRUE(Inflate(encoder.output, 4096).plain == plain + "last") << size;
  }
}

TEST(Gzip, AFailedWriteEndsTheWork) {
  Encoder encoder(2);
  encoder.room = 100;
  EXPECT_EQ(encoder.Write(std::string(7 * kPieceSize, 'x'), PBW_FLUSH_NONE), ENOSPC);
}

}  // namespace
