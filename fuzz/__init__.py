"""Fuzzers for tfwire's readers. `python -m fuzz --help` tells how to run them."""
