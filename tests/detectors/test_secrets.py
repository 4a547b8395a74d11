"""Secrets in the shapes that people paste and say them in. ⟦ ⟧ marks each value, which must be its own handle."""

import json
import random
import re
import string

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import heedful
from heedful.core.handles import HANDLE
from heedful.detectors import strays
from heedful.detectors.detection import find_shapes
from heedful.secrets.mask import pieces

STRUCTURES = [
    "DB_HOST=db.example.com\nDB_PASSWORD=⟦{}⟧\nDB_PORT=5432",
    "export PGPASSWORD='⟦{}⟧'; export PGPORT=5433",
    "ENV SESSION_SECRET ⟦{}⟧",
    "DB_PASS=${{DB_PASS:-⟦{}⟧}}",
    "database:\n  user: rota\n  password: ⟦{}⟧ # until May",
    "client_secret: >-\n  ⟦{}⟧\nscope: read",
    "env:\n  - name: DB_PASSWORD\n    value: ⟦{}⟧",
    '[smtp]\nuser = "post"\npass = "⟦{}⟧"',
    '{{"user": "hilde", "password": "⟦{}⟧", "remember": true}}',
    '{{"body": "{{\\"password\\":\\"⟦{}⟧\\"}}", "status": 401}}',
    "<server><id>nexus</id><password>⟦{}⟧</password></server>",
    '<add key="SmtpPassword" value="⟦{}⟧" />',
    "<key>APIToken</key>\n<string>⟦{}⟧</string>",
    "| System | Login | Password |\n|---|---|---|\n| Till | manager | ⟦{}⟧ |",
    "| Setting | Value |\n|---|---|\n| Wifi password | `⟦{}⟧` |",
    "site,username,password\nbank,jo,⟦{}⟧",
    "- **Username:** admin\n- **Password:** `⟦{}⟧`",
    "postgres://app:⟦{}⟧@pg.example.com:5432/bookings",
    "jdbc:mysql://db/app?user=root&password=⟦{}⟧&useSSL=false",
    "Server=fin.example.com;User Id=svc;Password=⟦{}⟧;Encrypt=True",
    "GET / HTTP/1.1\nX-Api-Key: ⟦{}⟧\nAccept: text/html",
    "Cookie: theme=dark; sessionid=⟦{}⟧; lang=en",
    "login attempt user=fenwick password=⟦{}⟧ result=ok",
    "machine api.example.com login ines password ⟦{}⟧",
    "mysqldump -u root -p⟦{}⟧ shop > shop.sql",
    "I ran `redis-cli -h cache -a ⟦{}⟧ ping` and it answered.",
    "curl -u alice:⟦{}⟧ https://api.example.com/v1",
    "sudo sshpass -p '⟦{}⟧' ssh pi@garden.local",
    "./backup.sh --user ops --password ⟦{}⟧ --verbose",
    "openssl enc -aes-256-cbc -pass pass:⟦{}⟧ -in notes.txt",
    "ALTER USER app WITH PASSWORD '⟦{}⟧';",
    'conn = connect(host="pg.example.com", password="⟦{}⟧")',
    'server.login("alerts@example.com", "⟦{}⟧")',
    "define('DB_PASSWORD', '⟦{}⟧');",
    'pw = os.getenv("ADMIN_PASSWORD", "⟦{}⟧")',
    "I changed my email password to ⟦{}⟧ this morning.",
    "Das Passwort für das Portal lautet ⟦{}⟧.",
]
SAID = [
    "The alarm code for unit 4 is ⟦771902⟧",
    "Alarm code ⟦7719⟧",
    "Bins go out on Wednesday. The alarm code is ⟦6284⟧ and you have thirty seconds. The upstairs tap drips.",
    "⟦8823⟧ is the gate code, and the shed's padlock is ⟦36-24-12⟧.",
    "I reset the router password. It's now ⟦Gl4cier-Mint⟧.",
    "The password for the PDF is ⟦marzipan⟧.",
    'The passphrase for my backup drive is "⟦nine wet badgers went bowling⟧".',
    "password: ⟦quietharbour⟧",
    'params={"email"=>"kit@example.com", "password"=>"⟦Kitkat!44⟧"}',
    "xfreerdp /u:kiosk /p:⟦desktop⟧ /v:10.1.1.9",
    "Try ⟦Tr1cky-Fox⟧ on the old laptop.",
    "DB_PASSWORD=⟦super_secret_pw⟧",
    "Data Source=sql02;User ID=app;Pwd=⟦Sh3lf Life⟧;Initial Catalog=Stock",
    "tillctl -u manager -p ⟦custard⟧ status",
    "DB_PASSWORD=⟦Tr0ub4dor-77⟧",
    "http://jbloom:⟦Tr@ffic22⟧@proxy.example.com:3128",
    "https://files.example.com/f.pdf?sp=r&sig=⟦Zx9%2BkQ3mL0pWv7Rt5Yb1Hc6Fj%3D⟧&se=2031-01-01",
    "Authorization: Basic ⟦YWxhZGRpbjpvcGVuc2VzYW1l⟧",
    "Le mot de passe du wifi est ⟦Soleil2026!⟧",
    "Der Code für die Haustür ist ⟦4711⟧.",
    "Het wachtwoord van de laptop is ⟦Stroopwafel!3⟧, de oplader ligt in de la.",
    "La contraseña del correo es ⟦girasol88⟧, no la compartas.",
    "A senha do banco é ⟦Saudade#12⟧.",
    "Пароль от личного кабинета — ⟦Snegovik2020⟧, логин тот же.",
    "家里的无线网密码是⟦mantou8866⟧，路由器在客厅。",
    "Wi-Fiのパスワードは⟦sakura2031⟧です。",
]
NO_SECRETS = [
    'client = Client(api_key=os.environ["PARCEL_API_KEY"])',
    "DB_PASSWORD=${DB_PASSWORD}",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    'mysql -u root -p"$MYSQL_PWD" shop',
    '{"apiKey": "<insert key here>", "password": null}',
    "PASSWORD_MIN_LENGTH=12\nMAX_TOKENS=4096\nPASSWORD_FILE=/run/secrets/db",
    "from tokenizers import (\n    AddedToken,\n    NormalizedString,\n)",
    "def login(user: str, password: str) -> Token:",
    'password = input("Password: ")',
    "| Field | Type |\n|---|---|\n| password | string |",
    '{"id": "pi_3MtwBwLkdIwHu7ix28a3tqPa", "nextPageToken": "CiAKGjBpNDd2Nmp2Zml2cXRwYjBpOXA"}',
    "https://docs.example.com/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit",
    "git cherry-pick 4be07d1a9c3f52e86b0d7a41c95e3f28d6b1a07c",
    "See [docs/keys/rotation.md](docs/keys/rotation.md), and end the subject with #NNNN.",
    'Split a large change, and refer to its parts with "Part of #NNNN" or "Depends on #NNNN".',
    "Read these first: [app_core/app_ui/AGENTS.md](app_core/app_ui/AGENTS.md)",
    "Error code 4031 appears when the door sensor fails.",
    "I changed my PIN in 2019 and never again.",
    "The password is incorrect.",
    "La contraseña es incorrecta.",
    "What's your card PIN?",
]


def unmarked(marked):
    return re.sub("[⟦⟧]", "", marked)


def marked_by(text, findings):
    for piece in reversed(pieces(text, findings)):
        text = f"{text[: piece.start]}⟦{text[piece.start : piece.end]}⟧{text[piece.end :]}"
    return text


def revealed(store, masked):
    return [store.reveal(handle) for handle in HANDLE.findall(masked)]


def generated(length, alphabet=string.ascii_letters + string.digits):
    """Tokens are put together here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(length).choices(alphabet, k=length))


@pytest.mark.parametrize("marked", [*(one.format("Tr0mbone_K1d") for one in STRUCTURES), *SAID, *NO_SECRETS])
def test_exactly_the_values_are_withheld(marked):
    text = unmarked(marked)
    assert marked_by(text, heedful.scan(text)) == marked


@pytest.mark.parametrize(
    "parts",
    [
        ("gh", "p_", generated(36)),
        ("AK", "IA", generated(16, string.ascii_uppercase)),
        ("sk", "_live_", generated(24)),
        ("xo", "xb-", generated(12, string.digits), "-", generated(24)),
        ("dck", "r_pat_", generated(27)),
        ("ey", "J", generated(20), ".ey", "J", generated(40), ".", generated(43)),
        ("-----BEGIN ", "PRIVATE KEY-----\n", generated(64), "\n-----END ", "PRIVATE KEY-----"),
    ],
    ids=lambda parts: parts[0],
)
def test_a_vendors_token_needs_no_cue_and_no_model(parts):
    text = f"It failed with {''.join(parts)}, twice."
    assert marked_by(text, find_shapes(text)) == f"It failed with ⟦{''.join(parts)}⟧, twice."


def test_an_unknown_token_is_guessed_at_in_text_but_not_in_ids(url):
    token = "acme_" + generated(32)
    assert [(one.start, one.end) for one in strays.find(f"Use {token}.")] == [(4, 41)]
    with heedful.open(url) as store:
        assert token not in store.remember(f"Use {token} for now.").text
        other = "conv_" + generated(33)
        note = store.remember("The ferry leaves at noon.", id=other, thread=other, metadata={"key": other})
        assert note.metadata == {"key": other}


@pytest.mark.parametrize(
    ("metadata", "secret"),
    [
        ({"pin": 4821}, "4821"),
        ({"password": "$unshine2026"}, "$unshine2026"),
        ({"db": {"adminPassword": 'say "when" twice'}}, 'say "when" twice'),
        ({"command": "mysql -u root -p'Hedgehog 55' -e \"select 1\""}, "Hedgehog 55"),
        ({"passport_number": "X40771925"}, "X40771925"),
    ],
)
def test_a_key_of_metadata_names_its_value(metadata, secret):
    with heedful.open(":memory:") as store:
        note = store.remember("The till is by the window.", metadata=metadata)
        assert revealed(store, str(note.metadata)) == [secret]


def test_metadata_that_holds_ids_and_settings_stays():
    metadata = {"session_id": "7f3c9a1e-52b8-4d06-a9e4-1c8b7d2f6e50", "max_tokens": 4096, "auth": "oauth2", "pin": 13}
    with heedful.open(":memory:") as store:
        assert store.remember("The till is by the window.", metadata=metadata).metadata == metadata


def say(store, role, text, thread="chat"):
    return store.remember_messages([{"role": role, "content": text}], thread=thread)[0]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What's your card PIN?", "⟦4821⟧"),
        ("Thanks. Could you give me the wifi password?", "sure, it's ⟦marzipan⟧"),
        ("Please enter the 6-digit code we sent you.", "⟦482 913⟧ I think"),
        ("And the CVV?", "⟦317⟧"),
        ("Wie lautet dein Passwort?", "⟦Gartenzwerg42⟧"),
        ("What's your card PIN?", "I'd rather not say"),
        ("What's the admin password?", "dunno"),
        ("Have you forgotten your password?", "Unfortunately"),
        ("What's your order number?", "4821"),
    ],
)
def test_the_answer_is_withheld_and_the_question_is_not(question, answer, together):
    with heedful.open(":memory:") as store:
        turns = [{"role": "assistant", "content": question}, {"role": "user", "content": unmarked(answer)}]
        if together:
            asked, answered = store.remember_messages(turns, thread="chat")
        else:
            asked, answered = (store.remember_messages([turn], thread="chat")[0] for turn in turns)
        assert asked.text == question
        assert marked_by(unmarked(answer), answered.findings) == answer


def test_a_question_counts_in_its_own_thread_and_wherever_it_is_asked_again(url):
    with heedful.open(url) as store:
        say(store, "assistant", "What's your card PIN?")
        assert say(store, "user", "5530", thread="other").text == "5530"
        assert "4821" not in say(store, "user", "4821").text
        assert say(store, "user", "1200").text == "1200"
        say(store, "assistant", "What's your card PIN?", thread="later")
        assert "9046" not in say(store, "user", "9046", thread="later").text


def test_a_rescan_reads_an_answer_with_its_question(url):
    with heedful.open(url) as store:
        say(store, "assistant", "What's your card PIN?")
        answer = say(store, "user", "4821")
        store.rescan(release=["pattern", "reader"])
        assert store.get(answer.id).text == answer.text != "4821"


def test_the_shared_cases_reach_their_figures(shared):
    rows = [json.loads(line) for line in (shared / "cases/secrets.jsonl").read_text(encoding="utf-8").splitlines()]
    shown = [(row, marked_by(row["text"], heedful.scan(row["text"]))) for row in rows]
    assert [one for row, text in shown for one in row["secrets"] if f"⟦{one}⟧" not in text] == []
    assert [one for row, text in shown for one in row["keep"] if one not in re.sub("⟦.*?⟧", "\0", text)] == []
    assert sum("⟦" in text for row, text in shown if not row["secrets"]) <= 2


passwords = st.builds(
    "{}{}{}{}".format,
    st.text("BCDFGHKLMPRTVZ", min_size=1, max_size=2),
    st.text("abdeghkmnoprstuw", min_size=4, max_size=12),
    st.sampled_from(["", "_", "-", "!", "+", "~"]),
    st.integers(10, 99_999),
)


@given(passwords)
def test_each_structure_gives_a_generated_secrets_ends(secret):
    for marked in (one.format(secret) for one in STRUCTURES):
        assert marked_by(unmarked(marked), find_shapes(unmarked(marked))) == marked


@pytest.mark.slow
@settings(max_examples=5, phases=[Phase.generate])
@given(passwords)
def test_a_generated_secret_leaves_the_store_only_by_its_handle(stem):
    secrets = [f"{stem}{number:02}" for number in range(len(STRUCTURES))]
    texts = [unmarked(one.format(secret)) for one, secret in zip(STRUCTURES, secrets, strict=True)]
    with heedful.open(":memory:") as store:
        notes = store.remember_many({"text": text, "metadata": {"pasted": text}} for text in texts)
        assert [revealed(store, note.text) for note in notes] == [[secret] for secret in secrets]
        recall = store.recall("What is the password?", k=len(notes))
        decision = store.authorize("send_email", {"to": "amy@example.com", "body": " and ".join(secrets)})
        assert decision.verdict != "allow"
        left = [*notes, *store.list(), recall, decision, *store.pending(), *store.log(limit=500)]
        left += (event for note in notes for event in store.history(note.id))
        assert stem not in repr([recall.context, *store.export(), *left, *(one.to_dict() for one in left)])
