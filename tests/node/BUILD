load("@pbwalk_node//:prefix.bzl", NODE = "PREFIX")
load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "node_test",
    srcs = ["test_node.py"],
    data = glob(["*.mjs"]) + [
        "all.proto",
        "//bindings/node:package",
        "//docs:pages",
    ],
    env = {"NODE_PREFIX": NODE},
    # Node is not built with the sanitizers, so it cannot load an addon that is.
    tags = ["no_sanitizer"],
)
