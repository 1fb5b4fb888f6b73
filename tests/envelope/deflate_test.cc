// The compressor against zlib, which must read all that it writes.
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <string>
#include <utility>
#include <vector>

extern "C" {
#include "engine/envelope/deflate_stream.h"
}

namespace {

class Encoder {
 public:
  explicit Encoder(const pbw_codec& codec, size_t threads = 1) {
    encoder_.codec = &codec;
    encoder_.sink = {Append, this};
    encoder_.threads = threads;
  }
  ~Encoder() {
    if (encoder_.state) pbw_deflate_free_encoder(encoder_.state);
  }

  int Write(std::string_view bytes, pbw_flush flush) {
    return pbw_deflate_encode(&encoder_, {bytes.data(), bytes.size()}, flush);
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

std::string Compress(const std::string& plain, const pbw_codec& codec = pbw_gzip_codec,
                     size_t threads = 1, size_t step = SIZE_MAX) {
  Encoder encoder(codec, threads);
  for (size_t at = 0; at < plain.size(); at += std::min(step, plain.size()))
    EXPECT_EQ(encoder.Write(std::string_view(plain).substr(at, step), PBW_FLUSH_NONE), 0);
  EXPECT_EQ(encoder.Write({}, PBW_FLUSH_FINISH), 0);
  return encoder.output;
}

// Of one member, which must take all of the input.
void ExpectInflates(std::string packed, const std::string& plain, const pbw_codec& codec,
                    int result = Z_STREAM_END) {
  std::string inflated(plain.size() + 1, 0);
  z_stream zlib{};
  ASSERT_EQ(inflateInit2(&zlib, MAX_WBITS + (&codec == &pbw_gzip_codec ? 16 : 0)), Z_OK);
  zlib.next_in = reinterpret_cast<Bytef*>(packed.data());
  zlib.avail_in = packed.size();
  zlib.next_out = reinterpret_cast<Bytef*>(inflated.data());
  zlib.avail_out = inflated.size();
  EXPECT_EQ(inflate(&zlib, Z_SYNC_FLUSH), result) << (zlib.msg ? zlib.msg : "");
  EXPECT_EQ(zlib.avail_in, 0U);
  inflated.resize(zlib.total_out);
  EXPECT_TRUE(inflated == plain) << plain.size() << " bytes";
  inflateEnd(&zlib);
}

// Literals of an alphabet, and copies of every length from up to just beyond the window.
std::string Mixture(std::mt19937& random, size_t size) {
  unsigned alphabet = 1 + random() % 256, percent_copied = random() % 30;
  std::string bytes;
  while (bytes.size() < size) {
    if (bytes.empty() || random() % 100 >= percent_copied) {
      bytes += static_cast<char>(random() % alphabet);
      continue;
    }
    size_t distance = random() % 8 ? 1 + (random() % 32768 >> random() % 15) : 32766 + random() % 4;
    distance = std::min(distance, bytes.size());
    for (size_t length = random() % 300 >> random() % 6; length; length--)
      bytes += bytes[bytes.size() - distance];
  }
  bytes.resize(size);
  return bytes;
}

TEST(Deflate, ZlibReadsEveryShape) {
  std::mt19937 random(1);
  for (size_t round = 0; round < 400; round++) {
    std::string plain = Mixture(random, round < 300 ? round : random() % 200000 >> random() % 6);
    const pbw_codec& codec = round % 2 ? pbw_zlib_codec : pbw_gzip_codec;
    ExpectInflates(Compress(plain, codec), plain, codec);
  }
}

TEST(Deflate, NoiseHardlyGrowsAndZerosVanish) {
  std::mt19937 random(2);
  std::string noise(600000, 0), zeros(1 << 20, 0);
  for (char& byte : noise) byte = static_cast<char>(random());
  for (const std::string& plain : {noise, zeros}) {
    std::string packed = Compress(plain);
    ExpectInflates(packed, plain, pbw_gzip_codec);
    EXPECT_LT(packed.size(), plain == zeros ? 1200 : plain.size() + 200);
  }
}

// Counts that grow as Fibonacci's numbers make the deepest tree.
TEST(Deflate, CodesAreKeptShortEnough) {
  std::mt19937 random(3);
  std::string plain;
  size_t count = 1, next = 2;
  for (char symbol = 0; symbol < 11; symbol++, count = std::exchange(next, count + next))
    plain.append(count, symbol);
  while (plain.size() < 32000) plain += static_cast<char>(100 + random() % 100);
  for (int round = 0; round < 5; round++) {
    std::shuffle(plain.begin(), plain.end(), random);
    ExpectInflates(Compress(plain), plain, pbw_gzip_codec);
  }
}

TEST(Deflate, IsAboutAsSmallAsZlib) {
  std::mt19937 random(4);
  std::string plain;
  while (plain.size() < 700000) {
    plain += "{\"user\":" + std::to_string(random() % 5000) + ",\"path\":\"/items/" +
             std::to_string(random() % 300) + (random() % 4 ? "\"}\n" : "\",\"cached\":true}\n");
  }
  std::vector<Bytef> theirs(plain.size());
  uLongf size = theirs.size();
  ASSERT_EQ(compress(theirs.data(), &size, reinterpret_cast<Bytef*>(plain.data()), plain.size()),
            Z_OK);
  EXPECT_LE(Compress(plain, pbw_zlib_codec).size(), size + size / 100);
}

TEST(Deflate, ThreadsAndTheSizesOfWritesChangeNothing) {
  std::mt19937 random(5);
  std::string stretch = Mixture(random, 30011), plain;
  while (plain.size() < (4 << 20)) plain += stretch + std::to_string(random());
  for (size_t size : {(4 << 20) - 1, 1 << 20, (1 << 20) + 1}) {
    plain.resize(size);
    std::string alone = Compress(plain);
    ExpectInflates(alone, plain, pbw_gzip_codec);
    EXPECT_LT(alone.size(), stretch.size() + size / 80);  // Each piece sees the one before.
    EXPECT_TRUE(Compress(plain, pbw_gzip_codec, 2, 70001) == alone);
    EXPECT_TRUE(Compress(plain, pbw_gzip_codec, 100, 4096) == alone);
  }
}

TEST(Deflate, AFlushGivesAllThatWasWritten) {
  std::mt19937 random(6);
  for (size_t threads : {1, 2}) {
    Encoder encoder(pbw_gzip_codec, threads);
    std::string plain;
    for (size_t size : {0, 1, 0, 50, 40000, 3, 700, 700, 700, 700}) {
      std::string more = Mixture(random, size);
      ASSERT_EQ(encoder.Write(more, PBW_FLUSH_SYNC), 0);
      ExpectInflates(encoder.output, plain += more, pbw_gzip_codec, Z_OK);
    }
    ASSERT_EQ(encoder.Write({}, PBW_FLUSH_FINISH), 0);
    ExpectInflates(encoder.output, plain, pbw_gzip_codec);
  }
}

TEST(Deflate, AFailedWriteEndsTheWork) {
  Encoder encoder(pbw_gzip_codec, 2);
  encoder.room = 100;
  EXPECT_EQ(encoder.Write(std::string(5 << 20, 'x'), PBW_FLUSH_FINISH), ENOSPC);
}

}  // namespace
