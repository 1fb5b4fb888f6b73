load(":layers.bzl", "declare_layers")

declare_layers()
