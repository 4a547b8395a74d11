# Installs the sentence-transformers extra in an environment of its own, since it brings torch. Source it.

install_sentence_transformers() {
    local home="${HEEDFUL_TEST_TORCH_PREFIX:-/opt/heedful-torch}"
    if [ ! -f "$home/ready" ]; then
        python3 -m venv "$home" || return
        # pip, unlike uv, takes a CPU build of torch from a wheelhouse that the machine has configured.
        "$home/bin/pip" install --quiet --no-compile torch==2.13.0 || return
        uv pip install --quiet --python "$home" --editable '.[sentence-transformers]' || return
        touch "$home/ready"
    fi
    export HEEDFUL_TEST_TORCH_PYTHON="$home/bin/python"
}

install_sentence_transformers
