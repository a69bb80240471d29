"""Small helpers for messages."""

from collections.abc import Iterable

CA_ADVICE = "give its authority in pod.caBundle, or outside a cluster with --ca-file"


def listing(names: Iterable[object], most: int = 8) -> str:
    quoted = [repr(name if not isinstance(name, str) or len(name) <= 60 else name[:60] + "…") for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def figure(number: float) -> str:
    """Three decimals for rates, and enough digits for a regression's losses on any other scale."""
    if 0 < abs(number) < 0.001:
        return f"{number:.2g}"
    return f"{number:.3f}" if abs(number) < 1000 else f"{number:,.0f}"
