"""Settings for checking an evidence pack: no home, no database, and nothing from the environment."""

INSTALLED_APPS = ["memory", "audit", "django.contrib.auth", "django.contrib.contenttypes"]
AUTH_USER_MODEL = "memory.Person"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
