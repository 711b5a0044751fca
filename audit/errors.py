class Fault(Exception):
    """The first difference that a check found. Its text names the record."""
