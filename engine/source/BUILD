load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "source",
    deps = [
        "//engine/base",
        "//engine/compiler",
        "//engine/lex",
        "//engine/schema",
        "//engine/view",
        "//engine/wire",
    ],
)
