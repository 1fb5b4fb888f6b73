load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "wire",
    deps = [
        "//engine/base",
    ],
)
