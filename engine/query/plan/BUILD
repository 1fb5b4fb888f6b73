load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "plan",
    deps = [
        "//engine/query/builtins",
        "//engine/query/compile",
        "//engine/value",
        "//engine/view",
    ],
)
