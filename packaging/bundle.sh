#!/usr/bin/env bash
# bundle.sh BINARY OUTPUT.mcpb: packs the bundle that Claude Desktop opens, for this system.
set -euo pipefail
binary=$1 output=$2
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mcpb=(npx --yes @anthropic-ai/mcpb@2.1.2)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/server"
cp "$binary" "$work/server/"
cp "$here/../LICENSE" "$work/"
node - "$here/manifest.json" "$(basename "$binary")" >"$work/manifest.json" <<'SCRIPT'
const [file, program] = process.argv.slice(2);
const manifest = JSON.parse(require("fs").readFileSync(file, "utf8"));
manifest.compatibility.platforms = [process.platform];
manifest.server.entry_point = `server/${program}`;
manifest.server.mcp_config.command = `\${__dirname}/server/${program}`;
console.log(JSON.stringify(manifest, null, 2));
SCRIPT
"${mcpb[@]}" validate "$work/manifest.json"
"${mcpb[@]}" pack "$work" "$output"
