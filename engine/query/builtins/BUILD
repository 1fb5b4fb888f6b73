load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "builtins",
    deps = [
        "//engine/base",
        "//engine/envelope",
        "//engine/format/common",
        "//engine/lex",
        "//engine/tensor",
        "//engine/value",
        "//tools/deps:pcre2",
    ],
)
