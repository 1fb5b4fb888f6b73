load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "format",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/format/text",
        "//engine/format/yaml",
        "//engine/view",
    ],
)
