//! Nothing starts without a grant, and agents get only what it covers.

use std::fs;

use nodgate_protocol::ConsentChoices;
use nodgate_protocol::methods::{ConsentFiles, ConsentPrompts, ReceiptFiles, RunReceipts};

use crate::project::{Project, eventually, plan};

/// Made up, and put together here so that this file holds no key.
pub fn key(tag: &str) -> String {
    format!("{}_{tag}{}", "ghp", "Q7zK2m9Xw4B8n3Vh6T5rJ1cDQ7zK2m9Xw4B8")
}

/// Everything that the workers saved: their prompts, and whatever their code copied there.
fn seen(project: &Project) -> String {
    let files = fs::read_dir(&project.signals).unwrap().map(|file| file.unwrap().path());
    let contents = files.filter(|file| file.extension().is_none()).map(|file| fs::read(file).unwrap());
    String::from_utf8_lossy(&contents.flatten().collect::<Vec<_>>()).into_owned()
}

#[test]
fn no_process_starts_before_consent_or_after_a_refusal() {
    let project = Project::new("1 2");
    assert_eq!(project.nodgate("work").exits(3).states(), "waiting 1:pending 2:pending");
    let sheet = &project.detail("-")["sheet"];
    assert_eq!(sheet["recipients"][0]["worker"]["provider"], "builder-provider");
    assert_eq!((&sheet["files"], &sheet["commands"][0]["command"]), (&3.into(), &"true".into()));

    project.kill_daemon();
    project.nodgate(&format!("reject {}", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(1);
    assert!(project.calls().is_empty() && !project.nodgate_home().join("data/jobs").exists());
    assert_eq!(project.git("status --porcelain"), "");

    project.nodgate("work").exits(3);
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r2").exits(3).states(), "waiting 1:proposed 2:proposed");
}

#[test]
fn never_refuses_agents_that_are_not_local() {
    let project = Project::new("1");
    assert_eq!(project.nodgate("work --external-policy never").exits(2).error().0, "policy_refused");
}

#[test]
fn a_remembered_grant_asks_again_only_for_what_is_new() {
    let project = Project::new("1 2 3");
    project.nodgate("work 1").exits(3);
    project.nodgate(&format!("approve {} --remember", project.item("-"))).exits(0);
    assert_eq!(project.nodgate("work 2").exits(3).states(), "waiting 2:proposed");
    project.nodgate("wait r1").exits(3);
    for task in ["1", "2"] {
        project.approve(task).exits(0);
    }

    project.check("test -f README.md");
    project.user_config(&project.workers().replace("reviewer-provider", "elsewhere"));
    assert_eq!(project.nodgate("work 3").exits(3).states(), "waiting 3:pending");
    let new =
        serde_json::json!(["reviewer (elsewhere) may read the files", "The command: test -f README.md"]);
    assert_eq!(project.detail("-")["sheet"]["new"], new);
}

#[test]
fn a_worker_that_is_set_up_differently_in_mid_run_does_not_start_unasked() {
    let project = Project::new("1");
    project.builder("wait_for go; echo hello > note.txt");
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    project.user_config(&project.workers().replace("reviewer-provider", "elsewhere"));
    project.signal("go");
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.calls(), ["builder 1 1"]);

    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
}

#[test]
fn revoking_a_grant_stops_its_jobs_until_the_person_agrees_again() {
    let project = Project::new("1");
    project.builder("wait_for go; echo hello > note.txt");
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    let grant = project.nodgate("grants").json["grants"][0]["id"].as_str().unwrap().to_owned();
    project.nodgate(&format!("revoke {grant}")).exits(0);

    let run = project.nodgate("wait r1").exits(3);
    assert_eq!(run.json["tasks"][0]["waiting"], "Waits for your consent");
    project.signal("go");
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.calls(), ["builder 1 1", "builder 1 1", "reviewer 1 1"]);
}

#[test]
fn agents_see_no_secret_no_history_and_nothing_unticked_and_landing_keeps_them_all() {
    let project = Project::new("1");
    project.commit(&[("old.txt", "HISTORY-MARKER")]);
    project.git("rm --quiet old.txt");
    project.git("commit --quiet --message=Remove");
    let source = format!("token = '{}'\n", key("SOURCE"));
    project.commit(&[
        ("deploy/id_rsa", "KEYFILE-MARKER"),
        ("app.py", &source),
        ("hr/pay.csv", "UNTICKED-MARKER"),
    ]);
    project.write(".env", "DOTENV-MARKER");
    std::os::unix::fs::symlink(project.repo.join(".env"), project.repo.join("shortcut")).unwrap();
    project.git("add shortcut");
    project.git("commit --quiet --message=Link");
    let look = r#"{ ls -A; find . -type f -exec cat {} +; git cat-file --batch-all-objects --batch; } > "$SIGNALS/saw-$NODGATE_ROLE""#;
    project.builder(&format!("{look}; echo 'print(token)' >> app.py"));
    project.reviewer(look);

    project.nodgate("work").exits(3);
    let sheet = project.detail("-")["sheet"].take();
    let withheld: Vec<_> =
        sheet["withheld"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
    assert_eq!(withheld, ["app.py", "deploy/id_rsa", "shortcut"]);
    project.nodgate(&format!("approve {} --exclude hr/", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);

    let seen = seen(&project);
    assert!(seen.contains("token = 'NODGATE_SECRET_") && seen.contains("A project."), "{seen}");
    for hidden in ["MARKER", "SOURCE", "Prepare", "shortcut"] {
        assert!(!seen.contains(hidden), "{hidden} in {seen}");
    }
    let commit = project.approve("1").exits(0).json["commit"].as_str().unwrap().to_owned();
    assert_eq!(project.git(&format!("show --format= --name-only {commit}")), "app.py");
    assert_eq!(project.read("app.py"), source + "print(token)\n");
}

#[test]
fn checks_get_ticked_set_up_files_but_agents_cannot_read_them_from_the_output() {
    let project = Project::new("1");
    project.commit(&[(".gitignore", ".env\n")]);
    project.write(".env", "DOTENV-MARKER\n");
    project.check("sh test.sh");
    project.builder(
        r#"if [ "$NODGATE_ROUND" = 1 ]; then echo 'echo trying; rev .env; cat .env; false' > test.sh
           else echo 'test -s .env' > test.sh; fi"#,
    );
    project.nodgate("work").exits(3);
    assert_eq!(project.detail("-")["sheet"]["setup_files"], serde_json::json!([".env"]));
    project.nodgate(&format!("approve {} --setup-file .env", project.item("-"))).exits(0);

    let run = project.nodgate("wait r1").exits(3);
    assert_eq!(run.states(), "waiting 1:proposed");
    let feedback = project.prompt("builder-1-2");
    assert!(
        feedback.contains("trying") && !feedback.contains("MARKER") && !feedback.contains("REKRAM"),
        "{feedback}"
    );
    let log = project.nodgate(&format!("log {}", run.json["tasks"][0]["jobs"][1]["id"].as_str().unwrap()));
    assert!(log.json.to_string().contains("DOTENV-MARKER"), "the person sees the real output");
}

#[test]
fn a_patch_that_oversteps_is_sent_back_without_those_changes() {
    for (edit, reason) in [
        ("echo done >> Plans.md".to_owned(), "Plans.md is for the person and Nodgate alone"),
        ("rm .agents/config.toml".to_owned(), ".agents/config.toml is for the person and Nodgate alone"),
        ("ln -s ../../etc/passwd out".to_owned(), "out is a link that leads out of the project"),
        ("echo x > deploy".to_owned(), "deploy was not shared"),
        ("cp app.py public.txt".to_owned(), "public.txt moves or copies the placeholder"),
        ("perl -pi -e 's/password = //' app.py".to_owned(), "app.py moves or copies the placeholder"),
    ] {
        let project = Project::new("1");
        project.commit(&[("deploy/id_rsa", "key"), ("app.py", &format!("password = '{}'\n", &key("")[4..]))]);
        project.builder(&format!("echo hello > note.txt; [ $NODGATE_ROUND != 1 ] || {edit}"));
        project.work().exits(3);
        assert!(project.prompt("builder-1-2").contains(reason), "{edit}");
        assert_eq!(project.detail("1")["proposal"]["files"].as_array().unwrap().len(), 1, "{edit}");
    }
}

#[test]
fn what_only_looks_like_a_new_key_is_offered_with_a_flag() {
    let project = Project::new("1");
    project.builder(&format!("echo {} > fixture.txt; echo A=1 > .env.test; echo hello > note.txt", key("")));
    project.nodgate("work --external-policy allow --approve auto").exits(3);
    let flag = project.detail("1")["proposal"]["flags"][0].take();
    assert_eq!(
        (&flag["kind"], &flag["paths"]),
        (&"adds_key".into(), &serde_json::json!([".env.test", "fixture.txt"]))
    );
    assert!(!project.prompt("reviewer-1-1").contains(&key("")));
    project.approve("1").exits(0);
}

#[test]
fn an_edit_to_the_plan_reaches_tasks_that_have_not_started_and_a_new_task_asks_again() {
    let project = Project::new("1 2:1");
    project.builder("wait_for go; echo hello > \"note-$NODGATE_TASK.txt\"");
    project.nodgate("work --external-policy allow --approve auto --detach").exits(0);
    eventually("the task is marked", || project.read("Plans.md").contains("cc:WIP"));
    let added = plan("3").lines().last().unwrap().to_owned();
    project.write("Plans.md", &(project.read("Plans.md").replace("Write note 2", "Write a poem") + &added));
    eventually("the run asks again", || !project.open_decisions().is_empty());
    assert_eq!(project.detail("-")["sheet"]["new"], serde_json::json!(["Task 3"]));

    project.signal("go");
    project.approve("-").exits(0);
    assert_eq!(project.nodgate("wait r1").exits(0).states(), "succeeded 1:done 2:done 3:done");
    assert!(project.prompt("builder-2-1").contains("Write a poem"));
    assert!(project.read("Plans.md").contains("Write a poem"));
    assert_eq!(project.git("status --porcelain"), " M Plans.md", "the person's edit is theirs to commit");
}

#[test]
fn an_uncommitted_attachment_is_on_the_sheet_and_in_its_own_tasks_folder_only() {
    let project = Project::new("1 2");
    project.write(
        "Plans.md",
        &plan("1 2").replace("Write note 1", "Follow ![the sketch](plans/attachments/sketch.png)"),
    );
    project.write("plans/attachments/sketch.png", "a drawing");
    project.builder("find . -name '*.png' > \"note-$NODGATE_TASK.txt\"");
    project.nodgate("work --approve auto").exits(3);
    assert_eq!(project.detail("-")["sheet"]["files"], 4);
    project.approve("-").exits(0);
    project.nodgate("wait r1").exits(0);

    assert_eq!(
        [project.read("note-1.txt"), project.read("note-2.txt")],
        ["./plans/attachments/sketch.png\n", ""]
    );
    assert_eq!(project.git("ls-files plans"), "");
}

#[test]
fn a_false_alarm_is_released_for_the_values_that_the_person_saw_and_no_others() {
    let project = Project::new("1 2");
    project.commit(&[("demo.py", &format!("example = '{}'\n", key("DUMMY"))), ("test.pem", "PEM-MARKER")]);
    project.builder(r#"cat demo.py test.pem > "$SIGNALS/saw"; echo "print($NODGATE_TASK)" >> demo.py"#);
    project.nodgate("work 1 --approve auto").exits(3);
    project
        .nodgate(&format!("approve {} --remember --release demo.py --release test.pem", project.item("-")))
        .exits(0);
    project.nodgate("wait r1").exits(0);
    assert!(seen(&project).contains(&key("DUMMY")) && seen(&project).contains("PEM-MARKER"));

    project.commit(&[("demo.py", &format!("{}real = '{}'\n", project.read("demo.py"), key("REAL")))]);
    project.nodgate("work 2 --approve auto").exits(0);
    assert!(!seen(&project).contains(&key("REAL")));
    assert!(project.read("demo.py").ends_with(&format!("'{}'\nprint(2)\n", key("REAL"))));
}

#[test]
fn calling_a_project_public_lets_its_files_go_but_never_runs_a_command_unasked() {
    let project = Project::new("1 2");
    let folders = format!("allow_paths = [{:?}]\n", project.signals);
    let plain = project
        .workers()
        .replace(&folders, "")
        .replace("\ncat >", "\necho x > note.txt || true; SIGNALS=/tmp; touch /tmp/$NODGATE_ROLE.sh\ncat >");
    project.user_config(&plain);
    project.check("");
    assert_eq!(project.nodgate("work 1").exits(3).states(), "waiting 1:pending");
    project.nodgate("classify public").exits(0);
    assert_eq!(project.nodgate("work 1").exits(3).states(), "waiting 1:proposed");
    assert_eq!(project.nodgate("work 2 --external-policy never").exits(2).error().0, "policy_refused");

    project.check("true");
    assert_eq!(project.nodgate("work 2").exits(3).states(), "waiting 2:pending");
}

#[test]
fn each_turn_has_a_receipt_that_lists_exactly_what_its_folder_held() {
    let project = Project::new("1");
    project.commit(&[("hr/pay.csv", "x"), ("id_rsa", "x")]);
    project.nodgate("work").exits(3);
    project.nodgate(&format!("approve {} --exclude hr", project.item("-"))).exits(0);
    project.nodgate("wait r1").exits(3);
    let receipts = project.call(RunReceipts { run: "r1".into() }).unwrap();
    let summary: Vec<_> = receipts
        .iter()
        .map(|turn| (turn.worker.provider.as_str(), turn.grant.as_str(), turn.files))
        .collect();
    assert_eq!(summary, [("builder-provider", "1", 3), ("reviewer-provider", "1", 4)]);
    let files = project.call(ReceiptFiles { job: receipts[1].job.clone(), folder: String::new() }).unwrap();
    assert_eq!(
        files.iter().map(|file| &*file.path).collect::<Vec<_>>(),
        [".agents", "Plans.md", "README.md", "note-1.txt"]
    );
}

#[test]
fn a_check_cannot_leave_a_secret_for_a_later_set_up_that_has_the_network() {
    let project = Project::new("1 2:1");
    let settings = "[ci]\ncommand = 'cp id_rsa ~/kept; cp id_rsa kept'\n[workspace]\nsetup = '! test -e ~/kept -o -e kept'\n";
    project.commit(&[(".agents/config.toml", settings), ("id_rsa", "x"), (".gitignore", "kept\n")]);
    project.builder("echo $NODGATE_TASK > requirements.txt");
    assert_eq!(project.work().exits(3).states(), "waiting 1:proposed 2:proposed");
    assert_eq!(project.calls().len(), 4);
}

#[test]
fn a_sheet_for_fifty_thousand_files_is_listed_by_folder_and_the_next_scans_only_what_changed() {
    let project = Project::new("1");
    let mut stream = "commit refs/heads/main\ncommitter Tester <tester@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n".to_owned();
    stream.extend((0..50_000).map(|n| format!("M 644 inline src/{}/{n}\ndata 6\n{n:06}\n", n / 250)));
    project.write("../stream", &stream);
    let stream = fs::File::open(project.repo.with_file_name("stream")).unwrap();
    assert!(
        project.command("git").args(["fast-import", "--quiet"]).stdin(stream).status().unwrap().success()
    );
    let scanned = || {
        project.nodgate("work").exits(3);
        let kept = fs::read_dir(project.nodgate_home().join("data/projects/1")).unwrap().flatten();
        kept.filter(|file| file.path().is_file()).map(|file| file.metadata().unwrap().len()).sum::<u64>()
    };

    let first = scanned();
    assert_eq!(project.detail("-")["sheet"]["files"], 50_003);
    let listed = project.call(ConsentFiles { item: project.item("-").into(), folder: "src".into() }).unwrap();
    assert_eq!((listed.len(), listed[0].files), (200, 250));
    project.kill_daemon();
    project.commit(&[("README.md", "Changed.\n")]);
    assert_eq!(scanned() - first, first / 50_003);
}

#[test]
fn the_prompt_on_the_sheet_is_the_one_that_is_sent_and_an_unticked_task_sends_none() {
    let project = Project::new("1 2 3:2");
    project.commit(&[
        ("AGENTS.md", &format!("Use tabs.\ntoken = {}\n", key("A"))),
        ("CLAUDE.md", "Internal rule."),
    ]);
    project.nodgate("work").exits(3);
    let item = project.item("-");
    let shown = project.nodgate(&format!("show {item} --prompts 1")).exits(0).json["prompts"].take();
    let [builder, reviewer] = [0, 1].map(|at| shown[at]["text"].as_str().unwrap());
    assert!(builder.contains("Internal rule.") && !builder.contains(&key("A")), "{builder}");
    assert!(
        reviewer.contains("[The builder's change]") && shown[1]["recipients"][0] == "reviewer",
        "{shown}"
    );
    project.nodgate(&format!("show {item} --prompts 9")).exits(2);

    let mut choices = ConsentChoices { excluded: vec!["CLAUDE.md".into()], ..Default::default() };
    choices.answers.left_out = vec!["2".into()];
    let request = ConsentPrompts { item: item.as_str().into(), task: "1".into(), choices: Some(choices) };
    let expected = project.call(request).unwrap().remove(0).text;
    project.nodgate(&format!("approve {item} --exclude CLAUDE.md --leave-out 2")).exits(0);
    project.nodgate("wait r1").exits(3);
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1"]);
    assert_eq!(project.prompt("builder-1-1"), expected);
    assert!(!expected.contains("Internal rule."));
    project.approve("1").exits(0);
    project.nodgate("wait r1").exits(0);
}

#[test]
fn revoking_ends_a_turn_that_waits_behind_another_projects() {
    let project = Project::new("1");
    project.git("clone --quiet . ../second");
    project.builder("wait_for go");
    project.nodgate("budget --calls-per-provider 1").exits(0);
    project.nodgate("work --external-policy allow --detach").exits(0);
    project.await_call("builder 1 1");
    let mut events = project.client().subscribe(None).unwrap();
    project.nodgate("work --external-policy allow --detach --repo ../second").exits(0);
    while !format!("{:?}", events.next_event().unwrap()).contains("waits its turn") {}

    let grant = project.nodgate("grants --repo ../second").json["grants"][0]["id"].take();
    let mut revoke = project.command(env!("CARGO_BIN_EXE_nodgate"));
    revoke.args(["revoke", grant.as_str().unwrap()]).stdout(std::process::Stdio::null());
    let mut revoke = revoke.spawn().unwrap();
    crate::project::eventually("it is revoked", || revoke.try_wait().unwrap().is_some());
    assert!(revoke.wait().unwrap().success());
    assert_eq!(project.nodgate("wait r2").exits(3).json["tasks"][0]["waiting"], "Waits for your consent");
}
