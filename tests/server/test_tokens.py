from datetime import timedelta

import pytest
from sample_store import rows_of

import heedful


def test_only_a_hash_is_kept(store, url):
    token, secret = store.namespace(("acme", "ana")).add_token("support", clearance=["health"])
    assert store.find_token(secret) == token
    assert (token.role, token.namespace, token.clearance) == ("agent", ("acme", "ana"), ("health",))
    rows = rows_of(url)
    assert secret.removeprefix("heedful_") not in repr(rows)
    assert not any(store.find_token(str(value)) for value in rows["tokens"][0])
    assert store.find_token(secret[:-1]) is store.find_token("") is store.find_token(None) is None


def test_a_token_does_not_take_its_makers_clearance(store):
    assert store.namespace("ana", clearance=["health"]).add_token("support")[0].clearance == ()


def test_a_token_ends_by_time_by_revoking_or_with_its_namespace(store, clock):
    _, timed = store.add_token("timed", expires_at=clock.now + timedelta(hours=1))
    token, revoked = store.add_token("revoked")
    _, erased = store.namespace("bo").add_token("erased")
    assert all(map(store.find_token, (timed, revoked, erased)))
    with pytest.raises(heedful.NotFoundError):
        store.namespace("bo").revoke_token(token.id)
    clock.advance(hours=1)
    assert store.revoke_token(token.id) == store.revoke_token(token.id)
    store.namespace("bo").forget(everything=True)
    assert not any(map(store.find_token, (timed, revoked, erased)))
    assert (store.tokens(), len(store.tokens(ended=True))) == ([], 2)
    assert [entry.event for entry in store.log(subject=token.id)] == ["token_revoked", "token_added"]


def test_a_secret_pasted_into_a_note_is_withheld(store):
    _, secret = store.add_token("support")
    assert secret not in store.remember(f"The memory server takes {secret} from now on").text


def test_the_command(cli):
    added = cli("tokens", "add", "support", "--namespace", "acme/ana", "--clearance", "health,personal")
    secret = added.out.strip()
    operator = cli("tokens", "add", "bo", "--role", "operator", "--json").json
    with heedful.open() as store:
        token = store.find_token(secret)
        assert store.find_token(operator["secret"]).role == "operator"
    listed = cli("tokens").out
    assert f"{token.id}  support, agent in acme/ana, cleared for health and personal" in listed
    assert secret not in listed + added.err
    assert [one["name"] for one in cli("tokens", "--namespace", "default", "--json").json] == ["bo"]

    assert cli("tokens", "revoke", token.id, "--namespace", "default").status == 2
    assert secret not in cli("tokens", "revoke", secret).err
    assert "revoked" in cli("tokens", "revoke", token.id).out
    assert (len(cli("tokens", "--json").json), len(cli("tokens", "--ended", "--json").json)) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add"], "add NAME"),
        (["list", "--role", "operator"], "add NAME"),
        (["add", "a", "--role", "admin"], "invalid choice"),
        (["add", "a", "--clearance", "helth"], "no sensitive kind"),
        (["add", "a", "--expires-at", "2001-01-01"], "has passed"),
        (["add", " "], "is empty"),
    ],
)
def test_a_wrong_command_names_the_cause(cli, arguments, cause):
    ran = cli("tokens", *arguments)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err
