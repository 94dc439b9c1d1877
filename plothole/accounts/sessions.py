"""Django's database sessions and its user lookup, with the two queries that every request makes in plain SQL."""

import json
from functools import lru_cache
from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from plothole.accounts.models import User
from summarization.database import select


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        key = self.session_key or ""
        found = select((Session,), "FROM django_session WHERE session_key = %s", key) if key.isalnum() else []
        if found and found[0].expire_date > timezone.now():
            return json.loads(_verified(found[0].session_data))
        self._session_key = None
        return {}


@lru_cache(maxsize=4096)
def _verified(signed: str) -> str:
    """The same text has the same signature, so it is checked once. As JSON, so that each request gets its own copy."""
    return json.dumps(SessionStore().decode(signed))


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        found = select((User,), "FROM accounts_user WHERE id = %s AND is_active", user_id)
        return found[0] if found else None
