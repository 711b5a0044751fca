import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """A fast hash is enough, because 256 random bits cannot be guessed from it."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
