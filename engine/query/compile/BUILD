load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "compile",
    deps = [
        "//engine/base",
        "//engine/lex",
        "//engine/query/builtins",
        "//engine/query/syntax",
        "//engine/value",
    ],
)
