load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "libdeflate",
    srcs = ["lib/libdeflate.a"],
    hdrs = ["include/libdeflate.h"],
    includes = ["include"],
)

cc_library(
    name = "libmd",
    srcs = ["lib/libmd.a"],
    hdrs = ["include/sha1.h"],
    includes = ["include"],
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
    name = "yaml",
    srcs = ["lib/libyaml.a"],
    hdrs = ["include/yaml.h"],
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

cc_library(
    name = "gtest_main",
    testonly = True,
    srcs = [
        # do not sort
        "lib/libgmock_main.a",
        "lib/libgmock.a",
        "lib/libgtest.a",
    ],
    hdrs = glob([
        "include/gmock/**",
        "include/gtest/**",
    ]),
    includes = ["include"],
    linkopts = ["-l:libstdc++.so.6"],
)
