// The vector loops against their portable twins, and against the decoder of single values.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <gtest/gtest.h>

#include "upb/reflection/def.h"

extern "C" {
#include "engine/tensor/kernels.h"
}

namespace {

template <typename T>
std::string Unaligned(const std::vector<T>& values) {
  return "x" + std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <typename T, typename Sum>
void CheckSums(Sum sum_with, pbw_vectors vectors) {
  std::mt19937 random(1);
  for (size_t count : {16, 48, 2048}) {
    std::vector<T> values(count);
    long double sum = 0, squares = 0;
    uint64_t zeros = 0;
    for (T& value : values) {
      value = random() % 7 ? std::normal_distribution<T>(3, 100)(random) : random() % 2 ? 0 : -0.0;
      sum += value - 2.5L;
      squares += (value - 2.5L) * (value - 2.5L);
      zeros += value == 0;
    }
    pbw_sums got = sum_with(vectors, Unaligned(values).data() + 1, count, 2.5);
    pbw_sums twin = sum_with(PBW_VECTORS_NONE, Unaligned(values).data() + 1, count, 2.5);
    EXPECT_EQ(std::tie(got.sum, got.squares, got.low, got.high, got.zeros),
              std::tie(twin.sum, twin.squares, twin.low, twin.high, twin.zeros));
    EXPECT_NEAR(got.sum, sum, 1e-9);
    EXPECT_NEAR(got.squares / squares, 1, 1e-14);
    EXPECT_EQ(got.zeros, zeros);
    EXPECT_EQ(got.low, *std::min_element(values.begin(), values.end()));
    EXPECT_EQ(got.high, *std::max_element(values.begin(), values.end()));
    for (size_t i = 0; i < 16; i++) {
      std::vector<T> spoilt = values;
      spoilt[count - 1 - i] = i % 2 ? NAN : -INFINITY;
      EXPECT_FALSE(
          std::isfinite(sum_with(vectors, Unaligned(spoilt).data() + 1, count, 2.5).squares));
    }
  }
}

TEST(Kernels, SumsAreTheSameAtEveryWidth) {
  for (int vectors = 0; vectors <= pbw_widest_vectors(); vectors++) {
    CheckSums<float>(pbw_sum_floats, static_cast<pbw_vectors>(vectors));
    CheckSums<double>(pbw_sum_doubles, static_cast<pbw_vectors>(vectors));
  }
}

TEST(Kernels, WidenEveryPatternAsItIsDecoded) {
  for (int type = 1; const pbw_element_traits* traits = pbw_element_traits_of(type); type++) {
    if (!traits->bits || traits->bits > 16) continue;
    std::vector<uint64_t> decoded(traits->bits == 16 ? 65536 : 256);
    for (size_t i = 0; i < decoded.size(); i++) decoded[i] = i;
    std::string data(1 + 2 * decoded.size(), 0);
    pbw_store_units(&data[1], pbw_unit_size(traits), decoded.data(), decoded.size());
    std::vector<float> widened(decoded.size());
    pbw_widen_to_floats(traits, &data[1], widened.size(), widened.data());
    pbw_element_decode(traits, decoded.data(), decoded.size());
    for (size_t i = 0; i < decoded.size(); i++) {
      float expected = static_cast<float>(static_cast<int64_t>(decoded[i]));
      if (traits->kind == PBW_KIND_FLOAT) memcpy(&expected, &decoded[i], sizeof expected);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(widened[i]) : widened[i] == expected)
          << traits->name << " " << i;
    }
  }
}

template <typename T>
bool WidensExactly(pbw_element_type type, T value) {
  std::vector<T> values(PBW_LANES);
  values[5] = value;
  double widened[PBW_LANES];
  if (!pbw_widen_to_doubles(pbw_element_traits_of(type), Unaligned(values).data() + 1, PBW_LANES,
                            widened)) {
    return false;
  }
  EXPECT_EQ(static_cast<long double>(widened[5]), static_cast<long double>(value));
  EXPECT_EQ(widened[6], 0);
  return true;
}

TEST(Kernels, WidenIntegersOnlyIfExact) {
  EXPECT_TRUE(WidensExactly(PBW_ELEMENT_INT32, INT32_MIN));
  EXPECT_TRUE(WidensExactly(PBW_ELEMENT_UINT32, UINT32_MAX));
  EXPECT_TRUE(WidensExactly(PBW_ELEMENT_INT64, -(INT64_C(1) << 51)));
  EXPECT_TRUE(WidensExactly(PBW_ELEMENT_UINT64, (UINT64_C(1) << 52) - 1));
  EXPECT_FALSE(WidensExactly(PBW_ELEMENT_INT64, INT64_MAX));
  EXPECT_FALSE(WidensExactly(PBW_ELEMENT_INT64, INT64_MIN + 1));
  EXPECT_FALSE(WidensExactly(PBW_ELEMENT_UINT64, UINT64_MAX));
}

}  // namespace
