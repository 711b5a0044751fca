"""The address of a sign-in link. It is spelt out, because `reverse` would make a command import every view."""

from memory.accounts import people
from memory.models import Person


def link_for(person: Person, base_url: str) -> str:
    return f"{base_url.rstrip('/')}/signin/{people.create_link(person)}/"
