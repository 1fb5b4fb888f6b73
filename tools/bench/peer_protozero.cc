// peer_protozero LOOP FILE: a loop written by hand for each query of races.py.
//
// Each decodes only what its question needs, copies no string, and enters a submessage only once
// the cheaper tests have passed. A message is read to its end, since the last value of a field
// wins.
#include <nmmintrin.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "tools/bench/lines.h"

namespace {

using namespace std::string_view_literals;
using Bytes = std::string_view;
using protozero::pbf_reader;

Lines out;

constexpr uint32_t Varint(uint32_t number) { return number << 3; }
constexpr uint32_t Fixed64(uint32_t number) { return number << 3 | 1; }
constexpr uint32_t Delimited(uint32_t number) { return number << 3 | 2; }

pbf_reader Read(Bytes message) { return {message.data(), message.size()}; }

Bytes View(pbf_reader& reader) {
  protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

// Where each of the fields that `Scan` is given goes. Numbers are constants, as in a switch.
template <uint32_t kNumber, typename Value>
struct Slot {
  Value& value;

  bool Take(pbf_reader& reader) {
    if constexpr (std::is_same_v<Value, Bytes>) {
      return reader.tag_and_type() == Delimited(kNumber) && (value = View(reader), true);
    } else if constexpr (std::is_same_v<Value, double>) {
      return reader.tag_and_type() == Fixed64(kNumber) && (value = reader.get_double(), true);
    } else {
      return reader.tag_and_type() == Varint(kNumber) && (value = reader.get_int64(), true);
    }
  }
};

template <uint32_t kNumber, typename Value>
Slot<kNumber, Value> Field(Value& value) {
  return {value};
}

template <typename... Slots>
[[gnu::always_inline]] inline void Scan(Bytes message, Slots... slots) {
  for (pbf_reader reader = Read(message); reader.next();) {
    if (!(slots.Take(reader) || ...)) reader.skip();
  }
}

template <uint32_t kNumber, typename Value = Bytes>
Value Get(Bytes message) {
  Value value{};
  Scan(message, Field<kNumber>(value));
  return value;
}

template <uint32_t kNumber, typename Visit>
void ForEach(Bytes message, Visit visit) {
  pbf_reader reader = Read(message);
  while (reader.next(kNumber, protozero::pbf_wire_type::length_delimited)) visit(View(reader));
}

template <uint32_t kNumber>
Bytes Lookup(Bytes message, Bytes wanted) {
  Bytes found;
  ForEach<kNumber>(message, [&](Bytes entry) {
    Bytes key, value;
    Scan(entry, Field<1>(key), Field<2>(value));
    if (key == wanted) found = value;
  });
  return found;
}

template <typename Visit>
void ForEachDelimited(Bytes file, Visit visit) {
  for (const char *at = file.data(), *end = at + file.size(); at < end;) {
    uint64_t size = protozero::decode_varint(&at, end);
    require(size <= static_cast<size_t>(end - at), "a record's length");
    visit(Bytes(at, size));
    at += size;
  }
}

template <typename Word>
Word Load(const char* at) {
  Word word;
  memcpy(&word, at, sizeof word);
  return word;
}

// The masked CRC-32C of TFRecord follows the bytes that it covers.
bool HasChecksum(const char* at, size_t size) {
  uint64_t wide = UINT32_MAX;
  for (; size >= 8; at += 8, size -= 8) wide = _mm_crc32_u64(wide, Load<uint64_t>(at));
  auto crc = static_cast<uint32_t>(wide);
  for (; size > 0; size--) crc = _mm_crc32_u8(crc, *at++);
  crc = ~crc;
  return (crc >> 15 | crc << 17) + 0xa282ead8 == Load<uint32_t>(at);
}

template <typename Visit>
void ForEachTfRecord(Bytes file, Visit visit) {
  while (!file.empty()) {
    require(file.size() >= 16 && HasChecksum(file.data(), 8), "a record's header");
    auto size = Load<uint64_t>(file.data());
    require(size <= file.size() - 16 && HasChecksum(file.data() + 12, size), "a record");
    visit(Bytes(file.data() + 12, size));
    file.remove_prefix(size + 16);
  }
}

struct Group {
  int64_t count = 0;
  int64_t sum = 0;
  size_t rank = 0;  // In the order of first appearance.
};

using Groups = std::unordered_map<Bytes, Group>;

std::vector<std::pair<Bytes, Group>> ByKey(const Groups& groups) {
  std::vector<std::pair<Bytes, Group>> rows(groups.begin(), groups.end());
  std::sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a.first < b.first; });
  return rows;
}

// ---------------------------------------------------------------------- logs

enum { kTime = 1, kLevel, kService, kHost, kMessage, kTraceId, kUserId, kLatency };
enum { kRequest = 10, kLabels = 12 };
enum { kMethod = 1, kPath, kStatus, kBytes };
enum { kError = 4 };

void Paths(Bytes file) {
  ForEachDelimited(file, [](Bytes log) { out.Print(Get<kPath>(Get<kRequest>(log)), '\n'); });
}

void Failures(Bytes file) {
  ForEachDelimited(file, [](Bytes log) {
    int64_t level = 0;
    Bytes message, request;
    Scan(log, Field<kLevel>(level), Field<kMessage>(message), Field<kRequest>(request));
    if (level == kError && Get<kStatus, int64_t>(request) >= 500) out.Print(message, '\n');
  });
}

void Timeouts(Bytes file) {
  ForEachDelimited(file, [](Bytes log) {
    Bytes message, trace_id, request;
    Scan(log, Field<kMessage>(message), Field<kTraceId>(trace_id), Field<kRequest>(request));
    if (Get<kPath>(request).substr(0, 5) == "/api/" && message.find("timeout") != Bytes::npos)
      out.Print(trace_id, '\n');
  });
}

void SlowRequests(Bytes file) {
  ForEachDelimited(file, [](Bytes log) {
    Bytes service, request;
    int64_t user_id = 0;
    double latency = 0;
    Scan(log, Field<kService>(service), Field<kUserId>(user_id), Field<kLatency>(latency),
         Field<kRequest>(request));
    if (latency <= 500) return;
    out.Print(R"({"service":)"sv, Quoted{service}, R"(,"user_id":)"sv, user_id, R"(,"status":)"sv,
              Get<kStatus, int64_t>(request), R"(,"region":)"sv,
              Quoted{Lookup<kLabels>(log, "region")}, "}\n"sv);
  });
}

void LogTable(Bytes file) {
  ForEachDelimited(file, [](Bytes log) {
    Bytes time, host, request, method;
    int64_t status = 0;
    double latency = 0;
    Scan(log, Field<kTime>(time), Field<kHost>(host), Field<kLatency>(latency),
         Field<kRequest>(request));
    Scan(request, Field<kMethod>(method), Field<kStatus>(status));
    out.Print(Get<1, int64_t>(time), '\t', Cell{host}, '\t', Cell{method}, '\t', status, '\t',
              latency, '\n');
  });
}

void ServiceCounts(Bytes file) {
  Groups groups;
  ForEachDelimited(file, [&](Bytes log) {
    Group& group = groups[Get<kService>(log)];
    if (group.count++ == 0) group.rank = groups.size() - 1;
  });
  std::vector<std::pair<Bytes, int64_t>> rows(groups.size());
  for (auto& [service, group] : groups) rows[group.rank] = {service, group.count};
  char before = '{';
  for (auto& [service, count] : rows)
    out.Print(std::exchange(before, ','), Quoted{service}, ':', count);
  out.Print("}\n"sv);
}

void TotalBytes(Bytes file) {
  int64_t total = 0;
  ForEachDelimited(file, [&](Bytes log) { total += Get<kBytes, int64_t>(Get<kRequest>(log)); });
  out.Print(total, '\n');
}

void ServiceBytes(Bytes file) {
  Groups groups;
  ForEachDelimited(file, [&](Bytes log) {
    Bytes service, request;
    Scan(log, Field<kService>(service), Field<kRequest>(request));
    Group& group = groups[service];
    group.count++;
    group.sum += Get<kBytes, int64_t>(request);
  });
  char before = '[';
  for (auto& [service, group] : ByKey(groups)) {
    out.Print(std::exchange(before, ','), R"({"service":)"sv, Quoted{service}, R"(,"count":)"sv,
              group.count, R"(,"bytes":)"sv, group.sum, '}');
  }
  out.Print("]\n"sv);
}

void Users(Bytes file) {
  std::unordered_set<int64_t> users;
  ForEachDelimited(file, [&](Bytes log) { users.insert(Get<kUserId, int64_t>(log)); });
  out.Print(static_cast<int64_t>(users.size()), '\n');
}

void Slowest(Bytes file) {
  std::vector<std::pair<double, Bytes>> top;  // Slowest first; the earlier of equals first.
  ForEachDelimited(file, [&](Bytes log) {
    Bytes trace_id;
    double latency = 0;
    Scan(log, Field<kTraceId>(trace_id), Field<kLatency>(latency));
    if (top.size() == 10) {
      if (latency <= top.back().first) return;
      top.pop_back();
    }
    auto place =
        std::find_if(top.begin(), top.end(), [&](auto& row) { return row.first < latency; });
    top.emplace(place, latency, trace_id);
  });
  for (auto& [latency, trace_id] : top)
    out.Print(R"({"trace_id":)"sv, Quoted{trace_id}, R"(,"latency_ms":)"sv, latency, "}\n"sv);
}

// ---------------------------------------------------------------------- wide

enum { kWideFields = 60 };

// Fields kStep, 2 * kStep and so on.
template <uint32_t kStep>
std::array<int64_t, kWideFields / kStep> Columns(Bytes record) {
  std::array<int64_t, kWideFields / kStep> values{};
  for (pbf_reader reader = Read(record); reader.next();) {
    uint32_t number = reader.tag();
    if (number % kStep == 0 && number <= kWideFields &&
        reader.wire_type() == protozero::pbf_wire_type::varint) {
      values[number / kStep - 1] = reader.get_int64();
    } else {
      reader.skip();
    }
  }
  return values;
}

void WideTable(Bytes file) {
  ForEachDelimited(file, [](Bytes record) {
    auto values = Columns<5>(record);
    for (int64_t& value : values) out.Print(value, &value == &values.back() ? '\n' : '\t');
  });
}

void WideObjects(Bytes file) {
  std::array<std::string, kWideFields> keys;
  for (int i = 0; i < kWideFields; i++)
    keys[i] = (i ? ",\"f" : "{\"f") + std::to_string(i + 1) + "\":";
  ForEachDelimited(file, [&](Bytes record) {
    auto values = Columns<1>(record);
    for (int i = 0; i < kWideFields; i++) out.Print(Bytes(keys[i]), values[i]);
    out.Print("}\n"sv);
  });
}

void WideSum(Bytes file) {
  int64_t total = 0;
  ForEachDelimited(file, [&](Bytes record) {
    int64_t tested = 0, added = 0;
    Scan(record, Field<9>(tested), Field<42>(added));
    if (tested > 10000) total += added;
  });
  out.Print(total, '\n');
}

// --------------------------------------------------------------------- graph

enum { kModelGraph = 7, kModelTraining = 20, kModelFunctions = 25, kGraphNode = 1 };
enum { kNodeName = 3, kNodeOpType, kNodeAttribute };
enum { kAttributeName = 1, kAttributeGraph = 6, kAttributeGraphs = 11 };

void Convolutions(Bytes model) {
  ForEach<kGraphNode>(Get<kModelGraph>(model), [](Bytes node) {
    Bytes name, op_type;
    Scan(node, Field<kNodeName>(name), Field<kNodeOpType>(op_type));
    if (op_type == "Conv") out.Print(name, '\n');
  });
}

void OperatorCounts(Bytes model) {
  Groups groups;
  ForEach<kGraphNode>(Get<kModelGraph>(model),
                      [&](Bytes node) { groups[Get<kNodeOpType>(node)].count++; });
  char before = '[';
  for (auto& [op_type, group] : ByKey(groups)) {
    out.Print(std::exchange(before, ','), R"({"op":)"sv, Quoted{op_type}, R"(,"count":)"sv,
              group.count, '}');
  }
  out.Print("]\n"sv);
}

void AttributesOfGraph(Bytes graph);

void Attribute(Bytes attribute) {
  Bytes name, graph, last_of_graphs;
  Scan(attribute, Field<kAttributeName>(name), Field<kAttributeGraph>(graph),
       Field<kAttributeGraphs>(last_of_graphs));
  out.Print(name, '\n');
  if (graph.data()) AttributesOfGraph(graph);
  if (last_of_graphs.data()) ForEach<kAttributeGraphs>(attribute, AttributesOfGraph);
}

void AttributesOfNode(Bytes node) { ForEach<kNodeAttribute>(node, Attribute); }

void AttributesOfGraph(Bytes graph) { ForEach<kGraphNode>(graph, AttributesOfNode); }

void AttributeNames(Bytes model) {
  AttributesOfGraph(Get<kModelGraph>(model));
  ForEach<kModelTraining>(model, [](Bytes training) {
    AttributesOfGraph(Get<1>(training));
    AttributesOfGraph(Get<2>(training));
  });
  ForEach<kModelFunctions>(model, [](Bytes function) {
    ForEach<7>(function, AttributesOfNode);
    ForEach<11>(function, Attribute);
  });
}

// ------------------------------------------------------------------ examples

// The packed values of an int64_list.
Bytes Integers(Bytes example, Bytes name) {
  return Get<1>(Get<3>(Lookup<1>(Get<1>(example), name)));
}

void Labels(Bytes file) {
  ForEachTfRecord(file, [](Bytes example) {
    Bytes values = Integers(example, "label");
    const char* at = values.data();
    out.Print(static_cast<int64_t>(protozero::decode_varint(&at, at + values.size())), '\n');
  });
}

void TokenSum(Bytes file) {
  int64_t total = 0;
  ForEachTfRecord(file, [&](Bytes example) {
    Bytes values = Integers(example, "tokens");
    for (const char *at = values.data(), *end = at + values.size(); at < end;)
      total += static_cast<int64_t>(protozero::decode_varint(&at, end));
  });
  out.Print(total, '\n');
}

}  // namespace

int main(int argc, char** argv) {
  const std::unordered_map<Bytes, void (*)(Bytes)> loops = {
      {"paths", Paths},
      {"failures", Failures},
      {"timeouts", Timeouts},
      {"slow_requests", SlowRequests},
      {"log_table", LogTable},
      {"service_counts", ServiceCounts},
      {"total_bytes", TotalBytes},
      {"service_bytes", ServiceBytes},
      {"users", Users},
      {"slowest", Slowest},
      {"wide_table", WideTable},
      {"wide_objects", WideObjects},
      {"wide_sum", WideSum},
      {"convolutions", Convolutions},
      {"operator_counts", OperatorCounts},
      {"attribute_names", AttributeNames},
      {"labels", Labels},
      {"token_sum", TokenSum},
  };
  require(argc == 3 && loops.count(argv[1]), "usage: peer_protozero LOOP FILE");
  size_t size;
  const char* data = map_file(argv[2], &size);
  loops.at(argv[1])({data, size});
  return 0;
}
