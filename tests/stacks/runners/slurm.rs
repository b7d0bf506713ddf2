//! A Slurm cluster of one node. Jobs in the partition `urgent` pre-empt those in `main`.

use std::path::Path;

use super::a_plan_lands;
use super::lab::{Host, lab, shell};
use crate::project::{Project, eventually};
use crate::sites::Site;

const SETTINGS: &str = "ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=/run/slurm/munge
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
";
const VARIABLE: &str = "SLURM_CONF=/run/slurm/slurm.conf";
const RUNNER: &str =
    "[[runners]]\nid = 'cluster'\nkind = 'slurm'\npartition = 'main'\ntime = '10'\nmemory = '100M'\n";

fn slurm(command: &str) -> String {
    shell(&format!("export {VARIABLE}; cd /run/slurm; {command}"))
}

fn start_cluster(project: &mut Project) {
    crate::job::write("/run/slurm/slurm.conf", SETTINGS);
    crate::job::write("/run/slurm/gres.conf", "Name=gpu File=/dev/full\nName=gpu File=/dev/zero\n");
    // Slurm looks up no address while loopback is the only interface.
    slurm(
        "ip link add v0 type veth peer name v1; ip addr add 192.0.2.1/32 dev v0; ip link set v0 up; mkdir state spool
         (umask 077; head -c 64 /dev/urandom > key)
         munged --force --key-file $PWD/key --socket $PWD/munge --pid-file $PWD/pid --seed-file $PWD/seed --log-file $PWD/log
         slurmctld -D > controller.log 2>&1 &
         slurmd -D -N localhost > node.log 2>&1 &",
    );
    eventually("the node is idle", || slurm("sinfo --noheader --format=%t || true").contains("idle"));
    let (name, value) = VARIABLE.split_once('=').unwrap();
    project.env.push((name.into(), value.into()));
}

fn running_job() -> String {
    slurm("squeue --noheader --states=RUNNING --name=nodgate --format=%i")
}

#[test]
fn a_plan_lands_through_a_cluster_behind_an_ssh_host() {
    lab("1 2:1", |scratch: &Path, project| {
        start_cluster(project);
        let (login, site) = (Host::beside(scratch, project, VARIABLE), Site::saying("hello"));
        project.configure(&format!("{RUNNER}host = 'login'\ngpus = 1\n"), &site);
        a_plan_lands(project, &site, "cluster", "curl --silent", &[&login.home]);
        let jobs = slurm("squeue --noheader --states=all --format='%P %l %m %b' | sort -u");
        assert_eq!(jobs, "main 10:00 100M gres:gpu:1");
    });
}

#[test]
fn a_pre_empted_turn_keeps_its_work_and_costs_no_try() {
    lab("1", |_, project| {
        start_cluster(project);
        project.configure(RUNNER, &Site::saying(""));
        project.builder("if [ ! -e early ]; then touch early $SIGNALS/working; sleep 600; fi; touch late");
        project.work_on("cluster", "--detach").exits(0);
        project.await_signal("working");
        assert_eq!(slurm(&format!("grep -rlsF -D skip {} . || true", super::KEY)), "");
        slurm("sbatch --partition=urgent --cpus-per-task=4 --wrap=true");
        assert_eq!(project.nodgate("wait r1").states(), "waiting 1:proposed");
        assert_eq!(project.builds(), ["builder 1 1"; 2]);
        assert!(!crate::job::files_holding(&project.nodgate_home(), "Slurm pre-empted it").is_empty());
        project.approve("1").exits(0);
        assert_eq!(project.git("ls-files early late"), "early\nlate");
    });
}

#[test]
fn a_background_job_shows_its_place_and_each_ending_is_told_apart() {
    lab("1", |_, project| {
        start_cluster(project);
        let wrong = RUNNER.replace("cluster", "wrong").replace("main", "none");
        project.user_config(&(project.workers() + RUNNER + &wrong));
        let refusal = project.nodgate("runners check wrong").exits(1).json["problem"]["message"].take();
        assert!(refusal.as_str().unwrap().contains("invalid partition"), "{refusal}");

        let blockers =
            slurm("for n in 1 2; do sbatch --parsable --cpus-per-task=4 --wrap='sleep 600'; done | xargs");
        let queued = project.start_job("cluster", "touch never");
        project.await_log(&queued, "In Slurm's queue at place 2");
        assert_eq!(project.nodgate(&format!("async-task stop {queued}")).json["state"], "cancelled");
        assert_eq!(slurm("squeue --noheader --states=all --name=nodgate --format=%T"), "CANCELLED");
        slurm(&format!("scancel {blockers}"));

        let ending = |code: &str, end: &dyn Fn()| {
            let job = project
                .start_job("cluster", &format!("echo run >> runs; echo \"job $SLURM_JOB_NAME\"; {code}"));
            project.await_log(&job, "job nodgate");
            end();
            let ended = project.ended_job(&job);
            format!("{}: {}", ended["state"].as_str().unwrap(), ended["reason"].as_str().unwrap())
        };
        assert_eq!(ending("exit 3", &|| ()), "failed: It stopped with an error.");
        let pre_empt = || drop(slurm("sbatch --partition=urgent --cpus-per-task=4 --wrap=true"));
        assert_eq!(
            ending("sleep 600", &pre_empt),
            "interrupted: Slurm pre-empted it, to make room for another job."
        );
        let run_out = || drop(slurm(&format!("scontrol update job={} EndTime=now+2", running_job())));
        assert_eq!(ending("sleep 600", &run_out), "timed_out: Slurm stopped it at the runner's time limit.");
        assert!(project.read("runs") == "run\n".repeat(3) && !project.repo.join("never").exists());
    });
}
