load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "tree",
    deps = [
        "//engine/view",
    ],
)
