load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "compiler",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/view",
        "//engine/wire",
    ],
)
