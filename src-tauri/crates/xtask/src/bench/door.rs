//! What the door adds to a request: the same small requests to a server on loopback, from outside and from a builder.
//! Each request has a connection of its own.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;

use anyhow::Result;

use super::arena::{Arena, Project, lanes};
use super::row;

/// Prints the median time of a request to each port, in microseconds.
const CLIENT: &str = r#"
import os, statistics, sys, time, urllib.request
os.environ.pop("no_proxy", None), os.environ.pop("NO_PROXY", None)
def timed(port):
    request = urllib.request.Request(f"http://127.0.0.1:{port}/", headers={"x-api-key": os.environ.get("API_KEY", "")})
    began = time.perf_counter()
    urllib.request.urlopen(request).read()
    return (time.perf_counter() - began) * 1e6
for port in sys.argv[1:]:
    print(statistics.median(timed(port) for _ in range(500)))
"#;

fn serve() -> Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let reply = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}";
            client.read(&mut [0; 4096]).and_then(|_| client.write_all(reply)).ok();
        }
    });
    Ok(port)
}

pub fn run(rounds: u32) -> Result<()> {
    let [plain, keyed] = [serve()?, serve()?];
    let measure = format!("python3 client.py {plain} {keyed}");
    let settings = format!("[ci]\ncommand = 'true'\n[workspace]\nhosts = ['localhost:{plain}']\n");
    let arena = Arena::new(&Project {
        own_files: vec![("client.py".into(), CLIENT.into()), (".agents/config.toml".into(), settings)],
        tasks: lanes(rounds, 1),
        builder: &format!("{measure} > times-$NODGATE_TASK"),
        ..Project::default()
    })?;
    let mut workers = fs::File::options().append(true).open(arena.folder.join("config.toml"))?;
    writeln!(workers, "allow_hosts = ['localhost:{keyed}']\nenv = {{ API_KEY = 'made-up-key' }}")?;

    let mut pairs = [Vec::new(), Vec::new()];
    for round in 1..=rounds {
        arena.shell(&arena.baseline(), &format!("{measure} > times"))?;
        arena.work(&round.to_string())?;
        let direct = fs::read_to_string(arena.baseline().join("times"))?;
        let through = fs::read_to_string(arena.repo().join(format!("times-{round}")))?;
        for (pairs, (direct, through)) in pairs.iter_mut().zip(direct.lines().zip(through.lines())) {
            pairs.push([direct.parse()?, through.parse()?]);
        }
    }
    row("A request through the door, against a direct one", "µs", &pairs[0]);
    row("The same, with a key added and tokens counted", "µs", &pairs[1]);
    Ok(())
}
