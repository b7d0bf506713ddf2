//! Measures what runners cost and gain: `cargo xtask test-stacks runners::speed --ignored --nocapture`.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::lab::{Host, lab};
use crate::project::Project;

const ONE_WAY: Duration = Duration::from_millis(25);

/// A port that leads to `server`, and is 50 ms away there and back.
fn far_away(server: &'static str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(server).unwrap();
            delay(client.try_clone().unwrap(), server.try_clone().unwrap());
            delay(server, client);
        }
    });
    port
}

fn delay(mut from: TcpStream, mut to: TcpStream) {
    to.set_nodelay(true).unwrap();
    let (sender, under_way) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            sender.send((Instant::now() + ONE_WAY, buffer[..length].into())).ok();
        }
    });
    thread::spawn(move || {
        for (due, bytes) in under_way {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)?;
        }
        to.shutdown(Shutdown::Write)
    });
}

/// From the start of the first builder to the end of the last reviewer, in milliseconds, for each task of a finished run.
fn spans(project: &Project, arguments: &str) -> Vec<(i64, i64)> {
    let run =
        project.nodgate(&format!("work {arguments} --external-policy allow --approve auto")).exits(0).json;
    let span = |task: &serde_json::Value| {
        let jobs = task["jobs"].as_array().unwrap();
        let review = jobs.iter().rfind(|job| job["kind"]["role"] == "reviewer").unwrap();
        (jobs[0]["started_at"].as_i64().unwrap(), review["ended"]["at"].as_i64().unwrap())
    };
    run["tasks"].as_array().unwrap().iter().map(span).collect()
}

fn numbers(last: u32) -> String {
    Vec::from_iter((1..=last).map(|number| number.to_string())).join(" ")
}

#[test]
#[ignore = "it measures"]
fn a_warm_task_on_a_distant_host() {
    lab(&numbers(18), |scratch, project| {
        let host = Host::start(scratch, project, 1);
        let port = far_away("192.0.2.6:22");
        let route =
            format!("command = ['ssh', '-oHostName=127.0.0.1', '-oHostKeyAlias=192.0.2.6', '-p{port}']");
        project.user_config(&(project.workers() + &host.settings(&route)));
        for (tasks, runner) in [("1-9", "local"), ("10-18", "host1")] {
            let spans = spans(project, &format!("{tasks} --sequential --runner {runner}"));
            let mut times = Vec::from_iter(spans[2..].iter().map(|(start, end)| end - start));
            times.sort_unstable();
            println!("A warm task on {runner}: a median of {} ms, of {times:?}", times[times.len() / 2]);
        }
    });
}

#[test]
#[ignore = "it measures"]
fn a_wide_plan_on_one_host_and_on_four() {
    lab(&numbers(16), |scratch, project| {
        let hosts = [1, 2, 3, 4].map(|number| Host::start(scratch, project, number));
        project.user_config(
            &(project.workers() + &hosts.each_ref().map(|host| host.settings("slots = 1")).concat()),
        );
        project.builder("sleep 8; touch note-$NODGATE_TASK");
        let [one, four] = [("1-8", "host1"), ("9-16", "host1,host2,host3,host4")].map(|(tasks, runners)| {
            let (starts, ends): (Vec<_>, Vec<_>) =
                spans(project, &format!("{tasks} --runner {runners}")).into_iter().unzip();
            ends.iter().max().unwrap() - starts.iter().min().unwrap()
        });
        println!(
            "Eight tasks of 8 s: {one} ms on one host, {four} ms on four, {:.2} times sooner",
            one as f64 / four as f64
        );
    });
}
