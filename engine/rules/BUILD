load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "rules",
    deps = [
        "//engine/base",
        "//engine/query/results",
        "//engine/tensor",
        "//engine/value",
        "//engine/view",
    ],
)
