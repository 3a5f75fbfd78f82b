from django import template

from apps.studies import tabs

register = template.Library()
register.simple_tag(tabs.links, name="study_tabs")
register.simple_tag(tabs.site_links)
