# Installs the tools that install the rest, where the machine lacks them. Source it.

install_tools() {
    local home="$1" packages=()
    command -v git >/dev/null || packages+=(git)
    command -v npm >/dev/null || packages+=(npm)
    python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv ca-certificates)
    if [ "${#packages[@]}" != 0 ]; then
        apt-get update -qq || return
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" || return
    fi
    if ! command -v uv >/dev/null; then
        python3 -m venv "$home" && "$home/bin/pip" install --quiet uv || return
        mkdir -p "$home/path" && ln -sf "$home/bin/uv" "$home/path/uv"
        export PATH="$home/path:$PATH"
    fi
    if ! command -v micromamba >/dev/null; then
        echo "The tests' servers come from conda-forge. Install micromamba: https://mamba.readthedocs.io" >&2
        return 1
    fi
}

install_tools "${HEEDFUL_TEST_TOOLS:-/opt/heedful-tools}"
