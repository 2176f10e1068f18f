import gc
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

from copilot.own.hosts import read_hosts
from llars.accounts.sso.config import read_provider
from llars.broker import verified
from llars.data_folder import secret_key, sqlite_file
from scenarios import limits

# With Python's default of 700, the garbage collector runs needlessly often during start-up and imports.
gc.set_threshold(20_000)

env = environ.Env()
PACKAGE_DIR = Path(__file__).resolve().parent

DATA_DIR = Path(env.str("LLARS_DATA_DIR", "") or platformdirs.user_data_dir("llars")).expanduser().resolve()
SECRET_KEY = secret_key(DATA_DIR)
DEBUG = False

# The site's public address, if it differs from the address that `serve` listens on.
BASE_URL = env.str("LLARS_BASE_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if BASE_URL:
    ALLOWED_HOSTS.append(urlsplit(BASE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [BASE_URL]

IS_HTTPS = urlsplit(BASE_URL).scheme == "https"
# LLARS serves only plain HTTP, so an HTTPS address implies a reverse proxy.
_proxies = env.str("LLARS_PROXIES", "") or ("1" if IS_HTTPS else "0")
if not _proxies.isdecimal():
    raise ImproperlyConfigured("LLARS_PROXIES must be the number of reverse proxies in front of LLARS.")
PROXIES = int(_proxies)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = SECURE_SSL_REDIRECT = IS_HTTPS
if IS_HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # HSTS preloading affects a whole domain permanently, so that decision is left to the domain's owner.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

DATABASES = {
    "default": env.db("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": sqlite_file(DATA_DIR)}
}
if DATABASES["default"]["ENGINE"] == "django.db.backends.postgresql" and not find_spec("psycopg"):
    raise ImproperlyConfigured('PostgreSQL needs its driver: pip install "psycopg[binary]"')
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that starts writing fails if the database is locked, instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        # A page can run more different statements than the default of 128, and would parse each again.
        "cached_statements": 1000,
        # With FULL, a save that was acknowledged survives a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:
    # Without timeouts, a database host that stops responding would block every thread.
    _timeouts = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 30}
    # Only the queries of `scenarios.db.statements` use server-side binding, so only they get prepared.
    _prepared_statements = {"prepare_threshold": 2}
    _url_options: Any = DATABASES["default"].get("OPTIONS", {})
    DATABASES["default"]["OPTIONS"] = _timeouts | _prepared_statements | _url_options
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "llars",
    # These two must come before llars.accounts, which replaces their admin pages.
    "axes",
    "knox",
    "llars.accounts",
    "evaluation",
    "copilot",
    "labeling",
    "scenarios",
    "llars.admin_config.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "guardian",
    "lucide",
    "rest_framework",
]
MIDDLEWARE = [
    "llars.middleware.behind_proxies",
    "django.middleware.security.SecurityMiddleware",
    "llars.static_files.StaticFilesMiddleware",
    "llars.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "llars.middleware.refuse_nul",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "llars.middleware.in_own_language_and_time",
    "llars.middleware.reload_when_shut_out",
    "llars.middleware.RefusalPages",
    "labeling.crowd.middleware.GuestsOnlyLabel",
    "scenarios.background.middleware.leave_long_work_to_workers",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "llars.urls"
WSGI_APPLICATION = "llars.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # In a wheel, the site's templates are inside this package, where APP_DIRS finds them.
        "DIRS": [PACKAGE_DIR.parent / "templates"],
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

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "llars.accounts.sessions.PasswordBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# The OpenID Connect provider, or None.
SSO = read_provider(env.ENVIRON)
SESSION_ENGINE = "llars.accounts.sessions"
ANONYMOUS_USER_NAME = None
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
# Lock out the combination of user name and IP address. A class shares one address, and anyone could lock a
# user out by typing their name.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# `llars.accounts.lock_outs` adds up an account's spellings, and resets them after a sign-in.
AXES_USERNAME_CALLABLE = "llars.accounts.lock_outs.counted_spelling"
AXES_RESET_ON_SUCCESS = False
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "llars.accounts.signing_in.locked_out"

REDIS_URL = verified(env.str("REDIS_URL", ""))
CELERY_BROKER_URL = REDIS_URL or "memory://localhost/"
CELERY_BROKER_TRANSPORT_OPTIONS = {} if REDIS_URL else {"polling_interval": 0.2}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Tasks mostly wait for a provider, and each model connection that has jobs occupies one or two threads.
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_CONCURRENCY = 32
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = bool(REDIS_URL)

# The hosts to which researchers may add model connections of their own.
OWN_MODEL_HOSTS = [str(host) for host in read_hosts(env.str("LLARS_OWN_MODEL_HOSTS", "").split(","))]

SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
if SENDS_MAIL:
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 15
# The seconds for all e-mails of one request. Many proxies give up on a request after a minute.
EMAIL_TOTAL_TIMEOUT = 50
DEFAULT_FROM_EMAIL = env.str("LLARS_MAIL_FROM", f"llars@{urlsplit(BASE_URL).hostname or 'localhost'}")

# The settings form sends seven fields for each label.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5_000
# The admin sends a whole codebook in one field.
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.SETTINGS_BYTES
# An upload may have a separate file for each transcript.
DATA_UPLOAD_MAX_NUMBER_FILES = 1_000

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "llars.accounts.api_keys.ApiKeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "LLARS",
    "DESCRIPTION": "Create an API key on your account page and enter it under Authorize.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "PREPROCESSING_HOOKS": ["llars.openapi.only_versioned_routes"],
    "POSTPROCESSING_HOOKS": [],
    "SORT_OPERATIONS": False,
    "COMPONENT_SPLIT_PATCH": False,
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/scenarios/logo.svg",
    # Swagger UI's validator would call another host.
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
}
REST_KNOX = {"TOKEN_TTL": None, "AUTH_HEADER_PREFIX": "Bearer"}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

# Static files are served directly from the apps, so collectstatic is not needed. Browsers revalidate them,
# so that a page never mixes JavaScript modules of two versions.
STATIC_URL = "static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
# Holds the files of drafts and background tasks. It must not be served as a folder.
MEDIA_ROOT = DATA_DIR / "uploads"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": "llars.logs.Discreet"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Refused requests and a short request queue are normal, so they are not logged.
    "loggers": {name: {"level": "ERROR"} for name in ("django.request", "waitress.queue", "axes")},
}
