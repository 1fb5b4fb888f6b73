load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "diff",
    deps = [
        "//engine/base",
        "//engine/format/json",
        "//engine/lex",
        "//engine/message",
        "//engine/records",
        "//engine/report/common",
        "//engine/report/summary",
        "//engine/tensor",
        "//engine/view",
    ],
)
