"""Every variable read here is described in docs/deploying.md."""

import gc
import os
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from platformdirs import user_data_path

from plothole import environment as env

# Results and imports build long lists of small objects, which at the default the collector would walk again and again.
gc.set_threshold(50_000)
# NumPy's matrices are small here. On a busy machine, its threads would mostly wait for each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

PACKAGE = Path(__file__).resolve().parent
# A wheel holds templates and static files inside the package; a checkout holds them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

HOME = env.read("PLOTHOLE_HOME", env.folder, user_data_path("plothole", appauthor=False), "a folder")
env.create_home(HOME)
SECRET_KEY = env.read(
    "PLOTHOLE_SECRET_KEY", env.checked(str, lambda key: len(key) >= 50), "", "at least 50 characters long"
) or env.stored_secret_key(HOME)
DEBUG = False

INSTALLED_APPS = [
    "plothole",
    "plothole.accounts",
    "plothole.exchange",
    "scoring",
    "annotation",
    "summarization",
    "django_htmx",
    "django_tasks",
    "django_tasks_db",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "plothole.middleware.GZipStaticMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "plothole.middleware.SiteMiddleware",
    "plothole.outages.OutageMiddleware",
    "plothole.outages.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "plothole.outages.LoginRequiredMiddleware",
    "plothole.accounts.repeats.RepeatMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
ROOT_URLCONF = "plothole.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.l10n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "annotation.templatetags.prose",
                "scoring.templatetags.summaries",
                "plothole.templatetags.navigation",
                "plothole.templatetags.pages",
            ],
        },
    }
]
FORM_RENDERER = "plothole.forms.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
USE_I18N = True
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어")]  # each in its own words
LOCALE_PATHS = [PACKAGE / "locale"]
LANGUAGE_COOKIE_NAME = "plothole_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"
TIME_ZONE = env.read("PLOTHOLE_TIME_ZONE", lambda name: ZoneInfo(name).key, "UTC", "a zone such as Europe/Paris")

# Database

_database: dict[str, Any] = env.read(
    "DATABASE_URL",
    env.database,
    {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "plothole.sqlite3"},
    "like postgresql://user:password@host/name",
)
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # A transaction that starts as a reader cannot wait for the write lock; it fails at once.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL, because NORMAL can lose acknowledged saves in a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    _database["OPTIONS"] = {"connect_timeout": 10} | _database.get("OPTIONS", {})
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Serving

PUBLIC_URL = env.read("PLOTHOLE_URL", env.url("http", "https"), None, "an address like https://plothole.example.org")
TRUSTED_PROXY = env.read(
    "PLOTHOLE_TRUSTED_PROXY", lambda a: a if a == "*" else str(ip_address(a)), "", "an IP address, or *"
)
THREADS = env.read("PLOTHOLE_THREADS", env.checked(int, lambda n: 1 <= n <= 200), 8, "a number from 1 to 200")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(PUBLIC_URL.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{PUBLIC_URL.scheme}://{PUBLIC_URL.netloc}"]
    if PUBLIC_URL.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
        # HSTS covers this host alone: with subdomains and preloading it could lock other people's sites for a year.
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Cookies ignore ports, so Django's default names would clash with any other Django app on this host.
SESSION_COOKIE_NAME = "plothole_session"
CSRF_COOKIE_NAME = "plothole_csrf"
CSRF_FAILURE_VIEW = "plothole.views.csrf_failure"
SESSION_COOKIE_AGE = 30 * 24 * 3600
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

# People

AUTH_USER_MODEL = "accounts.User"
ROWS_OF_OWN_STUDIES = "scoring.access.rows_of_own_studies"  # named here, as the library knows no study
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"]  # sessions store this path
SESSION_ENGINE = "django.contrib.sessions.backends.db"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "plothole.accounts.links.EndLinkOnNewPassword"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"

MAIL_URL = env.read(
    "PLOTHOLE_MAIL_URL", env.url("smtp", "smtp+tls", "smtps"), None, "like smtp+tls://user:password@host:587"
)
DEFAULT_FROM_EMAIL = env.read(
    "PLOTHOLE_MAIL_FROM",
    env.checked(str, lambda a: "@" in a),
    f"plothole@{ALLOWED_HOSTS[-1] if PUBLIC_URL else 'localhost'}",
    "a mail address",
)
if MAIL_URL:
    EMAIL_HOST = MAIL_URL.hostname
    EMAIL_PORT = MAIL_URL.port or {"smtp": 25, "smtp+tls": 587, "smtps": 465}[MAIL_URL.scheme]
    EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(MAIL_URL.username or ""), unquote(MAIL_URL.password or "")
    EMAIL_USE_TLS, EMAIL_USE_SSL = MAIL_URL.scheme == "smtp+tls", MAIL_URL.scheme == "smtps"
    EMAIL_TIMEOUT = 10

# Runs

TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
RUN_JOBS = {
    "summarize": "summarization.summarizing.SummarizeJob",
    "judge": "scoring.judge.running.JudgeJob",
    "coverage": "scoring.coverage.running.CoverageJob",
    "revise": "scoring.revision.running.ReviseJob",
}
TOKENIZER_DIR: Path | None = env.read("PLOTHOLE_TOKENIZER_DIR", env.checked(env.folder, Path.is_dir), None, "a folder")
MODEL_TIMEOUT = env.read(
    "PLOTHOLE_MODEL_TIMEOUT", env.checked(float, lambda s: 0 < s <= 86_400), 600.0, "a number of seconds"
)
LEASE_SECONDS = env.read("PLOTHOLE_LEASE_SECONDS", env.checked(int, lambda s: s >= 2), 15, "2 seconds or more")

_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")
LOG_LEVEL = env.read("PLOTHOLE_LOG_LEVEL", env.checked(str.upper, _LEVELS.__contains__), "INFO", " or ".join(_LEVELS))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {
        "outages": {"()": "plothole.logs.ShortenOutages"},
        "no_links": {"()": "plothole.logs.HideSignInLinks"},
    },
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["outages", "no_links"]}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "plothole": {"level": LOG_LEVEL},
        "summarization": {"level": LOG_LEVEL},
        "pypdf": {"level": "CRITICAL"},  # it warns of every oddity in a file that it reads well
        "bm25s": {"propagate": False},  # it sets its own level to DEBUG
        "waitress.queue": {"level": "ERROR"},
    },
}
