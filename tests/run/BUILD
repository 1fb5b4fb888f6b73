load("//tools/build:tests.bzl", "gtest", "pytest")

gtest(
    name = "run_test",
    size = "medium",
    srcs = ["run_test.cc"],
    tags = ["threads"],
    deps = ["//:libpbwalk"],
)

gtest(
    name = "stop_test",
    size = "medium",
    srcs = ["stop_test.cc"],
    tags = ["threads"],
    deps = ["//:libpbwalk"],
)

gtest(
    name = "relocate_test",
    srcs = ["relocate_test.cc"],
    deps = ["//:libpbwalk"],
)

pytest(
    name = "cli_test",
    srcs = glob(["test_*.py"]),
    data = ["//tests/records:records.py"],
)
