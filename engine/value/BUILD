load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "value",
    linkopts = ["-lm"],
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/format/text",
        "//engine/format/yaml",
        "//engine/lex",
        "//engine/os",
        "//engine/schema",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
        "//engine/wire",
    ],
)
