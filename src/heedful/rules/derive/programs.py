"""What reading a rule needs to know of programs, beyond the table that reads calls: names, families and rivals."""

from functools import cache

from heedful.calls.parse.table import known_programs


def _names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


EVERYDAY_WORDS = _names(
    "make go just find head tail test time set export source cut sort touch kill open less more watch patch which "
    "install link tee tree diff file type copy move ren del echo sleep exec eval env command service at fly black next "
    "task bundle mix spring meteor serve stack swift dart flux act air mage please buck expo render railway supervisor "
    "shutdown reboot mount format truncate shred split join paste look top host dig ping date true false yes read wait "
    "exit print select view code dir start stop clear history alias function script screen parallel timeout nice "
    "strings stat sum comm column fold expand rename zip convert sync unlink tar coverage standard pest pint hatch "
    "rake cap knife chef salt puppet vault consul nomad packer amplify serverless sam ant tap mocha jest lint-staged "
    "storybook turbo rush lerna release-it changeset semantic-release op pass security defaults say flutter java node "
    "nix ruby perl php python bash shell fish dash artisan composer rails django terraform ansible stripe firebase "
    "supabase prisma playwright cypress tox nox poetry webpack parcel rollup vite astro nest gatsby ember hugo"
) - _names(
    "java node ruby perl php python artisan composer rails terraform prisma playwright cypress tox nox poetry jest flutter"
)
"""Bare, these are more likely words than programs."""

CODE_WORDS = _names(
    "eval exec print type time sleep export set test exit source require select function read wait true false env echo "
    "alias command date open file copy sort join split format sum view fold next task sync expand rename convert dir"
)
""""Never use `eval`" is about code, unless the rule says to run it."""

LINTERS = _names(
    "eslint ruff flake8 pylint rubocop standardrb golangci-lint staticcheck biome oxlint stylelint phpstan psalm phpcs "
    "swiftlint ktlint detekt shellcheck hadolint yamllint markdownlint ansible-lint tflint clippy-driver"
)
FORMATTERS = _names(
    "prettier black isort yapf autopep8 gofmt gofumpt goimports golines gci rustfmt clang-format pint php-cs-fixer "
    "swiftformat swift-format shfmt stylua dprint oxfmt nixfmt alejandra scalafmt"
)
FAMILIES = {
    "python": _names("python pip pytest mypy ruff pyright black flake8 pylint isort alembic uvicorn django-admin manage.py"),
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
    "cat bat head tail less more grep rg ag ack find fd ls tree wc echo printf sed awk jq yq diff sort uniq cut tr stat "
    "file du which type test [ cd pwd git gh glab man mkdir touch cp mv rm tee ps pgrep"
)
"""A name among their arguments is only talked of, or looked for."""

HAND_TOOLS = _names(
    "sed awk perl cat echo printf tee cp mv dd patch apply_patch ed vi vim nano python node ruby jq yq truncate sponge "
    "set-content add-content out-file"
)
"""What they write is written by hand, and not by a file's own generator."""

ALL_PURPOSE = _names("python node ruby perl bash sh cat sed awk echo head tail grep find curl wget ls")
PLAIN_RUNNERS = _names("sudo env time timeout nohup nice xargs bash sh zsh command exec eval watch stdbuf xcrun python")
"""They do not change which program runs, or in what environment."""

_OTHERS = _names(
    "nix-env nix-channel nix-shell nix-build mvnw gradlew xcodebuild xcodegen tsc ts-node tsx nodemon pyenv virtualenv "
    "cd pushd sudo su chmod chown pkill killall tmux ssh scp rsync git gh npm npx pip uv uvx docker kubectl helm mvn "
    "gradle cargo brew apt apt-get psql mysql rm dotnet deno bunx vitest jest make go just mix cmake ninja bazel"
)


@cache
def _all() -> frozenset[str]:
    return frozenset(known_programs()).union(_OTHERS, LINTERS, FORMATTERS, LOOKERS, *FAMILIES.values(), *RIVALS)


def is_program(name: str) -> bool:
    return name in _all() or name in ("python3", "pip3")
