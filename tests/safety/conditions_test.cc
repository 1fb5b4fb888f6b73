// The jobs give the same output among threads and under another locale, and deep messages need only
// a small stack.
#include <gtest/gtest.h>

#include <clocale>
#include <fstream>
#include <functional>
#include <thread>

#include "tests/safety/jobs.h"
#include "tests/support/stack.h"

namespace pbwtest {
namespace {

std::vector<std::string> Outputs(const Yard& yard, size_t first = 0) {
  std::vector<std::string> outputs(Jobs().size());
  for (size_t i = 0; i < outputs.size(); i++) {
    size_t job = (first + i) % outputs.size();
    outputs[job] = OutputOf(Jobs()[job], yard);
  }
  return outputs;
}

TEST(Threads, ShareASchemaAQueryAndACatalog) {
  const std::vector<std::string> right = Outputs(Yard());
  const Yard shared;  // Its catalog is still empty.
  std::vector<std::thread> threads;
  for (size_t first : {0, 0, 11, 22}) {
    threads.emplace_back([&, first] { EXPECT_EQ(Outputs(shared, first), right); });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, TakeMessagesThatOutliveTheirStream) {
  const Yard yard;
  std::vector<std::thread> threads;
  pbwtest::Run run;
  HeldStream stream;
  auto options = Options<pbw_stream_options>();
  options.type = yard.crate;
  const pbw_source source = run.Source(yard.tfrecord_gzip);
  CALL(pbw_stream_open_source, &source, &options, &stream);
  for (HeldMessage first, clone; CALL(pbw_stream_next, stream, &first);) {
    CALL(pbw_message_clone, first, &clone);
    for (pbw_message* message : {first.Take(), clone.Take()}) {
      threads.emplace_back([&yard, message] {
        pbwtest::Run own;
        EXPECT_EQ(pbw_message_serialize(message, nullptr, &own.sink, nullptr), PBW_OK);
        EXPECT_EQ(own.output, yard.binary);
        pbw_message_release(message);
      });
    }
  }
  pbw_stream_close(stream.Take());
  EXPECT_EQ(threads.size(), 6u);
  for (std::thread& thread : threads) thread.join();
}

TEST(Locale, ADecimalCommaChangesNothing) {
  const std::vector<std::string> right = Outputs(Yard());
  const std::string folder = testing::TempDir();
  std::ofstream(folder + "/comma.def") << "LC_NUMERIC\ndecimal_point \"<U002C>\"\n"
                                       << "thousands_sep \"<U002E>\"\ngrouping 3\nEND LC_NUMERIC\n";
  // With a character map of our own, localedef needs no data from the system.
  std::ofstream map(folder + "/ascii.map");
  map << "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n<U0000>..<U007F> /x00\n"
      << "END CHARMAP\n"
      << std::flush;
  // Its status tells of the categories that are left out.
  const std::string command =
      "cd '" + folder + "' && localedef --quiet -c -f ./ascii.map -i ./comma.def ./comma";
  // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is our own.
  ASSERT_NE(std::system(command.c_str()), -1);
  setenv("LOCPATH", folder.c_str(), 1);
  const char* chosen = std::setlocale(LC_NUMERIC, "comma");
  unsetenv("LOCPATH");
  ASSERT_NE(chosen, nullptr);

  EXPECT_EQ(Outputs(Yard()), right);
  EXPECT_EQ(std::to_string(1.5), "1,500000");
  std::setlocale(LC_NUMERIC, "C");
}

void SucceedsOnSmallStack(const std::function<void()>& work) {
  try {
    OnSmallStack(work);
  } catch (const Stopped& stop) {
    ADD_FAILURE() << stop.call << " gave " << pbw_status_name(stop.status) << ": " << stop.text;
  }
}

// test_nesting.py has the calls that commands make.
TEST(Stack, HoldsATreeAtTheLimitWhichEditsCannotPass) {
  SucceedsOnSmallStack([] {
    const Yard yard;
    pbwtest::Run run;
    HeldMessage root, other, parent, child;
    CALL(pbw_message_new, yard.crate, nullptr, &root);
    *&child = pbw_message_retain(root);
    for (int level = 0; level < 256; level++) {
      *&parent = child.Take();
      if (level % 2) {
        CALL(pbw_message_add_message, parent, "parts", &child);
      } else {
        CALL(pbw_message_mutable, parent, "inner", &child);
      }
    }
    pbw_value whole = {};
    whole.kind = PBW_KIND_MESSAGE;
    whole.message = root;
    REFUSED(PBW_ERROR_LIMIT, pbw_message_mutable, child, "inner", &other);
    REFUSED(PBW_ERROR_LIMIT, pbw_message_set, root, "inner", &whole);
    REFUSED(PBW_ERROR_LIMIT, pbw_message_merge, parent, root);

    bool answer;
    uint64_t number;
    CALL(pbw_message_clone, root, &other);
    CALL(pbw_message_equals, root, other, &answer);
    EXPECT_TRUE(answer);
    CALL(pbw_message_hash, root, &number);
    CALL(pbw_message_byte_size, root, nullptr, &number);
    CALL(pbw_message_is_initialized, root, nullptr, &answer);
    CALL(pbw_message_check, root, nullptr);
    CALL(pbw_message_merge, root, root);
    CALL(pbw_message_discard_unknown, root);
    CALL(pbw_message_write_json, root, nullptr, &run.sink);
    CALL(pbw_message_write_text, root, nullptr, &run.sink);
    CALL(pbw_message_show, root, nullptr, &run.sink, nullptr);
    CALL(pbw_message_serialize, root, nullptr, &run.sink);
  });
}

TEST(Stack, HoldsEveryJob) {
  const std::vector<std::string> right = Outputs(Yard());
  SucceedsOnSmallStack([&] { EXPECT_EQ(Outputs(Yard()), right); });
}

}  // namespace
}  // namespace pbwtest
