load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "results",
    deps = [
        "//engine/message",
        "//engine/query/machine",
        "//engine/value",
    ],
)
