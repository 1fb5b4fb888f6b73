load("//tools/build:tests.bzl", "pytest")

exports_files(["config.proto"])

pytest(
    name = "revise_test",
    srcs = glob(["test_*.py"]),
    data = [
        "config.proto",
        "scribe.py",
    ],
    tags = ["vectors"],
)
