"""Training that watches the held-out rows: it moves the constraints' multipliers by them, and stops by them."""
