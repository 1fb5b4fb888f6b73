load("@rules_cc//cc:defs.bzl", "cc_library")
load("//engine:layers.bzl", "engine_library")
load("//tools/build:defs.bzl", "WARNINGS")

exports_files(
    [
        "arena.c",
        "options.h",
    ],
    visibility = ["//tests:__subpackages__"],
)

engine_library(
    name = "base",
    deps = [
        # do not sort
        "//engine/base:charconv",  # In C++.
        "//engine/os",
        "//include",
        "//tools/deps:xxhash",
        "//tools/deps:upb",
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
