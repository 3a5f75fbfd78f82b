from django import template

from apps.demo import cast

register = template.Library()
register.simple_tag(cast.signing_password)
