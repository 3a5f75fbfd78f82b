from django.forms.renderers import TemplatesSetting


class Renderer(TemplatesSetting):
    """Gives every form the portal's markup."""

    form_template_name = "includes/form.html"
