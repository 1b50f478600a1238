"""Fills in a template. Everything that goes in is escaped, and images are part of the page."""

from base64 import b64encode
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("bitquorum.report.pages"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["inline"] = lambda image: f"data:image/png;base64,{b64encode(image).decode()}"
    return environment.get_template(template).render(version=version("bitquorum"), **values)
