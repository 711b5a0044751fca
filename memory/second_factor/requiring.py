"""Who must have a second factor."""

from memory.models import Person, SignInPolicy


def is_required_of(person: Person) -> bool:
    return person.needs_second_factor or is_required_of_everyone()


def is_required_of_everyone() -> bool:
    return SignInPolicy.objects.filter(needs_second_factor=True).exists()


def require_of(person: Person, *, required: bool) -> None:
    person.needs_second_factor = required
    person.save(update_fields=["needs_second_factor"])


def require_of_everyone(*, required: bool) -> None:
    SignInPolicy.objects.update_or_create(pk=1, defaults={"needs_second_factor": required})


def state_of(person: Person) -> str:
    """How lists of people put it."""
    if hasattr(person, "second_factor"):
        return "on, required" if is_required_of(person) else "on"
    return "required, not set up" if is_required_of(person) else "off"
