load("//tools/build:tests.bzl", "pytest")

exports_files([
    "compare.py",
    "generator.py",
])

pytest(
    name = "compiler_test",
    srcs = glob(["test_*.py"]),
    data = [
        "compare.py",
        "generator.py",
        "rules.txt",
    ] + glob(["invalid/*"]),
)
