load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "common",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/os",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
