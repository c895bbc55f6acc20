"""Both revisions of the protocol, by hand and with the official client."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

from agent import META, REVISION, TOOLS, AgentCase, story
from running import PROGRAM

CLIENT = Path(PROGRAM).parent / "mcp-client"


class Protocol(AgentCase):
    def test_the_current_revision_needs_no_handshake(self) -> None:
        agent = self.agent()
        listed = agent.request("tools/list", _meta=META)["result"]
        self.assertEqual((listed["resultType"], listed["cacheScope"]), ("complete", "private"))
        self.assertEqual([tool["name"] for tool in listed["tools"] if tool["annotations"]["readOnlyHint"]], TOOLS)
        found = agent.request("server/discover", _meta=META)["result"]
        self.assertEqual(found["supportedVersions"], ["2026-07-28", "2025-11-25"])
        self.assertEqual(agent.request("tools/list")["error"]["code"], -32602)
        self.assertEqual(agent.request("tools/list", _meta={REVISION: "2026-07-28"})["error"]["code"], -32602)
        error = agent.request("tools/list", _meta=META | {REVISION: "1999-01-01"})["error"]
        self.assertEqual((error["code"], error["data"]["requested"]), (-32022, "1999-01-01"))

    def test_the_handshake_and_no_reply_to_a_notification(self) -> None:
        agent = self.agent()
        result = agent.request("initialize", protocolVersion="2025-11-25", capabilities={})["result"]
        self.assertEqual((result["protocolVersion"], result["capabilities"]), ("2025-11-25", {"tools": {}}))
        agent.send(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\r\n\r\n{"id":1,"result":{}}')
        self.assertEqual(agent.request("ping")["result"], {})
        self.assertEqual(len(agent.request("tools/list")["result"]["tools"]), len(TOOLS))
        self.assertEqual(agent.process.communicate(timeout=60)[0], b"")
        self.assertEqual(agent.process.returncode, 0)

    def test_no_message_ends_the_server(self) -> None:
        agent = self.agent()
        for line, code in [
            (b"{", -32700),
            (b'"\xff\x00"', -32700),
            (b"[" * 100_000, -32700),
            (b"[]", -32600),
            (b"{}", -32600),
            (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600),
            (b'{"jsonrpc":"2.0","id":1,"method":5}', -32600),
            (b'{"jsonrpc":"1.0","id":1,"method":"ping"}', -32600),
            (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', -32602),
            (b'{"jsonrpc":"2.0","id":1,"method":"prompts/list"}', -32601),
            (b"x" * 20_000_000, -32600),
        ]:
            with self.subTest(line=line[:60]):
                self.assertEqual(agent.exchange(line)["error"]["code"], code)
        self.assertEqual(agent.request("tools/call", name="other", _meta=META)["error"]["code"], -32602)
        self.assertEqual(agent.request("ping")["result"], {})


@unittest.skipUnless((CLIENT / "node_modules").is_dir() and shutil.which("node"), "npm could not install the client")
class OfficialClient(AgentCase):
    def test_both_revisions(self) -> None:
        self.site.add(story())
        script = str(Path(__file__).with_name("official_client.mjs"))
        for asked, used in [("default", "2025-11-25"), ("2026-07-28", "2026-07-28")]:
            with self.subTest(asked):
                command = ["node", script, str(CLIENT), asked, PROGRAM, "mcp", "--db", str(self.site.store)]
                seen = json.loads(subprocess.check_output(command, timeout=120))
                self.assertEqual(seen["revision"], used)
                self.assertEqual([tool["name"] for tool in seen["tools"]], TOOLS)
                self.assertIn("test_cart", seen["good"]["content"][0]["text"])
                self.assertTrue(seen["bad"]["isError"])


if __name__ == "__main__":
    unittest.main()
