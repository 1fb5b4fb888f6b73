"""The engine's layers. Each is visible only to those after it, so a backward dependency fails."""

load("//tools/build:defs.bzl", "c_library")

# Lowest first. docs/architecture.md gives the job of each.
LAYERS = [
    "os",
    "base",
    "lex",
    "wire",
    "schema",
    "view",
    "tree",
    "format/common",
    "format/json",
    "format/text",
    "format/yaml",
    "format",
    "revise",
    "compiler",
    "source",
    "compat",
    "tensor",
    "hints",
    "inventory",
    "load",
    "infer",
    "message",
    "envelope",
    "records",
    "value",
    "query/builtins",
    "query/syntax",
    "query/compile",
    "query/plan",
    "query/machine",
    "query/results",
    "table",
    "rules",
    "edit",
    "report/common",
    "report/check",
    "report/show",
    "report/summary",
    "report/diff",
    "report/size",
    "run",
    "api",
]

# Above "os", the system's extensions are not declared, so a call of one fails to build.
ISO_C_ONLY = ["-U_GNU_SOURCE"]

def _users_of(layer):
    return "above_" + layer.replace("/", "_")

# buildifier: disable=unnamed-macro
def declare_layers():
    for index, layer in enumerate(LAYERS):
        native.package_group(
            name = _users_of(layer),
            packages = ["//engine/" + higher for higher in LAYERS[index + 1:]] + [
                "//descriptors/...",
                "//tests/...",
            ],
        )

def engine_library(name, visibility = [], **attrs):
    """The C files of a layer's folder."""
    c_library(
        name = name,
        srcs = native.glob(["*.c"]),
        hdrs = native.glob(["*.h"], allow_empty = True),
        copts = [] if name == "os" else ISO_C_ONLY,
        visibility = visibility + ["//engine:" + _users_of(native.package_name().removeprefix("engine/"))],
        **attrs
    )
