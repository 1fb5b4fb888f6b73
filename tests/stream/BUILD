load("//tools/build:tests.bzl", "gtest", "pytest")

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
