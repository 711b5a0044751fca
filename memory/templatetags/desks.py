"""The desks that a person may see, for a page that lists them."""

from django import template

from memory.desks.desk import Desk, visible_desks
from memory.desks.standing import Standing
from memory.models import Person
from memory.operations.desk_lapses import lapses_of

register = template.Library()


@register.simple_tag
def desk_standings(person: Person) -> list[Standing]:
    return [Standing(desk) for desk in visible_desks(person)]


@register.filter
def lapses(desk: Desk) -> list[str]:
    return lapses_of(desk)
