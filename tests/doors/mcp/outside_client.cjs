// Drives the server named in the arguments with the TypeScript SDK, and prints what came back.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main() {
  const [command, ...args] = process.argv.slice(2);
  const client = new Client({ name: "typescript", version: "1.0" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  const call = (name, given) => client.callTool({ name, arguments: given });
  await client.ping();
  const seen = {
    tools: (await client.listTools()).tools.length,
    templates: (await client.listResourceTemplates()).resourceTemplates.length,
    saved: await call("knowledge_save", { title: "Route", content: "Łódź → Đà Nẵng", folder: "my trips" }),
    edited: await call("knowledge_edit", { id: "route", append: "By train." }),
    refused: await call("kb_read", { id: "nowhere" }),
    read: await client.readResource({ uri: "knowledge://note/my%20trips/route" }),
  };
  await client.close();
  console.log(JSON.stringify(seen));
}

main();
