// Where and how faults in wire bytes are reported, and lengths beyond 32 bits.
#include <sys/mman.h>

#include "tests/support/random.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

using std::string;
using namespace std::string_literals;

const char kSource[] = R"(syntax = "proto3";
  message Node {
    string name = 1;
    repeated Node child = 2;
    map<string, Node> by_name = 3;
    repeated fixed32 weights = 4;
    Node next = 5;
    bytes blob = 6;
  })";

string FaultIn(const string& bytes) {
  Schema schema = LoadSchema(kSource);
  Error error;
  pbw_message* message;
  EXPECT_NE(pbw_message_parse(FindType(schema, "Node"), bytes.data(), bytes.size(), nullptr,
                              &message, error),
            PBW_OK);
  return error.text();
}

TEST(Faults, GiveOffsetAndPath) {
  string bad_name = BytesField(1, "a\xFF");
  EXPECT_EQ(FaultIn(BytesField(2, "") + BytesField(2, bad_name)),
            "byte 7, .child[1].name: the string is not valid UTF-8 (byte 0xff)");
  EXPECT_EQ(FaultIn(BytesField(3, BytesField(1, "k") + BytesField(2, BytesField(4, "12345")))),
            "byte 13, .by_name[\"k\"].weights: the packed list ends inside its last fixed32");
  EXPECT_EQ(FaultIn(BytesField(5, "\x0F") + BytesField(1, "")),
            "byte 2, .next: field 1 has wire type 7, which does not exist");
  EXPECT_EQ(FaultIn(BytesField(5, "\x0A\x05x") + BytesField(1, "")),
            "byte 2, .next.name: field 1 needs 5 bytes, but its message has only 1 left");
  EXPECT_EQ(FaultIn("\0\0"s), "byte 0: a tag has field number 0, which no message can have");
  EXPECT_EQ(FaultIn("\x3B\x44"), "byte 1: group 7 is closed as group 8");
}

TEST(Faults, CountElementsAcrossASplitMessage) {
  string first = BytesField(5, BytesField(2, "") + BytesField(2, ""));
  EXPECT_EQ(FaultIn(first + BytesField(5, BytesField(2, BytesField(1, "\xFF")))),
            "byte 12, .next.child[2].name: the string is not valid UTF-8 (byte 0xff)");
}

TEST(Faults, NameTheInnermostFieldOfACutFile) {
  string whole = BytesField(5, BytesField(2, BytesField(6, "0123456789")) + BytesField(1, "x"));
  EXPECT_EQ(
      FaultIn(whole.substr(0, 10)),
      "byte 10, .next.child[0].blob: cut short: at least 9 bytes are missing from the field that "
      "starts at byte 0");
}

TEST(LazyRead, SkipsAFieldOfFiveGibibytes) {
  constexpr size_t kBlobSize = size_t{5} << 30;
  string head = Varint(6 * 8 + 2) + Varint(kBlobSize);
  string tail = BytesField(1, "end");
  size_t size = head.size() + kBlobSize + tail.size();
  auto* data = static_cast<char*>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  ASSERT_NE(data, MAP_FAILED);
  head.copy(data, head.size());
  tail.copy(data + size - tail.size(), tail.size());

  Schema schema = LoadSchema(kSource);
  pbw_parse_options options = {};
  options.struct_size = sizeof options;
  options.release = [](void*) {};
  pbw_message* message;
  MUST(pbw_message_parse(FindType(schema, "Node"), data, size, &options, &message, error));
  pbw_value value;
  MUST(pbw_message_get(message, "name", &value, error));
  EXPECT_EQ(string(value.data, value.size), "end");
  MUST(pbw_message_get(message, "blob", &value, error));
  EXPECT_EQ(value.size, kBlobSize);
  pbw_message_release(message);
  munmap(data, size);
}

}  // namespace
}  // namespace pbwtest
