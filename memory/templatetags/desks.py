"""The desks that a person may see, for a page that lists them."""

from django import template

from memory.desks.desk import visible_desks
from memory.desks.standing import Standing
from memory.models import Person

register = template.Library()


@register.simple_tag
def desk_standings(person: Person) -> list[Standing]:
    return [Standing(desk) for desk in visible_desks(person)]
