load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "records",
    deps = [
        "//descriptors/foreign",
        "//engine/base",
        "//engine/envelope",
        "//engine/format",
        "//engine/format/common",
        "//engine/format/yaml",
        "//engine/infer",
        "//engine/load",
        "//engine/message",
        "//engine/os",
        "//engine/schema",
        "//engine/tensor",
        "//engine/tree",
        "//engine/view",
        "//engine/wire",
    ],
)
