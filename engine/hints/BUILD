load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "hints",
    deps = [
        "//engine/schema",
        "//engine/tensor",
        "//engine/wire",
    ],
)
