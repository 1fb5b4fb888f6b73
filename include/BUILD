load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "include",
    hdrs = glob(["**/*.h"]),
    includes = ["."],
    visibility = ["//:__subpackages__"],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//:__subpackages__"],
)
