load("//tools/build:defs.bzl", "c_binary", "c_library")
load(":embed.bzl", "embed_schemas")

filegroup(
    name = "hints_schema",
    srcs = [
        "hints/hints.proto",
        "hints/tensor.proto",
    ],
)

embed_schemas(
    name = "builtin_data",
    # buildifier: disable=unsorted-dict-items
    bundles = {
        "@pbwalk_onnx//:protos": "onnx",
        "@pbwalk_tensorflow//:protos": "tensorflow",
        "hints/checkpoint_tensor.proto": "tensorflow",
        "@pbwalk_upb//:protos": "google",
        ":hints_schema": "pbwalk",
    },
    hints = {
        "hints/google.txtpb": "google",
        "hints/onnx.txtpb": "onnx",
        "hints/onnx_rules.txtpb": "onnx",
        "hints/onnx_summary.txtpb": "onnx",
        "hints/onnx_tensor.txtpb": "onnx",
        "hints/tensorflow.txtpb": "tensorflow",
        "hints/tensorflow_checkpoint.txtpb": "tensorflow",
        "hints/tensorflow_flat.txtpb": "tensorflow",
        "hints/tensorflow_rules.txtpb": "tensorflow",
        "hints/tensorflow_summary.txtpb": "tensorflow",
        "hints/tensorflow_tensor.txtpb": "tensorflow",
    },
    library = ["@pbwalk_googleapis//:protos"],
)

c_library(
    name = "descriptors",
    srcs = [":builtin_data"],
    hdrs = ["builtin.h"],
    visibility = [
        "//engine/load:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = ["//include"],
)

c_binary(
    name = "embed",
    srcs = ["embed.c"],
    deps = [
        "//engine/base",
        "//engine/compiler",
        "//engine/format/text",
        "//engine/schema",
    ],
)

filegroup(
    name = "hints",
    srcs = glob(["hints/*.txtpb"]),
    visibility = ["//tests:__subpackages__"],
)
