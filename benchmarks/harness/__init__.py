"""What the benchmarks share: inputs, peers, clients and reports. See docs/benchmarks.md."""
