"""Getting an installation ready, and keeping copies of it."""
