load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "summary",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/format/json",
        "//engine/message",
        "//engine/query/results",
        "//engine/records",
        "//engine/schema",
        "//engine/table",
        "//engine/tensor",
        "//engine/value",
        "//engine/view",
    ],
)
