"""The operations as MCP tools, over stdio or streamable HTTP."""
