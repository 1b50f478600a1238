"""Finding, installing and running outside tools."""
