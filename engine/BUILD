# The layers, lowest first. A layer is visible only to those after it, so a
# backward dependency fails to build.
LAYERS = [
    "base",
    "lex",
    "wire",
    "schema",
    "view",
    "tree",
    "format",
    "compiler",
    "tensor",
    "hints",
    "stream",
    "query",
    "edit",
    "inspect",
    "api",
]

[
    package_group(
        name = "above_" + layer,
        packages = ["//engine/" + higher for higher in LAYERS[index + 1:]] + [
            "//descriptors/...",
            "//tests/...",
        ],
    )
    for index, layer in enumerate(LAYERS)
]
