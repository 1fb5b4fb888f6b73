load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "tensor",
    linkopts = ["-lm"],
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/os",
        "//engine/view",
        "//engine/wire",
        "//tools/deps:libmd",
    ],
)
