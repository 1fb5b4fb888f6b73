load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "check",
    deps = [
        "//engine/base",
        "//engine/records",
        "//engine/rules",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
    ],
)
