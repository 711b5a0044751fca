"""Settings for checking a pack or following a server: no home, no database, and nothing from the environment."""

INSTALLED_APPS = ["memory", "audit", "django.contrib.auth", "django.contrib.contenttypes"]
AUTH_USER_MODEL = "memory.Person"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
