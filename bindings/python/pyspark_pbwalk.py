"""Spark looks for data sources in the modules whose names start with "pyspark_"."""

import contextlib

# A failure here would also take every other such source from Spark.
with contextlib.suppress(ImportError):
    from pbwalk.spark import DefaultSource as DefaultSource
