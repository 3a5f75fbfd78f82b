"""Benchmarks and simulations. Each module with a `run()` yields rows of a table; `make bench ONLY=name` picks some."""
