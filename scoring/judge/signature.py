"""One line that tells whether two judges' scores can be compared."""

import hashlib
from importlib.metadata import version


def signature_of(
    *, protocol: str, model: str, template: str, threshold: float | None, temperature: float | None, effort: str
) -> str:
    """Two scores compare only if their signatures are equal."""
    parts = {
        "plothole": version("plothole"),
        "protocol": protocol,
        "model": model,
        "prompt": hashlib.sha256(template.encode()).hexdigest()[:8],
        "threshold": threshold,
        "temperature": temperature,
        "effort": effort or None,
    }
    return "|".join(f"{name}:{value}" for name, value in parts.items() if value is not None)
