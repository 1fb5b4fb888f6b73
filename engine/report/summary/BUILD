load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "summary",
    deps = [
        "//engine/base",
        "//engine/format/json",
        "//engine/message",
        "//engine/schema",
        "//engine/tensor",
    ],
)
