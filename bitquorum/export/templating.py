"""The templates of the files that go with `core.v`."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("bitquorum.export"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def render(name: str, **values: object) -> str:
    """Fill in a template. The caller escapes any text of the user's, since each file has rules of its own."""
    return _TEMPLATES.get_template(name).render(values)
