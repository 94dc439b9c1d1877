"""One line that tells whether two judges' scores can be compared."""

import hashlib
from importlib.metadata import version


def signature_of(
    *,
    protocol: str,
    model: str,
    template: str,
    threshold: float | None,
    temperature: float | None,
    effort: str,
    calibration: str = "",
) -> str:
    """Two scores compare only if their signatures are equal."""
    parts = {
        "plothole": version("plothole"),
        "protocol": protocol,
        "model": model,
        "prompt": _digest(template),
        "threshold": threshold,
        "temperature": temperature,
        "effort": effort or None,
        "calibration": _digest(calibration) if calibration else None,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
