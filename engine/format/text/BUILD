load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "text",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/lex",
        "//engine/view",
    ],
)
