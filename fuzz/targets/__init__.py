"""A module for each kind of input.

`seed(rng)` makes a starting input. `check(data)` raises if tfwire mishandles `data`.
"""
