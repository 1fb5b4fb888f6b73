load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "load_test",
    srcs = ["load_test.cc"],
    deps = ["//tests/support"],
)

pytest(
    name = "compiler_test",
    srcs = glob(["test_*.py"]),
    data = [
        "compare.py",
        "generator.py",
        "rules.txt",
    ] + glob(["invalid/*"]),
)
