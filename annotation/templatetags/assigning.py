from django import template

from annotation.assignment.languages import several_languages
from annotation.crowd.shares import share_of

register = template.Library()
register.filter(several_languages)
register.filter("worker_share", share_of)
