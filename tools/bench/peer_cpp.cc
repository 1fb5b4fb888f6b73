// peer_cpp JOB DESCRIPTOR_SET TYPE FILE: protobuf's C++ runtime, over a mapping, in an arena that
// is never freed. With "generated" for the descriptor set it uses ONNX's generated classes.
#include <string>

#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"
#include "onnx/onnx_pb.h"
#include "tools/bench/mapped.h"

namespace {

namespace proto = google::protobuf;

std::string_view Map(const char* path) {
  size_t size;
  const char* data = map_file(path, &size);
  return {data, size};
}

const proto::Message* Prototype(const std::string& set_path, const char* type) {
  if (set_path == "generated") {
    require(onnx::ModelProto::descriptor() != nullptr, "link");
    return proto::MessageFactory::generated_factory()->GetPrototype(
        proto::DescriptorPool::generated_pool()->FindMessageTypeByName(type));
  }
  proto::FileDescriptorSet set;
  require(set.ParseFromString(Map(set_path.c_str())), "descriptor set");
  auto* pool = new proto::DescriptorPool;
  for (const auto& file : set.file()) require(pool->BuildFile(file) != nullptr, "descriptor");
  return (new proto::DynamicMessageFactory(pool))->GetPrototype(pool->FindMessageTypeByName(type));
}

void ParseTiny() {
  size_t total = 0;
  for (int i = 0; i < kTinyRounds; i++) {
    char block[2048];
    proto::Arena arena(block, sizeof block);
    auto* info = proto::Arena::Create<onnx::ValueInfoProto>(&arena);
    require(info->ParseFromString({TINY_MESSAGE, sizeof TINY_MESSAGE - 1}), "parse");
    total += info->name().size();
  }
  printf("%zu\n", total);
}

void Read(const std::string& job, std::string_view input, proto::Message* message) {
  if (job == "from_json") {
    require(proto::json::JsonStringToMessage(input, message).ok(), "read JSON");
  } else if (job == "from_text") {
    require(proto::TextFormat::ParseFromString(input, message), "read text");
  } else {
    require(message->ParseFromString(input), "parse");
  }
}

void Write(const std::string& job, const proto::Message& message) {
  proto::io::FileOutputStream output(STDOUT_FILENO, 64 << 10);
  if (job == "to_json") {
    std::string json;
    require(proto::json::MessageToJsonString(message, &json).ok(), "write JSON");
    fwrite(json.data(), 1, json.size(), stdout);
  } else if (job == "to_text") {
    require(proto::TextFormat::Print(message, &output), "write text");
  } else if (job == "op_types" || job == "input_names") {
    const auto& graph = static_cast<const onnx::ModelProto&>(message).graph();
    if (job == "op_types") {
      for (const auto& node : graph.node())
        print_line(node.op_type().data(), node.op_type().size());
    } else {
      for (const auto& input : graph.input()) print_line(input.name().data(), input.name().size());
    }
  } else if (job != "decode") {
    proto::io::CodedOutputStream coded(&output);
    coded.SetSerializationDeterministic(true);
    require(message.SerializeToCodedStream(&coded), "serialize");
  }
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 5, "usage: peer_cpp JOB DESCRIPTOR_SET TYPE FILE");
  std::string job = argv[1];
  if (job == "tiny") {
    ParseTiny();
    return 0;
  }
  proto::ArenaOptions options;
  options.max_block_size = 1 << 20;
  proto::Message* message = Prototype(argv[2], argv[3])->New(new proto::Arena(options));
  Read(job, Map(argv[4]), message);
  Write(job, *message);
  fflush(stdout);
  _exit(0);
}
