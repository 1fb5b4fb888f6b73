load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "revise",
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/format/text",
        "//engine/format/yaml",
        "//engine/lex",
        "//engine/tree",
        "//engine/view",
    ],
)
