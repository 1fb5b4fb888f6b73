load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "envelope",
    deps = [
        "//engine/base",
        "//engine/os",
        "//engine/wire",
        "@pbwalk_static//:zlib",
    ],
)
