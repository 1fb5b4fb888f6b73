load("@pbwalk_oracles//:prefix.bzl", ORACLES = "PREFIX")
load("//tools/build:tests.bzl", "gtest", "pytest")

genrule(
    name = "expected",
    testonly = True,
    srcs = [
        "expected.py",
        "@pbwalk_tensorflow//:protos",
    ],
    outs = ["expected.tsv"],
    cmd = "PATH=%s/bin:$$PATH python $(SRCS) >$@" % ORACLES,
)

gtest(
    name = "message_test",
    srcs = [
        "allocation_test.cc",
        "api_test.cc",
        "binding_test.cc",
        "handy.h",
        "property_test.cc",
        "real_types_test.cc",
    ],
    data = [":expected"],
    linkopts = ["-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc"],
    deps = ["//tests/support"],
)

pytest(
    name = "examples_test",
    srcs = ["test_examples.py"],
    data = [
        "//docs:pages",
        "//docs/examples:build_message",
        "//docs/examples:build_message.c",
        "//docs/examples:print_field",
        "//docs/examples:print_field.c",
        "//docs/examples:run_query",
        "//docs/examples:run_query.c",
        "//include:headers",
    ],
)
