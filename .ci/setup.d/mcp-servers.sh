# Installs the published MCP servers that the proxy is tested in front of. Source it. The tests start them.

install_mcp_servers() {
    local home="${HEEDFUL_TEST_MCP_SERVERS:-/opt/heedful-mcp-servers}"
    local filesystem=@modelcontextprotocol/server-filesystem@2026.8.31 git=mcp-server-git==2026.10.19
    if [ "$(cat "$home/ready" 2>/dev/null)" != "$filesystem $git" ]; then
        npm install --prefix "$home/filesystem" --silent --no-audit --no-fund "$filesystem" || return
        # It has an environment of its own, since it may need another version of the SDK.
        uv venv --quiet --allow-existing --no-project "$home/git" || return
        uv pip install --quiet --python "$home/git" "$git" || return
        echo "$filesystem $git" >"$home/ready"
    fi
    export HEEDFUL_TEST_MCP_SERVERS="$home"
}

install_mcp_servers
