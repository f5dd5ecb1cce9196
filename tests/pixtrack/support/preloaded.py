"""What the process that commands are forked from does once for all of them, besides its imports."""

from pixtrack.site.render import templates

for name in templates().list_templates(filter_func=lambda name: name != "explanations.html"):  # not of the site
    templates().get_template(name)
