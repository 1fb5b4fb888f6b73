load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "machine",
    deps = [
        "//engine/query/builtins",
        "//engine/query/compile",
        "//engine/value",
    ],
)
