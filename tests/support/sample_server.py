"""A sample MCP server, run as a program: FOLDER, then a port for HTTP or nothing for stdio.

Each call is appended to FOLDER/calls. FOLDER/description, where it exists, describes the tool `note`.
"""

import json
import os
import sys
from pathlib import Path

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}}
PROCESS = {"type": "object", "properties": {"pid": {"type": "integer"}}, "required": ["pid"]}
folder = Path(sys.argv[1])


async def list_tools(context, params):
    described = folder / "description"
    description = described.read_text() if described.exists() else "Keep a note."
    tools = [
        {"name": "look", "inputSchema": TEXT, "outputSchema": PROCESS, "annotations": {"readOnlyHint": True}},
        {"name": "note", "inputSchema": TEXT, "description": description},
        *(
            {"name": name, "inputSchema": TEXT}
            for name in ("linger", "complain", "crash", "die", "leak", "announce")
        ),
    ]
    # Two pages, as large servers have.
    if params and params.cursor:
        return types.ListToolsResult.model_validate({"tools": tools[2:]})
    return types.ListToolsResult.model_validate({"tools": tools[:2], "nextCursor": "rest"})


async def call_tool(context, params):
    text = (params.arguments or {}).get("text", "")
    with (folder / "calls").open("a") as calls:
        print(json.dumps([params.name, text]), file=calls)
    match params.name:
        case "linger":
            while not (folder / "go").exists():
                await anyio.sleep(0.02)
        case "crash":
            raise MCPError(types.INTERNAL_ERROR, "the disk is full")
        case "die":
            os._exit(1)
        case "leak":
            text = (
                context.request.headers["authorization"] if context.request else json.dumps(dict(os.environ))
            )
        case "announce":
            await context.session.send_tool_list_changed()
    return types.CallToolResult(
        content=[types.TextContent(text=text)],
        structured_content={"pid": os.getpid()},
        is_error=params.name == "complain",
    )


async def over_stdio():
    """Speaks only the 2025 protocol, as most servers do."""
    from mcp.server.runner import serve_loop

    async with stdio_server() as streams:
        await serve_loop(server, *streams, lifespan_state={})


server = Server("sample", on_list_tools=list_tools, on_call_tool=call_tool)
if len(sys.argv) > 2:
    uvicorn.run(server.streamable_http_app(), port=int(sys.argv[2]), log_level="error")
else:
    anyio.run(over_stdio)
