"""The official Python SDK drives every memory tool of $LARDER."""

import json
import os
import tempfile
import unittest
from pathlib import Path

import jsonschema
from mcp import Client, StdioServerParameters

STATELESS = "2026-07-28"


class MemoryTools(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.home / "project").mkdir()
        self.called = set()

    async def test_after_the_initialize_handshake(self):
        await self.converse("legacy", "2025-11-25")

    async def test_stateless_after_discovery(self):
        await self.converse("auto", STATELESS)

    async def test_stateless_without_discovery(self):
        await self.converse(STATELESS, STATELESS)

    async def converse(self, mode, version):
        server = StdioServerParameters(
            command=os.environ["LARDER"], env={"HOME": str(self.home)}, cwd=self.home / "project"
        )
        async with Client(server, mode=mode, read_timeout_seconds=30) as self.client:
            self.assertEqual(self.client.protocol_version, version)
            if mode != STATELESS:
                self.assertEqual(self.client.server_info.name, "larder")
                self.assertIn("memory_", self.client.instructions)
            listed = (await self.client.list_tools()).tools
            self.schemas = {tool.name: tool.input_schema for tool in listed}
            pool, outage = await self.save()
        async with Client(server, mode=mode, read_timeout_seconds=30) as self.client:
            await self.recall(pool, outage)
            await self.tend(pool, outage)
        self.assertEqual(self.called, set(self.schemas))

    async def call(self, tool, **arguments):
        jsonschema.validate(arguments, self.schemas[tool])
        result = await self.client.call_tool(tool, arguments)
        text, structured = result.content[0].text, result.structured_content
        self.assertFalse(result.is_error, text)
        if tool == "memory_context":
            self.assertEqual(text, structured["context"])
        else:
            self.assertEqual(json.loads(text), structured)
        self.called.add(tool)
        return structured

    async def save(self):
        pool = await self.call(
            "memory_write",
            content="The Postgres pool holds 20 connections",
            scope="shop/db",
            key="pool",
            tags=["postgres"],
            data="max_connections = 20",
        )
        outage = await self.call("memory_write", content="The March outage began at noon 🕛")
        self.assertTrue(pool["created"])
        linked = await self.call("memory_relate", from_id=pool["id"], to_id=outage["id"])
        self.assertEqual(len(linked["relations"]), 1)
        return pool["id"], outage["id"]

    async def recall(self, pool, outage):
        question = "how many connections can the pool hold?"
        found = await self.call("memory_search", query=question)
        self.assertEqual([hit["id"] for hit in found["results"]], [pool])
        block = await self.call("memory_context", query=question)
        self.assertIn("holds 20 connections", block["context"])
        memory = await self.call("memory_get", id="shop/db/pool", include_data=True)
        self.assertEqual(memory["data"], "max_connections = 20")
        listed = await self.call("memory_list", sort="recent")
        self.assertEqual({entry["id"] for entry in listed["results"]}, {pool, outage})

    async def tend(self, pool, outage):
        self.assertEqual((await self.call("memory_touch", id=outage))["use_count"], 1)
        self.assertTrue((await self.call("memory_delete", id=outage))["deleted"])
        stats = await self.call("memory_stats")
        self.assertEqual((stats["total"], stats["deleted"]), (1, 1))
        restored = await self.call("memory_restore", id=outage)
        self.assertEqual(restored["content"], "The March outage began at noon 🕛")
        self.assertEqual((await self.call("memory_export"))["count"], 2)
        stale = await self.client.call_tool(
            "memory_write", {"id": pool, "content": "30 connections", "if_revision": 7}
        )
        self.assertTrue(stale.is_error)
        self.assertRegex(stale.content[0].text, "^Error: .*revision")


if __name__ == "__main__":
    unittest.main()
