load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools/build:defs.bzl", "c_library")
load("//tools/build:tests.bzl", "TEST_OPTIONS", "gtest", "pytest")

YARD = [
    "crate.txtpb",
    "yard.hints",
    "yard.proto",
] + glob([
    "repository/**",
    "revisions/**",
])

cc_library(
    name = "jobs",
    testonly = True,
    srcs = ["jobs.cc"],
    hdrs = [
        "jobs.h",
        "run.h",
    ],
    copts = TEST_OPTIONS,
    data = YARD + ["//tests/data:samples"],
    deps = [
        "//:libpbwalk",
        "//tools/deps:gtest_main",
    ],
)

c_library(
    name = "exact_arena",
    testonly = True,
    srcs = ["exact_arena.c"],
    textual_hdrs = ["//engine/base:arena.c"],
    deps = ["//engine/base"],
    alwayslink = True,
)

gtest(
    name = "faults_test",
    size = "medium",
    srcs = ["faults_test.cc"],
    env = select({
        "//tools/arm:aarch64": {"PBWALK_MOST_FAULTS": "200"},
        "//tools/build:sanitizer": {"PBWALK_MOST_FAULTS": "200"},
        "//conditions:default": {},
    }),
    linkopts = [
        "-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=read,--wrap=write",
        "-Wl,--wrap=strdup,--wrap=__strdup",
        "-Wl,--wrap=upb_DefPool_New,--wrap=upb_DefPool_AddFile",
    ],
    shard_count = 2,
    deps = [
        ":exact_arena",
        ":jobs",
        "//tools/deps:upb",
    ],
)

gtest(
    name = "conditions_test",
    srcs = ["conditions_test.cc"],
    tags = ["threads"],
    deps = [
        ":jobs",
        "//tests/support",
    ],
)

pytest(
    name = "jobs_flag_test",
    srcs = ["test_jobs_flag.py"],
    tags = ["threads"],
)

pytest(
    name = "saved_files_test",
    srcs = ["test_saved_files.py"],
    data = YARD,
)

pytest(
    name = "limits_test",
    srcs = [
        "test_growth.py",
        "test_nesting.py",
        "test_sizes.py",
    ],
    data = YARD + [
        "capped.py",
        "//tests/records:records.py",
    ],
)
