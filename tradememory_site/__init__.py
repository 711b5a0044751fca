"""The Django project: settings, URLs, the console script, sign-in and security headers."""

__version__ = "0.2.0"
