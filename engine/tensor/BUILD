load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "tensor",
    deps = [
        "//engine/base",
        "//engine/os",
        "//engine/view",
    ],
)
