"""Watches, the queue, and carrying out plans. It knows no kind: each is a `Controller` that it is given."""
