load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "infer",
    deps = [
        "//engine/base",
        "//engine/compiler",
        "//engine/format/text",
        "//engine/lex",
        "//engine/load",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
