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
        "@pbwalk_libdeflate//:libdeflate",
        "@pbwalk_static//:zlib",
        "@pbwalk_static//:zstd",
    ],
)
