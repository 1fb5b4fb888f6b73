workspace(name = "pbwalk")

load("//tests/conformance:suite.bzl", "conformance_suite")
load("//tools/arm:repositories.bzl", "arm_dependencies")
load("//tools/deps:repositories.bzl", "conda_repository", "debian_repository", "native_rules_python", "pbwalk_dependencies")

native_rules_python(name = "rules_python")

pbwalk_dependencies()

arm_dependencies()

# For tests and benchmarks only.

conda_repository(
    name = "gtest",
    links = {"include": "include"},
)

conda_repository(
    name = "oracles",
    links = {"include": "include"},
)

conformance_suite(name = "pbwalk_conformance")

debian_repository(
    name = "protozero",
    links = {"include": "usr/include"},
    packages = ["libprotozero-dev"],
)

# For the bindings and their tests.

conda_repository(
    name = "python",
    links = {"include": "include/python3.11"},
)

conda_repository(
    name = "lua",
    links = {
        "include/" + header: "include/" + header
        for header in [
            "lauxlib.h",
            "lua.h",
            "luaconf.h",
        ]
    },
)

conda_repository(
    name = "node",
    links = {
        "include/" + header: "include/node/" + header
        for header in [
            "js_native_api.h",
            "js_native_api_types.h",
            "node_api.h",
            "node_api_types.h",
        ]
    },
)

conda_repository(name = "arrow")

conda_repository(name = "dask")

conda_repository(name = "freethreading")
