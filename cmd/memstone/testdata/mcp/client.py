"""Plays a file of calls against a stdio server with the official Python client.

Usage: client.py CALLS COMMAND [ARG...]. Prints the tools and the replies as JSON, for a
session that starts with `initialize` and for one of the newest protocol version.
"""

import asyncio
import json
import re
import sys

from mcp import Client, ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def play(client, steps):
    tools = [tool.name for tool in (await client.list_tools()).tools]
    replies, last_id = [], ""
    for step in steps:
        arguments = json.loads(json.dumps(step["args"]).replace("$ID", last_id))
        # The client checks a structured result against the tool's output schema.
        result = await client.call_tool(step["tool"], arguments)
        text = result.content[0].text
        if stored := re.match(r"Stored as (\w+)", text):
            last_id = stored[1]
        replies.append({"text": text, "failed": bool(result.is_error)})
    return {"tools": tools, "replies": replies}


async def main(calls, command, *args):
    def server(scope):
        return stdio_client(StdioServerParameters(command=command, args=[*args, "--scope", scope]))

    with open(calls, encoding="utf-8") as f:
        steps = json.load(f)
    async with server("old") as streams, ClientSession(*streams) as session:
        await session.initialize()
        old = await play(session, steps)
    async with Client(server("new")) as client:
        new = await play(client, steps)
    json.dump([old, new], sys.stdout)


asyncio.run(main(*sys.argv[1:]))
