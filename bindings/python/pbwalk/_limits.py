"""Bounds on what untrusted input may cost."""

from typing import NamedTuple


class Limits(NamedTuple):
    """As pbw_limits in the C API. A limit left 0 takes its default."""

    max_depth: int = 0
    max_memory: int = 0
    max_record_size: int = 0
    max_expansion: int = 0
    max_elements: int = 0
    max_steps: int = 0
