// The small parts of the formats, each against values worked out apart from it.
#include <string>

#include "tests/support/random.h"
#include "tests/support/support.h"
#include "upb/reflection/def.h"  // Before the block below, as it has C++ of its own.

extern "C" {
#include "engine/base/quote.h"
#include "engine/format/common/base64.h"
#include "engine/format/common/readers.h"
#include "engine/format/json/lexer.h"
#include "engine/format/json/writer.h"
}

namespace pbwtest {
namespace {

template <typename Writer>
std::string Written(Writer write) {
  Collector collector;
  pbw_out out;
  pbw_out_init_sink(&out, &collector.sink);
  write(&out);
  MUST(pbw_out_close(&out, PBW_OK, error));
  return collector.text;
}

std::string Base64(const std::string& bytes) {
  return Written([&](pbw_out* out) { pbw_out_base64(out, bytes.data(), bytes.size()); });
}

// The bytes, or the place of the fault.
std::string Decoded(decltype(pbw_base64_decode)* decode, const std::string& text) {
  std::string bytes(pbw_base64_room(text.size()), '\0');
  const char* fault;
  char* end = decode(bytes.data(), text.data(), text.size(), &fault);
  return end ? std::string(bytes.data(), end) : "fault at " + std::to_string(fault - text.data());
}

TEST(Base64, FollowsRfc4648) {
  const char* encoded[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (size_t size = 0; size <= 6; size++) {
    EXPECT_EQ(Base64(std::string("foobar", size)), encoded[size]);
    EXPECT_EQ(Decoded(pbw_base64_decode, encoded[size]), std::string("foobar", size));
  }
  EXPECT_EQ(Decoded(pbw_base64_decode, "Zm8"), "fo");
  EXPECT_EQ(Decoded(pbw_base64_decode, "Zm9vY"), "fault at 4");
  EXPECT_EQ(Decoded(pbw_base64_decode, "Zg=a"), "fault at 2");
}

TEST(Base64, VectorsAgreeWithThePortableCode) {
  Random random(1);
  for (size_t size = 1; size < 1700; size++) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    std::string text((size + 2) / 3 * 4, '\0');
    pbw_base64_encode_portable(text.data(), bytes.data(), size);
    ASSERT_EQ(Base64(bytes), text);
    ASSERT_EQ(Decoded(pbw_base64_decode, text), bytes);
    text[random() % text.size()] = static_cast<char>(size);
    ASSERT_EQ(Decoded(pbw_base64_decode, text), Decoded(pbw_base64_decode_portable, text));
  }
}

TEST(JsonString, EscapesAtEveryPlaceOfEveryLength) {
  const std::pair<std::string, std::string> cases[] = {
      {"~", "~"},          {"\"", "\\\""},      {"\\", "\\\\"},          {"\n", "\\n"},
      {"\x1f", "\\u001f"}, {"\x7f", "\\u007f"}, {"\xc2\x9f", "\\u009f"}, {"\xc2\xa0", "\xc2\xa0"},
      {"\xff", "\uFFFD"}};
  for (const auto& [raw, escaped] : cases) {
    for (size_t before = 0; before < 36; before++) {
      for (size_t after : {0, 1, 2, 5, 11, 20, 1100}) {
        std::string head(before, 'a'), tail(after, 'z'), text = head + raw + tail;
        ASSERT_EQ(Written([&](pbw_out* out) {
                    EXPECT_EQ(pbw_out_json_string(out, text.data(), text.size()),
                              text.find('\xff') == text.npos);
                  }),
                  '"' + head + escaped + tail + '"');
      }
    }
  }
}

// As jq 1.8 prints each after arithmetic.
TEST(JqNumber, KeepsTheExponentWhereJqDoes) {
  for (std::string spelt :
       {"0", "-0", "1", "-1.5", "100", "0.1", "0.0001", "1e-05", "1.25e-07", "1000000000000000",
        "1e+16", "15000000000000000", "123456.789", "12345678901234567000000000000000",
        "1.7976931348623157e+308", "5e-324"}) {
    double value;
    pbw_parse_double(spelt.data(), spelt.data() + spelt.size(), &value);
    char text[PBW_JQ_NUMBER_MAX];
    EXPECT_EQ(std::string(text, pbw_format_double_as_jq(text, value)), spelt);
  }
  char text[PBW_JQ_NUMBER_MAX];
  EXPECT_EQ(std::string(text, pbw_format_float_as_jq(text, 0.1F)), "0.1");
}

TEST(JsonInteger, IsExactOrRefused) {
  auto read = [](const char* number) {
    uint64_t magnitude;
    pbw_status status = pbw_json_integer(pbw_bytes_of(number), &magnitude);
    return status == PBW_OK           ? std::to_string(magnitude)
           : status == PBW_ERROR_TYPE ? "fraction"
                                      : "large";
  };
  EXPECT_EQ(read("-12.50e1"), "125");
  EXPECT_EQ(read("0.001E+3"), "1");
  EXPECT_EQ(read("184467440737095516150e-1"), "18446744073709551615");
  EXPECT_EQ(read("18446744073709551616"), "large");
  EXPECT_EQ(read("1e99999999999999999999"), "large");
  EXPECT_EQ(read("1e-99999999999999999999"), "fraction");
  EXPECT_EQ(read("9007199254740992.5"), "fraction");
}

TEST(TextComments, HeadersStopAtTheFirstField) {
  pbw_text_header header;
  pbw_read_text_header(pbw_bytes_of("\n# proto-file:  a b.proto \r\nx: 1\n# proto-message: M"),
                       &header);
  EXPECT_EQ(std::string(header.proto_file.data, header.proto_file.size), "a b.proto");
  EXPECT_EQ(header.proto_message.size, 0U);
}

TEST(TextComments, AreNotFoundInsideStrings) {
  EXPECT_FALSE(pbw_text_has_comments(pbw_bytes_of(R"(a: "#\"#" b: '"#')")));
  EXPECT_TRUE(pbw_text_has_comments(pbw_bytes_of(R"(a: "\\" # note)")));
}

}  // namespace
}  // namespace pbwtest
