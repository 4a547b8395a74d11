# Installs the sentence-transformers extra in environments of its own, since it brings torch: one with a recent release,
# and one with the oldest that is allowed. Source it.

install_sentence_transformers() {
    local home="${HEEDFUL_TEST_TORCH_PREFIX:-/opt/heedful-torch}"
    local install=(uv pip install --quiet --editable '.[sentence-transformers]')
    if [ ! -f "$home/ready" ]; then
        python3 -m venv "$home" || return
        # pip, unlike uv, takes a CPU build of torch from a wheelhouse that the machine has configured.
        "$home/bin/pip" install --quiet --no-compile torch==2.13.0 || return
        touch "$home/ready"
    fi
    # On every run, since the checkout and its dependencies may have changed.
    "${install[@]}" --python "$home" || return
    if [ ! -d "$home-oldest" ]; then
        cp -al "$home" "$home-oldest" || return
    fi
    # Named, since a lowest resolution would rather keep the transformers that is installed.
    "${install[@]}" --python "$home-oldest" "$(grep -o 'sentence-transformers>=[0-9.]*' pyproject.toml | tr '>' '=')" || return
    export HEEDFUL_TEST_TORCH_PYTHON="$home/bin/python" HEEDFUL_TEST_OLDEST_TORCH_PYTHON="$home-oldest/bin/python"
}

install_sentence_transformers
