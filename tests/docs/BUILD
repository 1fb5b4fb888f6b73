load("//tools/build:tests.bzl", "pytest")

pytest(
    name = "docs_test",
    srcs = ["test_docs.py"],
    data = [
        "//:README.md",
        "//docs:pages",
    ],
)
