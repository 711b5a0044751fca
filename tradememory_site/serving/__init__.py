"""The production server. An event loop deals with slow clients, and a few threads do the work."""
