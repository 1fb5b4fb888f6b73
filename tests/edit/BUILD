load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "edit_test",
    srcs = glob(["test_*.py"]),
    data = [
        "kinds.proto",
        "//docs:pages",
    ],
)
