load("//tools/build:tests.bzl", "gtest", "pytest")

pytest(
    name = "tensor_test",
    srcs = glob(["test_*.py"]),
    data = [
        "conftest.py",
        "models.py",
    ],
)

gtest(
    name = "kernels_test",
    srcs = ["kernels_test.cc"],
    tags = ["vectors"],
    deps = ["//engine/tensor"],
)
