"""The paper's method. Algorithm 1 is in loop.py, 2 and 3 in strategies/adaptive.py, Equations 3 to 5 in costs.py."""
