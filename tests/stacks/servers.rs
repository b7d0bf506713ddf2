//! A job's own PostgreSQL and Redis.

use std::net::TcpStream;

use nodgate_engine::process::ProcessSpec;
use nodgate_engine::process::sandbox::{Confinement, NetworkPolicy};
use nodgate_protocol::{Environment, Service};

use crate::job::{AMPLE, Bench};
use crate::stack::{Changes, Stack};

const WORKFLOW: &str = "on: push
jobs:
  test:
    runs-on: ubuntu-latest
    env:
      DATABASE_URL: postgres://shop:secret@localhost:5432/shop_test
      REDIS_URL: redis://localhost:6379
    services:
      postgres:
        image: postgres:16
        env:
          POSTGRES_USER: shop
          POSTGRES_PASSWORD: secret
          POSTGRES_DB: shop_test
        ports: ['5432:5432']
      redis:
        image: redis:7
        ports: ['6379:6379']
    steps:
      - uses: actions/checkout@v4
      - run: npm ci
      - run: npm test
";

/// It would fail in a database or a cache that an earlier job had used.
const TEST: &str = r#"const run = (command) => require('node:child_process').execSync(command).toString().trim();
require('node:test')('stores an order', () => {
  require('node:assert').equal(run('psql "$DATABASE_URL" -qAt -v ON_ERROR_STOP=1 -f schema.sql -f order.sql'), '1');
  require('node:assert').equal(run('redis-cli --no-auth-warning -u "$REDIS_URL" incr orders'), '1');
});
"#;

#[test]
fn a_project_whose_workflow_has_postgres_and_redis() {
    let stack = Stack::new(&[
        (".github/workflows/test.yml", WORKFLOW),
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"name": "shop", "scripts": {"test": "node --test"}}"#),
        ("schema.sql", "CREATE TABLE orders (id serial, item text);\n"),
        ("order.sql", "INSERT INTO orders (item) VALUES ('tea') RETURNING id;\n"),
        ("order.test.js", TEST),
    ]);
    stack.run("npm install --offline --no-audit");
    stack.commit();
    stack.lands_only_the_good_change(Changes {
        good: "echo 'CREATE INDEX ON orders (item);' >> schema.sql",
        bad: "echo 'CREATE INDEX ON orders (itme);' >> schema.sql",
        complaint: "itme",
        tests: "npm test",
    });
}

fn with_servers(bench: &Bench, variables: &[(&str, &str)], network: NetworkPolicy) -> Confinement {
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let environment = Environment { variables, services: vec![Service::Postgres, Service::Redis] };
    Confinement { environment, network, cache: Some(bench.path("data/home")), ..bench.confinement() }
}

const REDIS: &str = "redis-cli --no-auth-warning -u \"$REDIS_URL\"";

#[test]
fn what_setup_stored_is_there_for_a_check_at_the_address_that_the_project_names() {
    let bench = Bench::new();
    let variables = [
        ("SHOP_DATABASE", "postgresql://shop:it%27s@localhost:5432/shop_test"),
        ("DB_HOST", "localhost"),
        ("DB_USER", "shop"),
        ("DB_PASSWORD", "it's"),
    ];
    let setup = format!(
        "psql \"$SHOP_DATABASE\" -qc 'CREATE TABLE made AS SELECT 7' && {REDIS} set made 8 && \
         PGPASSWORD=$DB_PASSWORD psql -h $DB_HOST -p $DB_PORT -U $DB_USER -At shop_test -c 'TABLE made'"
    );
    assert_eq!(bench.output(&setup, with_servers(&bench, &variables, NetworkPolicy::Door)), "OK\n7");
    let check = "psql postgres://shop@localhost:5432/shop_test -Atc 'TABLE made' && redis-cli get made";
    assert_eq!(bench.output(check, with_servers(&bench, &variables, NetworkPolicy::Loopback)), "7\n8");
}

/// As every job is on macOS.
#[test]
fn jobs_on_the_hosts_network_have_servers_of_their_own_that_end_with_them() {
    let benches = [Bench::new(), Bench::new()];
    let command = format!(
        "psql \"$DATABASE_URL\" -qc 'CREATE TABLE mine ()' && {REDIS} incr jobs && \
         ! PGPASSWORD=guess psql -c '' 2>/dev/null && redis-cli -p ${{REDIS_URL##*:}} ping | grep -q NOAUTH && \
         echo $PGPORT ${{REDIS_URL##*:}} > ports && echo ready && until [ -e done ]; do sleep 0.02; done; exit 3"
    );
    let jobs = benches.each_ref().map(|bench| {
        bench.start(&ProcessSpec::shell(&command, with_servers(bench, &[], NetworkPolicy::Open), AMPLE))
    });
    jobs.iter().for_each(|job| job.await_line("ready"));
    for (bench, job) in benches.iter().zip(&jobs) {
        let ports = std::fs::read_to_string(bench.workspace.join("ports")).unwrap();
        let listening = || {
            let ports = ports.split_whitespace();
            ports.filter(|port| TcpStream::connect(format!("127.0.0.1:{port}")).is_ok()).count()
        };
        assert_eq!(listening(), 2);
        std::fs::write(bench.workspace.join("done"), "").unwrap();
        assert_eq!(job.exit().ending, nodgate_engine::process::Ending::Code(3));
        assert_eq!(job.output(), "1\nready");
        assert_eq!(listening(), 0);
    }
}
