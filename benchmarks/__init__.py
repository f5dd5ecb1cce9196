"""The benchmark suites, and the workloads that they share."""
