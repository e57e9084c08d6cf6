"""Benchmarks that time passtime beside its peers. `make bench` runs them."""
