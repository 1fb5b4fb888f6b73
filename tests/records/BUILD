load("//tools/build:tests.bzl", "gtest", "pytest")

exports_files(["records.py"])

gtest(
    name = "stream_test",
    srcs = ["stream_test.cc"],
    linkopts = ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc"],
    deps = ["//:libpbwalk"],
)

pytest(
    name = "cli_test",
    srcs = glob(["test_*.py"]),
    data = ["records.py"],
)
