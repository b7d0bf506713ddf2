//! Judging a proposal: asking for changes, trying it, deciding in bulk, and taking a decision back.

use std::fs;
use std::io::Read;
use std::net::TcpStream;

use nodgate_protocol::methods::*;
use nodgate_protocol::{CallFilter, DiffLineKind, ItemBody, Viewed};

use crate::project::{Project, eventually};

#[test]
fn comments_go_to_the_same_worker_and_the_old_revision_can_no_longer_be_approved() {
    let project = Project::new("1");
    project.builder("echo \"round $NODGATE_ROUND\" > note.txt");
    project.work().exits(3);
    let old = project.item("1");
    assert_eq!(project.nodgate(&format!("revise {old}")).exits(2).error().0, "bad_usage");
    project.nodgate(&format!("revise {old} Friendlier --comment note.txt:1:Too:terse")).exits(0);
    project.nodgate("wait r1").exits(3);

    assert!(project.prompt("builder-1-2").contains("Friendlier\n- note.txt:1: Too:terse"));
    assert_eq!(project.calls(), ["builder 1 1", "reviewer 1 1", "builder 1 2", "reviewer 1 2"]);
    assert_eq!(project.nodgate(&format!("approve {old}")).exits(1).error().0, "stale");
    project.approve("1").exits(0);
    assert_eq!(project.read("note.txt"), "round 2\n");
}

#[test]
fn undo_after_later_edits_and_a_restart_brings_back_the_original_bytes_and_modes() {
    let project = Project::new("1");
    let long: String = (1..=30).map(|line| format!("line {line}\r\n")).collect();
    project.commit(&[("dos.txt", &long), ("logo.bin", "a\0b"), ("run.sh", "true\n")]);
    project.builder(r"mv README.md GUIDE.md; printf 'c\0d' > logo.bin; chmod +x run.sh; perl -ni -e 'print if $. > 1' dos.txt");
    let before = project.git("ls-files --stage -- README.md GUIDE.md logo.bin run.sh");
    project.work().exits(3);
    let item = project.item("1");
    project.approve("1").exits(0);
    project.commit(&[("dos.txt", &(project.read("dos.txt") + "later\r\n"))]);
    project.write("mine.txt", "uncommitted\n");
    project.kill_daemon();

    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(project.git("ls-files --stage -- README.md GUIDE.md logo.bin run.sh"), before);
    assert_eq!(project.read("dos.txt"), long + "later\r\n");
    assert_eq!(project.git("status --porcelain"), "?? mine.txt");
    assert_eq!(project.git("log -1 --format=%s HEAD~1"), "Revert \"Write note 1\"");
    assert!(project.read("Plans.md").ends_with("| cc:TODO |\n"));
    assert_eq!(project.calls().len(), 2, "an undone task waits to be asked for");
}

#[test]
fn undo_names_what_landed_on_top_and_changes_nothing_on_a_conflict() {
    let project = Project::new("1 2:1");
    project.work().exits(3);
    let first = project.item("1");
    project.nodgate(&format!("approve {} --with-parents", project.item("2"))).exits(0);
    let refusal = project.nodgate(&format!("undo {first}")).exits(1);
    assert_eq!(refusal.error(), ("has_dependants", "Task 2 landed on top of it."));

    project.commit(&[("note-2.txt", "rewritten\n")]);
    let head = project.git("rev-parse HEAD");
    let refusal = project.nodgate(&format!("undo {first} --with-dependants")).exits(1);
    assert_eq!(refusal.error().1, "It cannot be undone: note-2.txt changed since.");
    assert_eq!(project.git("rev-parse HEAD"), head);

    project.commit(&[("note-2.txt", "2\n")]);
    project.nodgate(&format!("undo {first} --with-dependants")).exits(0);
    assert_eq!(project.git("ls-files"), ".agents/config.toml\nPlans.md\nREADME.md");
}

#[test]
fn rejected_work_comes_back_without_an_agent_and_the_old_run_takes_on_nothing_new() {
    let project = Project::new("1");
    project.work().exits(3);
    let item = project.item("1");
    project.nodgate(&format!("reject {item}")).exits(0);
    project.commit(&[("Plans.md", &crate::project::plan("1 2"))]);
    project.nodgate(&format!("undo {item}")).exits(0);
    assert_eq!(project.nodgate("wait r1").exits(3).states(), "waiting 1:proposed");
    project.approve("1").exits(0);
    assert_eq!((project.read("note-1.txt").as_str(), project.calls().len()), ("1\n", 2));
}

#[test]
fn approving_all_leaves_what_is_flagged_and_what_builds_on_it() {
    let project = Project::new("1 2 3 4:2 5:1");
    project.commit(&[("tests/cart.py", "assert True\n")]);
    project.builder(
        r#"case $NODGATE_TASK in 2) rm tests/cart.py;; 3) mkdir .github; touch .github/ci.yml;;
           *) echo x > "note-$NODGATE_TASK.txt";; esac"#,
    );
    project.work().exits(3);
    let decision = project.nodgate("approve --unflagged").exits(0).json;
    assert_eq!([&decision["landed"], &decision["left"]].map(|ids| ids.as_array().unwrap().len()), [2, 3]);
    assert_eq!(project.nodgate("status").states(), "waiting 1:done 2:proposed 3:proposed 4:proposed 5:done");
}

#[test]
fn the_queue_checks_several_merged_trees_at_once_and_each_only_once() {
    let project = Project::new("1 2 3");
    // A merged tree's check does not end until the test has seen that both are running.
    project.check("test $(ls note-* | wc -l) = 1 || { touch waiting; until test -e go; do sleep 0.02; done; rm go waiting; }");
    project.work().exits(3);
    let waiting = || -> Vec<_> {
        let pools = fs::read_dir(project.nodgate_home().join("data/workspaces")).unwrap().flatten();
        let slots = pools.flat_map(|pool| fs::read_dir(pool.path()).unwrap().flatten());
        slots.map(|slot| slot.path().join("files")).filter(|files| files.join("waiting").exists()).collect()
    };
    std::thread::scope(|scope| {
        scope.spawn(|| project.nodgate("approve --unflagged").exits(0));
        eventually("two trees are checked at once", || waiting().len() == 2);
        waiting().iter().for_each(|files| fs::write(files.join("go"), "").unwrap());
    });
    assert_eq!(project.nodgate("status").states(), "succeeded 1:done 2:done 3:done");
}

#[test]
fn a_saved_patch_applies_elsewhere_and_holds_no_secret() {
    let project = Project::new("1");
    let key = crate::consent::key("SAVED");
    project.commit(&[("app.py", &format!("token = '{key}'\n"))]);
    project.builder(r"mv README.md GUIDE.md; printf 'a\0\377' > logo.bin; echo 'print(1)' >> app.py");
    project.work().exits(3);
    project.nodgate(&format!("save {} ../change.patch", project.item("1"))).exits(0);
    assert!(!project.read("../change.patch").contains(&key));
    project.git("apply --exclude=app.py ../change.patch");
    assert_eq!(fs::read(project.repo.join("logo.bin")).unwrap(), b"a\0\xff");
    assert_eq!(project.read("GUIDE.md"), "A project.\n");
}

#[test]
fn a_report_is_reviewed_saved_and_handed_to_the_tasks_that_build_on_it() {
    let project = Project::new("1 2:1");
    project.builder(r#"if [ $NODGATE_TASK = 1 ]; then REPORT='Use **queues**.'; else echo x > note.txt; fi"#);
    project.work().exits(3);
    assert!(
        ["reviewer-1-1", "builder-2-1"].iter().all(|turn| project.prompt(turn).contains("Use **queues**."))
    );
    project.nodgate(&format!("save {} ../report.md", project.item("1"))).exits(0);
    assert_eq!(project.read("../report.md"), "# Write note 1\n\nUse **queues**.\n");
    assert!(project.approve("1").exits(0).json["commit"].is_null());
}

#[test]
fn trying_a_proposal_serves_it_without_secrets_until_it_is_decided() {
    let project = Project::new("1");
    let serve = "ls -A > listing; python3 -m http.server --bind 127.0.0.1 $PORT";
    let settings = format!("[ci]\ncommand = 'true'\n[workspace]\npreview = '{serve}'\n");
    project.commit(&[(".agents/config.toml", &settings), ("id_rsa", "A KEY")]);
    project.work().exits(3);
    let item = project.item("1");
    assert_eq!(project.nodgate(&format!("try {item}")).exits(3).json["command"], serve);
    assert_eq!(project.nodgate(&format!("try {item} --command other")).exits(1).error().0, "stale");

    let preview = project
        .call(PreviewStart { item: item.as_str().into(), command: serve.into(), typed: false })
        .unwrap();
    let host = preview.address.replace("http://localhost", "127.0.0.1").replace('/', "");
    let (mut server, mut listing) = (TcpStream::connect(&host).unwrap(), String::new());
    std::io::Write::write_all(&mut server, b"GET /listing HTTP/1.0\r\n\r\n").unwrap();
    server.read_to_string(&mut listing).unwrap();
    assert!(listing.contains("note-1.txt") && !listing.contains("id_rsa"), "{listing}");

    project.approve("1").exits(0);
    eventually("the preview ends", || TcpStream::connect(&host).is_err());
}

#[test]
#[cfg(target_os = "linux")]
fn a_preview_that_ignores_its_port_and_says_nothing_is_found_all_the_same() {
    let project = Project::new("1");
    project.work().exits(3);
    let command = "python3 -m http.server --bind 127.0.0.1 53199 > /dev/null 2>&1".into();
    let preview =
        project.call(PreviewStart { item: project.item("1").as_str().into(), command, typed: true }).unwrap();
    let page =
        project.command("curl").args(["--silent", "--noproxy", "*", &preview.address]).output().unwrap();
    assert!(String::from_utf8_lossy(&page.stdout).contains("note-1.txt"));
    project.approve("1").exits(0);
}

#[test]
fn a_tilde_in_a_typed_folder_is_the_home_folder() {
    let project = Project::new("1");
    fs::create_dir(project.home().join("Sites")).unwrap();
    project.nodgate("daemon start");
    let url = project.repo.display().to_string();
    let cloned =
        project.call(nodgate_protocol::methods::ProjectClone { url, into: Some("~/Sites".into()) }).unwrap();
    assert!(std::path::Path::new(&cloned.path).starts_with(project.home().join("Sites")));
}

#[test]
fn after_rework_only_the_file_that_changed_reopens_and_shows_what_is_new() {
    let project = Project::new("1");
    project.builder("if [ $NODGATE_ROUND = 1 ]; then for n in 1 2 3 4 5 6 7 8; do echo one > $n.txt; done; else echo two >> 3.txt; fi");
    project.work().exits(3);
    for number in 1..=8 {
        let (item, path) = (project.item("1").into(), format!("{number}.txt"));
        project.call(ProposalView { item, path, viewed: true }).unwrap();
    }
    project.nodgate(&format!("revise {} More", project.item("1"))).exits(0);
    project.nodgate("wait r1").exits(3);
    project.kill_daemon();

    let item = project.item("1");
    let ItemBody::Proposal { proposal } = project.call(ItemRead { item: item.as_str().into() }).unwrap().body
    else {
        panic!()
    };
    let reopened: Vec<_> = proposal.files.iter().filter(|file| file.viewed != Viewed::Yes).collect();
    assert_eq!(
        reopened.iter().map(|file| (&*file.path, file.viewed)).collect::<Vec<_>>(),
        [("3.txt", Viewed::Changed)]
    );
    let since = project
        .call(ProposalDiff {
            item: item.into(),
            path: "3.txt".into(),
            since_viewed: true,
            page: None,
            context: None,
        })
        .unwrap();
    let added = since.lines.iter().filter(|line| line.kind == DiffLineKind::Added);
    assert_eq!(added.map(|line| &*line.text).collect::<Vec<_>>(), ["two"]);
}

#[test]
fn a_huge_change_is_listed_whole_and_says_what_is_cut_or_generated() {
    let project = Project::new("1");
    project.commit(&[("logo.svg", "<svg/>")]);
    project.builder(
        "mkdir many; for n in $(seq 5000); do echo $n > many/$n; done; seq 100000 > yarn.lock
         head -c 5000000 /dev/zero | tr '\\0' x > line.txt; printf '<svg></svg>' > logo.svg",
    );
    project.work().exits(3);
    let files = project.detail("1")["proposal"]["files"].take();
    let marked = |mark: &str| -> Vec<_> {
        files
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file[mark] == true)
            .map(|file| file["path"].clone())
            .collect()
    };
    assert_eq!(
        (files.as_array().unwrap().len(), marked("generated"), marked("image")),
        (5003, vec!["yarn.lock".into()], vec!["logo.svg".into()])
    );

    let item = || project.item("1").into();
    let diff = |path: &str, page| {
        project
            .call(ProposalDiff { item: item(), path: path.into(), since_viewed: false, page, context: None })
            .unwrap()
    };
    let (whole, page) = (diff("yarn.lock", None), diff("yarn.lock", Some(3)));
    assert_eq!((whole.lines.len(), page.pages.len(), page.pages[3].last_new), (100_001, 201, 1999));
    assert_eq!(page.lines, whole.lines[1500..2000]);
    assert_eq!(diff("line.txt", None).notes, ["Lines are cut after 2000 bytes"]);
    let image = project.call(ProposalImage { item: item(), path: "logo.svg".into() }).unwrap();
    assert_eq!(image.before.unwrap(), "data:image/svg+xml;base64,PHN2Zy8+");
}

#[test]
fn undo_names_what_a_later_run_built_on_it_and_can_take_that_back_too() {
    let project = Project::new("1 2:1 3");
    let mut items = Vec::new();
    for task in ["1", "2", "3"] {
        project.nodgate(&format!("work {task} --external-policy allow")).exits(3);
        items.push(project.item(task));
        project.approve(task).exits(0);
        project.nodgate(&format!("wait r{task}")).exits(0);
    }
    let shown = project.nodgate(&format!("show {}", items[0])).json;
    assert_eq!(shown["body"]["proposal"]["dependants"][0]["item"], *items[1]);
    assert_eq!(
        project.nodgate(&format!("undo {}", items[0])).exits(1).error().1,
        "Task 2 landed on top of it."
    );
    project.nodgate(&format!("undo {} --with-dependants", items[0])).exits(0);
    assert_eq!(project.git("ls-files note-*"), "note-3.txt");
    assert_eq!(project.read("Plans.md").matches("cc:TODO").count(), 2);
}

#[test]
fn a_new_version_says_what_was_asked_and_dropped_and_opens_on_what_is_new_with_no_file_ticked() {
    let project = Project::new("1");
    project.builder("if [ $NODGATE_ROUND = 1 ]; then for n in a b c; do seq 60 > $n.txt; done; else rm c.txt; sed -i 's/^30$/30\\r/' b.txt; fi");
    project.work().exits(3);
    project.nodgate(&format!("revise {} Shorter", project.item("1"))).exits(0);
    project.nodgate("wait r1").exits(3);

    let versions =
        project.call(TaskConversationRead { run: "r1".into(), task: "1".into() }).unwrap().versions;
    let [first, second] = &versions[..] else { panic!("{versions:?}") };
    assert!(first.asked.is_empty() && first.dropped.is_empty());
    assert_eq!((second.number, &second.dropped[..]), (2, &["c.txt".to_owned()][..]));
    assert_eq!(second.asked, ["Shorter"]);
    let ItemBody::Proposal { proposal } = project.call(ItemRead { item: second.item.clone() }).unwrap().body
    else {
        panic!()
    };
    assert_eq!(
        Vec::from_iter(proposal.files.iter().map(|file| file.viewed)),
        [Viewed::AsBefore, Viewed::Changed]
    );

    let since = |context| {
        let item = second.item.clone();
        project
            .call(ProposalDiff { item, path: "b.txt".into(), since_viewed: true, page: None, context })
            .unwrap()
    };
    let shown = [None, Some(10), Some(100)].map(since).map(|diff| (diff.lines.len(), diff.has_more));
    assert_eq!(shown, [(9, true), (23, true), (62, false)]);
    assert!(since(None).notes[0].contains("ends of its lines"));
}

#[test]
fn a_note_to_a_blocked_task_reaches_its_next_try() {
    let project = Project::new("1");
    project.builder("exit 7");
    project.work().exits(1);
    project.nodgate("note r1 1 Gently");
    assert_eq!(project.call(RunRead { run: "r1".into() }).unwrap().tasks[0].messages[0].text, "Gently");
    project.builder("echo made > note.txt");
    project.nodgate("retry r1 1");
    project.nodgate("wait r1").exits(3);
    let last = project.calls().into_iter().rfind(|call| call.starts_with("builder")).unwrap();
    assert!(project.prompt(&last.replace(' ', "-")).contains("Gently"));
}

#[test]
fn an_ignored_file_in_the_way_is_moved_aside_and_stays_ignored() {
    let project = Project::new("1");
    project.builder("echo theirs > note.txt");
    project.work().exits(3);
    fs::write(project.repo.join(".git/info/exclude"), "/note.txt\n").unwrap();
    fs::write(project.repo.join("note.txt"), "mine\n").unwrap();
    project.approve("1").exits(1);

    let item = || project.item("1").into();
    assert_eq!(project.call(ProposalInTheWay { item: item() }).unwrap(), ["note.txt"]);
    assert_eq!(project.call(ProposalClearWay { item: item() }).unwrap(), "moved-aside-1");
    project.approve("1").exits(0);
    let read = |path| fs::read_to_string(project.repo.join(path)).unwrap();
    assert_eq!([read("note.txt"), read("moved-aside-1/files/note.txt")], ["theirs\n", "mine\n"]);
    assert!(!project.git("status --porcelain").contains("moved-aside"));
}

#[test]
fn calls_are_found_in_any_case_and_no_letter_of_a_search_is_a_wildcard() {
    let project = Project::new("1");
    project.commit(&[("Plans.md", "- [ ] 1. Open the café at 7*2\n")]);
    project.work().exits(3);
    let found = |search: &str| {
        let filter = CallFilter { project: None, days: None, search: search.into(), failed_only: false };
        project.call(UsageCalls { filter, offset: 0, limit: 10 }).unwrap().len()
    };
    assert_eq!(["CAFÉ open", "7*2", "c*é", "caf?"].map(found), [2, 2, 0, 0]);
}
