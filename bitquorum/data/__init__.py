"""Users' tables: reading them, splitting them, and fitting and applying the encoding of their rows."""
