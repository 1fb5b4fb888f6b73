load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "message",
    deps = [
        "//engine/base",
        "//engine/format",
        "//engine/format/text",
        "//engine/os",
        "//engine/schema",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
    ],
)
