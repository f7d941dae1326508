"""What tests, benchmarks and the demo share. None of it is installed."""
