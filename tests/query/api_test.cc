// Queries and edits through the C API: both backends, cursors, memory and limits.

#include <fstream>
#include <functional>
#include <thread>
#include <vector>

#include "tests/support/random.h"
#include "tests/support/stack.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

using Query = std::shared_ptr<pbw_query>;
using Results = std::shared_ptr<pbw_results>;

const char kSchema[] = R"(
  syntax = "proto3";
  message M { int32 n = 1; string s = 2; M m = 3; repeated M list = 4; map<string, int32> map = 5; }
)";

struct Settings {
  pbw_limits limits = {sizeof(pbw_limits), 0, 0, 0, 0, 0, 0};
  bool is_edit = false;
  std::vector<pbw_argument> arguments;
};

pbw_status TryCompile(const pbw_type* type, const std::string& text, const Settings& settings,
                      Query* query, pbw_error** error) {
  pbw_query_options options = {};
  options.struct_size = sizeof options;
  options.limits = &settings.limits;
  options.is_edit = settings.is_edit;
  options.arguments = settings.arguments.data();
  options.argument_count = settings.arguments.size();
  pbw_query* made;
  pbw_status status = pbw_query_compile(type, text.data(), text.size(), &options, &made, error);
  *query = {made, pbw_query_release};
  return status;
}

Query Compile(const pbw_type* type, const std::string& text, const Settings& settings = {}) {
  Query query;
  MUST(TryCompile(type, text, settings, &query, error));
  return query;
}

Results Start(const Query& query, const Message& message) {
  pbw_results* results;
  MUST(pbw_results_new(query.get(), &results, error));
  MUST(pbw_results_start(results, message.get(), error));
  return {results, pbw_results_free};
}

struct Outcome {
  pbw_status status;
  std::string text;  // The results, or the error.
};

Outcome Try(const std::string& text, const Message& message = {}, const Settings& settings = {}) {
  Error error;
  Query query;
  Collector output;
  pbw_results* results = nullptr;
  const pbw_type* type = message ? pbw_message_type(message.get()) : nullptr;
  pbw_status status = TryCompile(type, text, settings, &query, error);
  if (!status) status = pbw_results_new(query.get(), &results, error);
  if (!status) status = pbw_results_start(results, message.get(), error);
  if (!status) status = pbw_results_print_all(results, nullptr, &output.sink, error);
  pbw_results_free(results);
  return {status, status ? error.text() : output.text};
}

std::string Ask(const std::string& text, const Message& message = {}, const Settings& how = {}) {
  Outcome outcome = Try(text, message, how);
  if (outcome.status) throw std::runtime_error(outcome.text);
  return outcome.text;
}

std::string Edit(const std::string& text, const Message& message) {
  Settings settings;
  settings.is_edit = true;
  Collector output;
  Results results = Start(Compile(pbw_message_type(message.get()), text, settings), {});
  MUST(pbw_results_edit(results.get(), message.get(), &output.sink, nullptr, error));
  return output.text;
}

std::string Repeat(const std::string& text, int count) {
  std::string repeated;
  while (count--) repeated += text;
  return repeated;
}

template <typename Check>
void ForRandomMessages(int rounds, Check check) {
  for (int seed = 0; seed < Rounds(rounds); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Schema schema = LoadSchema(RandomSchema(random));
    const pbw_type* type = FindType(schema, "M0");
    for (int i = 0; i < 4; i++) check(type, RandomMessage(random, type, true));
  }
}

TEST(Backends, AnswerAlike) {
  ForRandomMessages(15, [](const pbw_type* type, const std::string& bytes) {
    for (const char* query :
         {"[..]", "[paths as $p | getpath($p) | length?]", "[find(\"M0\") | keys, to_entries]",
          "[.. | arrays | .[-1], .[1:3], sort, has(1)]"}) {
      ASSERT_EQ(Ask(query, Parse(type, bytes)), Ask(query, Parse(type, bytes, PBW_PARSE_TREE)));
    }
  });
}

TEST(Backends, EditAlikeAndWriteWhatThePatchReadsAs) {
  // Goes through a patch without encoding it. Maps are sorted, since new keys come last in one.
  const std::string content = " | [paths(scalars) as $p | [$p, getpath($p)]] | sort";
  Settings editing;
  editing.is_edit = true;
  ForRandomMessages(10, [&](const pbw_type* type, const std::string& bytes) {
    Message wire = Parse(type, bytes);
    ASSERT_EQ(Edit(".. |= .", wire), bytes);
    for (const char* edit :
         {"walk(arrays |= reverse + .[:1])", "del(.. | arrays | .[1])", "(.. | booleans) |= not",
          "del(.. | objects | first(.[]))", "del(.. | numbers)", "del(.. | strings)"}) {
      SCOPED_TRACE(edit);
      Message spliced = Parse(type, Edit(edit, wire), PBW_PARSE_CHECKED);
      Message rebuilt = Parse(type, Edit(edit, Parse(type, bytes, PBW_PARSE_TREE)));
      ASSERT_EQ(Ask("." + content, spliced), Ask(edit + content, wire, editing));
      ASSERT_EQ(Ask(".", spliced), Ask(".", rebuilt));
      ASSERT_EQ(Ask("unknown_fields | length", spliced), Ask("unknown_fields | length", wire));
    }
  });
}

class Api : public testing::Test {
 protected:
  Schema schema = LoadSchema(kSchema);
  const pbw_type* type = FindType(schema, "M");
  Message message = Parse(type, VarintField(1, 7) + BytesField(3, BytesField(2, "in")));
};

TEST_F(Api, ResultsAreTakenApartDepthFirst) {
  Results results = Start(Compile(type, "{a: [.n, []], b: .m}, 1"), message);
  MUST(pbw_results_next(results.get(), error));
  EXPECT_EQ(pbw_results_kind(results.get()), PBW_KIND_MAP);
  std::string seen;
  Message inner;
  pbw_value value;
  pbw_message* part;
  while (pbw_results_read(results.get(), &value, &part, nullptr) == PBW_OK) {
    if (part) inner = Own(part);
    seen += value.kind == PBW_KIND_STRING ? std::string(value.data, value.size)
            : value.kind == PBW_KIND_INT  ? std::to_string(value.integer)
            : value.kind == PBW_KIND_LIST ? "[" + std::to_string(value.size)
            : value.kind == PBW_KIND_MAP  ? "{" + std::to_string(value.size)
                                          : "message";
    seen += ' ';
  }
  EXPECT_EQ(seen, "{2 a [2 7 [0 b message ");
  MUST(pbw_results_next(results.get(), error));
  EXPECT_EQ(pbw_results_next(results.get(), nullptr), PBW_END);
  EXPECT_EQ(pbw_results_next(results.get(), nullptr), PBW_END);
  EXPECT_EQ(pbw_results_read(results.get(), &value, &part, nullptr), PBW_ERROR_ARGUMENT);
  results = nullptr, message = nullptr, schema = nullptr;
  EXPECT_EQ(Ask(".s", inner), "\"in\"\n");
}

TEST_F(Api, AResultIsTakenApartOnlyAsDeepAsTheLimit) {
  Results results = Start(Compile(nullptr, "reduce range(100000) as $i (0; [.])"), {});
  MUST(pbw_results_next(results.get(), error));
  pbw_value value;
  pbw_message* part;
  pbw_status status;
  int levels = 0;
  while ((status = pbw_results_read(results.get(), &value, &part, nullptr)) == PBW_OK) levels++;
  EXPECT_EQ(status, PBW_ERROR_LIMIT);
  EXPECT_LE(levels, 2 * 256 + 2);
}

TEST_F(Api, APollCancelsARunAndTryDoesNotCatchThat) {
  Results results = Start(Compile(nullptr, "try last(repeat(1)) catch 0"), {});
  int polls = 0;
  pbw_results_set_poll(
      results.get(), [](void* count) { return ++*static_cast<int*>(count) == 2; }, &polls);
  EXPECT_EQ(pbw_results_next(results.get(), nullptr), PBW_ERROR_CANCELLED);
  EXPECT_EQ(polls, 2);
}

TEST_F(Api, AnEditDuringARunMakesItStale) {
  Results results = Start(Compile(type, ".n, .m.s"), message);
  MUST(pbw_results_next(results.get(), error));
  MUST(pbw_message_clear_field(message.get(), "m", error));
  EXPECT_EQ(pbw_results_next(results.get(), nullptr), PBW_ERROR_STALE);
}

TEST_F(Api, AnEditLeavesItsMessageAlone) {
  pbw_message* edited;
  pbw_edit_report report = {};
  MUST(pbw_message_edit(message.get(), Compile(type, "(.n, .m.n) += 1").get(), &edited, &report,
                        error));
  EXPECT_EQ(Ask("[.n, .m.n]", Own(edited)), "[8,1]\n");
  EXPECT_EQ(Ask("[.n, .m.n]", message), "[7,0]\n");
  EXPECT_EQ(report.matched, 2U);
  EXPECT_EQ(report.changed, 1U);
}

TEST_F(Api, ThreadsShareAQuery) {
  Settings settings;
  settings.arguments = {{"v", "[\"a\"]", 5, true}};
  Query query = Compile(type, "$v + [.n] | join(\"\") | test(\"a7\")", settings);
  auto work = [&] {
    Message own = Parse(type, VarintField(1, 7));
    Results results = Start(query, own);
    for (int i = 0; i < 200; i++) {
      MUST(pbw_results_start(results.get(), own.get(), error));
      MUST(pbw_results_next(results.get(), error));
      EXPECT_TRUE(pbw_results_is_true(results.get()));
    }
  };
  std::thread other(work);
  work();
  other.join();
}

TEST_F(Api, LoopsRunInConstantMemory) {
  Settings small;
  small.limits.max_memory = 100 << 10;
  Message list = Parse(type, Repeat(BytesField(4, VarintField(1, 1) + BytesField(2, "k")), 20000));
  EXPECT_EQ(Ask("reduce .list[] as $x ({}; .[$x.s] += $x.n)", list, small), "{\"k\":20000}\n");
  EXPECT_EQ(Ask("last(find(\"M\") | {s: \"\\(.s)!\"})", list, small), "{\"s\":\"k!\"}\n");
  EXPECT_EQ(Ask("0 | until(. == 50000; . + 1), last(while(. < 50000; . + 1))", {}, small),
            "50000\n49999\n");

  struct Source {
    const pbw_type* type;
    int left;
  } source = {type, 20000};
  pbw_inputs inputs = {[](void* context, pbw_message** next, pbw_error** error) {
                         auto* self = static_cast<Source*>(context);
                         if (!self->left--) return PBW_END;
                         return pbw_message_parse(self->type, "\x12\x01k", 3, nullptr, next, error);
                       },
                       &source};
  Results results = Start(Compile(type, "reduce inputs as $x ({}; .[$x.s] += 1)", small), {});
  pbw_results_set_inputs(results.get(), &inputs);
  Collector output;
  MUST(pbw_results_print_all(results.get(), nullptr, &output.sink, error));
  EXPECT_EQ(output.text, "{\"k\":20000}\n");
}

// A copy at each turn would need the value twice over, which this limit does not allow.
TEST_F(Api, AccumulatorsChangeInPlace) {
  Settings once;
  once.limits.max_memory = 16384 * 40 * 3 / 2;
  for (const char* update :
       {". + [$i]", ".[$i] = (.[$i] // 1)", ".[$i] += 1", ".[($i, -1) | select(. >= 0)] = 1",
        ".[first($i, 0)] += 1", ".[$i] = ([.[0, 1]] | length)", ". + [1] | del(.[-1, -2 | empty])",
        "if any(.[0, 1]; .) then .[$i] = 1 else [1] end", "if .[0] then . + [1] else [0] end",
        "try (. + [$i])"}) {
    EXPECT_EQ(Ask(std::string("reduce range(16000) as $i ([]; ") + update + ") | length", {}, once),
              "16000\n");
  }
  EXPECT_EQ(Ask("reduce range(16000) as $i ({}; .a += [$i]) | .a | length", {}, once), "16000\n");
}

TEST_F(Api, LimitsNameTheirFlagsAndCannotBeCaught) {
  Settings tight;
  tight.limits.max_steps = 100000;
  tight.limits.max_memory = 32 << 20;
  const std::pair<const char*, const char*> cases[] = {
      {"try (repeat(1) | empty)", "max_steps"},
      {"def f: f; try f", "max_steps"},
      {"reduce range(60) as $i (0; [., .]) | try (. == .)", "max_steps"},
      {"try (\"x\" * 1e15)", "max_memory"},
      {"try (.[100000000] = 1)", "max_memory"},
      {"def f: 1 + f; try f", "max_depth"},
      {"reduce range(20000) as $i (0; [.]) | try tojson", "max_depth"},
      {"try setpath([range(20000) | 0]; 1)", "max_depth"},
      {"\"[\" * 100000 | try fromjson", "max_depth"},
  };
  for (auto [query, flag] : cases) {
    Outcome outcome = Try(query, {}, tight);
    EXPECT_EQ(outcome.status, PBW_ERROR_LIMIT) << query;
    EXPECT_NE(outcome.text.find(flag), std::string::npos) << outcome.text;
  }
}

TEST_F(Api, NestingIsBoundedOnASmallStack) {
  OnSmallStack([&] {
    for (const char* opening : {"(", "[", "{a:", "-", "try ", "map(", "\"\\(", "def f:", "1//",
                                "if 1 then ", "reduce ", "sub(1;", ". as ["}) {
      std::string text = *opening == '.' ? ". as " + Repeat("[", 100000) : Repeat(opening, 100000);
      EXPECT_EQ(Try(text).status, PBW_ERROR_LIMIT) << opening;
    }
    for (const char* link : {".a", "+1", " and 1", "[0]", "?"}) {
      EXPECT_EQ(Try(".a" + Repeat(link, 20000)).status, PBW_ERROR_LIMIT) << link;
    }
    EXPECT_EQ(Try(Repeat("gsub(1;", 200) + "1" + Repeat(")", 200)).status, PBW_ERROR_LIMIT);
    EXPECT_EQ(Try(Repeat("{\"\\(", 60) + "1" + Repeat(")\"}", 60)).status, PBW_ERROR_LIMIT);
    EXPECT_EQ(Ask("[1" + Repeat(",1", 5000) + "]" + Repeat("|.", 5000) + "|length"), "5001\n");

    std::string deep = VarintField(1, 1);
    for (int i = 0; i < 255; i++) deep = BytesField(4, deep);
    Message nested = Parse(type, deep);
    EXPECT_EQ(Ask("(.. | numbers) = 2 | [.. | numbers], byte_size", nested),
              "[2]\n" + std::to_string(deep.size()) + "\n");
    EXPECT_EQ(Ask("del(.. | .n?) | [.. | numbers]", nested), "[]\n");
    EXPECT_EQ(Ask(". == ., . < ., contains(.)", nested), "true\nfalse\ntrue\n");
    EXPECT_EQ(Ask(".m = reduce range(250) as $i ({}; {list: [.]}) | [..] | length", message),
              "503\n");
    Message deeper = Parse(type, BytesField(4, BytesField(4, deep)));
    EXPECT_EQ(Try("[..] | length", deeper).status, PBW_ERROR_LIMIT);
  });
}

// Under a sanitizer this also shows that no failure leaks.
TEST_F(Api, RunningOutOfMemoryNeverChangesAResult) {
  Settings settings;
  std::ifstream file("tests/query/cases.jq");
  const std::string document =
      R"({"name":"n","numbers":[3,1],"nested":{"b":[]},"items":[{"id":2}]})";
  settings.arguments = {{"doc", document.data(), document.size(), true}};
  std::vector<std::string> queries = {".list += [{map: {a: 1}}] | del(.m.s) | .map.b = 2"};
  for (std::string line; std::getline(file, line);) queries.push_back(line);
  constexpr int kLimit = 200000;
  int completed = 0;
  for (const std::string& line : queries) {
    if (line[0] == '#') continue;
    // Ballast brings the run, rather than the compiler, up against the limit.
    auto run = [&](int room, uint64_t limit) {
      std::string size = std::to_string(kLimit - room);
      Settings tight = settings;
      tight.arguments.push_back({"size", size.data(), size.size(), true});
      tight.limits.max_memory = limit;
      return Try("(\"0123456789\" * ($size / 10)) as $ballast | " + line,
                 &line == queries.data() ? message : Message(), tight);
    };
    Outcome expected = run(0, 0);
    for (int room = 0; room < 16000; room += 1 + 1000 / Rounds(1)) {
      Outcome outcome = run(room, kLimit);
      if (outcome.status == PBW_ERROR_LIMIT) continue;
      ASSERT_EQ(outcome.text, expected.text) << line;
      completed++;
    }
  }
  EXPECT_GT(completed, 100);
}

}  // namespace
}  // namespace pbwtest
