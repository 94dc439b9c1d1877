"""Django's database sessions and its user lookup, with the two queries that every request makes in plain SQL."""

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
        session = select(Session, "SELECT * FROM django_session WHERE session_key = %s", key) if key.isalnum() else None
        if session and session.expire_date > timezone.now():
            return self.decode(session.session_data)
        self._session_key = None
        return {}


class Backend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return select(User, "SELECT * FROM accounts_user WHERE id = %s AND is_active", user_id)
