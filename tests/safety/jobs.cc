#include "tests/safety/jobs.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#define SAMPLE(name) "tests/data/samples/" name

namespace pbwtest {
namespace {

const char* const kProto = "tests/safety/yard.proto";
const char* const kHints = "tests/safety/yard.hints";

pbw_value Text(const char* text, pbw_kind kind = PBW_KIND_STRING) {
  pbw_value value = {};
  value.kind = kind;
  value.data = text;
  value.size = std::strlen(text);
  return value;
}

pbw_value Integer(int64_t number) {
  pbw_value value = {};
  value.kind = PBW_KIND_INT;
  value.integer = number;
  return value;
}

pbw_value Whole(pbw_message* message) {
  pbw_value value = {};
  value.kind = PBW_KIND_MESSAGE;
  value.message = message;
  return value;
}

void Parse(const Yard& yard, Run& run, pbw_parse_mode mode, pbw_message** message) {
  auto options = Options<pbw_parse_options>();
  options.mode = mode;
  CALL(pbw_message_parse, yard.crate, yard.binary.data(), yard.binary.size(), &options, message);
}

void Open(const Yard& yard, Run& run, const char* path, pbw_stream** stream) {
  auto options = Options<pbw_stream_options>();
  options.catalog = yard.catalog;
  CALL(pbw_stream_open, path, &options, stream);
}

void OpenOne(const Yard& yard, Run& run, const char* path, pbw_message** message) {
  auto options = Options<pbw_stream_options>();
  options.catalog = yard.catalog;
  CALL(pbw_message_open, path, &options, message);
}

void Compile(Run& run, const pbw_type* type, const char* text, pbw_query** query,
             bool is_edit = false) {
  const pbw_argument argument = {"given", R"({"a":[1.5,"x"]})", 15, true};
  auto options = Options<pbw_query_options>();
  options.arguments = &argument;
  options.argument_count = 1;
  options.is_edit = is_edit;
  CALL(pbw_query_compile, type, text, std::strlen(text), &options, query);
}

void Ask(Run& run, const pbw_message* message, const char* text, pbw_stream* rest = nullptr) {
  HeldQuery query;
  HeldResults results;
  Compile(run, pbw_message_type(message), text, &query);
  CALL(pbw_results_new, query, &results);
  if (rest) pbw_results_set_stream(results, rest);
  CALL(pbw_results_start, results, message);
  CALL(pbw_results_print_all, results, nullptr, &run.sink);
}

// ---- Schemas ----

void LoadSource(const Yard&, Run& run) {
  HeldSchema schema;
  CALL(pbw_schema_load, &kProto, 1, nullptr, &schema);
  CALL(pbw_schema_serialize, schema, &run.sink);
}

void LoadSetWithHints(const Yard& yard, Run& run) {
  auto options = Options<pbw_load_options>();
  options.hints = &kHints;
  options.hint_count = 1;
  HeldSchema schema;
  const std::string& set = yard.descriptor_set;
  CALL(pbw_schema_load_set, set.data(), set.size(), &options, &schema);
  const pbw_type* grid;
  CALL(pbw_schema_find_type, schema, "Grid", 4, &grid);
  run.Note(pbw_type_is_tensor(grid));
}

void LoadBuiltin(const Yard&, Run& run) {
  HeldSchema schema;
  CALL(pbw_schema_builtin, "onnx", &schema);
  run.Note(pbw_schema_type_count(schema));
}

void CompileOptions(const Yard&, Run& run) {
  static constexpr char kSource[] = R"(
    edition = "2023";
    import "google/protobuf/descriptor.proto";
    import "imported.proto";
    message Rule { double most = 1; map<string, int32> by = 2; repeated Rule more = 3; }
    extend google.protobuf.FieldOptions { Rule rule = 5000; float scale = 5001; }
    // Leading.
    message M {
      Imported a = 1 [(rule) = {most: 2.5 by {key: "k" value: 1} more {}}, (scale) = 0.25];
      int32 b = 2 [features.field_presence = IMPLICIT, (rule).most = 1e-3];  // Trailing.
    })";
  const pbw_memory_file file = {"main.proto", {kSource, sizeof kSource - 1}};
  auto load = Options<pbw_load_options>();
  load.sources = &file;
  load.source_count = 1;
  load.importer.context = &run;
  load.importer.find = [](void* context, const char* name, pbw_bytes* content) {
    static constexpr char kImported[] = "syntax = 'proto3'; message Imported {}";
    if (static_cast<Run*>(context)->reads.Fires()) return EIO;
    *content = {kImported, sizeof kImported - 1};
    return std::strcmp(name, "imported.proto") == 0 ? 0 : ENOENT;
  };
  auto options = Options<pbw_compile_options>();
  options.load = &load;
  options.include_source_info = true;
  CALL(pbw_compile, &file.name, 1, &options, &run.sink);
}

using HeldData = Held<pbw_data, pbw_data_free>;

void NoteData(Run& run, pbw_data* data) {
  for (const pbw_value* value; (value = pbw_data_read(data)) != nullptr;) run.Note(value->kind);
}

void Describe(const Yard& yard, Run& run) {
  Held<pbw_outline, pbw_outline_release> outline;
  CALL(pbw_outline_new, yard.schema, &outline);
  const pbw_symbol* symbol;
  CALL(pbw_outline_find, outline, "Colour", 6, &symbol);
  CALL(pbw_symbol_write, symbol->file, &run.sink);
  HeldData data;
  CALL(pbw_data_describe, outline, "Colour", &data);
  NoteData(run, data);
  HeldMessage options;
  CALL(pbw_symbol_options, symbol, &options);
  CALL(pbw_message_write_text, options, nullptr, &run.sink);
}

void CompareSchemas(const Yard& yard, Run& run) {
  static constexpr char kSource[] = R"(
    syntax = "proto3";
    package yard;
    enum Colour { RED = 0; BLUE = 1; GREY = 8; }
    message Crate { int32 name = 1; double mass = 2; Colour colour = 6; bool old = 50; })";
  const pbw_memory_file file = {"new.proto", {kSource, sizeof kSource - 1}};
  auto options = Options<pbw_load_options>();
  options.sources = &file;
  options.source_count = 1;
  options.no_hints = true;
  HeldSchema revised;
  CALL(pbw_schema_load, &file.name, 1, &options, &revised);
  Held<pbw_schema_changes, pbw_schema_changes_free> changes;
  CALL(pbw_schema_compare, yard.schema, revised, nullptr, &changes);
  for (bool as_json : {false, true}) CALL(pbw_schema_changes_write, changes, as_json, &run.sink);
  HeldData data;
  CALL(pbw_data_changes, changes, &data);
  NoteData(run, data);
  uint32_t breaks;
  REFUSED(PBW_ERROR_ARGUMENT, pbw_breaks_parse, "wire,none", &breaks);
}

void LoadRevisions(const Yard&, Run& run) {
  HeldSchema before;
  HeldSchema after;
  CALL(pbw_schema_load_revisions, "tests/safety/revisions/old/shop/order.proto",
       "tests/safety/revisions/new", nullptr, &before, &after);
  CALL(pbw_schema_serialize, before, &run.sink);
}

void GateChanges(const Yard&, Run& run) {
  const char* excluded = "unused.proto";
  const char* allowed = "tests/safety/revisions/allowed.txt";
  auto loading = Options<pbw_load_options>();
  loading.exclude = &excluded;
  loading.exclude_count = 1;
  loading.no_hints = true;
  HeldSchema before;
  HeldSchema after;
  CALL(pbw_schema_load_revisions, "tests/safety/revisions/old", "tests/safety/revisions/new",
       &loading, &before, &after);
  auto options = Options<pbw_compare_options>();
  options.allow = &allowed;
  options.allow_count = 1;
  Held<pbw_schema_changes, pbw_schema_changes_free> changes;
  CALL(pbw_schema_compare_with, before, after, &options, &changes);
  CALL(pbw_schema_changes_annotate, changes, &run.sink);
}

// It has a buf.yaml, an extension, a broken one, a missing import and a type in generated code.
void LoadFolder(const Yard&, Run& run) {
  const char* folder = "tests/safety/repository";
  const char* name = "Cart";
  auto options = Options<pbw_load_options>();
  options.needed = &name;
  options.needed_count = 1;
  options.allow_missing_imports = options.no_hints = true;
  HeldSchema schema;
  CALL(pbw_schema_load, &folder, 1, &options, &schema);
  CALL(pbw_schema_serialize, schema, &run.sink);
  const pbw_type* later;
  CALL(pbw_schema_find_type, schema, "Tag", 3, &later);
  run.Note(pbw_type_full_name(later));
  auto reading = Options<pbw_stream_options>();
  reading.schema = schema;
  reading.type_name = name;
  reading.format = PBW_FORMAT_BINARY;
  const std::string cart = "\x08\x02";
  const pbw_source source = run.Source(cart);
  HeldStream stream;
  CALL(pbw_stream_open_source, &source, &reading, &stream);
  run.Note(pbw_field_declared_type(pbw_type_field(pbw_stream_type(stream), 0)));
}

void Decompile(const Yard&, Run& run) {
  const char* source = "tests/safety/repository/tag.pb.go";
  const std::string folder = testing::TempDir() + "decompiled";
  auto options = Options<pbw_load_options>();
  options.no_hints = true;
  CALL(pbw_decompile, &source, 1, &options, folder.c_str(), &run.sink);
}

// ---- Messages ----

// The schema is the job's own, so that each run loads the type that the Any names.
void UnpackBuiltin(const Yard&, Run& run) {
  const char* name = "google/protobuf/any.proto";
  const std::string json = R"({"@type": "a/google.protobuf.Duration", "value": "3s"})";
  HeldMessage content;
  {
    HeldSchema schema;
    HeldMessage any;
    CALL(pbw_schema_load, &name, 1, nullptr, &schema);
    CALL(pbw_message_parse_json, pbw_schema_type(schema, 0), json.data(), json.size(), nullptr,
         &any);
    CALL(pbw_message_unpack, any, nullptr, &content);
  }
  CALL(pbw_message_write_json, content, nullptr, &run.sink);
}

void ParseText(const Yard& yard, Run& run) {
  HeldMessage message;
  CALL(pbw_message_parse_text, yard.crate, yard.text.data(), yard.text.size(), nullptr, &message);
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
}

void ParseJson(const Yard& yard, Run& run) {
  HeldMessage message;
  CALL(pbw_message_parse_json, yard.crate, yard.json.data(), yard.json.size(), nullptr, &message);
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
}

void Yaml(const Yard& yard, Run& run) {
  const char kText[] = "inner: &in {name: no, counts: [0x10]}\nparts:\n- <<: *in\n  weight: .5\n";
  HeldMessage message;
  CALL(pbw_message_parse_yaml, yard.crate, kText, sizeof kText - 1, nullptr, &message);
  CALL(pbw_message_write_yaml, message, nullptr, &run.sink);
}

void WriteReadably(const Yard& yard, Run& run) {
  HeldMessage message;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  auto options = Options<pbw_text_write_options>();
  options.readable = true;
  CALL(pbw_message_write_text, message, &options, &run.sink);
}

template <pbw_parse_mode kMode>
void Print(const Yard& yard, Run& run) {
  HeldMessage message;
  Parse(yard, run, kMode, &message);
  CALL(pbw_message_write_json, message, nullptr, &run.sink);
  CALL(pbw_message_write_text, message, nullptr, &run.sink);
  CALL(pbw_message_show, message, nullptr, &run.sink, nullptr);
  auto options = Options<pbw_serialize_options>();
  options.deterministic = true;
  CALL(pbw_message_serialize, message, &options, &run.sink);
  CALL(pbw_bytes_write_raw, yard.binary.data(), yard.binary.size(), nullptr, &run.sink);
}

template <pbw_parse_mode kMode>
void Read(const Yard& yard, Run& run) {
  HeldMessage message, other, child;
  Parse(yard, run, kMode, &message);
  pbw_value key = Text("top"), value;
  CALL(pbw_message_lookup, message, "shelves", &key, &value);
  *&child = value.message;
  CALL(pbw_message_get_at, message, "parts", -1, &value);
  *&child = value.message;
  for (const char* name : {"parts", "shelves", "counts", "notes"}) {
    Held<pbw_iterator, pbw_iterator_free> iterator;
    CALL(pbw_message_iterate, message, name, &iterator);
    while (CALL(pbw_iterator_next, iterator, &key, &value)) {
      *&child = value.message;
      run.Note(key.size + value.size + value.integer);
    }
  }
  int64_t numbers[3];
  size_t count;
  CALL(pbw_message_get_numbers, message, "counts", numbers, PBW_TYPE_INT64, 3, &count);
  run.Note(numbers[2]);
  CALL(pbw_message_fields, message, nullptr, 0, &count);
  run.Note(count);
  CALL(pbw_message_get, message, "extra", &value);
  *&child = value.message;
  CALL(pbw_message_unpack, child, nullptr, &other);
  CALL(pbw_message_with_hints, message, true, &other);
  CALL(pbw_message_get, other, "sealed", &value);
  *&child = value.message;
  CALL(pbw_message_write_text, child, nullptr, &run.sink);
  CALL(pbw_message_unknown, message, &run.sink);
  CALL(pbw_message_clone, message, &other);
  bool answer;
  CALL(pbw_message_equals, message, other, &answer);
  run.Note(answer);
  CALL(pbw_message_is_initialized, message, &run.sink, &answer);
  run.Note(answer);
  uint64_t number;
  CALL(pbw_message_hash, message, &number);
  run.Note(number);
  CALL(pbw_message_byte_size, message, nullptr, &number);
  run.Note(number);
  pbw_check_report report = {};
  CALL(pbw_message_check, message, &report);
  run.Note(report.unknown.count);
}

void Build(const Yard& yard, Run& run) {
  HeldMessage message, other, child;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  Parse(yard, run, PBW_PARSE_LAZY, &other);
  const pbw_value texts[] = {Text("p"), Text("q"), Text("r")};
  const pbw_value keys[] = {Integer(5), Integer(6), Integer(7)};
  const pbw_value whole = Whole(other);
  const float levels[9] = {0.25};
  CALL(pbw_message_decode, message);
  CALL(pbw_message_set, message, "name", texts);
  CALL(pbw_message_set, message, "[yard.spare]", &whole);
  CALL(pbw_message_splice, message, "[yard.tags]", 1, 1, texts, 3);
  CALL(pbw_message_add_all, message, "counts", keys, 3);
  CALL(pbw_message_add_numbers, message, "levels", levels, PBW_TYPE_FLOAT, 9);
  CALL(pbw_message_put_all, message, "notes", keys, texts, 3, false);
  CALL(pbw_message_delete, message, "notes", keys, nullptr);
  pbw_value key, value;
  CALL(pbw_message_pop, message, "notes", &key, &value);
  run.Note(key.integer);
  CALL(pbw_message_get_at, message, "parts", 0, &value);
  *&child = value.message;
  const pbw_value twice[] = {value, value};
  CALL(pbw_message_splice, message, "parts", 0, 1, twice, 2);
  CALL(pbw_message_remove, message, "parts", 0);
  CALL(pbw_message_add_message, message, "parts", &child);
  CALL(pbw_message_merge, child, other);
  CALL(pbw_message_put_message, message, "shelves", texts, &child);
  CALL(pbw_message_merge_bytes, child, yard.binary.data(), yard.binary.size());
  CALL(pbw_message_discard_unknown, child);
  CALL(pbw_message_merge_unknown, child, "\xf8\x7f\x01", 3);
  CALL(pbw_message_mutable, message, "extra", &child);
  CALL(pbw_message_pack, child, other, nullptr);
  CALL(pbw_message_pin, message, &other);
  CALL(pbw_message_reclaim, message);
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
  CALL(pbw_message_mutable, message, "label", &child);
  bool is_initialized;
  CALL(pbw_message_is_initialized, message, &run.sink, &is_initialized);
}

// Through handles, in canonical bytes, which are decoded only by the last of these.
void Override(const Yard& yard, Run& run) {
  static const char kBytes[] =
      "\x0a\x01n\x3a\x03\x0a\x01i\x4a\x05\x0a\x01z\x12\x00\x4a\x05\x0a\x01y\x12\x00";
  const pbw_field* name = pbw_type_field_by_number(yard.crate, 1);
  const pbw_field* shelves = pbw_type_field_by_number(yard.crate, 9);
  const pbw_value key = Text("z"), text = Text("changed");
  HeldMessage message, shelf;
  CALL(pbw_message_parse, yard.crate, kBytes, sizeof kBytes - 1, nullptr, &message);
  pbw_value value;
  CALL(pbw_field_lookup, shelves, message, &key, &value);
  *&shelf = value.message;
  CALL(pbw_field_set, name, shelf, &text);
  CALL(pbw_field_get, name, shelf, &value);
  run.Note(value.size);
  char room[64] = {};
  auto allocate = [](void* context, size_t) { return static_cast<char*>(context); };
  CALL(pbw_message_serialize_into, message, nullptr, allocate, room);
  run.output.append(room, sizeof room);
  CALL(pbw_message_write_text, message, nullptr, &run.sink);
}

// Making an error takes memory too.
void Refuse(const Yard& yard, Run& run) {
  HeldMessage message;
  const std::string& binary = yard.binary;
  REFUSED(PBW_ERROR_DATA, pbw_message_parse, yard.crate, binary.data(), 60, nullptr, &message);
  REFUSED(PBW_ERROR_INCOMPLETE, pbw_message_parse, yard.crate, "\x5a\x00", 2, nullptr, &message);
  REFUSED(PBW_ERROR_NOT_FOUND, pbw_message_parse_json, yard.crate, R"({"inner":{"nmae":1}})", 20,
          nullptr, &message);
  REFUSED(PBW_ERROR_SYNTAX, pbw_message_parse_text, yard.crate, "inner {", 7, nullptr, &message);
  HeldQuery query;
  REFUSED(PBW_ERROR_NOT_FOUND, pbw_query_compile, yard.crate, ".nmae", 5, nullptr, &query);
  const pbw_type* type;
  REFUSED(PBW_ERROR_NOT_FOUND, pbw_schema_find_type, yard.schema, "Carte", 5, &type);
  static constexpr char kSource[] = "syntax = 'proto3'; message A { B b = 1; int32 b = 1; }";
  const pbw_memory_file file = {"bad.proto", {kSource, sizeof kSource - 1}};
  auto options = Options<pbw_load_options>();
  options.sources = &file;
  options.source_count = 1;
  HeldSchema schema;
  REFUSED(PBW_ERROR_SCHEMA, pbw_schema_load, &file.name, 1, &options, &schema);
  run.Note("refused");
}

// ---- Queries ----

void QueryShared(const Yard& yard, Run& run) {
  HeldMessage message, part;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  HeldResults results;
  CALL(pbw_results_new, yard.query, &results);
  CALL(pbw_results_start, results, message);
  while (CALL(pbw_results_next, results)) {
    CALL(pbw_results_print, results, nullptr, &run.sink);
    pbw_value value;
    while (CALL(pbw_results_read, results, &value, &part)) run.Note(value.kind);
  }
}

void QueryValues(const Yard& yard, Run& run) {
  HeldMessage message;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  Ask(run, message, R"jq(
    ([.parts[] | {name, weight}] | sort_by(.weight), group_by(.name), (map(.name) | join("-"))),
    (.levels | @csv, tojson, (map(tostring | tonumber) | add / 3)), "\(.weight) \($given)",
    (try error({a: 1}) catch .a), (.notes | to_entries), ("[1.25]" | fromjson),
    (reduce range(3) as $i ({}; .["k\($i)"] += [$i])), (.name | @base64, explode, split(" ")))jq");
}

template <pbw_parse_mode kMode>
void Edit(const Yard& yard, Run& run) {
  HeldMessage message, edited;
  Parse(yard, run, kMode, &message);
  HeldQuery query;
  Compile(run, yard.crate, R"(
    .parts[1].weight = 0.75 | del(.parts[0], .notes["2"]) | .counts += [5] | .sealed.name = "s"
    | .shelves.new = {name: "n", levels: [1.5]} | .extra.name |= . + "!" | .inner = .parts[0])",
          &query, true);
  CALL(pbw_message_edit, message, query, &edited, nullptr);
  CALL(pbw_message_serialize, edited, nullptr, &run.sink);
}

// ---- Streams ----

void WriteRecords(const Yard& yard, Run& run, pbw_framing framing, pbw_compression compression) {
  HeldMessage message;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  auto options = Options<pbw_writer_options>();
  options.framing = framing;
  options.compression = compression;
  Held<pbw_writer, pbw_writer_discard> writer;
  CALL(pbw_writer_open, &run.sink, &options, &writer);
  for (int i = 0; i < 3; i++) CALL(pbw_writer_write, writer, message);
  CALL(pbw_writer_flush, writer);
  CALL(pbw_writer_finish, writer.Take());
}

void WriteStreams(const Yard& yard, Run& run) {
  WriteRecords(yard, run, PBW_FRAMING_TFRECORD, PBW_COMPRESSION_GZIP);
  WriteRecords(yard, run, PBW_FRAMING_GRPC, PBW_COMPRESSION_NONE);
  WriteRecords(yard, run, PBW_FRAMING_DELIMITED, PBW_COMPRESSION_ZLIB);
}

void OpenSource(const Yard& yard, Run& run, const std::string& bytes, pbw_stream** stream) {
  auto options = Options<pbw_stream_options>();
  options.schema = yard.schema;
  pbw_source source = run.Source(bytes);
  CALL(pbw_stream_open_source, &source, &options, stream);
}

void ReadSources(const Yard& yard, Run& run) {
  const std::string lines = yard.json + "\n" + yard.json + "\n";
  for (const std::string* bytes : {&yard.binary, &yard.text, &lines, &yard.tfrecord_gzip}) {
    HeldStream stream, part;
    HeldMessage message;
    OpenSource(yard, run, *bytes, &stream);
    CALL(pbw_stream_next, stream, &message);
    CALL(pbw_message_serialize, message, nullptr, &run.sink);
    pbw_check_report report = {};
    while (CALL(pbw_stream_split, stream, nullptr, &part)) {
      CALL(pbw_stream_check, part, UINT64_MAX, nullptr, &report);
    }
    run.Note(report.messages);
    run.Note(report.faults);
  }
}

void EditStreams(const Yard& yard, Run& run) {
  HeldQuery query;
  Compile(run, yard.crate, ".weight *= 2", &query, true);
  for (const std::string* bytes : {&yard.text, &yard.json, &yard.tfrecord_gzip}) {
    HeldStream stream;
    OpenSource(yard, run, *bytes, &stream);
    CALL(pbw_stream_edit, stream, query, nullptr, &run.sink, nullptr);
  }
}

// Changes, moves, adds and deletes, in each syntax, and once as a diff.
void Revise(const Yard& yard, Run& run) {
  HeldQuery query;
  Compile(run, yard.crate,
          ".parts |= reverse + [{name: \"n\"}] | .parts[0].weight = 0 | del(.name) | .notes[\"3\"] "
          "= \"x\"",
          &query, true);
  const std::string texts[] = {
      "name: 'x'  # Name.\nparts [{name: 'a'}, {weight: 1}] notes {key: 1} lost: 1\n",
      R"({"name": "x", "parts": [{"name": "a"}, {"weight": 1}], "notes": {"1": ""}})",
      "---\nname: x\nparts:\n- &a {weight: 1}\ninner: {<<: {name: i}}\nnotes:\n  1: one\n"};
  for (const std::string& text : texts) {
    auto reading = Options<pbw_stream_options>();
    reading.type = yard.crate;
    reading.ignore_unknown = &text == texts;
    auto options = Options<pbw_edit_options>();
    options.diff = &text == texts + 1;
    HeldStream stream;
    CALL(pbw_stream_open_memory, text.data(), text.size(), nullptr, nullptr, &reading, &stream);
    CALL(pbw_stream_edit, stream, query, &options, &run.sink, nullptr);
  }
}

// Writes three records in each wrapper, and edits what it wrote.
void Rewrap(const Yard& yard, Run& run) {
  const struct {
    pbw_format format;
    pbw_framing framing;
    pbw_compression compression;
    const char* new_envelope;
    const char* envelope;
  } kWrappers[] = {
      {PBW_FORMAT_BASE64, PBW_FRAMING_LINES, PBW_COMPRESSION_NONE, "confluent:7", "confluent"},
      {PBW_FORMAT_HEX, PBW_FRAMING_U32BE, PBW_COMPRESSION_ZSTD, "k8s:v1", nullptr},
      {PBW_FORMAT_JSON, PBW_FRAMING_ARRAY, PBW_COMPRESSION_NONE, nullptr, nullptr},
      {PBW_FORMAT_TEXT, PBW_FRAMING_SEPARATED, PBW_COMPRESSION_NONE, nullptr, nullptr}};
  HeldMessage message;
  CALL(pbw_message_parse, yard.crate, "\n\3oak", 5, nullptr, &message);
  HeldQuery query;
  Compile(run, yard.crate, ".name += \"s\"", &query, true);
  for (const auto& wrapper : kWrappers) {
    auto writing = Options<pbw_writer_options>();
    writing.format = wrapper.format;
    writing.framing = wrapper.framing;
    writing.compression = wrapper.compression;
    writing.envelope = wrapper.new_envelope;
    const size_t start = run.output.size();
    Held<pbw_writer, pbw_writer_discard> writer;
    CALL(pbw_writer_open, &run.sink, &writing, &writer);
    for (int i = 0; i < 3; i++) CALL(pbw_writer_write, writer, message);
    CALL(pbw_writer_finish, writer.Take());
    const std::string written = run.output.substr(start);
    auto options = Options<pbw_stream_options>();
    options.type = yard.crate;
    options.format = wrapper.format;
    options.framing = wrapper.framing;
    options.envelope = wrapper.envelope;
    const pbw_source source = run.Source(written);
    HeldStream stream;
    CALL(pbw_stream_open_source, &source, &options, &stream);
    CALL(pbw_stream_edit, stream, query, nullptr, &run.sink, nullptr);
  }
}

void ReadCalls(const Yard& yard, Run& run) {
  using std::string_literals::operator""s;
  auto options = Options<pbw_stream_options>();
  options.type = yard.crate;
  HeldStream stream;
  const std::string armored = "AAAAAAUKA29haw==";
  REFUSED(PBW_ERROR_DATA, pbw_stream_open_memory, armored.data(), armored.size(), nullptr, nullptr,
          &options, &stream);
  options.framing = PBW_FRAMING_GRPC;
  for (const std::string& end :
       {"\x80\0\0\0\016grpc-status:5\n"s, "\2\0\0\0\x1D{\"error\":{\"code\":\"\\u0061bc\"}}"s}) {
    const std::string call = "\0\0\0\0\5\n\3oak"s + end;
    CALL(pbw_stream_open_memory, call.data(), call.size(), nullptr, nullptr, &options, &stream);
    for (pbw_bytes bytes; CALL(pbw_stream_next_bytes, stream, &bytes, nullptr);)
      run.Note(bytes.size);
  }
}

void Infer(const Yard& yard, Run& run) {
  const std::string text =
      "a { b: 1.5 c: [X, Y] a { b: 2 [e.f] {} } }\n\x1e"
      "d: 'x' 9: 1\n";
  for (const std::string* bytes : {&yard.binary, &text}) {
    auto options = Options<pbw_stream_options>();
    options.no_schema = true;
    const pbw_source source = run.Source(*bytes);
    HeldStream stream;
    HeldMessage message;
    CALL(pbw_stream_open_source, &source, &options, &stream);
    CALL(pbw_stream_next, stream, &message);
    Ask(run, message, bytes == &text ? ".a[].a[0]" : ".f1[]");
  }
}

void InferFromFiles(const Yard&, Run& run) {
  const char* paths[] = {"tests/safety/crate.txtpb", "tests/safety/yard.hints"};
  auto reading = Options<pbw_stream_options>();
  auto options = Options<pbw_run_options>();
  options.paths = paths;
  options.path_count = 2;
  options.reading = &reading;
  options.sink = run.sink;
  CALL(pbw_run_infer, &options, nullptr);
  reading.no_schema = true;
  CALL(pbw_run_check, &options, nullptr, nullptr);
}

void WriteFile(const Yard& yard, Run& run) {
  const std::string path = testing::TempDir() + "/output" + std::to_string(gettid());
  HeldMessage message;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  Held<pbw_output, pbw_output_discard> output;
  const pbw_poll poll = {[](void*) { return true; }, nullptr};  // A file never waits.
  auto opening = Options<pbw_output_options>();
  opening.poll = poll;
  CALL(pbw_output_open_with, path.c_str(), &opening, &output);
  CALL(pbw_message_write_text, message, nullptr, pbw_output_sink(output));
  CALL(pbw_output_commit, output.Take());
  auto options = Options<pbw_stream_options>();
  options.type = yard.crate;
  options.poll = poll;
  CALL(pbw_message_open, path.c_str(), &options, &message);
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
}

void SaveFile(const Yard& yard, Run& run) {
  const std::string path = testing::TempDir() + "/saved" + std::to_string(gettid()) + ".pb.gz";
  HeldMessage message;
  Parse(yard, run, PBW_PARSE_LAZY, &message);
  auto options = Options<pbw_stream_options>();
  options.type = yard.crate;
  for (int round = 0; round < 2; round++) {
    Held<pbw_file_writer, pbw_file_writer_discard> writer;
    CALL(pbw_file_writer_open, path.c_str(), nullptr, &writer);
    CALL(pbw_file_writer_write, writer, message);
    CALL(pbw_file_writer_commit, writer.Take());
    HeldMessage loaded;
    CALL(pbw_message_open, path.c_str(), &options, &loaded);
    CALL(pbw_message_clone, loaded, &message);
  }
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
  const pbw_losses losses = {1, 0, ".", 1};
  CALL(pbw_losses_warn, &losses, nullptr);
}

// ---- Jobs over files ----

struct Inputs {
  Inputs(const Yard& yard, const Run& run, size_t count) {
    reading.catalog = yard.catalog;
    options.paths = paths;
    options.path_count = count;
    options.reading = &reading;
    options.sink = run.sink;
    options.has_limit = true;
    options.limit = 2;
  }

  const char* paths[2] = {SAMPLE("trees.tfrecord"), SAMPLE("trees.tfrecord")};
  pbw_stream_options reading = Options<pbw_stream_options>();
  pbw_run_options options = Options<pbw_run_options>();
};

pbw_bytes Bytes(const char* text) { return {text, std::strlen(text)}; }

void RunQueries(const Yard& yard, Run& run) {
  const Inputs inputs(yard, run, 2);
  auto job = Options<pbw_query_job>();
  for (const char* text :
       {".features.feature | keys", "[., inputs] | length",
        "(0 | todate), ([[1, [2]] | tostream] | fromstream(.[]))",
        R"(("ab" | @hex | fromhex | @base64), (1 as [$a] ?// $a | $a), unwrap)"}) {
    job.text = Bytes(text);
    CALL(pbw_run_query, &inputs.options, &job, nullptr);
  }
}

void RunPlans(const Yard& yard, Run& run) {
  Inputs inputs(yard, run, 1);
  inputs.options.has_limit = false;
  auto job = Options<pbw_query_job>();
  for (const char* text :
       {R"jq(def names: .features.feature | keys; {a: names, b: "\(names | length)"})jq",
        "reduce (inputs.features.feature | to_entries[].key) as $k ({}; .[$k] += 1)",
        "[inputs] | group_by(.features.feature | length) | map([length, (map(byte_size) | add)])",
        "[inputs | byte_size | tostring] | sort | .[:2]"}) {
    job.text = Bytes(text);
    CALL(pbw_run_query, &inputs.options, &job, nullptr);
  }
  job.explain = true;
  CALL(pbw_run_query, &inputs.options, &job, nullptr);
  auto edit = Options<pbw_edit_job>();
  edit.text = Bytes("del(.features.feature)");
  CALL(pbw_run_edit, &inputs.options, &edit, nullptr);
}

void RunWriters(const Yard& yard, Run& run) {
  const Inputs inputs(yard, run, 1);
  auto convert = Options<pbw_convert_job>();
  convert.framing = PBW_FRAMING_GRPC;
  convert.compression = PBW_COMPRESSION_GZIP;
  CALL(pbw_run_convert, &inputs.options, &convert, nullptr);
  auto edit = Options<pbw_edit_job>();
  edit.text = Bytes("del(.features.feature.label)");
  CALL(pbw_run_edit, &inputs.options, &edit, nullptr);
}

// Every batch goes through the way back, which shows what it holds.
void CopyTable(Run& run, const pbw_run_options& inputs, const pbw_arrow_options& options,
               const pbw_type* type) {
  Held<pbw_arrow, pbw_arrow_release> table;
  CALL(pbw_arrow_open, &inputs, &options, &table);
  ArrowSchema schema;
  CALL(pbw_arrow_schema, table, &schema);
  const auto count = static_cast<uint64_t>(schema.n_children);
  schema.release(&schema);
  run.Note(count);
  auto writing = Options<pbw_file_writer_options>();
  writing.sink = run.sink;
  Held<pbw_file_writer, pbw_file_writer_discard> writer;
  CALL(pbw_file_writer_open, "rows.tfrecord", &writing, &writer);
  ArrowArrayStream rows;
  CALL(pbw_arrow_stream, table, &rows);
  CALL(pbw_file_writer_write_rows, writer, type, &rows);
  CALL(pbw_file_writer_commit, writer.Take());
}

void Tabulate(const Yard& yard, Run& run) {
  auto reading = Options<pbw_stream_options>();
  reading.type = yard.crate;
  HeldStream stream;
  CALL(pbw_stream_open_memory, yard.binary.data(), yard.binary.size(), nullptr, nullptr, &reading,
       &stream);
  auto inputs = Options<pbw_run_options>();
  inputs.stream = stream;
  auto options = Options<pbw_arrow_options>();
  options.query = Bytes(
      "{name: (.name + \"!\"), counts, colour, notes, made, price, parts: [.parts[] | {name}]}");
  options.columns = "*,counts:list<int64>";
  CopyTable(run, inputs, options, yard.crate);
}

void WriteCsv(const Yard& yard, Run& run) {
  const Inputs inputs(yard, run, 1);
  auto convert = Options<pbw_convert_job>();
  convert.format = PBW_FORMAT_CSV;
  CALL(pbw_run_convert, &inputs.options, &convert, nullptr);
}

void RunOnSubsets(const Yard& yard, Run& run) {
  Inputs inputs(yard, run, 2);
  inputs.reading.has_byte_range = inputs.reading.no_mapping = true;
  inputs.reading.byte_range[0] = 100;
  inputs.reading.byte_range[1] = 1000;
  inputs.reading.skip = 1;
  inputs.reading.sample = 0.9;
  auto query = Options<pbw_query_job>();
  query.text = Bytes(".features.feature.lable");
  inputs.options.warnings.report = [](void*, const pbw_error*) {};
  CALL(pbw_run_query, &inputs.options, &query, nullptr);

  const std::string name = testing::TempDir() + "/" + std::to_string(gettid()) + "-%d.tfrecord.gz";
  auto splitting = Options<pbw_output_options>();
  splitting.split = 1;
  Held<pbw_output, pbw_output_discard> output;
  CALL(pbw_output_open_with, name.c_str(), &splitting, &output);
  inputs.options.output = output;
  CALL(pbw_run_convert, &inputs.options, nullptr, nullptr);
  CALL(pbw_output_commit, output.Take());
}

void SummariseColumns(const Yard& yard, Run& run) {
  Inputs inputs(yard, run, 1);
  auto summary = Options<pbw_summary_job>();
  summary.total = summary.json = true;
  inputs.paths[0] = SAMPLE("events.out.tfevents.train.v1");
  inputs.options.limit = 3;
  CALL(pbw_run_summary, &inputs.options, &summary, nullptr);
}

void RunReports(const Yard& yard, Run& run) {
  const Inputs one(yard, run, 1), two(yard, run, 2);
  CALL(pbw_run_check, &two.options, nullptr, nullptr);
  CALL(pbw_run_diff, &two.options, nullptr, false, nullptr);
  CALL(pbw_run_raw, &one.options, nullptr);
  CALL(pbw_run_summary, &one.options, nullptr, nullptr);
  auto show = Options<pbw_show_options>();
  show.salvage = true;
  CALL(pbw_run_show, &one.options, &show, nullptr);
  Held<pbw_sizes, pbw_sizes_free> sizes;
  CALL(pbw_run_size, &one.options, nullptr, &sizes);
  CALL(pbw_sizes_write, sizes, nullptr, &run.sink);
}

void GiveReports(const Yard& yard, Run& run) {
  const Inputs one(yard, run, 1), two(yard, run, 2);
  HeldData data;
  CALL(pbw_data_check, &one.options, nullptr, &data);
  NoteData(run, data);
  CALL(pbw_data_diff, &two.options, nullptr, &data);
  NoteData(run, data);
  CALL(pbw_data_summary, &one.options, nullptr, &data);
  NoteData(run, data);
  CALL(pbw_data_size, &one.options, nullptr, 2, &data);
  NoteData(run, data);
}

void ReadBatches(const Yard& yard, Run& run) {
  const Inputs inputs(yard, run, 2);
  HeldQuery query;
  Compile(run, nullptr, "{a: [.features, (.features.feature | keys)]}", &query);
  for (const pbw_query* each : {static_cast<pbw_query*>(query), static_cast<pbw_query*>(nullptr)}) {
    Held<pbw_batches, pbw_batches_free> batches;
    CALL(pbw_batches_open, &inputs.options, each, nullptr, &batches);
    std::string kinds;
    for (size_t count; CALL(pbw_batches_next, batches, &count);) {
      for (const pbw_value* value; (value = pbw_batches_read(batches)) != nullptr;) {
        kinds += std::to_string(value->kind);
        pbw_message_release(value->message);
      }
    }
    run.Note(kinds.c_str());
  }
}

void ReadOtherInputs(const Yard& yard, Run& run) {
  const std::string lines = "{\"shade\": 1}\n{\"shade\": 2}\n";
  const char* const names[] = {"crates.jsonl", ""};
  auto reading = Options<pbw_stream_options>();
  reading.type = yard.crate;
  HeldStream stream;
  HeldMessage message;
  CALL(pbw_stream_open_memory, "\x80\x01\x03", 3, nullptr, nullptr, &reading, &stream);
  CALL(pbw_stream_only, stream, &message);
  const pbw_run_input inputs[] = {{run.Source(lines), nullptr}, {{}, message}};
  auto options = Options<pbw_run_options>();
  options.paths = names;
  options.path_count = 2;
  options.inputs = inputs;
  options.reading = &reading;
  Held<pbw_batches, pbw_batches_free> batches;
  CALL(pbw_batches_open, &options, nullptr, nullptr, &batches);
  const pbw_stream* sample;
  CALL(pbw_batches_sample, batches, &sample);
  HeldQuery query;
  Compile(run, pbw_stream_type(sample), ".shade", &query);
  CALL(pbw_batches_set_query, batches, query);
  for (size_t count; CALL(pbw_batches_next, batches, &count);) {
    while (count--) run.Note(pbw_batches_read(batches)->integer);
  }
}

// ---- Inspecting ----

void Summarise(const Yard& yard, Run& run) {
  for (const char* path : {SAMPLE("mlp_external.onnx"), SAMPLE("clicks_sequence.tfrecord")}) {
    HeldStream stream;
    HeldMessage first;
    Open(yard, run, path, &stream);
    CALL(pbw_stream_next, stream, &first);
    Ask(run, first, pbw_type_summary(pbw_stream_type(stream)), stream);
  }
}

void ReadTensors(const Yard& yard, Run& run) {
  HeldMessage model, graph, weights;
  // Bazel gives tests links, and external data is not followed through one.
  static const std::string path = std::filesystem::canonical(SAMPLE("mlp_external.onnx"));
  OpenOne(yard, run, path.c_str(), &model);
  CALL(pbw_message_show, model, nullptr, &run.sink, nullptr);
  CALL(pbw_message_check_external_data, model, "elsewhere.onnx", nullptr);
  pbw_value value;
  CALL(pbw_message_get, model, "graph", &value);
  *&graph = value.message;
  CALL(pbw_message_get_at, graph, "initializer", 0, &value);
  *&weights = value.message;
  Held<pbw_tensor, pbw_tensor_free> tensor;
  CALL(pbw_tensor_open, weights, &tensor);
  float elements[4];
  size_t count;
  CALL(pbw_tensor_read, tensor, elements, 4, &count);
  run.output.append(reinterpret_cast<char*>(elements), count * sizeof *elements);
}

void ChangeTensors(const Yard& yard, Run& run) {
  HeldMessage model, tensor;
  OpenOne(yard, run, SAMPLE("control_flow.onnx"), &model);
  const pbw_type* type;
  CALL(pbw_schema_find_type, pbw_type_schema(pbw_message_type(model)), "TensorProto", 11, &type);
  const std::vector<float> values(300, 1.5F);
  const uint64_t shape[] = {2, 150};
  CALL(pbw_message_new_tensor, type, PBW_ELEMENT_FLOAT32, shape, 2, values.data(), 1200, nullptr,
       &tensor);
  const std::string file = std::string("\x93NUMPY\1\0\x32\0", 10) +
                           "{'descr':'>i2','fortran_order':True,'shape':(2,1)}\1\2\3\4";
  const pbw_argument array = {"a", file.data(), file.size(), false};
  auto compiling = Options<pbw_query_options>();
  compiling.arrays = &array;
  compiling.array_count = 1;
  const pbw_bytes text = Bytes(R"(
      [stats.mean, (elements | .[7], max, first(.[]), (map(empty) | length))] as $figures
      | elements[1] = 2 | elements |= . | elements = $a | elements = [$figures])");
  HeldQuery query;
  CALL(pbw_query_compile, type, text.data, text.size, &compiling, &query);
  Held<pbw_results, pbw_results_free> results;
  CALL(pbw_results_new, query, &results);
  CALL(pbw_results_start, results, tensor);
  auto printing = Options<pbw_print_options>();
  printing.format = PBW_FORMAT_NPY;
  CALL(pbw_results_print_all, results, &printing, &run.sink);
}

void MoveTensors(const Yard& yard, Run& run) {
  const std::string stem = testing::TempDir() + "/moved" + std::to_string(gettid());
  const std::string path = stem + ".txtpb", data = stem + ".data", moved = stem + ".onnx";
  const std::string name = std::filesystem::path(path).filename();
  // The checksum is that of 1024 zeros.
  std::ofstream(path + ".old") << std::string(1024, '\0');
  std::ofstream(path) << R"(ir_version: 9 opset_import { version: 20 } graph {
      sparse_initializer { dims: 3 values { name: "s" data_type: 1 dims: 1 float_data: nan }
                           indices { data_type: 7 dims: 1 int64_data: 2 } }
      initializer { name: "w" data_type: 1 dims: 256 data_location: EXTERNAL external_data [
        {key: "checksum" value: "60cacbf3d72e1e7834203da608037b1bf83b40e8"},
        {key: "location" value: ")"
                      << name << R"(.old"}] } })";
  Inputs inputs(yard, run, 1);
  inputs.paths[0] = path.c_str();
  inputs.reading.type_name = "onnx.ModelProto";
  inputs.reading.data_root = ".";
  Held<pbw_output, pbw_output_discard> output;
  CALL(pbw_output_open, moved.c_str(), &output);
  inputs.options.output = output;
  auto convert = Options<pbw_convert_job>();
  convert.external_data = data.c_str();
  CALL(pbw_run_convert, &inputs.options, &convert, nullptr);
  CALL(pbw_output_commit, output.Take());

  inputs.paths[0] = moved.c_str();
  inputs.options.output = nullptr;
  convert.external_data = nullptr;
  convert.inline_data = true;
  CALL(pbw_run_convert, &inputs.options, &convert, nullptr);
  auto check = Options<pbw_check_job>();
  check.finite = check.no_rules = true;
  auto report = Options<pbw_run_report>();
  CALL(pbw_run_check, &inputs.options, &check, &report);
  run.Note(report.finding_count);

  HeldMessage model;
  OpenOne(yard, run, moved.c_str(), &model);
  auto saving = Options<pbw_file_writer_options>();
  saving.sink = run.sink;
  saving.inline_data = true;
  Held<pbw_file_writer, pbw_file_writer_discard> writer;
  CALL(pbw_file_writer_open, "whole.onnx", &saving, &writer);
  CALL(pbw_file_writer_write, writer, model);
  CALL(pbw_file_writer_commit, writer.Take());
}

void SummariseTensors(const Yard& yard, Run& run) {
  const std::string bytes = std::string("\x08\x01\x10\x01\x4a\x04\0\0\0\x40", 10);
  Inputs inputs(yard, run, 1);
  const pbw_run_input input = {run.Source(bytes), nullptr};
  inputs.paths[0] = "tensor";
  inputs.options.inputs = &input;
  inputs.reading.type_name = "onnx.TensorProto";
  auto summary = Options<pbw_summary_job>();
  summary.stats = true;
  CALL(pbw_run_summary, &inputs.options, &summary, nullptr);
}

void Diff(const Yard& yard, Run& run) {
  HeldMessage a, b;
  Parse(yard, run, PBW_PARSE_LAZY, &a);
  static constexpr char kOther[] = R"(
    weight: 2.5 counts: [-2, 7] parts { name: "c" } parts { name: "a" weight: 3.75 } 999: 2
    shelves { key: "top" value {} } sealed: "\n\001s" grid { shape: [2, 1] raw: "\0\x3c\0\x42" })";
  CALL(pbw_message_parse_text, yard.crate, kOther, sizeof kOther - 1, nullptr, &b);
  const char* ignored = "..colour";
  auto options = Options<pbw_diff_options>();
  options.ignore = &ignored;
  options.ignore_count = 1;
  uint64_t count;
  for (bool json : {false, true}) {
    options.json = json;
    CALL(pbw_message_diff, a, b, &options, &run.sink, &count);
  }
  HeldStream one, three;
  auto opening = Options<pbw_stream_options>();
  opening.type = yard.crate;
  CALL(pbw_stream_open_memory, yard.binary.data(), yard.binary.size(), nullptr, nullptr, &opening,
       &one);
  OpenSource(yard, run, yard.tfrecord_gzip, &three);
  CALL(pbw_stream_diff, one, three, nullptr, &run.sink, &count);
  run.Note(count);
}

void DiffByKey(const Yard&, Run& run) {
  const std::string lines[] = {"{\"name\": \"a\"}\n{\"name\": \"b\"}\n{\"name\": \"c\"}\n",
                               "{\"name\": \"b\", \"number\": 1}\n{\"name\": \"a\"}\n"};
  HeldSchema schema;
  CALL(pbw_schema_builtin, "google", &schema);
  auto opening = Options<pbw_stream_options>();
  opening.schema = schema;
  opening.type_name = "EnumValueDescriptorProto";
  HeldStream streams[2];
  for (int side = 0; side < 2; side++) {
    CALL(pbw_stream_open_memory, lines[side].data(), lines[side].size(), nullptr, nullptr, &opening,
         &streams[side]);
  }
  const char* keys[] = {"name", "package"};
  auto options = Options<pbw_diff_options>();
  options.keys = keys;
  options.key_count = 2;
  uint64_t count;
  CALL(pbw_stream_diff, streams[0], streams[1], &options, &run.sink, &count);
  run.Note(count);
}

void DiffSummaries(const Yard& yard, Run& run) {
  const pbw_type* grid;
  CALL(pbw_schema_find_type, yard.schema, "Grid", 4, &grid);
  HeldMessage a, b;
  CALL(pbw_message_parse_text, grid, "shape: 0", 8, nullptr, &a);
  CALL(pbw_message_parse_text, grid, "", 0, nullptr, &b);
  auto options = Options<pbw_diff_options>();
  options.summary = true;
  uint64_t count;
  CALL(pbw_message_diff, a, b, &options, &run.sink, &count);
}

void ReadCheckpoint(const Yard& yard, Run& run) {
  Inputs inputs(yard, run, 1);
  inputs.paths[0] = SAMPLE("classifier_savedmodel/variables");
  // Bazel gives the samples as links.
  static const std::string kRoot =
      std::filesystem::canonical(SAMPLE("classifier_savedmodel/saved_model.pb")).parent_path();
  inputs.reading.data_root = kRoot.c_str();
  auto query = Options<pbw_query_job>();
  query.text = Bytes(".name, elements, data_size");
  CALL(pbw_run_query, &inputs.options, &query, nullptr);
  CALL(pbw_run_check, &inputs.options, nullptr, nullptr);
}

void DiffFolders(const Yard& yard, Run& run) {
  HeldStream a;
  HeldStream b;
  Open(yard, run, SAMPLE("classifier_savedmodel"), &a);
  Open(yard, run, SAMPLE("classifier_savedmodel"), &b);
  uint64_t count;
  CALL(pbw_stream_diff, a, b, nullptr, &run.sink, &count);
  run.Note(count);
}

void Measure(const Yard& yard, Run& run) {
  HeldStream stream;
  OpenSource(yard, run, yard.tfrecord_gzip, &stream);
  Held<pbw_sizes, pbw_sizes_free> sizes;
  CALL(pbw_stream_measure, stream, nullptr, &sizes);
  auto options = Options<pbw_sizes_write_options>();
  for (pbw_sizes_form form : {PBW_SIZES_TABLE, PBW_SIZES_JSON, PBW_SIZES_SVG}) {
    options.form = form;
    CALL(pbw_sizes_write, sizes, &options, &run.sink);
  }
}

}  // namespace

Yard::Yard() try {
  Run run;
  auto options = Options<pbw_load_options>();
  options.hints = &kHints;
  options.hint_count = 1;
  CALL(pbw_schema_load, &kProto, 1, &options, &schema);
  CALL(pbw_schema_find_type, schema, "Crate", 5, &crate);
  CALL(pbw_schema_serialize, schema, &run.sink);
  descriptor_set = std::exchange(run.output, "");

  std::stringstream file;
  file << std::ifstream("tests/safety/crate.txtpb").rdbuf();
  text = file.str();
  HeldMessage message;
  CALL(pbw_message_parse_text, crate, text.data(), text.size(), nullptr, &message);
  CALL(pbw_message_write_json, message, nullptr, &run.sink);
  json = std::exchange(run.output, "");
  CALL(pbw_message_serialize, message, nullptr, &run.sink);
  // `inner` comes in two pieces, and the last field is unknown.
  binary = std::exchange(run.output, "") + "\x3a\x02\x30\x01\xb8\x3e\x01";
  WriteRecords(*this, run, PBW_FRAMING_TFRECORD, PBW_COMPRESSION_GZIP);
  tfrecord_gzip = run.output;

  Compile(run, crate, R"jq(
    [find("yard.Crate").name], .shelves, .sealed, .extra, (.grid | elements), .parts[1:],
    [.. | numbers], unknown_fields, byte_size, (.name | test("B"; "i"), gsub("(?<v>[aeiou])"; .v)),
    (.inner | [paths], keys, tojson), (.parts | unique | length))jq",
          &query);
  CALL(pbw_catalog_new, &catalog);
} catch (const Stopped& stop) {
  throw std::runtime_error(std::string(stop.call) + ": " + stop.text);
}

const std::vector<Job>& Jobs() {
  static const std::vector<Job> kJobs = {
      {"LoadSource", LoadSource},
      {"LoadSetWithHints", LoadSetWithHints},
      {"LoadBuiltin", LoadBuiltin},
      {"CompileOptions", CompileOptions},
      {"Describe", Describe},
      {"CompareSchemas", CompareSchemas},
      {"LoadRevisions", LoadRevisions},
      {"GateChanges", GateChanges},
      {"LoadFolder", LoadFolder},
      {"Decompile", Decompile},
      {"UnpackBuiltin", UnpackBuiltin},
      {"ParseText", ParseText},
      {"ParseJson", ParseJson},
      {"Yaml", Yaml},
      {"WriteReadably", WriteReadably},
      {"Revise", Revise},
      {"PrintBytes", Print<PBW_PARSE_CHECKED>},
      {"PrintTree", Print<PBW_PARSE_TREE>},
      {"ReadBytes", Read<PBW_PARSE_LAZY>},
      {"ReadTree", Read<PBW_PARSE_TREE>},
      {"Build", Build},
      {"Override", Override},
      {"Refuse", Refuse},
      {"QueryShared", QueryShared},
      {"QueryValues", QueryValues},
      {"EditBytes", Edit<PBW_PARSE_LAZY>},
      {"EditTree", Edit<PBW_PARSE_TREE>},
      {"WriteStreams", WriteStreams},
      {"ReadSources", ReadSources},
      {"EditStreams", EditStreams},
      {"Rewrap", Rewrap},
      {"ReadCalls", ReadCalls},
      {"Infer", Infer},
      {"InferFromFiles", InferFromFiles},
      {"WriteFile", WriteFile},
      {"SaveFile", SaveFile},
      {"RunQueries", RunQueries},
      {"RunPlans", RunPlans},
      {"RunWriters", RunWriters},
      {"Tabulate", Tabulate},
      {"WriteCsv", WriteCsv},
      {"RunOnSubsets", RunOnSubsets},
      {"SummariseColumns", SummariseColumns},
      {"RunReports", RunReports},
      {"DiffSummaries", DiffSummaries},
      {"ReadCheckpoint", ReadCheckpoint},
      {"GiveReports", GiveReports},
      {"ReadBatches", ReadBatches},
      {"ReadOtherInputs", ReadOtherInputs},
      {"Summarise", Summarise},
      {"ReadTensors", ReadTensors},
      {"ChangeTensors", ChangeTensors},
      {"MoveTensors", MoveTensors},
      {"SummariseTensors", SummariseTensors},
      {"Diff", Diff},
      {"DiffByKey", DiffByKey},
      {"DiffFolders", DiffFolders},
      {"Measure", Measure},
  };
  return kJobs;
}

std::string OutputOf(const Job& job, const Yard& yard) {
  Run run;
  try {
    job.work(yard, run);
  } catch (const Stopped& stop) {
    ADD_FAILURE() << job.name << ": " << stop.call << ": " << pbw_status_name(stop.status) << ": "
                  << stop.text;
  }
  return run.output;
}

}  // namespace pbwtest
