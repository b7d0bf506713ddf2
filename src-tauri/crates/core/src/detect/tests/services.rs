use nodgate_protocol::{Environment, Service};

use super::{Tree, WORKFLOW};

#[track_caller]
fn check(jobs: &str, services: &[Service], variables: &[(&str, &str)]) {
    let workflow = format!("on: push\njobs:{jobs}");
    let expected = Environment {
        services: services.to_vec(),
        variables: variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
    };
    assert_eq!(crate::detect::environment(&Tree::new(&[(WORKFLOW, &workflow)])), expected);
}

#[test]
fn a_jobs_servers_come_with_its_plain_variables_pointed_at_this_machine() {
    let jobs = "
  test:
    services:
      db: {image: 'postgres:16', ports: ['5433:5432'], env: {POSTGRES_DB: shop}}
      cache: {image: 'redis:7', ports: [6379]}
      search: {image: elasticsearch}
    env:
      DATABASE_URL: postgres://shop:pass@db:5433/shop
      PGHOST: db
      PGPORT: 5433
      API_KEY: ${{ secrets.API_KEY }}
      NPM_TOKEN: abc
      CI: true
      LD_PRELOAD: a.so
    steps:
      - run: npm test
        env:
          REDIS_URL: redis://localhost:${{ job.services.cache.ports[6379] }}
      - run: ./upload
        env: {BUCKET: reports}";
    let variables = [
        ("DATABASE_URL", "postgres://shop:pass@localhost:5432/shop"),
        ("PGHOST", "localhost"),
        ("PGPORT", "5432"),
        ("POSTGRES_DB", "shop"),
        ("REDIS_URL", "redis://localhost:6379"),
    ];
    check(jobs, &[Service::Postgres, Service::Redis], &variables);
}

#[test]
fn an_action_or_a_called_workflow_may_start_the_server() {
    check("\n  test: {steps: [{uses: someone/redis-action@v1}]}", &[Service::Redis], &[]);
    check("\n  test: {uses: someone/ci/.github/workflows/test-pg.yml@main}", &[Service::Postgres], &[]);
    check("\n  test: {steps: [{uses: redis/spellcheck@v1}], env: {A: b}}", &[], &[]);
    check("\n  e2e: {services: {db: {image: postgres}}}", &[], &[]);
}
