"""Role cases: what reflected manual trades teach, and the roles that may be told."""
