load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "yaml",
    srcs = ["lib/libyaml.a"],
    hdrs = ["include/yaml.h"],
    includes = ["include"],
    visibility = ["//visibility:public"],
)
