load("@rules_cc//cc:defs.bzl", "cc_library")

# //tools/arm:upb completes it.
cc_library(
    name = "upb",
    srcs = ["libupb.a"],
    hdrs = glob([
        "include/upb/**/*.h",
        "include/upb/**/*.inc",
        "include/google/protobuf/descriptor.upb*.h",
    ]) + ["include/utf8_range.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)
