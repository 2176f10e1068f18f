from django import template

from copilot.own import pages, saving

register = template.Library()
register.filter("may_add_connections", saving.may_add)
register.filter("has_connections_page", pages.has_page)
