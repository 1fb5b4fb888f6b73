load("//tools/build:tests.bzl", "gtest", "pytest")

exports_files(["records.py"])

gtest(
    name = "stream_test",
    srcs = ["stream_test.cc"],
    linkopts = ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc"],
    tags = [
        "threads",
        "vectors",
    ],
    deps = ["//:libpbwalk"],
)

gtest(
    name = "take_test",
    srcs = ["take_test.cc"],
    deps = [
        "//:libpbwalk",
        "//engine/envelope",
    ],
)

pytest(
    name = "cli_test",
    srcs = glob(["test_*.py"]),
    data = ["records.py"],
)
