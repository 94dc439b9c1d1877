"""Reading settings from environment variables. A wrong one is named."""

import difflib
import os
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")
known: set[str] = set()


def read(name: str, parse: Callable[[str], T], default: T, expected: str) -> T:
    known.add(name)
    value = os.environ.get(name, "").strip()
    try:
        return parse(value) if value else default
    except (ValueError, LookupError, OSError):
        # The value stays out of the message: it may hold a password.
        raise ImproperlyConfigured(f"{name} must be {expected}.") from None


def warn_of_unknown_variables() -> None:
    for name in os.environ:
        if name.startswith("PLOTHOLE_") and name not in known:
            guess = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1, 0.8))
            print(f"{name} is not a setting, and is ignored.{guess}", file=sys.stderr)


def checked(parse: Callable[[str], T], holds: Callable[[T], object]) -> Callable[[str], T]:
    def parse_and_check(value: str) -> T:
        parsed = parse(value)
        if not holds(parsed):
            raise ValueError
        return parsed

    return parse_and_check


def url(*schemes: str) -> Callable[[str], SplitResult | None]:
    return checked(urlsplit, lambda u: u.scheme in schemes and u.hostname and u.port != 0 and u.path in ("", "/"))


def folder(value: str) -> Path:
    return Path(value).expanduser().resolve()


def database(value: str) -> dict[str, Any]:
    config = dict(dj_database_url.parse(value))
    if not str(config["ENGINE"]).endswith(("postgresql", "sqlite3")) or not config["NAME"]:
        raise ValueError
    return config


def create_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"PLOTHOLE_HOME: {home} cannot be made a folder ({error.strerror}).") from None


def stored_secret_key(home: Path) -> str:
    path = home / "secret_key"
    try:
        if not path.exists():
            # Linked into place whole, so that processes which start together all read the same key.
            draft = home / f"secret_key.{os.getpid()}"
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(50))
            with suppress(FileExistsError):
                (os.rename if os.name == "nt" else os.link)(draft, path)
            draft.unlink(missing_ok=True)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"PLOTHOLE_HOME: cannot keep a secret key in {home} ({error.strerror}).") from None
