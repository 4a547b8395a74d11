import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from sample_store import PASSWORD, WordHashes, populate, run_sql

import heedful
from heedful import backends
from heedful.backends.postgres.address import parse


class OwnServer:
    """A server that a test may stop, with Postgres's default durability."""

    def __init__(self, programs, folder):
        self._programs, self._folder = Path(programs), folder
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.place = f"127.0.0.1:{free.getsockname()[1]}"
        self.password = secrets.token_hex(8)
        Path(folder, "password").write_text(self.password)
        self._run("initdb", "-U", "owner", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")

    def url(self, database="postgres"):
        return f"postgresql://owner:{self.password}@{self.place}/{database}"

    def sql(self, *statements, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def new_database(self, options=""):
        name = f"test_{secrets.token_hex(4)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return name

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.place.split(':')[1]} -k ''")

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-m", mode)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def server(postgres_server):
    if not (programs := os.environ.get("HEEDFUL_TEST_POSTGRES_BIN")):
        pytest.skip("needs Postgres's programs in HEEDFUL_TEST_POSTGRES_BIN: source .ci/setup.d/postgres.sh")
    with tempfile.TemporaryDirectory() as folder:
        own = OwnServer(programs, folder)
        own.start()
        yield own
        own.stop()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_under_load_gives_clear_errors_and_loses_nothing(server, mode):
    url, numbers = server.url(server.new_database()), count()
    acknowledged, refused, errors, done = [], [], [], threading.Event()

    def work():
        while not done.is_set():
            name = str(next(numbers))
            try:
                acknowledged.append(store.remember("The kiln is hot", id=name).id)
                assert store.recall("kiln", k=1).evidence
            except heedful.StoreError as error:
                errors.append(str(error))
                refused.extend([name] * (name not in acknowledged and "Nothing was changed" in str(error)))
                time.sleep(0.02)

    with heedful.open(url, embedder=WordHashes()) as store, heedful.open(url) as idle, ThreadPoolExecutor(4) as pool:
        workers = [pool.submit(work) for _ in range(4)]
        try:
            wait_until(lambda: len(acknowledged) >= 12)
            server.stop(mode)
            wait_until(lambda: len(errors) >= 8)
            server.start()
            enough = len(acknowledged) + 12
            wait_until(lambda: len(acknowledged) >= enough)
        finally:
            done.set()
        for worker in workers:
            worker.result()
        # Its pooled connection died unnoticed, which must cost it no error.
        stored = {note.id for note in idle.list()}
        assert set(acknowledged) <= stored
        assert not stored & set(refused)
        assert store.check()
    for error in errors:
        assert server.place in error and server.password not in error
        assert "the server is running" in error or "either whole or absent" in error


def test_a_commit_that_was_not_heard_is_not_called_a_failure(postgres_url, postgres_admin):
    in_doubt = pytest.raises(heedful.StoreError, match="either whole or absent")
    with closing(backends.connect(postgres_url)) as backend, in_doubt, backend.write() as transaction:
        postgres_admin.execute(
            "SELECT pg_terminate_backend(%s, 60000)", transaction.execute("SELECT pg_backend_pid()")[0]
        )


def test_servers_that_start_together_migrate_once(server):
    url, together = server.url(server.new_database()), threading.Barrier(8)

    def start(number):
        together.wait()
        with heedful.open(f"{url}?schema=store_{number % 2}") as store:
            store.grant(agent=str(number))
            return store._scope.parts.salt

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 2
    with heedful.open(f"{url}?schema=store_0") as store:
        assert sorted(grant.agent for grant in store.grants()) == ["0", "2", "4", "6"]


def test_connections_are_reused_bounded_and_closed(postgres_url, postgres_admin):
    name = secrets.token_hex(8)

    def connected():
        return postgres_admin.execute(
            "SELECT pid FROM pg_stat_activity WHERE application_name = %s", (name,)
        ).fetchall()

    def work(_):
        with backend.read() as transaction:
            return transaction.execute("SELECT pg_backend_pid(), pg_sleep(0.01)")[0][0]

    with (
        closing(backends.connect(f"{postgres_url}&application_name={name}")) as backend,
        ThreadPoolExecutor(30) as pool,
    ):
        assert 1 < len(set(pool.map(work, range(120)))) == len(connected()) <= 10
    wait_until(lambda: not connected())


def test_an_ordinary_role_is_told_what_to_ask_for(server):
    database = server.new_database()
    server.sql("CREATE ROLE app LOGIN PASSWORD 'p@ss/word?'")
    url = f"postgres://app:p%40ss%2Fword%3F@{server.place}/{database}"
    with pytest.raises(heedful.StoreError, match="superuser run CREATE EXTENSION vector"):
        heedful.open(url)
    server.sql("CREATE SCHEMA extras", "CREATE EXTENSION vector SCHEMA extras", database=database)
    with pytest.raises(heedful.StoreError, match=r"where pgvector is.*GRANT USAGE ON SCHEMA extras TO app"):
        heedful.open(url)
    server.sql("GRANT USAGE ON SCHEMA extras TO app", "CREATE TABLE notes (theirs text)", database=database)
    with pytest.raises(heedful.StoreError, match=r"permission denied.*grant"):
        heedful.open(url)
    server.sql("CREATE SCHEMA heedful AUTHORIZATION app", database=database)
    with heedful.open(url) as store:
        populate(store)
        assert store.recall("broom").evidence[0].id == "broom"
        assert store.check()
    with pytest.raises(heedful.StoreError, match="not a store's"):
        heedful.open(f"{server.url(database)}?schema=public")


def test_a_store_works_in_a_database_that_publishes_all_tables(server):
    url = server.url(database := server.new_database())
    server.sql("CREATE PUBLICATION everything FOR ALL TABLES", database=database)
    with heedful.open(url) as store:
        populate(store)
        store.forget("broom")
        store.forget(everything=True)
        assert store.check().ok


@pytest.mark.parametrize("option", ["pgbouncer", "connection_limit"])
def test_an_option_of_another_client_is_named(postgres_url, option):
    with pytest.raises(heedful.InputError, match=f"the option {option}, .*Remove it"):
        heedful.open(f"{postgres_url}&{option}=1")


def test_a_database_in_another_encoding_is_refused(server):
    with pytest.raises(heedful.StoreError, match="UTF8"):
        heedful.open(server.url(server.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")))


def test_pg_dump_restores_a_working_store(server):
    source, target = server.url(server.new_database()), server.url(server.new_database())
    with heedful.open(source) as store:
        populate(store)
    programs = Path(os.environ["HEEDFUL_TEST_POSTGRES_BIN"])
    dump = subprocess.run([programs / "pg_dump", "-Fc", source], check=True, capture_output=True).stdout
    subprocess.run([programs / "pg_restore", "--exit-on-error", "-d", target], input=dump, check=True)
    with heedful.open(target) as store:
        assert store.recall("broom").evidence[0].id == "broom"
        assert store.check()


def test_what_forget_leaves_in_the_servers_files(server):
    database = server.new_database()
    url = server.url(database)

    def files_with(text):
        server.sql("CHECKPOINT")
        return run_sql(
            url,
            "SELECT relname FROM pg_class WHERE relnamespace = 'heedful'::regnamespace AND relkind IN ('r', 'i') "
            f"AND position('{text}'::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0",
        )

    with heedful.open(url) as store:
        populate(store)
        server.sql("ANALYZE", database=database)
        assert files_with(PASSWORD) == [("spans",)]
        store.forget("vpn")
    sampled = "SELECT attname FROM pg_stats JOIN pg_attribute USING (attname) WHERE schemaname = 'heedful' "
    sampled += (
        "AND attrelid = ('heedful.' || tablename)::regclass AND atttypid::regtype::text !~ '^(bigint|integer|double)'"
    )
    assert run_sql(url, sampled) == []
    server.sql("VACUUM FULL", database=database)
    assert files_with(PASSWORD) == files_with("Lab router") == []


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://owner:Hunter2Xq@{place}/postgres",
        "postgresql+psycopg://owner:Hunter2Xq@{place}/no_such_database",
        "postgresql://{place}/postgres?user=owner&password=Hunter2Xq",
        "postgresql://{place}/postgres?password=Hunter&2Xq",
        "postgresql://{place}?password=Hunter@2Xq",
        "postgresql://owner:Hunter2Xq@{place}/postgres?no_such_option=1",
        "postgresql://owner:Hunter2Xq@{place}/postgres?sslmode=perhaps",
        "postgresql://owner:Hunter2Xq@{place}/postgres?connect_timeout=soon",
        "postgresql://owner:Hunter2Xq@{place}/postgres?schema=a;b",
        "postgresql://owner:Hunter@2Xq@{place}/postgres",
        "postgresql://owner:Hunter/2Xq@{place}/postgres",
        "postgresql://owner:Hunter?2Xq@{place}/postgres",
        "postgresql://owner:Hunter%2Xq@{place}/postgres",
        "postgresql://owner:Hunter%ff2Xq@{place}/postgres",
        "postgresql://owner:Hunter 2Xq@{place}/postgres",
        "postgresql://owner:Hunter\0002Xq@{place}/postgres",
        "postgresql://owner:Hunter2Xq",
        "postgresql:/owner:Hunter2Xq@{place}/postgres",
        "mysql://owner:Hunter2Xq@{place}/postgres",
        "dbname=postgres password=Hunter2Xq",
    ],
)
def test_no_error_holds_the_password(server, form, cli, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    url = form.format(place=server.place)
    with pytest.raises(heedful.HeedfulError) as failure:
        heedful.open(url)
    said = "".join(traceback.format_exception(failure.value))
    heedful.open(tmp_path / "memory.db").close()
    for command in (["list", "--store", url], ["copy", url], ["backup", url], ["check", url], [url]):
        ran = cli(*command)
        assert ran.status == 2
        said += ran.out + ran.err
    assert "Hunter" not in said + caplog.text and "2Xq" not in said + caplog.text
    assert [file.name for file in tmp_path.iterdir()] == ["memory.db"]


def test_a_url_names_its_schema():
    assert parse("postgresql://ines:secret@db:5432/app").schema == "heedful"
    assert parse("postgresql:///app?options=-csearch_path%3Dmemory,public").schema == "memory"
    address = parse("postgres://ines:secret@[::1]:5432,db/app?schema=memory&sslmode=require\n")
    assert address.url == "postgresql://ines:secret@[::1]:5432,db/app?sslmode=require"
    assert address.name == "postgresql://[::1]:5432,db/app?schema=memory"
    assert "secret" not in repr(address)


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "heedful.backends.postgres.backend", None)
    with pytest.raises(heedful.StoreError, match=r'pip install "\.\[postgres\]"'):
        heedful.open("postgresql://db/app")
