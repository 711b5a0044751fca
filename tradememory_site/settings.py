"""Everything that an installation may change comes from the environment: see docs/settings.md."""

import os
import re
import sqlite3
import sys
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from tradememory_site import __version__, old_sqlite
from tradememory_site.home import make_connection_key, open_home, secret_key, signing_key

HOME = open_home()
SECRET_KEY, SIGNING_KEY = secret_key(HOME), signing_key(HOME)
CONNECTION_KEY = make_connection_key(HOME)
CHECKPOINTS = HOME / "checkpoints"
VERSION = __version__
DEBUG = False

_package = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package. A checkout keeps them beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent

LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = LOOPBACK_HOSTS + os.environ.get("TRADEMEMORY_ALLOWED_HOSTS", "").replace(",", " ").split()
# Django compares names without their ports, so an entry with a port would match nothing.
ALLOWED_HOSTS += [host.rpartition(":")[0] for host in ALLOWED_HOSTS if re.fullmatch(r".+:\d+", host)]

BEHIND_PROXY = os.environ.get("TRADEMEMORY_BEHIND_PROXY", "").lower() in ("1", "true", "yes")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BEHIND_PROXY
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_PROXY else None
SECURE_SSL_REDIRECT = BEHIND_PROXY
# A load balancer asks the server directly. A hook refuses plain HTTP itself, as a redirect would repeat its token.
SECURE_REDIRECT_EXEMPT = [r"^health$", r"^ready$", r"^hooks/$"]
SECURE_HSTS_SECONDS = 365 * 86_400 * BEHIND_PROXY
# HSTS for subdomains, and preloading, bind other hosts than ours. They are for the domain's owner to choose.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# (account, agent) for API calls without a token. Only `serve --trust-local` sets it.
TRUST_LOCAL: tuple[str, str] | None = None


def _positive(name: str, default: float, most: float) -> float:
    with suppress(ValueError):
        if 0 < (number := float(os.environ.get(name) or default)) <= most:
            return number
    raise ImproperlyConfigured(f"{name} must be a number above 0, and at most {most:,}.")


def _explorers() -> dict[str, str]:
    pairs = [pair.partition("=") for pair in os.environ.get("TRADEMEMORY_EXPLORERS", "").replace(",", " ").split()]
    if not all(re.fullmatch(r"https://[^/{]+/.*\{hash\}.*", address) for _, _, address in pairs):
        raise ImproperlyConfigured("TRADEMEMORY_EXPLORERS must look like venue=https://example.com/tx/{hash}.")
    return {venue.lower(): address for venue, _, address in pairs}


def _public_url() -> str:
    """If nothing says, it is empty, and `serve` puts its own address there."""
    given = os.environ.get("TRADEMEMORY_PUBLIC_URL", "").strip().rstrip("/")
    if given and not re.fullmatch(r"https?://[^\s/?#@]+", given):
        raise ImproperlyConfigured("TRADEMEMORY_PUBLIC_URL must look like https://memory.example.com.")
    named = [host for host in ALLOWED_HOSTS if host not in LOOPBACK_HOSTS and host[0] not in ".*"]
    return given or (f"https://{named[0]}" if BEHIND_PROXY and named else "")


def _is_on(name: str) -> bool:
    return os.environ.get(name, "1").strip().lower() not in ("0", "false", "no", "off")


def _backups_to_keep() -> int:
    given = os.environ.get("TRADEMEMORY_BACKUP_KEEP", "").strip() or "7"
    if not re.fullmatch(r"[1-9][0-9]{0,3}", given):
        raise ImproperlyConfigured("TRADEMEMORY_BACKUP_KEEP must be a whole number from 1 to 9,999.")
    return int(given)


def _role_memory_mode() -> str:
    given = os.environ.get("ROLE_MEMORY_MODE", "").strip() or "shadow"
    if given.lower() in ("off", "shadow", "active"):
        return given.lower()
    print(f"Warning: ROLE_MEMORY_MODE must be off, shadow or active, not {given!r}. Using shadow.", file=sys.stderr)
    return "shadow"


PUBLIC_URL = _public_url()
RATE_LIMIT = _positive("TRADEMEMORY_RATE_LIMIT", 2000, 10**9)
RATE_BURST = max(1, _positive("TRADEMEMORY_RATE_BURST", min(10 * RATE_LIMIT, 10**9), 10**9))
LOCK_SECONDS = _positive("TRADEMEMORY_LOCK_SECONDS", 30, 86_400)
STALL_SECONDS = _positive("TRADEMEMORY_STALL_SECONDS", 20, 3600)
CHECKPOINT_SECONDS = _positive("TRADEMEMORY_CHECKPOINT_SECONDS", 20, 3600)
TSA_URL = os.environ.get("TRADEMEMORY_TSA_URL", "").strip()
TSA_SECONDS = _positive("TRADEMEMORY_TSA_SECONDS", 300, 86_400)
if TSA_URL and not re.fullmatch(r"https?://[^/\s]\S*", TSA_URL):
    raise ImproperlyConfigured("TRADEMEMORY_TSA_URL must be an http or https URL.")
VERIFY_ENABLED = _is_on("TRADEMEMORY_VERIFY")
VERIFY_SECONDS = _positive("TRADEMEMORY_VERIFY_SECONDS", 3600, 31 * 86_400)
VERIFY_NEW_SECONDS = _positive("TRADEMEMORY_VERIFY_NEW_SECONDS", 30, 86_400)
BACKUP_ENABLED = bool(os.environ.get("TRADEMEMORY_BACKUP", "").strip()) and _is_on("TRADEMEMORY_BACKUP")
BACKUP_SECONDS = _positive("TRADEMEMORY_BACKUP_SECONDS", 86_400, 31 * 86_400)
BACKUP_KEEP = _backups_to_keep()
_backup_dir = os.environ.get("TRADEMEMORY_BACKUP_DIR", "").strip()
BACKUP_DIR = Path(_backup_dir).expanduser().resolve() if _backup_dir else None
ROLE_MEMORY_MODE = _role_memory_mode()
REFLECT_ENABLED = _is_on("TRADEMEMORY_REFLECT")
REFLECT_SECONDS = _positive("TRADEMEMORY_REFLECT_SECONDS", 300, 86_400)
EMBEDDINGS = os.environ.get("TRADEMEMORY_EMBEDDINGS", "").strip() if _is_on("TRADEMEMORY_EMBEDDINGS") else ""
JUDGE_URL = os.environ.get("TRADEMEMORY_JUDGE_URL", "").strip()
JUDGE_MODEL = os.environ.get("TRADEMEMORY_JUDGE_MODEL", "").strip()
JUDGE_KEY = os.environ.get("TRADEMEMORY_JUDGE_KEY", "").strip()
JUDGE_TIMEOUT = _positive("TRADEMEMORY_JUDGE_TIMEOUT", 60, 3600)
if JUDGE_URL and not (re.match(r"https?://[^/]", JUDGE_URL) and JUDGE_MODEL):
    raise ImproperlyConfigured("TRADEMEMORY_JUDGE_URL must be an http or https URL, with TRADEMEMORY_JUDGE_MODEL set.")
SYNC_ENABLED = _is_on("TRADEMEMORY_SYNC")
SYNC_TIMEOUT = _positive("TRADEMEMORY_SYNC_TIMEOUT", 15, 3600)

BACKTEST_ENABLED = _is_on("BACKTEST_ENABLED")
EVALUATE_SECONDS = _positive("TRADEMEMORY_EVALUATE_SECONDS", 300, 86_400)
EVALUATORS = os.environ.get("TRADEMEMORY_EVALUATORS", "").replace(",", " ").split()
PRICE_PROVIDER = os.environ.get("TRADEMEMORY_PRICE_PROVIDER", "").strip().lower()
PRICE_PROVIDER_URL = os.environ.get("TRADEMEMORY_PRICE_PROVIDER_URL", "")
PRICE_INTERVAL = os.environ.get("TRADEMEMORY_PRICE_INTERVAL") or "1h"
_ecb_rates = os.environ.get("TRADEMEMORY_ECB_RATES", "").strip()
ECB_RATES = Path(_ecb_rates).expanduser().resolve() if _ecb_rates else None
if ECB_RATES and not ECB_RATES.is_file():
    raise ImproperlyConfigured(f"TRADEMEMORY_ECB_RATES must name a file on this machine, and {_ecb_rates} is none.")
PREVIEW_MINUTES = _positive("TRADEMEMORY_PREVIEW_MINUTES", 30, 7 * 24 * 60)
EXPLORERS = {
    "hyperliquid": "https://app.hyperliquid.xyz/explorer/tx/{hash}",
    "ethereum": "https://etherscan.io/tx/{hash}",
    "arbitrum": "https://arbiscan.io/tx/{hash}",
    "base": "https://basescan.org/tx/{hash}",
} | _explorers()


def _database() -> dict[str, Any]:
    if not (url := os.environ.get("DATABASE_URL")):
        is_old = old_sqlite.has_wal_reset_bug(sqlite3.sqlite_version_info)
        return {
            "ENGINE": old_sqlite.__name__ if is_old else "django.db.backends.sqlite3",
            "NAME": HOME / "db.sqlite3",
            "OPTIONS": {
                # Taking the write lock first means that a transaction never fails halfway for want of it.
                "transaction_mode": "IMMEDIATE",
                "timeout": LOCK_SECONDS,
                # Without fullfsync, macOS leaves a commit in the drive's cache. Other systems ignore it.
                # A decision writes some 16 pages, so by default every 60th would wait for a checkpoint.
                "init_command": "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA wal_autocheckpoint=4000",
            },
        }
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise ImproperlyConfigured("DATABASE_URL cannot be read. Percent-encode its password.") from None
    # By itself PostgreSQL waits for ever, and so would each of the server's threads. The URL's own values win.
    patience = {"connect_timeout": 10, "options": f"-c lock_timeout={ceil(LOCK_SECONDS * 1000)}"}
    return database | {"OPTIONS": patience | database.get("OPTIONS", {})}


DATABASES = {"default": _database() | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "tradememory_site",
    "memory",
    "audit",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "tradememory_site.middleware.hide_tokens",
    "django.middleware.security.SecurityMiddleware",
    "tradememory_site.middleware.security_headers",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.middleware.common.CommonMiddleware",
    "tradememory_site.middleware.refuse_nul",
    "tradememory_site.middleware.straight_to_api",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "tradememory_site.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
]

ROOT_URLCONF = "tradememory_site.urls"
MESSAGE_STORAGE = "memory.admin.wording.Messages"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "memory.Person"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "signin"
LOGIN_REDIRECT_URL = "activity"
# Cookies ignore ports, so Django's default names would clash with another project on localhost.
SESSION_COOKIE_NAME = "tradememory_session"
CSRF_COOKIE_NAME = "tradememory_csrf"
CSRF_FAILURE_VIEW = "tradememory_site.errors.stale_form"

TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "tradememory_site.formats"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["memory.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": ["memory.api.authentication.HasToken"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "memory.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Trading Memory",
    "DESCRIPTION": "Record trading decisions and their outcomes, and read them back. "
    "Send `Authorization: Bearer TOKEN`; `tradememory token create AGENT` makes one.",
    "VERSION": VERSION,
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "filters": {
        # An outage gets one line where it is answered, and no traceback for each request.
        "no_outage": {
            "()": "django.utils.log.CallbackFilter",
            "callback": lambda record: getattr(record, "status_code", None) != 503,
        }
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain"},
        "none": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # A refused request is the caller's news. Only our own failures belong in the log.
        "django.request": {"level": "ERROR", "filters": ["no_outage"]},
        "tradememory.requests": {"level": "INFO" if _is_on("TRADEMEMORY_LOG_REQUESTS") else "WARNING"},
        # At INFO it logs each address, and Interactive Brokers' token is part of one.
        "httpx2": {"level": "WARNING"},
        # These may quote an alert's address when it fails.
        "apprise": {"handlers": ["none"], "propagate": False},
        "urllib3": {"level": "ERROR"},
        "django.security.DisallowedHost": {"handlers": ["none"], "propagate": False},
    },
}
