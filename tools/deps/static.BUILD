load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "utf8_range",
    srcs = ["lib/libutf8_range.a"],
)

cc_library(
    name = "pcre2",
    srcs = ["lib/libpcre2-8.a"],
    hdrs = ["include/pcre2.h"],
    defines = ["PCRE2_CODE_UNIT_WIDTH=8"],
    includes = ["include"],
)

cc_library(
    name = "xxhash",
    srcs = ["lib/libxxhash.a"],
    hdrs = ["include/xxhash.h"],
    includes = ["include"],
)

cc_library(
    name = "zlib",
    srcs = ["lib/libz.a"],
    hdrs = [
        "include/zconf.h",
        "include/zlib.h",
    ],
    includes = ["include"],
)

cc_library(
    name = "zstd",
    srcs = ["lib/libzstd.a"],
    hdrs = [
        "include/zstd.h",
        "include/zstd_errors.h",
    ],
    includes = ["include"],
)
