# Starts a job's own servers. They get an empty environment, since the job's can hold a key.
servers_data=$HOME/.nodgate-services

stop_servers() {
  # These are the signals for a quick stop that still saves.
  [ -z "$postgres_pid" ] || kill -INT "$postgres_pid" 2>/dev/null
  [ -z "$redis_pid" ] || kill -TERM "$redis_pid" 2>/dev/null
  wait
}
trap stop_servers EXIT
# A request to stop reaches the job's own program too, and this shell waits for its answer.
trap : INT TERM

give_up() {
  echo "$failure" >&2
  tail -n 20 "$server_log" >&2
  exit 126
}

# PID TEXT FILE
wait_until_ready() {
  until grep -qs "$2" "$3"; do
    kill -0 "$1" 2>/dev/null || give_up
    sleep 0.01
  done
}

# PROGRAM PORT ADDRESSES AUTHENTICATION SQL
start_postgres() {
  cluster=$servers_data/postgres
  server_log=$TMPDIR/nodgate-postgres.log
  if [ ! -s "$cluster/PG_VERSION" ]; then
    mkdir -p "$servers_data"
    for locale in en_US.UTF-8 C.UTF-8 C; do
      env -i "${1%/*}/initdb" -D "$cluster" -U postgres -A trust -E UTF8 --locale="$locale" \
        --no-sync --wal-segsize=1 </dev/null >"$server_log" 2>&1 && break
    done || give_up
  fi
  # A copy of the home may have other modes, and lack the folders that were empty.
  chmod 700 "$cluster"
  (cd "$cluster" && rm -f postmaster.pid && mkdir -p pg_commit_ts pg_dynshmem pg_logical/mappings \
    pg_logical/snapshots pg_notify pg_replslot pg_serial pg_snapshots pg_stat pg_stat_tmp pg_tblspc \
    pg_twophase pg_wal/archive_status) || give_up
  echo "host all all all $4" >"$cluster/pg_hba.conf"
  # It reports a role or a database that exists already, and goes on.
  printf '%s\n' "$5" | env -i "$1" --single -F -D "$cluster" -c exit_on_error=off template1 \
    >"$server_log" 2>&1 || give_up
  env -i LC_ALL=C "$1" -F -D "$cluster" -p "$2" -h "$3" -k '' -c full_page_writes=off \
    </dev/null >"$server_log" 2>&1 &
  postgres_pid=$!
  wait_until_ready "$postgres_pid" '^ready' "$cluster/postmaster.pid"
  # Debian and Homebrew leave psql and its relatives off PATH.
  PATH=$PATH:${1%/*}
}

# PROGRAM SETTINGS
start_redis() {
  server_log=$TMPDIR/nodgate-redis.log
  mkdir -p "$servers_data/redis"
  printf '%s\n' "$2" | env -i "$1" - --dir "$servers_data/redis" >"$server_log" 2>&1 &
  redis_pid=$!
  wait_until_ready "$redis_pid" 'eady to accept connections' "$server_log"
}
