load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "format_test",
    srcs = glob(["*_test.cc"]),
    tags = ["vectors"],
    deps = [
        "//engine/format/json",
        "//engine/format/text",
        "//engine/tree",
        "//tests/support",
    ],
)

pytest(
    name = "convert_test",
    srcs = [
        "test_any.py",
        "test_convert.py",
        "test_json.py",
        "test_text.py",
        "test_yaml.py",
    ],
    data = [
        "conftest.py",
        "formats.proto",
        "//tests/revise:config.proto",
    ],
    tags = ["vectors"],
)

# The same code runs under the sanitizers in the tests above.
pytest(
    name = "onnx_package_test",
    srcs = ["test_onnx_package.py"],
    tags = ["no_sanitizer"],
)
