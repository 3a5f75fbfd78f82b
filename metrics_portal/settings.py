"""Settings. Everything an operator can change is an environment variable, listed in docs/operations.md."""

import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from metrics_portal.logs import has_error
from metrics_portal.secret import stored_secret_key
from metrics_portal.signin import *  # noqa: F403
from metrics_portal.signin import SIGNIN_APPS, SIGNIN_MIDDLEWARE

env = environ.Env()

PACKAGE = Path(__file__).resolve().parent
# The wheel carries templates/ and static/ inside this package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DEMO = env.bool("PORTAL_DEMO", False)
DATA_DIR = Path(env.str("PORTAL_DATA_DIR", "") or "~/.local/share/metrics-portal").expanduser().absolute()
DATA_DIR.mkdir(parents=True, exist_ok=True, mode=0o700)
if DEMO:
    DATA_DIR /= "demo"
    DATA_DIR.mkdir(exist_ok=True, mode=0o700)


def real(name: str) -> str:
    """A variable that points at real data or services, which the demo must never touch."""
    return "" if DEMO else env.str(name, "")


DEBUG = False
SECRET_KEY = real("PORTAL_SECRET_KEY") or stored_secret_key(DATA_DIR)
PORTAL_URL = real("PORTAL_URL").rstrip("/")
REDIS_URL = real("REDIS_URL")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PORTAL_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PORTAL_URL] if PORTAL_URL else []

LISTEN = env.str("PORTAL_LISTEN", "") or "127.0.0.1:8000"
#: Where links that leave the portal point. `serve` puts in its own port.
LINK_URL = PORTAL_URL or f"http://{LISTEN}"
WEB_WORKERS = int(env.str("PORTAL_WEB_WORKERS", "") or 2)

# Behind a TLS proxy

BEHIND_TLS = PORTAL_URL.startswith("https:")
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_SSL_HOST = urlsplit(PORTAL_URL).netloc
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# Counted from the right of X-Forwarded-For, since a client can write whatever it likes on the left.
ALLAUTH_TRUSTED_PROXY_COUNT = int(real("PORTAL_PROXIES") or BEHIND_TLS)

# The database

# PostgreSQL overrates the cost of a probe for each row, and would spend longer compiling a query than running it.
NO_JIT = {"options": "-c jit=off"}
if real("DATABASE_URL"):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "portal.sqlite3"}}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "timeout": 30,
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-65536; "
        "PRAGMA journal_size_limit=67108864",
    }
else:
    # libpq would wait for minutes on a host that has vanished. Options in the URL win.
    impatient = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 2}
    DATABASES["default"]["OPTIONS"] = impatient | NO_JIT | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "metrics_portal",
    "apps.accounts",
    "apps.studies",
    "apps.records",
    "apps.jobs",
    "apps.metrics",
    "apps.imports",
    "apps.cohort",
    "apps.charters",
    "apps.acquisition",
    "apps.reads",
    "apps.volumetry",
    "apps.findings",
    "apps.benchmarks",
    "apps.reports",
    "apps.trackers",
    "apps.dashboards",
    "apps.api",
    "apps.operations",
    *(["apps.demo"] if DEMO else []),
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    *SIGNIN_APPS,
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "metrics_portal.health.Probes",
    "metrics_portal.middleware.log_requests",
    "django.middleware.security.SecurityMiddleware",
    "metrics_portal.assets.StaticFiles",
    "csp.middleware.CSPMiddleware",
    "metrics_portal.middleware.no_store",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    *SIGNIN_MIDDLEWARE,
]
ROOT_URLCONF = "metrics_portal.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "metrics_portal.views.mode",
            ],
            "builtins": ["django.templatetags.static", "apps.studies.tags", "apps.metrics.tags"],
        },
    }
]
FORM_RENDERER = "metrics_portal.forms.Renderer"

STATIC_URL = "/static/"
PLOTLY_PACKAGE = Path(getattr(find_spec("plotly"), "origin", "")).parent
STATICFILES_DIRS = [ASSETS / "static", ("plotly", PLOTLY_PACKAGE / "package_data")]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "metrics_portal.assets.VersionedStorage"},
}
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en-gb"
USE_I18N = False
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "metrics_portal.formats"

# Sessions and e-mail

# Cookies ignore the port, so a demo beside a real portal needs its own names.
SESSION_COOKIE_NAME = "demo_session" if DEMO else "portal_session"
CSRF_COOKIE_NAME = "demo_csrf" if DEMO else "portal_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BEHIND_TLS
vars().update(environ.Env.email_url_config(real("EMAIL_URL") or "dummymail://"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = real("PORTAL_EMAIL_FROM") or f"portal@{urlsplit(PORTAL_URL).hostname or 'localhost'}"
CACHES = {
    # Limits on failed sign-ins must hold across processes; the API's throttle must never wait for a write.
    "default": {"BACKEND": "django.core.cache.backends.db.DatabaseCache", "LOCATION": "portal_cache"},
    "local": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
}

# The two <style> elements that Plotly adds: an empty one that it fills by script, and its maps' fixed one.
PLOTLY_STYLES = [
    "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='",
    "'sha256-+T/hjl2XrgJTzSRmeB5fsPRFBPiVBrjXputZE8EKXwg='",
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, *PLOTLY_STYLES],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# The API

DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.auth.BearerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["apps.api.formats.JSON"],
    "DEFAULT_PARSER_CLASSES": ["apps.api.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.api.formats.Negotiation",
    "DEFAULT_THROTTLE_CLASSES": ["apps.api.auth.Throttle"],
    "DEFAULT_THROTTLE_RATES": {"user": env.str("PORTAL_API_RATE", "") or "200/second"},
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.api.errors.handle",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Metrics Portal API",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Create a token on the API tokens page.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["apps.api.formats.describe"],
}

# Workers. A message only wakes one, so a lost message isn't worth a retry.

LEASE_SECONDS = float(env.str("PORTAL_LEASE_SECONDS", "") or 20)
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
# With acknowledgements kept in Redis, one that fails holds the worker's prefetch slot, and it takes no more messages.
REDIS_OPTIONS = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0, "ack_emulation": False}
CELERY_BROKER_TRANSPORT_OPTIONS = REDIS_OPTIONS if REDIS_URL else {"polling_interval": 0.01}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

# Logs: JSON with a line for each request and job from a service, and quiet text for a person who runs a command.

WATCHED = DEMO or sys.stderr.isatty() or sys.argv[1:2] not in (["serve"], ["web"], ["worker"], ["scheduler"])
LOG_LEVEL = env.str("PORTAL_LOG_LEVEL", "").upper() or ("WARNING" if WATCHED else "INFO")
LOG_FORMAT = env.str("PORTAL_LOG_FORMAT", "").lower() or ("text" if WATCHED else "json")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "metrics_portal.logs.JsonFormatter"},
        "text": {"()": "metrics_portal.logs.TextFormatter"},
    },
    "filters": {"errors": {"()": "django.utils.log.CallbackFilter", "callback": has_error}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "apps": {"level": LOG_LEVEL},
        "metrics_portal": {"level": LOG_LEVEL},
        # Django's own handlers would mail an error's request, and every refusal already has a line of ours.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR", "filters": ["errors"]},
    },
}
