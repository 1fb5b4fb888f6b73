load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "lex",
    deps = [
        "//engine/base",
    ],
)
