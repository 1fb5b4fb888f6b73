filegroup(
    name = "protos",
    srcs = [
        "onnx/onnx-data.proto",
        "onnx/onnx-ml.proto",
        "onnx/onnx-operators-ml.proto",
    ],
    visibility = ["//visibility:public"],
)
