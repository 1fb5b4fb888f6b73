load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "libmd",
    srcs = ["libmd.a"],
    hdrs = ["include/sha1.h"],
    includes = ["include"],
)

filegroup(
    name = "licenses",
    srcs = glob(["licenses/**"]),
)
