# Installs the coding agents that the hook is tested inside, each in a folder of its own. Source it.
# The tests give each a scratch home and a scripted model on loopback.

install_coding_agents() {
    local home="${HEEDFUL_TEST_AGENTS:-/opt/heedful-agents}" pinned folder
    for pinned in @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0; do
        folder="$home/$(basename "${pinned%@*}")"
        if [ "$(cat "$folder/ready" 2>/dev/null)" != "$pinned" ]; then
            npm install --prefix "$folder" --silent --no-audit --no-fund "$pinned" || return
            echo "$pinned" >"$folder/ready"
        fi
    done
    export HEEDFUL_TEST_AGENTS="$home"
}

install_coding_agents
