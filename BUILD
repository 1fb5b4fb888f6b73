load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:defs.bzl", "c_binary")

package(default_visibility = ["//visibility:public"])

exports_files(["README.md"])

# The library, for `#include <pbwalk.h>`.
cc_library(
    name = "libpbwalk",
    deps = [
        "//engine/api",
        "//include",
    ],
)

# Linked statically, so that it runs wherever it is copied and starts sooner.
c_binary(
    name = "pbwalk",
    linkopts = select({
        "//tools/build:sanitizer": [],
        "//conditions:default": ["-static-pie"],
    }),
    deps = ["//tools/cli"],
)
