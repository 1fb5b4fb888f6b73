load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "os",
    deps = [
        "//include",
    ],
)
