"""A seeded generator of synthetic logs, for the demo, the tests and the benchmarks."""
