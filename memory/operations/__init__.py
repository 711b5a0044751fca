"""What agents can ask for. Each operation has one schema and one reply, whether it comes by REST or MCP."""
