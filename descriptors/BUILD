load("//tools/build:defs.bzl", "c_binary", "c_library")
load(":embed.bzl", "embed_schemas")

embed_schemas(
    name = "builtin_data",
    bundles = {
        "@pbwalk_onnx//:protos": "onnx",
        "@pbwalk_tensorflow//:protos": "tensorflow",
        "@pbwalk_upb//:protos": "google",
    },
)

c_library(
    name = "descriptors",
    srcs = [":builtin_data"],
    hdrs = ["builtin.h"],
    visibility = [
        "//engine/api:__pkg__",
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
    ],
)
