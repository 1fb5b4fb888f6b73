load("@rules_cc//cc:defs.bzl", "cc_library")

# //tools/arm:upb mends and completes it.
exports_files(["libupb.a"])

cc_library(
    name = "headers",
    hdrs = glob([
        "include/upb/**/*.h",
        "include/upb/**/*.inc",
        "include/google/protobuf/descriptor.upb*.h",
    ]) + ["include/utf8_range.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)
