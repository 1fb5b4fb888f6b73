load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "machine",
    deps = [
        "//engine/os",
        "//engine/query/builtins",
        "//engine/query/compile",
        "//engine/query/plan",
        "//engine/records",
        "//engine/value",
    ],
)
