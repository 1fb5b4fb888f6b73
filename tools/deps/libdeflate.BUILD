load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "libdeflate",
    srcs = ["libdeflate.a"],
    hdrs = ["include/libdeflate.h"],
    includes = ["include"],
)

filegroup(
    name = "licenses",
    srcs = glob(["licenses/**"]),
)
