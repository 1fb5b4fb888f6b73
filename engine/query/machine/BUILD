load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "machine",
    deps = [
        "//engine/base",
        "//engine/query/builtins",
        "//engine/query/compile",
        "//engine/query/plan",
        "//engine/records",
        "//engine/value",
    ],
)
