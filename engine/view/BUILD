load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "view",
    deps = [
        "//engine/base",
        "//engine/schema",
        "//engine/wire",
    ],
)
