load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "show",
    deps = [
        "//engine/format/common",
        "//engine/message",
        "//engine/report/common",
        "//engine/view",
    ],
)
