// A model and its external data are put in place together, or not at all.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "pbwalk.h"

namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> Contents(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::directory_iterator(folder))
    files[entry.path().filename()] =
        (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
  return files;
}

TEST(Relocate, TheDataGoesBackIfTheModelCannotBeReplaced) {
  for (const char* data : {"old.bin", "new.bin"}) {
    const fs::path folder = fs::path(testing::TempDir()) / data;
    fs::create_directory(folder);
    const std::string model = folder / "tensor";
    std::ofstream(folder / "old.bin") << "padding" << std::string(2000, 'w');
    std::ofstream(model) << R"(data_type: 2 dims: 2000 data_location: EXTERNAL external_data [
        {key: "location" value: "old.bin"}, {key: "offset" value: "7"}])";
    pbw_stream_options reading = {};
    reading.struct_size = sizeof reading;
    reading.type_name = "onnx.TensorProto";
    const char* path = model.c_str();
    pbw_run_options options = {};
    options.struct_size = sizeof options;
    options.paths = &path;
    options.path_count = 1;
    options.reading = &reading;
    pbw_convert_job job = {};
    job.struct_size = sizeof job;
    job.external_data = data;
    ASSERT_EQ(pbw_output_open(path, &options.output, nullptr), PBW_OK);
    ASSERT_EQ(pbw_run_convert(&options, &job, nullptr, nullptr), PBW_OK);

    std::ofstream(model, std::ios::app) << " name: 'changed meanwhile'";
    const auto before = Contents(folder);
    ASSERT_EQ(before.size(), 2U);
    EXPECT_EQ(pbw_output_commit(options.output, nullptr), PBW_ERROR_STALE);
    EXPECT_EQ(Contents(folder), before);
  }
}

}  // namespace
