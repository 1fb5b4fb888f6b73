load("@pbwalk_arrow//:prefix.bzl", ARROW = "PREFIX")
load("//tools/build:tests.bzl", "pytest")

# The interpreter is not built with the sanitizers, so it cannot load an extension that is.
pytest(
    name = "arrow_test",
    srcs = [
        "test_flat.py",
        "test_tables.py",
        "test_values.py",
        "test_writing.py",
    ],
    data = [
        "conftest.py",
        "shop.proto",
        "//bindings/python:package",
    ],
    prefix = ARROW,
    tags = ["no_sanitizer"],
)

pytest(
    name = "csv_test",
    srcs = ["test_csv.py"],
    data = ["shop.proto"],
    tags = ["threads"],
)
