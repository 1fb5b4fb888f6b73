load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "inventory",
    deps = [
        "//engine/base",
        "//engine/compiler",
        "//engine/lex",
        "//engine/os",
        "//engine/wire",
        "@pbwalk_static//:zlib",
        "@pbwalk_yaml//:yaml",
    ],
)
