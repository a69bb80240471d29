"""Measurements of the product. docs/benchmarks.md has the commands and the current figures."""
