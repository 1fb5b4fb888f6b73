load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "size",
    deps = [
        "//engine/base",
        "//engine/message",
        "//engine/records",
        "//engine/report/common",
        "//engine/tree",
        "//engine/view",
    ],
)
