//! What a process behind the door can and cannot reach.

use std::io::{Read, Write};
use std::net::TcpListener;

use nodgate_engine::process::ProcessSpec;
use nodgate_engine::process::sandbox::{Confinement, DoorTerms, NetworkPolicy};
use nodgate_protocol::{AllowedHost, HostSource};

use super::fetch;
use super::servers::Site;
use crate::job::{AMPLE, Bench};
use crate::project::Project;
use crate::rerun::isolated;

fn allowing(bench: &Bench, hosts: &[&str]) -> Confinement {
    let hosts = hosts.iter().map(|host| AllowedHost::new(*host, HostSource::Person)).collect();
    Confinement {
        network: NetworkPolicy::Door,
        door: DoorTerms { hosts, ..Default::default() },
        ..bench.confinement()
    }
}

#[test]
fn a_named_service_is_reached_and_its_neighbour_is_not() {
    let bench = Bench::new();
    let [named, other] = [Site::saying("named "), Site::saying("other ")];
    let attempts = |host: &str| format!("{}; curl --silent http://{host}; true", fetch(host));
    assert_eq!(bench.output(&attempts(&named.host), allowing(&bench, &[&named.host])), "named named ");
    let refused = bench.output(&attempts(&other.host), allowing(&bench, &[&named.host]));
    assert!(refused.starts_with(&format!("Nodgate has not allowed {}. ", other.host)), "{refused}");
    assert_eq!(other.requests(), [""; 0]);
}

/// How many packets this network has sent, or has found no route for.
fn packets() -> u64 {
    let table = std::fs::read_to_string("/proc/net/snmp").unwrap();
    let mut rows = table.lines().map(str::split_whitespace);
    let counts = rows.next().unwrap().zip(rows.next().unwrap());
    let sent = counts.filter(|(name, _)| ["OutRequests", "OutNoRoutes"].contains(name));
    sent.map(|(_, count)| count.parse::<u64>().unwrap()).sum()
}

#[test]
fn no_packet_is_sent_for_a_host_that_is_not_allowed_not_even_to_look_it_up() {
    isolated(&[], |_| {
        let bench = Bench::new();
        let attempts = "curl -s https://docs.test; curl -s http://docs.test; curl -s --noproxy '*' http://docs.test; \
                        getent hosts docs.test; true";
        let before = packets();
        let output = bench.output(attempts, allowing(&bench, &["other.test"]));
        assert!(output.ends_with("Nodgate did not let it reach docs.test."), "{output}");
        assert_eq!(packets(), before);

        bench.output(attempts, allowing(&bench, &["docs.test"]));
        assert!(packets() > before);
    });
}

#[test]
fn a_server_inside_the_job_is_reached_from_there() {
    let bench = Bench::new();
    let command = "echo served > page; /usr/bin/python3 -m http.server 8123 >/dev/null 2>&1 & \
                   until curl --silent http://localhost:8123/page; do sleep 0.05; done";
    assert_eq!(bench.output(command, allowing(&bench, &[])), "served");
}

/// With a key the door reads what passes, which is where it could hold it back.
#[test]
fn the_start_of_a_reply_arrives_before_its_end_is_sent() {
    let bench = Bench::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = server.local_addr().unwrap().to_string();
    let mut confinement = allowing(&bench, &[&host]);
    let mut key = nodgate_engine::process::door::Key::new("plum-and-pear");
    key.hosts.push(host.clone());
    key.is_for_model = true;
    confinement.door.keys.push(key);
    let job = bench.start(&ProcessSpec::shell(
        &format!("curl --silent --no-buffer http://{host}"),
        confinement,
        AMPLE,
    ));

    let (mut client, _) = server.accept().unwrap();
    assert!(client.read(&mut [0; 1024]).unwrap() > 0);
    client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\nfirst\n").unwrap();
    job.await_line("first");
    client.write_all(b"last\n").unwrap();
    assert!(job.exit().succeeded());
}

#[test]
fn the_door_outlives_the_daemon_and_a_reviewer_gets_none_of_the_projects_hosts() {
    let site = Site::saying("here");
    let project = Project::new("1");
    project.commit(&[(".agents/config.toml", &format!("[workspace]\nhosts = ['{}']\n", site.host))]);
    project.builder(&format!("wait_for go; {} > $SIGNALS/built; touch note", fetch(&site.host)));
    project.reviewer(&format!("{} > $SIGNALS/reviewed", fetch(&site.host)));
    project.nodgate("work all").exits(3);
    assert_eq!(project.detail("-")["sheet"]["hosts"][0]["host"], site.host);
    project.approve("-").exits(0);
    project.await_call("builder 1 1");
    project.kill_daemon();
    project.signal("go");
    crate::project::eventually("the builder is served", || project.signalled("built") == "here");

    project.nodgate("wait r1").exits(3);
    assert!(project.signalled("reviewed").starts_with("Nodgate has not allowed"));
    let receipts = project.nodgate("receipts r1").json["receipts"].take();
    let [built, reviewed] = [0, 1].map(|turn| &receipts[turn]["hosts"][0]);
    assert_eq!((&built["host"], &built["refused"]), (&site.host.as_str().into(), &false.into()));
    assert!(built["sent"].as_u64().unwrap() > 0 && built["received"].as_u64().unwrap() > 0);
    assert_eq!((&reviewed["refused"], &reviewed["sent"]), (&true.into(), &0.into()));
}

#[test]
fn what_is_no_host_is_refused_wherever_it_is_written() {
    let project = Project::new("1");
    assert_eq!(project.nodgate("hosts --allow *.com").error().1, "\"*.com\" is not a host.");
    project.write(".agents/config.toml", "[workspace]\nhosts = ['a b']\n");
    assert!(project.work().error().1.contains("\"a b\" is not a host"));
    project.check("true");
    project.give_builder("allow_hosts = ['*']");
    assert!(project.work().error().1.contains("allow_hosts"));
}
