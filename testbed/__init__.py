"""Real servers on loopback, and manifests for them, which the tests and the benchmarks share."""
