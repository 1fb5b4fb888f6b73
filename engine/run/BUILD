load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "run",
    deps = [
        "//engine/base",
        "//engine/edit",
        "//engine/format/common",
        "//engine/message",
        "//engine/os",
        "//engine/query/results",
        "//engine/records",
        "//engine/report/check",
        "//engine/report/diff",
        "//engine/report/show",
        "//engine/report/size",
        "//engine/report/summary",
        "//engine/table",
        "//engine/tensor",
        "//engine/tree",
        "//engine/value",
    ],
)
