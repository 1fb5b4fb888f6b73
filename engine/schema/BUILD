load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "schema",
    deps = [
        "//engine/base",
        "//engine/wire",
    ],
)
