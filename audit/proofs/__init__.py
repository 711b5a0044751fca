"""What an outsider needs to check a log. Nothing here imports Django."""
