load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "syntax",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/value",
    ],
)
