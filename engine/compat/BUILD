load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "compat",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/schema",
        "//engine/source",
    ],
)
