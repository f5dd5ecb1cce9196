"""Fills in the templates. Their marks are [[ ]] and [% %], since GitHub has taken the braces."""

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pixtrack.scaffold"),
    variable_start_string="[[",
    variable_end_string="]]",
    block_start_string="[%",
    block_end_string="%]",
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def render(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(values)
