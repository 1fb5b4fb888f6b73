load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "common",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/tensor",
        "//engine/view",
    ],
)
