"""tfwire's benchmarks. `python -m benches` prints the table of ratios."""
