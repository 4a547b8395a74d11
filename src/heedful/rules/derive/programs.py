"""What reading a rule needs to know of programs, beyond the table that reads calls: names, families and rivals."""

from functools import cache

from heedful.calls.parse.table import known_programs


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


UNMISTAKABLE = _names(
    "git gh glab npm npx yarn pnpm bun bunx deno tsc ts-node eslint prettier jest vitest pip pip3 pipx pipenv uv uvx "
    "poetry conda pytest mypy ruff python python3 node ruby php rails rspec rubocop composer artisan cargo rustc gofmt "
    "mvn mvnw gradle gradlew dotnet xcodebuild cmake bazel docker docker-compose podman kubectl helm terraform tofu "
    "pulumi gcloud wrangler prisma alembic psql mysql brew apt apt-get nix-env sudo rm chmod chown sed awk grep curl "
    "wget ssh rsync pkill killall tmux cd"
)
"""Without backticks, any other program's name may be a plain word."""
LANGUAGES = _names("Python Node Ruby PHP")
PRODUCTS = {"maven": "mvn", "homebrew": "brew"}

CODE_WORDS = _names(
    "eval exec print type time sleep export set test exit source require select function read wait true false env echo "
    "alias command date open file copy sort join split format sum view fold next task sync expand rename convert dir"
)
""""Never use `eval`" is about code, unless the rule says to run it."""

DECLARING_WORDS = _names(
    "any new var let const void null static public private protected extern unsafe using use pub mut impl dyn enum "
    "struct interface namespace default catch throw case switch unsigned long short late final"
)
"""Keywords of languages other than Python, which no command begins with."""

LINTERS = _names(
    "eslint ruff flake8 pylint rubocop standardrb golangci-lint staticcheck biome oxlint stylelint phpstan psalm phpcs "
    "swiftlint ktlint detekt shellcheck hadolint yamllint markdownlint ansible-lint tflint clippy-driver"
)
FORMATTERS = _names(
    "prettier black isort yapf autopep8 gofmt gofumpt goimports golines gci rustfmt clang-format pint php-cs-fixer "
    "swiftformat swift-format shfmt stylua dprint oxfmt nixfmt alejandra scalafmt"
)
FAMILIES = {
    "python": _names(
        "python pip pytest mypy ruff pyright black flake8 pylint isort alembic uvicorn django-admin manage.py"
    ),
    "ruby": _names("ruby rails rake rspec rubocop bundle"),
    "php": _names("php artisan composer phpunit phpstan pest pint"),
    "node": _names("node npm npx yarn pnpm"),
    "rust": _names("cargo rustc"),
}
"""The programs that "all Python commands" stands for."""

RIVALS = (
    _names("npm yarn pnpm bun"),
    _names("pip uv poetry pipenv pdm conda mamba pixi rye hatch"),
    _names("terraform tofu"),
)
"""A project takes one of each, since each keeps its own lock file or state."""

LOOKERS = _names(
    "cat bat head tail less more grep rg ag ack find fd ls tree wc echo printf sed awk jq yq diff sort uniq cut "
    "tr stat "
    "file du which type test [ cd pwd git gh glab man mkdir touch cp mv rm tee ps pgrep"
)
"""A name among their arguments is only talked of, or looked for."""

HAND_TOOLS = _names(
    "sed awk perl cat echo printf tee cp mv dd patch apply_patch ed vi vim nano python node ruby jq yq truncate sponge "
    "set-content add-content out-file"
)
"""What they write is written by hand, and not by a file's own generator."""

ALL_PURPOSE = _names("python node ruby perl bash sh cat sed awk echo head tail grep find curl wget ls")
PLAIN_RUNNERS = _names(
    "ssh sudo env time timeout nohup nice xargs bash sh zsh command exec eval watch stdbuf xcrun python"
)
"""They do not change which program runs, or in what environment."""

_OTHERS = _names(
    "nix-channel nix-shell nix-build xcodegen tsx nodemon pyenv virtualenv pushd su make go just mix ninja"
)


@cache
def _all() -> frozenset[str]:
    listed = (UNMISTAKABLE, _OTHERS, LINTERS, FORMATTERS, LOOKERS, *FAMILIES.values(), *RIVALS)
    return frozenset(known_programs()).union(*listed)


def is_program(name: str) -> bool:
    return name[:1].isalpha() and name in _all()
