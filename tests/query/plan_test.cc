// A planned query does what the same query does one value at a time: the same output, warnings and
// error, on any number of threads.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <vector>

#include "tests/query/random_query.h"
#include "tests/support/support.h"

namespace pbwtest {
namespace {

struct Job {
  const pbw_type* type;
  std::string bytes;
  pbw_framing framing;
  std::string query;
  bool null_input = false;
  uint64_t choices = 0;
  bool is_edit = false;
};

void Note(void* text, const pbw_error* error) {
  *static_cast<std::string*>(text) += std::string(pbw_error_text(error)) + "\n";
}

// Gives a few thousand bytes at a time, as a pipe does.
int ReadSlowly(void* context, char* data, size_t capacity, size_t* size) {
  auto* rest = static_cast<std::string_view*>(context);
  *size = rest->copy(data, std::min<size_t>(capacity, 5000));
  rest->remove_prefix(*size);
  return 0;
}

// The output, then any warnings and error.
std::string Outcome(const Job& job, bool no_plan, uint32_t threads, bool explain = false) {
  static const pbw_argument kArguments[] = {
      {"s", "a", 1, false}, {"n", "7", 1, true}, {"object", R"({"a":[1],"-":2})", 15, true}};
  pbw_stream_options reading = {};
  reading.struct_size = sizeof reading;
  reading.type = job.type;
  reading.framing = job.framing;
  reading.format = PBW_FORMAT_BINARY;
  reading.compression = PBW_COMPRESSION_NONE;
  std::string_view rest = job.bytes;
  pbw_source source = {ReadSlowly, &rest};
  pbw_stream* stream;
  Error failure;
  if ((job.choices & 3 ? pbw_stream_open_memory(rest.data(), rest.size(), nullptr, nullptr,
                                                &reading, &stream, failure)
                       : pbw_stream_open_source(&source, &reading, &stream, failure)) != PBW_OK) {
    return failure.text();
  }

  pbw_query_options options = {};
  options.struct_size = sizeof options;
  options.arguments = kArguments;
  options.argument_count = std::size(kArguments);
  options.null_input = job.null_input;
  options.unset_as_default = (job.choices >> 2 & 7) == 7;
  options.no_plan = no_plan;
  options.is_edit = job.is_edit;
  pbw_print_options print = {};
  print.struct_size = sizeof print;
  print.raw = job.choices >> 5 & 1;
  print.indent = (job.choices >> 6 & 15) == 15;
  pbw_query_job querying = {};
  querying.struct_size = sizeof querying;
  querying.text = {job.query.data(), job.query.size()};
  querying.options = &options;
  querying.print = &print;
  querying.explain = explain;

  Collector out;
  std::string notes;
  pbw_run_options running = {};
  running.struct_size = sizeof running;
  running.stream = stream;
  running.sink = out.sink;
  running.threads = threads;
  running.warnings = {Note, &notes};
  pbw_run_report report = {};
  report.struct_size = sizeof report;
  pbw_edit_job editing = {};
  editing.struct_size = sizeof editing;
  editing.text = querying.text;
  editing.options = &options;
  pbw_status status = job.is_edit && !explain
                          ? pbw_run_edit(&running, &editing, &report, failure)
                          : pbw_run_query(&running, &querying, &report, failure);
  for (uint64_t count :
       {report.edits.matched, report.edits.changed, report.edits.dropped, report.edits.kept})
    if (job.is_edit) notes += " " + std::to_string(count);
  pbw_stream_close(stream);
  return out.text + notes +
         (status != PBW_OK      ? "FAILED " + failure.text()
          : report.is_last_true ? "true"
                                : "");
}

struct Tally {
  int count = 0;
  int succeeded = 0;
  int planned = 0;
  int folded = 0;
  int digested = 0;
  int edited = 0;
};

void Compare(const Job& job, uint32_t threads, Tally* tally) {
  std::string expected = Outcome(job, true, 1), actual = Outcome(job, false, threads);
  std::string plan = Outcome(job, false, 1, true);
  if (actual != expected) {
    size_t at =
        std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first -
        actual.begin();
    at -= std::min<size_t>(at, 100);
    FAIL() << job.query << "\nchoices " << job.choices % 1024 << ", from byte " << at
           << "\nplanned:   " << actual.substr(at, 400)
           << "\nunplanned: " << expected.substr(at, 400) << "\n"
           << plan;
  }
  tally->count++;
  if (expected.find("FAILED ") != std::string::npos) return;
  tally->succeeded++;
  tally->planned += plan.find("a batch of") != std::string::npos;
  tally->folded += plan.find("fold:") != std::string::npos;
  tally->edited += plan.find("record without") != std::string::npos;
  tally->digested += plan.find("keep only") != std::string::npos;
}

// Many are the same, so that groups form. A few are messy, and one may be damaged.
std::vector<std::string> RandomRecords(Random& random, const pbw_type* type, size_t count) {
  std::vector<std::string> pool, records;
  bool has_mess = random() % 3 == 0;
  while (pool.size() < 24)
    pool.push_back(RandomMessage(random, type, has_mess && pool.size() < 2, 1 + int(random() % 2)));
  while (records.size() < count) records.push_back(pool[random() % pool.size()]);
  std::string& victim = records[random() % count];
  if (random() % 6 == 0 && !victim.empty()) victim[random() % victim.size()] = char(random());
  return records;
}

// `holder` has the records in its field 4, `list`.
void CompareRandomQueries(Random& random, const pbw_type* type, const pbw_type* holder,
                          size_t record_count, int query_count, uint32_t threads, Tally* tally) {
  std::string stream, message;
  for (const std::string& record : RandomRecords(random, type, record_count)) {
    stream += Varint(record.size()) + record;
    message += BytesField(4, record);
  }
  if (random() % 12 == 0) stream.pop_back();
  for (int i = 0; i < query_count && !testing::Test::HasFailure(); i++) {
    Job job = {type, stream, PBW_FRAMING_DELIMITED, "", i % 3 == 1, random()};
    if (i % 3 == 0) job.query = RandomFilter(random, type);
    if ((job.is_edit = i % 9 == 6)) job.query = RandomEdit(random, type);
    if (i % 3 == 1) job.query = RandomReport(random, type, "inputs", "");
    if (i % 3 == 2) {
      job = {holder, message, PBW_FRAMING_SINGLE, RandomReport(random, type, ".list[]", ".list"),
             false,  random()};
    }
    Compare(job, threads, tally);
  }
}

void ExpectVariety(const Tally& tally) {
  EXPECT_GT(tally.succeeded, tally.count / 3);
  EXPECT_GT(tally.planned, tally.succeeded * 3 / 4);
  EXPECT_GT(tally.folded, tally.succeeded / 40);
  EXPECT_GT(tally.edited, tally.succeeded / 100);
  EXPECT_GT(tally.digested, tally.succeeded / 10);
}

Schema LoadKinds() {
  const char *file = "tests/fuzz/schema/kinds.proto", *hints = "tests/fuzz/schema/hints.txtpb";
  pbw_load_options options = {};
  options.struct_size = sizeof options;
  options.hints = &hints;
  options.hint_count = 1;
  pbw_schema* schema;
  MUST(pbw_schema_load(&file, 1, &options, &schema, error));
  return Own(schema);
}

// For tests on one thread, in which the thread sanitizer would take minutes to find nothing.
#ifdef __SANITIZE_THREAD__
constexpr bool kSeeksRaces = true;
#else
constexpr bool kSeeksRaces = false;
#endif

TEST(Plan, EqualsTheUnplannedRunOnRandomSchemas) {
  if (kSeeksRaces) GTEST_SKIP();
  Tally tally;
  for (int seed = 0; seed < Rounds(36) && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Schema schema = LoadSchema(RandomSchema(random) + "message Holder { repeated M0 list = 4; }");
    CompareRandomQueries(random, FindType(schema, "M0"), FindType(schema, "Holder"),
                         1 + random() % 150, 45, 1, &tally);
  }
  if (!HasFailure()) ExpectVariety(tally);
}

TEST(Plan, EqualsTheUnplannedRunWithHintsAndWellKnownTypes) {
  if (kSeeksRaces) GTEST_SKIP();
  Schema schema = LoadKinds();
  const pbw_type* type = FindType(schema, "f.Kinds");
  Tally tally;
  for (int seed = 0; seed < Rounds(18) && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    CompareRandomQueries(random, type, type, 1 + random() % 60, 45, 1, &tally);
  }
  if (!HasFailure()) ExpectVariety(tally);
}

TEST(Plan, EqualsTheUnplannedRunOnThreads) {
  Schema schema = LoadSchema(R"(
    syntax = "proto2";
    message M { optional int32 n = 1 [default = 3]; optional string s = 2; optional M m = 3;
                repeated M list = 4; repeated float floats = 5 [packed = true]; })");
  const pbw_type* type = FindType(schema, "M");
  Tally tally;
  for (int seed = 0; seed < Rounds(2) && !HasFailure(); seed++) {
    SCOPED_TRACE(seed);
    Random random(seed);
    CompareRandomQueries(random, type, type, 12000, 18, 3, &tally);
  }
  EXPECT_GT(tally.planned, 10);
}

// A plan leaves these to the machine part of the way through.
TEST(Plan, EqualsTheUnplannedRunOnLongKeysAndEarlyEnds) {
  Schema schema = LoadSchema(R"(syntax = "proto3";
    message M { bytes image = 1; repeated int32 numbers = 2; repeated M list = 4; })");
  const pbw_type* type = FindType(schema, "M");
  std::string stream, message;
  for (int i = 0; i < 900; i++) {
    std::string record = BytesField(1, std::to_string(i * 7 % 700) + std::string(8000, 'x')) +
                         BytesField(2, std::string(i % 100 < 50 ? 200 : i % 3, char(i % 5)));
    stream += Varint(record.size()) + record;
    message += BytesField(4, record);
  }
  Tally tally;
  for (std::string use : {"group_by(.image) | map([length, .[0].numbers[0]])",
                          "unique_by(.image) | map(.numbers | length)",
                          "map([any(.numbers[]; . > 1), first(.numbers[])]) | unique"}) {
    Compare({type, stream, PBW_FRAMING_DELIMITED, "[inputs] | " + use, true, 1}, 2, &tally);
    Compare({type, message, PBW_FRAMING_SINGLE, ".list | " + use, false, 1}, 2, &tally);
  }
  Compare({type, stream, PBW_FRAMING_DELIMITED, "all(.numbers[]; . > 1)", false, 1}, 2, &tally);
  EXPECT_EQ(tally.planned, 7);
}

// The oracle is the C++ library's shortest digits, read back as a double.
TEST(Plan, CountsAFloatAsTheDecimalThatItPrintsAs) {
  Schema schema = LoadSchema(R"(syntax = "proto3";
    message M { repeated float floats = 1; repeated double decimals = 2; })");
  Random random(1);
  std::string floats, decimals;
  for (int i = 0; i < Rounds(100000); i++) {
    // Any digits, few digits, and powers of two.
    float single = std::ldexp(float(random() % (1 << 24)) + 1, int(random() % 110) - 100);
    if (i % 4 == 0) single = float(random() % 10000) / float(std::pow(10, random() % 12));
    if (i % 64 == 1) single = std::ldexp(-1.0F, int(random() % 200) - 100);
    char text[32];
    double decimal = 0;
    std::from_chars(text,
                    std::to_chars(text, std::end(text), single, std::chars_format::scientific).ptr,
                    decimal);
    floats.append(reinterpret_cast<char*>(&single), sizeof single);
    decimals.append(reinterpret_cast<char*>(&decimal), sizeof decimal);
  }
  Job job = {FindType(schema, "M"),
             BytesField(1, floats) + BytesField(2, decimals),
             PBW_FRAMING_SINGLE,
             "(.floats | map(. * 1.5)) == (.decimals | map(. * 1.5))",
             false,
             1};
  EXPECT_EQ(Outcome(job, false, 1), "true\ntrue");
}

}  // namespace
}  // namespace pbwtest
