"""Counts for the sidebar and the inbox's tabs, which are shown on pages that know nothing of the lists."""

from django import template

from inbox.queue import lists

register = template.Library()
register.simple_tag(lists.waiting_tally)
register.simple_tag(lists.unsettled_tally)
