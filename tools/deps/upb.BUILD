load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "upb",
    srcs = ["libupb.a"],
    hdrs = glob([
        "include/upb/**/*.h",
        "include/upb/**/*.inc",
        "include/google/protobuf/descriptor.upb*.h",
    ]) + ["include/utf8_range.h"],
    includes = ["include"],
    deps = ["@pbwalk_static//:utf8_range"],
)

filegroup(
    name = "protos",
    srcs = glob(["include/google/protobuf/**/*.proto"]),
)
