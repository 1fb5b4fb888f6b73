filegroup(
    name = "protos",
    srcs = glob([
        "tensorflow/core/example/*.proto",
        "tensorflow/core/framework/*.proto",
        "tensorflow/core/protobuf/*.proto",
        "tensorflow/core/util/*.proto",
    ]) + [
        "xla/tsl/protobuf/bfc_memory_map.proto",
        "xla/tsl/protobuf/coordination_config.proto",
        "xla/tsl/protobuf/error_codes.proto",
        "xla/tsl/protobuf/histogram.proto",
        "xla/tsl/protobuf/rpc_options.proto",
        "xla/tsl/protobuf/status.proto",
        "xla/tsl/protobuf/test_log.proto",
    ],
    visibility = ["//visibility:public"],
)
