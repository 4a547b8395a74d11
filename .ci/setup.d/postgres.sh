# Installs Postgres with pgvector from conda-forge, starts it on loopback, and tells the tests where it is.
# Source it. A second run finds the same server.

start_postgres() {
    local prefix="${HEEDFUL_TEST_POSTGRES_PREFIX:-/opt/heedful-postgres}"
    local port="${HEEDFUL_TEST_POSTGRES_PORT:-54329}"
    local home="/tmp/heedful-postgres-$port"
    local as_owner=(env -C /)
    # Postgres refuses to run as root.
    if [ "$(id -u)" = 0 ]; then as_owner+=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups); fi

    if [ ! -x "$prefix/bin/postgres" ]; then
        micromamba create -y -q -p "$prefix" -c conda-forge postgresql 'pgvector>=0.8' || return
    fi
    if [ ! -d "$home/data" ]; then
        "${as_owner[@]}" mkdir -p -m 700 "$home" || return
        od -An -N16 -tx1 /dev/urandom | tr -d ' \n' | "${as_owner[@]}" tee "$home/password" >/dev/null
        "${as_owner[@]}" "$prefix/bin/initdb" -D "$home/data" -U heedful --pwfile "$home/password" \
            -A scram-sha-256 -E UTF8 --locale C --locale-provider icu --icu-locale en --no-sync >/dev/null || return
    fi
    if ! "${as_owner[@]}" "$prefix/bin/pg_ctl" -D "$home/data" status >/dev/null; then
        # The tests of durability start a server of their own, which does wait for the disk.
        "${as_owner[@]}" "$prefix/bin/pg_ctl" -D "$home/data" -l "$home/log" -w start \
            -o "-h 127.0.0.1 -p $port -k '' -c fsync=off -c max_connections=200" >/dev/null || return
    fi
    export HEEDFUL_TEST_POSTGRES="postgresql://heedful:$(cat "$home/password")@127.0.0.1:$port/postgres"
    export HEEDFUL_TEST_POSTGRES_BIN="$prefix/bin"
}

start_postgres
