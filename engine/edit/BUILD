load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "edit",
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/format/text",
        "//engine/format/yaml",
        "//engine/lex",
        "//engine/os",
        "//engine/query/machine",
        "//engine/query/plan",
        "//engine/query/results",
        "//engine/records",
        "//engine/revise",
        "//engine/rules",
        "//engine/tensor",
        "//engine/tree",
        "//engine/value",
    ],
)
