load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "table",
    deps = [
        "//engine/base",
        "//engine/format/common",
        "//engine/os",
        "//engine/query/compile",
        "//engine/records",
        "//engine/schema",
        "//engine/tree",
        "//engine/value",
        "//engine/view",
        "//engine/wire",
    ],
)
