load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "inventory",
    deps = [
        # do not sort
        "//engine/base",
        "//engine/compiler",
        "//engine/lex",
        "//engine/os",
        "//engine/wire",
        "//tools/deps:zlib",
        "//tools/deps:yaml",
    ],
)
