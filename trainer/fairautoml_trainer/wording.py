"""Small helpers for messages."""

from collections.abc import Iterable


def listing(names: Iterable[object], most: int = 8) -> str:
    quoted = [repr(name if not isinstance(name, str) or len(name) <= 60 else name[:60] + "…") for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def figure(number: float) -> str:
    """Three decimals for rates and losses near them; four significant digits on other scales."""
    return f"{number:.3f}" if number == 0 or 0.001 <= abs(number) < 10 else f"{number:.4g}"
