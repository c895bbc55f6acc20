// Usage: node official_client.mjs FOLDER_OF_NODE_MODULES REVISION PROGRAM ARGUMENT...
import { createRequire } from "node:module";

const [folder, revision, command, ...args] = process.argv.slice(2);
const load = createRequire(`${folder}/`);
const { Client } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");

const options = revision === "default" ? {} : { versionNegotiation: { mode: { pin: revision } } };
const client = new Client({ name: "test", version: "1" }, options);
await client.connect(new StdioClientTransport({ command, args }));
const { tools } = await client.listTools();
const good = await client.callTool({ name: "pr_failures", arguments: { repo: "acme/shop", pr: 7 } });
const bad = await client.callTool({ name: "pr_failures", arguments: { repo: "acme/shop" } });
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, good, bad }));
await client.close();
