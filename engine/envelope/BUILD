load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "envelope",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/lex",
        "//engine/os",
        "//engine/schema",
        "//engine/wire",
        "//tools/deps:libdeflate",
        "//tools/deps:zlib",
        "//tools/deps:zstd",
    ],
)
