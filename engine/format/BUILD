load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "format",
    deps = [
        "//engine/format/text",
        "//engine/view",
    ],
)
