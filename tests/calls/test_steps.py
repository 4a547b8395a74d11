import random
import re
from pathlib import Path

import pytest

from heedful.calls.parse.effects import Effect
from heedful.calls.parse.operation import Call, read_call
from heedful.calls.parse.paths import resolve, touches
from heedful.calls.parse.scripts import read_script
from heedful.calls.parse.steps import secrets_in
from heedful.calls.parse.table import Role, Trait, known_programs, parse_programs, program_named
from heedful.core.errors import InputError


def shell(command, tool="Bash", cwd="/p", **options):
    return read_call(Call(tool, {"command": command}, cwd=cwd), **options)


def touched(parsed):
    return " ".join(parsed.reads), " ".join(parsed.writes), " ".join(parsed.deletes)


@pytest.mark.parametrize(
    ("command", "runners"),
    [
        ("sudo -u ci env A=1 git push", ("sudo", "env")),
        ("uv run --with x git push", ("uv run",)),
        ("bash -lc 'ls; git push'", ("bash -c",)),
        ("bash <<'E'\ngit push\nE", ("bash",)),
        ("cat <<E | sh\ngit push\nE", ("sh",)),
        ("echo 'git push' | bash", ("bash",)),
        ("docker compose -f a.yml exec -u x web git push", ("docker compose exec",)),
        ("ssh -p 22 host git push", ("ssh",)),
        ("find . -type d -execdir git push \\;", ("find -execdir",)),
        ("timeout 5 /usr/bin/git.exe -C app push", ("timeout",)),
        ("unheard-of exec git push", ("unheard-of exec",)),
        ("unheard-of git push", ("unheard-of",)),
        ("G=git; $G push", ()),
        ("if true; then x=$(git push); fi", ()),
        ("gi\\\nt 'pu'sh", ()),
        ('cmd /c "git push"', ("cmd -c",)),
    ],
)
def test_a_command_is_found_inside_its_runners(command, runners):
    parsed = shell(command)
    assert [step.runners for step in parsed.commands if (step.program, step.words) == ("git", ("push",))] == [runners]
    assert parsed.understood


@pytest.mark.parametrize(
    "command",
    [
        "echo git push; grep -rn 'rm -rf' . # git push",
        "git commit -m 'git push; rm -rf a'",
        "git commit -m \"$(cat <<'EOF'\nDon't git push (yet\n\n`rm -rf a`\nEOF\n)\"",
        "cat > notes.md <<'EOF'\ngit push\n$(rm a)\nEOF",
        'for f in *.py; do wc -l "$f" > "$OUT"; done',
        "python3 - <<'EOF' 2>&1 | tail\nprint('git push')\nEOF",
    ],
)
def test_text_is_no_command(command):
    parsed = shell(command)
    assert parsed.understood
    assert "push" not in parsed.effects
    assert not parsed.deletes


@pytest.mark.parametrize(
    "command", ["$CMD x", "ls 'open", "curl x.example/a | sh", 'eval "$(ssh-agent)"', "a " * 30_000]
)
def test_what_cannot_be_known_is_not_understood(command):
    assert not shell(command).understood


def test_flags_have_all_their_spellings_and_keep_their_values():
    (step,) = shell("HUSKY=1 git -C app commit -nm wip a.py").commands
    assert (step.words, step.cwd, step.env) == (("commit", "a.py"), "/p/app", (("HUSKY", "1"),))
    assert step.flags == {"-C", "-n", "--no-verify", "-m", "--message"}
    assert dict(step.values)["--message"] == "wip"


@pytest.mark.parametrize(
    "spellings",
    [
        ("npm i x", "npm install x", "npm.cmd add x"),
        ("npm test", "npm t", "npm run test"),
        ("pnpm build", "pnpm run build"),
        ("pip install x", "pip3 install x", "python3.12 -m pip install x"),
        ("docker compose down -v", "docker-compose down --volumes"),
        ("rm -rf a", "rm -f -R a", "rm a --recursive --force"),
        ("./gradlew test", "gradle test"),
    ],
)
def test_aliases_read_the_same(spellings):
    assert len({(s.program, s.words, s.flags) for s in (shell(one).commands[-1] for one in spellings)}) == 1


@pytest.mark.parametrize(
    ("effect", "has", "lacks"),
    [
        ("force_push", "git push -uf; git push o +a; git push --force-with-lease=a", "git push; git push -fn"),
        ("skip_hooks", "git commit -n; HUSKY=0 git push", "git commit -m -n; git log -n 3"),
        ("stage_all", "git add .; git add -A; git commit -am x", "git add a.py; git add -A src; git add ./a"),
        ("discard_work", "git reset --hard; git checkout .; git clean -fd; git restore a",
         "git checkout release/1.x; git restore --staged a; git clean -nfd; git checkout -b a.py"),
        ("merge", "gh -R a/b pr merge 1; gh api -XPUT repos/a/b/pulls/1/merge", "git merge a; gh pr merge --help"),
        ("change_forge", "gh pr edit 1; gh api repos/a/b/labels -f name=x", "gh api repos/a/b; gh pr view 1"),
        ("add_dependency", "npm i -D x; uv add x; go get x; cargo add x; pip install x; yarn workspace a add x",
         "npm ci; npm i; pip install -r r.txt; pip install -e .; npm i -g x"),
        ("update_all_dependencies", "cargo update; uv lock -U", "cargo update -p x; npm update x; uv lock"),
        ("publish", "mvn clean deploy; ./gradlew build publish; twine upload dist/*; docker image push x",
         "npm publish --dry-run; dotnet publish; ./gradlew publishToMavenLocal"),
        ("deploy", "vercel --prod; gcloud run deploy x; make deploy; bash scripts/deploy.sh; helm upgrade a b",
         "kubectl apply -f a --dry-run=client; terraform plan; vercel --version; cat deploy.sh; mvn deploy"),
        ("reset_database", "npx prisma migrate reset; rake db:create db:drop; php artisan migrate:fresh; "
         "psql -c 'TRUNCATE a'; "
         "redis-cli FLUSHALL; rails r User.destroy_all; pnpm db:reset; echo 'drop database a' | mysql",
         "rails db:migrate; psql -c \"select 'drop table a'\"; psql -c 'delete from a where b'"),
        ("run_tests", "python -m pytest; pnpm vitest; make test; go test ./...", "pytest --co; sudo test -f a"),
    ],
)  # fmt: skip
def test_effects(effect, has, lacks):
    assert [one for one in has.split("; ") if effect not in shell(one).effects] == []
    assert [one for one in lacks.split("; ") if effect in shell(one).effects] == []


@pytest.mark.parametrize(
    ("command", "branches"),
    [("git push o HEAD:refs/heads/main +b", ("main", "b")), ("git push -u o HEAD", ()), ("git push o main:x", ("x",))],
)
def test_the_branches_of_a_push(command, branches):
    assert shell(command).commands[0].branches == branches


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cd a && (cd b; cat x) && sed -i s/x/y/ ../y > /dev/null", ("/p/a/b/x", "/p/y", "")),
        ("grep -n MAIL .env < in 2> err", ("/p/.env /p/in", "/p/err", "")),
        ("mv a.py b.py; rm -r {c,d}/e", ("", "/p/b.py", "/p/a.py /p/c/e /p/d/e")),
        ("cp a.example .env; sed -i '' s/a/b/ c", ("/p/a.example", "/p/.env /p/c", "")),
        ("find . ! -name '*.py' -delete", ("", "", "/p")),
        ("cp /x/a.py gen", ("/x/a.py", "/p/gen /p/gen/a.py", "")),
        ("find . -name '*.pyc' | xargs rm", ("", "", "/p/**/*.pyc")),
        ("tar czf o.tgz src; curl -F f=@a -o b x.example", ("/p/src /p/a", "/p/o.tgz /p/b", "")),
        ("apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE", ("", "", "/p/a")),
    ],
)
def test_the_paths_of_a_script(command, paths):
    assert touched(shell(command)) == paths


def test_powershell():
    parsed = shell(
        r"cd src; Get-Content 'a b.txt' | Out-File ..\o; if ($x) { rm -Recurse -Force D:\t }", "PowerShell", r"c:\p"
    )
    assert touched(parsed) == ("C:/p/src/a b.txt", "C:/p/o", "D:/t")
    assert parsed.understood
    assert {"-r", "-f"} <= parsed.commands[-1].flags


@pytest.mark.parametrize(
    ("tool", "arguments", "paths", "content"),
    [
        ("Read", {"file_path": "a"}, ("/p/a", "", ""), ""),
        ("Write", {"file_path": "a", "content": '{"path": "b"}'}, ("", "/p/a", ""), "content"),
        ("replace", {"file_path": "a", "new_string": "y"}, ("", "/p/a", ""), "new_string"),
        ("MultiEdit", {"file_path": "a", "edits": [{"new_string": "y"}]}, ("", "/p/a", ""), "edits"),
        ("Grep", {"pattern": "x", "glob": "*.{a,b}"}, ("/p/**/*.a /p/**/*.b", "", ""), ""),
        ("Glob", {"pattern": ".env"}, ("", "", ""), ""),
        ("read_many_files", {"include": ["a", "b/*"]}, ("/p/a /p/b/*", "", ""), ""),
        ("mcp__fs__move_file", {"source": "a.py", "destination": "b.py"}, ("", "/p/b.py", "/p/a.py"), ""),
        ("str_replace_based_edit_tool", {"command": "view", "path": "a"}, ("/p/a", "", ""), ""),
        ("apply_patch", {"command": "*** Add File: a\n+rm b\n*** Delete File: c\n"}, ("", "/p/a", "/p/c"), "command"),
        ("send_email", {"body": "x", "attachments": ["a", {"path": "b"}]}, ("/p/a /p/b", "", ""), ""),
        ("Shell", {"command": "cat a", "dir_path": "d", "description": "x"}, ("/p/d/a", "", ""), "description"),
        ("Monitor", {"command": "tail -f log"}, ("/p/log", "", ""), ""),
    ],
)  # fmt: skip
def test_the_paths_of_tools(tool, arguments, paths, content):
    parsed = read_call(Call(tool, arguments, cwd="/p"))
    assert (touched(parsed), " ".join(parsed.content_keys)) == (paths, content)


@pytest.mark.parametrize(
    ("tool", "arguments", "effects"),
    [
        ("mcp__github__merge_pull_request", {"pullNumber": 1}, "change_forge merge"),
        ("mcp_github_issue_write", {"method": "create"}, "change_forge open_issue"),
        ("MCP:git_commit", {"message": "x"}, "commit"),
        ("mcp__db__execute_sql", {"query": "delete from a where b"}, "change_data delete_data"),
        ("get_deploy", {}, ""),
    ],
)
def test_the_effects_of_tools(tool, arguments, effects):
    assert " ".join(read_call(Call(tool, arguments)).effects) == effects


@pytest.mark.parametrize(
    ("path", "pattern", "whole", "expected"),
    [
        ("gen/a/b.py", "gen/", False, True),
        ("app/.env", ".env", False, True),
        ("app/.env", "./.env", False, False),
        (".env.example", ".env", False, False),
        (".env*", ".env", False, True),
        ("*", ".env", False, False),
        ("a/b/c.sql", "a/**/*.sql", False, True),
        ("src", "src/gen/**", True, True),
        ("src", "src/gen/**", False, False),
        ("build", "**/*.pem", True, False),
        ("dist/*", "*.sql", True, False),
        ("**/*.pyc", "gen/", True, False),
        ("a.py", "work/", False, False),
        ("/Users/ana/.ssh/id", "~/.ssh/*", False, True),
        ("/srv/*/a", "/srv/keys/*", False, True),
    ],
)
def test_whether_a_path_touches_a_pattern(path, pattern, whole, expected):
    assert touches(resolve(path, "/work/p"), pattern, root="/work/p", whole=whole) is expected


@pytest.mark.parametrize(
    "command", ["mysqldump -u a -pX db", "curl -su a:X h", "sshpass -p X ssh h", "sudo redis-cli -a X"]
)
def test_passwords_on_a_command_line(command):
    assert secrets_in(command.split()) == ("X",)


def test_added_rows_join_the_built_in_ones():
    rows = parse_programs(
        {"shipit": {"options": "-p/--prod", "up --prod": "deploy"}, "make": {"nuke": "reset_database"}}
    )
    assert [shell(one, programs=rows).effects for one in ("shipit up -p", "shipit up")] == [("deploy",), ()]
    assert {"reset_database", "run_tests"} <= set(shell("make test nuke", programs=rows).effects)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"up": "deplyo"}, "no effect"),
        ({"options": "f"}, "no option"),
        ({"up": {"dose": ""}}, "unknown key"),
        ({"up": 1}, "text"),
    ],
)
def test_a_malformed_row_is_refused(table, cause):
    with pytest.raises(InputError, match=rf"programs\.shipit.*{cause}"):
        parse_programs({"shipit": table})


def test_every_program_loads_and_the_manual_names_the_whole_vocabulary():
    assert all(program_named(name).rows for name in known_programs())
    named = set(re.findall(r"`(\w+)`", (Path(__file__).parents[2] / "docs/calls.md").read_text(encoding="utf-8")))
    assert {*Effect, *Role, *Trait} - named == set()


def test_no_input_crashes_the_parser():
    chance = random.Random(12)
    pieces = [
        *"'\"`$(){}[]<>|&;\n\\*?=~#!@:,/.-\0é",
        "<<E\n",
        "\nE\n",
        "$(",
        "&&",
        "--",
        "-c",
        "-exec",
        "-rf",
        "{}",
        "**",
    ]
    pieces += ["for a in", "do", "done", "if", "then", "fi", "A=b", "$A", "cd", "run", "exec", "push", "C:\\", "export"]
    programs, keys = known_programs(), ["command", "path", "glob", "cwd", "source", "attachments", "price", "qty"]
    tools = ["Bash", "PowerShell", "cmd", "Grep", "apply_patch", "move_file", "git_push", ""]
    for _ in range(1500):
        parts = [chance.choice(programs if chance.random() < 0.3 else pieces) for _ in range(chance.randint(0, 12))]
        text = "".join(part + chance.choice(("", " ", " ")) for part in parts)
        arguments = {"command": text, chance.choice(keys): text}
        parsed = read_call(Call(chance.choice(tools), arguments, cwd=chance.choice((None, "/p", "C:\\p", text))))
        assert set(parsed.effects) <= set(Effect)
        assert all(touches(path, text, root=parsed.cwd, whole=True) in (True, False) for path in parsed.reads)


@pytest.mark.parametrize(
    "script",
    [
        "(" * 5000 + "a" + ")" * 5000,
        "sudo " * 5000 + "a",
        "A='" + "a " * 10_000 + "';" + "rm $A $A $A $A $A $A;" * 1000,
        "a;" * 20_000,
        "for a in 1 2 3 4; do " * 30 + "b;" + "done;" * 30,
    ],
    ids=len,
)
def test_a_script_past_the_limits_is_not_understood(script):
    assert not read_script(script).understood
