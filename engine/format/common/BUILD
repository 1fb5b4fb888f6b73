load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "common",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
