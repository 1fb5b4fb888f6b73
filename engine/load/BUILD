load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "load",
    deps = [
        "//descriptors",
        "//engine/base",
        "//engine/compiler",
        "//engine/format/common",
        "//engine/hints",
        "//engine/lex",
        "//engine/schema",
        "//engine/wire",
    ],
)
