load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "load",
    deps = [
        "//descriptors",
        "//engine/base",
        "//engine/compiler",
        "//engine/format/common",
        "//engine/hints",
        "//engine/inventory",
        "//engine/lex",
        "//engine/os",
        "//engine/schema",
        "//engine/source",
        "//engine/wire",
    ],
)
