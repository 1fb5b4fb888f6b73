load("//engine:layers.bzl", "engine_library")

engine_library(
    name = "api",
    visibility = ["//:__pkg__"],
    deps = [
        "//engine/compat",  # Has public calls of its own.
        "//engine/edit",  # Has public calls of its own.
        "//engine/format/json",
        "//engine/lex",
        "//engine/load",  # Has public calls of its own.
        "//engine/message",
        "//engine/query/results",  # Has public calls of its own.
        "//engine/report/check",  # Has public calls of its own.
        "//engine/report/diff",  # Has public calls of its own.
        "//engine/report/show",  # Has public calls of its own.
        "//engine/report/size",  # Has public calls of its own.
        "//engine/report/summary",  # Has public calls of its own.
        "//engine/run",  # Has public calls of its own.
        "//engine/source",
        "//engine/tensor",
    ],
)
