from django import template
from django.template.defaultfilters import stringfilter

from memory.advice import for_browser

register = template.Library()
register.filter("for_browser", stringfilter(for_browser))
