load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/build:defs.bzl", "C_OPTIONS", "c_library")

package(default_testonly = True)

config_setting(
    name = "fuzzer",
    define_values = {"fuzzer": "on"},
)

filegroup(
    name = "schema",
    srcs = glob(["schema/*"]),
    visibility = ["//tests/query:__pkg__"],
)

c_library(
    name = "harness",
    srcs = [
        "edit_laws.c",
        "harness.c",
        "message_laws.c",
        "schema_laws.c",
    ] + select({
        ":fuzzer": [],
        "//conditions:default": ["replay.c"],
    }),
    hdrs = [
        "harness.h",
        "laws.h",
    ],
    data = [":schema"],
    linkopts = select({
        ":fuzzer": [
            "-fsanitize=fuzzer",
            "-lstdc++",
        ],
        "//conditions:default": [],
    }),
    deps = ["//:libpbwalk"],
)

# Each target, and the inputs it borrows from elsewhere in the repository.
TARGETS = {
    "descriptor_set": [],
    "embedded": [],
    "framings": ["//tests/data:samples"],
    "hints": ["//descriptors:hints"],
    "infer": [],
    "json": [],
    "npy": [],
    "proto": [],
    "query": [],
    "revise": [],
    "table": [],
    "sstable": [],
    "text": [],
    "wire": [],
    "wrappers": [],
    "yaml": [],
}

# A test that replays the inputs or, with --config=fuzz, a fuzzer.
[
    cc_test(
        name = name,
        size = "small",
        srcs = [name + ".c"],
        args = [package_name() + "/inputs/" + name] + ["$(rootpaths %s)" % it for it in borrowed],
        copts = C_OPTIONS,
        data = glob(["inputs/%s/*" % name]) + borrowed,
        deps = [":harness"],
    )
    for name, borrowed in TARGETS.items()
]
