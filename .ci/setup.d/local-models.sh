# Installs llama.cpp and Ollama from conda-forge, and a small spaCy model, for the tests of the judge, the embedders
# and Presidio. Source it. The tests start the servers themselves, on loopback.

install_local_models() {
    local prefix="${HEEDFUL_TEST_MODELS_PREFIX:-/opt/heedful-models}"
    if [ ! -x "$prefix/llama/bin/llama-server" ]; then
        micromamba create -y -q -p "$prefix/llama" -c conda-forge 'llama.cpp=*=cpu*' || return
    fi
    if [ ! -x "$prefix/ollama/bin/ollama" ]; then
        micromamba create -y -q -p "$prefix/ollama" -c conda-forge 'ollama=*=cpu*' || return
    fi
    if [ ! -d "$prefix/spacy" ]; then
        micromamba create -y -q --no-deps -p "$prefix/spacy" -c conda-forge spacy-model-en_core_web_sm python=3.11 || return
    fi
    export HEEDFUL_TEST_LLAMA_SERVER="$prefix/llama/bin/llama-server"
    export HEEDFUL_TEST_OLLAMA="$prefix/ollama/bin/ollama"
    HEEDFUL_TEST_SPACY_MODEL="$(find "$prefix/spacy" -type d -path '*/en_core_web_sm/en_core_web_sm-*' -print -quit)"
    export HEEDFUL_TEST_SPACY_MODEL
}

install_local_models
