load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:defs.bzl", "WARNINGS", "c_library")

exports_files(
    [
        "arena.c",
        "options.h",
    ],
    visibility = ["//tests:__subpackages__"],
)

c_library(
    name = "base",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//engine:above_base"],
    deps = [
        ":charconv",
        "//engine/os",
        "//include",
        "@pbwalk_static//:xxhash",
        "@pbwalk_upb//:upb",
    ],
)

cc_library(
    name = "charconv",
    srcs = [
        "charconv.cc",
        "number.h",
        "port.h",
    ],
    copts = WARNINGS + [
        "-std=c++17",
        "-fno-exceptions",
        "-fvisibility=hidden",
    ],
    linkopts = ["-l:libstdc++.a"],
    deps = ["//engine/os"],
)
