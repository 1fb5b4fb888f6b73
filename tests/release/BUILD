load("//tools/build:tests.bzl", "pytest")

# test_downstream.py runs Bazel itself, so it is not a target.
pytest(
    name = "release_test",
    srcs = ["test_release.py"],
    data = [
        "count_nodes.c",
        "neighbour.cc",
        "old_program.c",
        "v1.0/pbwalk.h",
        "//engine/base:options.h",
        "//tools/release",
        "//tools/release:abi.py",
        "//tools/release:abi.txt",
    ],
    tags = ["no_sanitizer"],
)
