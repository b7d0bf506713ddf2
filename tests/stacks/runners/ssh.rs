//! SSH hosts, each in a network of its own.

use std::fs;

use super::lab::{Host, lab, shell};
use super::{WITHHELD, a_plan_lands};
use crate::job::{NO_FILES, files_holding};
use crate::project::{Project, eventually};
use crate::sites::Site;

/// Whether any process's transcript has these words.
fn has_logged(project: &Project, words: &str) -> bool {
    files_holding(&project.nodgate_home().join("data/jobs"), words) != NO_FILES
}

#[test]
fn a_plan_lands_through_a_host_that_gets_no_secret() {
    lab("1 2:1", |scratch, project| {
        let (host, site) = (Host::start(scratch, project, 1), Site::saying("hello"));
        project.configure(&host.settings(""), &site);
        a_plan_lands(project, &site, "host1", "curl --silent", &[&host.home]);

        project.nodgate("runners clear host1").exits(0);
        assert_eq!((files_holding(&host.home, "To be removed."), host.processes()), (NO_FILES.into(), 0));
    });
}

#[test]
fn checks_that_need_withheld_files_go_to_a_host_only_if_that_is_ticked() {
    lab("1 2", |scratch, project| {
        let host = Host::start(scratch, project, 1);
        project.user_config(&(project.workers() + &host.settings("")));
        project.commit(&[(".env", &format!("PASSWORD={WITHHELD}\n"))]);
        project.check("grep -q PASSWORD .env");
        for (task, tick) in [("1", ""), ("2", " --send-withheld host1")] {
            let run =
                project.nodgate(&format!("work {task} --no-discuss --runner host1")).exits(3).json["run"]
                    .take();
            let runner = project.detail("-")["sheet"]["runners"][0].take();
            assert_eq!(
                (&runner["place"], &runner["withheld"]),
                (&"The SSH host host1".into(), &false.into())
            );
            project.nodgate(&format!("approve {}{tick}", project.item("-"))).exits(0);
            assert_eq!(
                project.nodgate(&format!("wait {}", run.as_str().unwrap())).states(),
                format!("waiting {task}:proposed")
            );
            assert_eq!(files_holding(&host.home, WITHHELD).is_empty(), tick.is_empty());
            project.approve(task).exits(0);
        }
    });
}

#[test]
fn an_unknown_or_changed_host_key_is_the_persons_decision() {
    lab("1", |scratch, project| {
        let host = Host::start(scratch, project, 1);
        let known = project.home().join(".ssh/known_hosts");
        let real = shell(&format!("ssh-keygen -l -f {}/host1/key.pub | cut -d' ' -f2", scratch.display()));
        assert_eq!(project.nodgate("runners").json["ssh_hosts"], serde_json::json!(["host1"]));

        fs::write(&known, "").unwrap();
        let unknown = project.nodgate("runners add host1").exits(3).json;
        assert_eq!(unknown["host_key"], serde_json::json!({"fingerprint": real, "changed": false}));
        let other = format!("192.0.2.6 {}", fs::read_to_string(known.with_file_name("id.pub")).unwrap());
        fs::write(&known, &other).unwrap();
        assert_eq!(project.nodgate("runners check host1").exits(3).json["host_key"]["changed"], true);
        assert_eq!(
            project.work_on("host1", "").exits(1).error(),
            ("host_key", "The host key of host1 has changed.")
        );
        assert_eq!(project.nodgate("runners trust host1 SHA256:another").exits(1).error().0, "host_key");
        assert_eq!(host.home.read_dir().unwrap().count(), 0);

        project.nodgate(&format!("runners trust host1 {real}")).exits(0);
        assert_eq!(project.work_on("host1", "").states(), "waiting 1:proposed");
        assert_eq!(fs::read_to_string(known).unwrap(), other);
    });
}

#[test]
fn a_turn_goes_on_through_a_cut_link_and_a_dead_daemon_and_its_call_waits_for_the_door() {
    lab("1", |scratch, project| {
        let (host, site) = (Host::start(scratch, project, 1), Site::saying("hello"));
        project.configure(&host.settings("lost_seconds = 1"), &site);
        project.builder(&format!(
            "echo before > before.txt; touch $SIGNALS/working; wait_for cut; echo 'said meanwhile'; touch $SIGNALS/calling
             curl --silent --fail http://{} > reply.txt; wait_for finish",
            site.host
        ));
        project.work_on("host1", "--detach").exits(0);
        project.await_signal("working");
        host.plug(false);
        project.signal("cut");
        project.await_signal("calling");
        eventually("the cut is noticed", || has_logged(project, "The link to host1 is down"));
        eventually("the agent is frozen", || shell("ps -eo state,comm").lines().any(|line| line == "T curl"));
        project.kill_daemon();
        assert_eq!(site.requests().len(), 0);

        host.plug(true);
        eventually("the call arrives with no daemon", || site.requests().len() == 1);
        project.signal("finish");
        assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
        project.approve("1").exits(0);
        assert_eq!([project.read("before.txt"), project.read("reply.txt")], ["before\n", "hello"]);
        assert_eq!(project.builds(), ["builder 1 1"]);
        assert!(has_logged(project, "said meanwhile"));
    });
}

#[test]
fn hosts_share_a_run_by_their_slots_and_a_lost_ones_task_moves_at_no_cost() {
    lab("1 2 3", |scratch, project| {
        let [first, second] = [1, 2].map(|number| Host::start(scratch, project, number));
        let settings = first.settings("slots = 1\nlost_seconds = 1") + &second.settings("slots = 2");
        project.user_config(&(project.workers() + &settings));
        project.builder("wait_for go; touch note-$NODGATE_TASK");
        project.work_on("host1,host2", "--detach").exits(0);
        eventually("all three work at once", || project.builds().len() == 3);
        assert_eq!([first.processes(), second.processes()], [1, 2]);

        drop(first);
        project.signal("go");
        assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed 2:proposed 3:proposed");
        let builds = project.builds();
        assert!(builds.len() == 4 && builds.iter().all(|call| call.ends_with(" 1")), "{builds:?}");
        assert!(has_logged(project, "Its runner could no longer be reached."));
    });
}

#[test]
fn a_warm_host_is_sent_little_more_than_the_change() {
    lab("1 2", |scratch, project| {
        let host = Host::start(scratch, project, 1);
        project.user_config(&(project.workers() + &host.settings("")));
        shell(&format!(
            "cd '{}'; for n in $(seq 200); do head -c 30000 /dev/urandom > data-$n; done",
            project.repo.display()
        ));
        project.git("add --all");
        project.git("commit --quiet --message=Data");
        project.builder("echo $NODGATE_TASK >> data-7; git status --short > $SIGNALS/status");
        project.nodgate("runners check host1").exits(0);
        let sent_for = |task| {
            let before = host.bytes_received();
            project
                .nodgate(&format!("work {task} --external-policy allow --runner host1 --approve auto"))
                .exits(0);
            host.bytes_received() - before
        };
        let [cold, warm] = ["1", "2"].map(sent_for);
        assert!(cold > 6_000_000 && warm < 600_000, "{cold} bytes, and then {warm}");
        assert_eq!(project.said("status"), " M data-7\n");
    });
}

#[test]
fn cancelling_ends_the_process_on_the_host() {
    lab("1", |scratch, project| {
        let host = Host::start(scratch, project, 1);
        project.user_config(&(project.workers() + &host.settings("")));
        project.builder("touch $SIGNALS/working; sleep 7777");
        project.work_on("host1", "--detach").exits(0);
        project.await_signal("working");
        project.nodgate("cancel r1");
        eventually("it is gone", || !shell("ps -eo args").contains("sleep 7777") && host.processes() == 0);
    });
}

#[test]
fn a_background_job_outlives_a_restart_of_this_computer_and_is_never_run_twice() {
    lab("1", |scratch, project| {
        let host = Host::start(scratch, project, 1);
        project.configure(&host.settings(""), &Site::saying(""));
        project.commit(&[(".env", &format!("PASSWORD={WITHHELD}\n"))]);
        let signals = project.signals.display();
        let code = |name| {
            format!(
                "echo run >> {signals}/{name}; cat README.md; echo \"[$MY_KEY]\"; ls -A > result; until [ -e {signals}/end-{name} ]; do sleep 0.1; done; echo over; exit 3"
            )
        };
        let job = project.start_job("host1", &code("first"));
        project.await_log(&job, "A project.\n[]");
        project.kill_daemon();
        shell(&format!("kill -KILL {}", shell("ps -eo pid,args | awk '$3 == \"supervise\" { print $1 }'")));
        project.signal("end-first");
        let ended = project.ended_job(&job);
        assert_eq!((&ended["state"], &ended["exit_code"]), (&"failed".into(), &3.into()));
        let log = project.job_log(&job);
        assert!(log.matches("A project.").count() == 1 && log.contains("over"), "{log}");
        let folder = log.split_once("Running on host1, in ").unwrap().1.split_once(".\n").unwrap().0;
        assert_eq!(
            shell(&format!("LC_ALL=C sort {folder}/result | xargs")),
            ".agents Plans.md README.md result"
        );

        let job = project.start_job("host1", &code("second"));
        project.await_log(&job, "A project.");
        shell(&format!("kill -KILL {}", shell("ps -eo pid,args | awk '$4 == \"keep\" { print $1 }'")));
        assert_eq!(project.ended_job(&job)["state"], "interrupted");
        assert_eq!([project.said("first"), project.said("second")], ["run\n"; 2]);
    });
}
