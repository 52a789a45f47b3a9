"""Fixtures, servers and mocks for the tests and benchmarks."""
