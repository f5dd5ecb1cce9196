"""What the gate compares: two sides, and the cases of their suites."""
