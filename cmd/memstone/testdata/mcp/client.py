"""Plays a file of calls against a stdio server with the official Python client.

Usage: client.py CALLS COMMAND [ARG...]. Prints the tools and the replies as JSON.
"""

import asyncio
import json
import re
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(calls, command, *args):
    with open(calls, encoding="utf-8") as f:
        steps = json.load(f)
    replies, last_id = [], ""
    async with stdio_client(StdioServerParameters(command=command, args=list(args))) as (read, write):
        async with ClientSession(read, write) as session:
            await session.initialize()
            tools = [tool.name for tool in (await session.list_tools()).tools]
            for step in steps:
                arguments = json.loads(json.dumps(step["args"]).replace("$ID", last_id))
                # The client checks a structured result against the tool's output schema.
                result = await session.call_tool(step["tool"], arguments)
                text = result.content[0].text
                if stored := re.match(r"Stored as (\w+)", text):
                    last_id = stored[1]
                replies.append({"text": text, "failed": bool(result.is_error)})
    json.dump({"tools": tools, "replies": replies}, sys.stdout)


asyncio.run(main(*sys.argv[1:]))
