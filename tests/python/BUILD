load("@pbwalk_dask//:prefix.bzl", DASK = "PREFIX")
load("@pbwalk_freethreading//:prefix.bzl", FREE_THREADED = "PREFIX")
load("//tools/build:tests.bzl", "pytest")

DATA = [
    "conftest.py",
    "//bindings/python:package",
    "//docs:pages",
]

# The interpreter is not built with the sanitizers, so it cannot load an extension that is.
TAGS = ["no_sanitizer"]

pytest(
    name = "python_test",
    srcs = [
        "test_extension.py",
        "test_files.py",
        "test_hints.py",
        "test_messages.py",
        "test_options.py",
        "test_subsets.py",
        "test_tensors.py",
        "test_threads.py",
    ],
    data = DATA,
    tags = TAGS,
)

pytest(
    name = "idioms_test",
    srcs = [
        "test_bridge.py",
        "test_idioms.py",
        "test_memory.py",
    ],
    data = DATA,
    tags = TAGS,
)

pytest(
    name = "sources_test",
    srcs = [
        "test_reports.py",
        "test_sources.py",
    ],
    data = DATA,
    tags = TAGS,
)

pytest(
    name = "system_test",
    srcs = [
        "test_interrupts.py",
        "test_pipes.py",
        "test_processes.py",
    ],
    data = DATA,
    env = {"FREE_THREADED": FREE_THREADED + "/bin/python"},
    tags = TAGS,
)

pytest(
    name = "dask_test",
    srcs = ["test_dask.py"],
    data = DATA,
    prefix = DASK,
    tags = TAGS,
)
