load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "yaml",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/lex",
        "//engine/schema",
        "//engine/view",
        "//tools/deps:yaml",
    ],
)
