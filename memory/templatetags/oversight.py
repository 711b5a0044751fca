"""Who may act, so that a page shows a link only to them."""

from django import template

from memory.facts.actor import Actor, Right
from memory.models import Halt, Person
from memory.risk import halts

register = template.Library()


@register.filter
def may(person: Person, right: str) -> bool:
    """As in `user|may:"halt"`."""
    return Actor.person(person, "page").may(Right[right.upper()])


@register.filter
def may_lift(person: Person, halt: Halt) -> bool:
    return Actor.person(person, "page").may(halts.right_to_lift(halt))
