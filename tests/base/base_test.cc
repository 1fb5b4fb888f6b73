#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>

extern "C" {
#include "engine/base/arena.h"
#include "engine/base/limits.h"
#include "engine/base/nearest.h"
#include "engine/base/out.h"
#include "engine/base/table.h"
#include "engine/base/utf8.h"
}

namespace {

namespace fs = std::filesystem;

std::string TextOf(pbw_error* error) {
  std::string text = pbw_error_text(error);
  pbw_error_free(error);
  return text;
}

TEST(Error, CarriesAdviceThatEachFrontEndSpells) {
  pbw_error* error = nullptr;
  pbw_fail(&error, PBW_ERROR_DATA, "no {} here");
  pbw_advise(&error, PBW_ERROR_DATA, "; read it with {}", "framing", "grpc");
  pbw_advise(&error, PBW_ERROR_DATA, ", or raise {} a little", "max_depth", nullptr);
  EXPECT_STREQ(pbw_error_advice(error, 0)->value, "grpc");
  EXPECT_STREQ(pbw_error_advice(error, 1)->option, "max_depth");
  EXPECT_EQ(pbw_error_advice(error, 2), nullptr);
  pbw_speller lacks_limits = {[](void*, const pbw_advice* advice, const pbw_sink* words) {
                                return advice->value && !words->write(words->context, "-g\n", 3);
                              },
                              nullptr};
  EXPECT_EQ(TextOf(pbw_error_spell(error, &lacks_limits)), "no {} here; read it with -g\\x0a");
  EXPECT_EQ(TextOf(error), "no {} here; read it with framing = grpc, or raise max_depth a little");
}

TEST(Stdio, ASinkGivesTheReasonOfAFailure) {
  FILE* file = fopen("/dev/null", "r");
  EXPECT_EQ(pbw_stdio_write(file, "a", 1), EBADF);
  fclose(file);
}

TEST(Options, ANewerStructIsRefusedOnlyIfItSetsWhatIsUnknown) {
  struct {
    pbw_limits known;
    uint64_t added;
  } newer = {};
  newer.known.struct_size = sizeof newer;
  newer.known.max_steps = 7;
  pbw_limits limits;
  EXPECT_EQ(pbw_limits_resolve(&newer.known, &limits, nullptr), PBW_OK);
  EXPECT_EQ(limits.max_steps, 7U);
  newer.added = 1;
  EXPECT_EQ(pbw_limits_resolve(&newer.known, &limits, nullptr), PBW_ERROR_ARGUMENT);
}

TEST(Error, PointsAtTheColumnInCharacters) {
  std::string source = "\xEF\xBB\xBFone\r\n\té = ?;\r\nthree";
  pbw_text text = {"a.proto", source.data(), source.size(), 0};
  pbw_error* error = nullptr;
  pbw_fail_at(&error, PBW_ERROR_SYNTAX, &text, source.find('?'), "bad %s", "\x1b[0m");
  pbw_note(&error, &text, 3, "see here");
  EXPECT_EQ(TextOf(error),
            "a.proto:2:6: bad \\x1b[0m\n   é = ?;\n       ^\n"
            "a.proto:1:1: note: see here\n  one\n  ^");
}

TEST(Error, GivesRecordOffsetAndPathOfBinaryData) {
  pbw_error* error = nullptr;
  pbw_fail(&error, PBW_ERROR_DATA, "cut");
  pbw_error_set_file(&error, "f");
  pbw_error_set_record(&error, 2);
  pbw_error_set_offset(&error, 0);
  pbw_error_set_path(&error, pbw_bytes_of(".a[1]"));
  EXPECT_EQ(TextOf(error), "f: record 2, byte 0, .a[1]: cut");
}

TEST(Arena, GivesMemoryBackAndKeepsToItsBudget) {
  pbw_budget budget;
  pbw_budget_init(&budget, 100000);
  pbw_arena arena;
  pbw_arena_init(&arena, &budget);
  for (int i = 0; i < 1000; i++) {
    pbw_mark mark = pbw_arena_mark(&arena);
    ASSERT_NE(pbw_arena_alloc(&arena, 30000), nullptr);
    pbw_arena_release(&arena, mark);
  }
  EXPECT_EQ(pbw_arena_alloc(&arena, 100000), nullptr);
  EXPECT_EQ(pbw_arena_array(&arena, SIZE_MAX / 2, 4), nullptr);
  EXPECT_EQ(pbw_fail_budget(nullptr, &budget), PBW_ERROR_LIMIT);
  pbw_arena_free(&arena);
  EXPECT_EQ(budget.used, 0U);
}

TEST(Table, FindsEveryKeyAfterGrowing) {
  pbw_arena arena = {};
  pbw_table table = {};
  for (int i = 0; i < 1000; i++) {
    char* key = pbw_arena_format(&arena, "%d", i);
    pbw_table_insert(&table, &arena, pbw_bytes_of(key))->value = key;
  }
  for (int i = 0; i < 1000; i++) {
    std::string key = std::to_string(i);
    EXPECT_EQ(static_cast<char*>(pbw_table_find(&table, pbw_bytes_of(key.c_str()))), key);
  }
  EXPECT_EQ(pbw_table_find(&table, pbw_bytes_of("1000")), nullptr);
  pbw_arena_free(&arena);
}

TEST(Out, KeepsOrderAcrossSmallAndLargeWrites) {
  pbw_buffer buffer = {};
  pbw_sink sink = {pbw_buffer_write, &buffer};
  pbw_out out;
  pbw_out_init_sink(&out, &sink);
  std::string expected;
  for (size_t size = 1; size < 300000; size *= 3) {
    std::string part(size, static_cast<char>('a' + size % 26));
    pbw_out_write(&out, part.data(), size);
    pbw_out_format(&out, "%s", part.c_str());
    pbw_out_int(&out, INT64_MIN);
    expected += part;
    expected += part + "-9223372036854775808";
  }
  ASSERT_EQ(pbw_out_close(&out, PBW_OK, nullptr), PBW_OK);
  EXPECT_EQ(buffer.data, expected);
  pbw_buffer_free(&buffer);
}

TEST(Number, SaturatesOutOfRange) {
  auto parse = [](const std::string& text) {
    double value = 7;
    pbw_parse_double(text.data(), text.data() + text.size(), &value);
    return value;
  };
  EXPECT_EQ(parse("1e999"), INFINITY);
  EXPECT_EQ(parse("-0.001e+99999999999999999999"), -INFINITY);
  EXPECT_EQ(parse("1" + std::string(400, '0')), INFINITY);
  EXPECT_EQ(parse("1000e-999"), 0);
  EXPECT_EQ(parse("0." + std::string(400, '0') + "1e10"), 0);
  EXPECT_EQ(parse("4.9e-324"), std::nextafter(0.0, 1.0));
}

TEST(Utf8, ChecksEveryPositionOfEveryShortLength) {
  for (size_t size = 1; size < 80; size++) {
    std::string text(size, 'a');
    EXPECT_TRUE(pbw_utf8_is_valid(text.data(), size));
    for (char& c : text) {
      c = '\xC3';
      EXPECT_FALSE(pbw_utf8_is_valid(text.data(), size)) << size;
      c = 'a';
    }
  }
}

// By the definition: a sequence is valid if it is the shortest form of a scalar value.
TEST(Utf8, AcceptsOnlyTheShortestFormOfEachScalarValue) {
  const uint32_t kLimits[] = {0, 0x80, 0x800, 0x10000, 0x110000};
  for (size_t length = 2; length <= 4; length++) {
    for (uint32_t value = 0; value < 2U << 5 * length; value += length == 4 ? 64 : 1) {
      std::string text(9 + length, 'a');
      for (size_t i = 0; i < length; i++) {
        text[9 + i] = static_cast<char>((i ? 0x80 : 0xFF00 >> length) |
                                        (value >> 6 * (length - 1 - i) & 0x3F));
      }
      bool is_valid =
          value >= kLimits[length - 1] && value < kLimits[length] && value >> 11 != 0xD800 >> 11;
      ASSERT_EQ(pbw_utf8_valid_prefix(text.data(), text.size()), is_valid ? text.size() : 9)
          << value;
      ASSERT_EQ(pbw_utf8_valid_prefix(text.data(), text.size() - 1), 9U) << value;
      text[10 + value / 64 % (length - 1)] = 'a';
      ASSERT_EQ(pbw_utf8_valid_prefix(text.data(), text.size()), 9U) << value;
    }
  }
}

TEST(Nearest, SuggestsOnlyWhatIsClose) {
  auto suggest = [](const char* word) {
    pbw_nearest nearest;
    pbw_nearest_init(&nearest, pbw_bytes_of(word));
    for (const char* name : {"name", "node", "op_type", "initializer"}) {
      pbw_nearest_offer(&nearest, pbw_bytes_of(name));
    }
    return std::string(nearest.best.data ? nearest.best.data : "");
  };
  EXPECT_EQ(suggest("ndoe"), "node");
  EXPECT_EQ(suggest("OP_TYPE"), "op_type");
  EXPECT_EQ(suggest("init"), "initializer");
  EXPECT_EQ(suggest("zzzzzz"), "");
}

TEST(Output, ReplacesWholeOrNotAtAllAndKeepsModeAndLink) {
  fs::path folder = fs::path(testing::TempDir()) / "output";
  fs::create_directories(folder);
  std::ofstream(folder / "file") << "old";
  chmod((folder / "file").c_str(), 0640);
  fs::create_symlink("file", folder / "link");
  auto content = [&] {
    std::string text;
    std::ifstream(folder / "file") >> text;
    return text;
  };
  for (bool commit : {false, true}) {
    pbw_output* output;
    ASSERT_EQ(pbw_output_open((folder / "link").c_str(), &output, nullptr), PBW_OK);
    const pbw_sink* sink = pbw_output_sink(output);
    ASSERT_EQ(sink->write(sink->context, "new", 3), 0);
    EXPECT_EQ(content(), "old");
    if (commit) {
      ASSERT_EQ(pbw_output_commit(output, nullptr), PBW_OK);
    } else {
      pbw_output_discard(output);
    }
    EXPECT_EQ(content(), commit ? "new" : "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
  }
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(folder / "file").permissions(), static_cast<fs::perms>(0640));
}

}  // namespace

TEST(DisplayFilter, EscapesWhateverThePieces) {
  const std::string text =
      "a\xE2\x80\xAE\xD8\x9C\xE2\x80\xA6\xE2\xE2\x81\xA6\x80\xF0\x9F\x99\x82\n";
  for (size_t step = 1; step <= text.size(); step++) {
    pbw_buffer shown = {};
    pbw_display_filter filter = {};
    filter.struct_size = sizeof filter;
    filter.target = {pbw_buffer_write, &shown};
    for (size_t at = 0; at < text.size(); at += step) {
      ASSERT_EQ(pbw_display_filter_write(&filter, &text[at], std::min(step, text.size() - at)), 0);
    }
    EXPECT_STREQ(shown.data, "a\\u202e\\u061c\xE2\x80\xA6\xE2\\u2066\x80\xF0\x9F\x99\x82\n")
        << step;
    pbw_buffer_free(&shown);
  }
}
