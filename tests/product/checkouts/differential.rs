//! Random repositories and edits, against plain git: a fresh clone, the edit, `git add -A`, `git commit`, and the
//! check in a fresh clone of that. `NODGATE_SOAK_REPOSITORIES=500` tries more of them.

use fastrand::Rng;

use crate::project::Project;

const FOLDERS: [&str; 6] = ["", "src/", "src/deep er/", "lib/", "café/", "logs/"];
const NAMES: [&str; 12] = [
    "a.txt",
    "b.bat",
    "c.id",
    "d.nb",
    "e.log",
    "f.bin",
    "-g.txt",
    "h i.txt",
    "名.txt",
    ":j",
    "k*[1].txt",
    "l\"\\\tm",
];
const TEXTS: [&str; 7] =
    ["one\\n", "one\\r\\ntwo\\r\\n", "mixed\\r\\nends\\n", "$Id$\\n", "code\\nOUTPUT\\n", "\\0\\1\\r\\n", ""];
const ATTRIBUTES: [&str; 9] = [
    "* text=auto",
    "*.bat text eol=crlf",
    "*.txt text",
    "*.txt -text",
    "*.txt eol=crlf",
    "*.id ident",
    "*.nb filter=strip",
    "*.bin binary",
    "src/** text eol=lf",
];
const IGNORED: [&str; 8] =
    ["*.log", "lib/", "/logs", "!a.txt", "src/*", "!src/deep\\ er", "**/deep er/*.bat", "*.bin"];
const HOOKS: [&str; 5] = [
    "true",
    "git diff --cached --name-only | cksum > changed.sum && git add -f changed.sum",
    "echo unstaged >> README.md",
    "git rm -q --ignore-unmatch -- '*.id'",
    "! git diff --cached --name-only | grep -q bat",
];
/// Its verdict turns on every byte, mode and link of the files, and on what git says of them.
const SUMMARY: &str = r#"{ find . -name .git -prune -o ! -type d -printf '%p %y %l\n' -o -empty -print | LC_ALL=C sort
find . -name .git -prune -o -type f -perm -u+x -print | LC_ALL=C sort; git ls-files --stage; git status --porcelain
find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 cksum; } | grep -v -e Plans.md -e .agents | cksum"#;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// One line of shell that changes something, whatever is there.
fn change(rng: &mut Rng) -> String {
    let folder = pick(rng, &FOLDERS);
    let quoted = |path: String| shlex::try_quote(&format!("./{path}")).unwrap().into_owned();
    let path = quoted(format!("{folder}{}", pick(rng, &NAMES)));
    let lines = |rng: &mut Rng, choices: &[&str]| {
        (0..rng.usize(1..4))
            .map(|_| shlex::try_quote(pick(rng, choices)).unwrap().into_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let action = match rng.usize(..14) {
        0 => format!("rm -rf {path}"),
        1 => format!("rm -rf {path}; ln -s a.txt {path}"),
        2 => format!("rm -rf {path}; echo run > {path}; chmod +x {path}"),
        3 => format!("rm -rf {path}; mkdir {path}; echo inside > {path}/a.txt"),
        4 | 5 => format!(
            "printf '%s\\n' {} > {}",
            lines(rng, &ATTRIBUTES),
            quoted(format!("{folder}.gitattributes"))
        ),
        6 => format!("printf '%s\\n' {} > {}", lines(rng, &IGNORED), quoted(format!("{folder}.gitignore"))),
        _ => format!("rm -rf {path}; printf '{}' > {path}", pick(rng, &TEXTS)),
    };
    format!("mkdir -p {}; {action}\n", quoted(folder.to_owned()))
}

fn compare(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let mut project = Project::new("1");
    let autocrlf = pick(rng, &["false", "false", "true", "input"]);
    let settings = format!(
        "[user]\nname = A\nemail = a@example.com\n[core]\nautocrlf = {autocrlf}\nsafecrlf = false\n[filter \"strip\"]\nclean = sed /^OUTPUT/d\n"
    );
    crate::job::write(project.home().join(".gitconfig"), &settings);
    // The repository is normalised, as one is after `git add --renormalize`, and has a few ignored files too.
    let start: String = (0..25).map(|_| change(rng)).collect();
    project.shell(&format!(
        "{start}git add -A {}; git add --renormalize .; git commit -qm Start",
        pick(rng, &["", "-f"])
    ));
    // Git applies new attributes only to the files that it happens to look at, so edits leave them alone.
    let edits = (0..10).map(|_| change(rng)).filter(|edit| !edit.contains(".gitattributes"));
    let edit = edits.collect::<String>() + "echo 1 > note\n";
    let hook = format!("#!/bin/sh\n{}\n", pick(rng, &HOOKS));
    let context = format!("seed {seed}, autocrlf {autocrlf}\n{start}--- edit\n{edit}--- hook\n{hook}");
    crate::job::write(project.signals.join("hook"), &hook);
    let install_hook = "install ../signals/hook .git/hooks/pre-commit";

    project.shell(&format!("git clone -q . ../plain; cd ../plain; {edit}git add -A; git commit -qm Edit; git clone -q . ../edited"));
    let edited = project.shell(&format!("cd ../edited; {SUMMARY}"));
    let is_refused = project.shell(&format!(
        "cd ../plain; git reset -q --soft HEAD~; {install_hook}; git commit -qm Edit || echo refused"
    )) == "refused";
    let hooked = project.shell(&format!("git clone -q ../plain ../hooked; cd ../hooked; {SUMMARY}"));
    let passes = rng.usize(..4) != 0;
    let wanted = if passes { format!("-e '{edited}' -e '{hooked}'") } else { "-e another".to_owned() };
    let check = format!("test ! -e note || {SUMMARY} | grep -qx {wanted} ");

    // The person works in a fresh clone too.
    project.shell("git clone -q . ../mine");
    project.repo = project.repo.with_file_name("mine");
    project.check(&check);
    project.shell(install_hook);
    project.builder(&edit);
    let run = project.work();
    assert_eq!(
        run.json["tasks"][0]["state"],
        if passes { "proposed" } else { "blocked" },
        "{}\n{context}",
        run.json["tasks"][0]["failure"]
    );
    if !passes {
        return assert_eq!(run.json["tasks"][0]["failure"]["code"], "check_failed", "{context}");
    }
    assert_eq!(
        project.builder_turns(),
        1,
        "{}\n{context}",
        project.prompt(&format!("builder-1-{}", project.builder_turns()))
    );
    let mut decision = project.approve("1");
    if decision.code != 0 && !is_refused {
        // A hook changed the files, which made a new revision.
        project.nodgate("wait r1");
        decision = project.approve("1");
    }
    assert_eq!(decision.code != 0, is_refused, "{}\n{context}", decision.json);
    if !is_refused {
        let listing = "git ls-tree -r HEAD | grep -v -e Plans.md -e .agents";
        assert_eq!(project.shell(listing), project.shell(&format!("cd ../plain; {listing}")), "{context}");
    }
}

#[test]
fn the_landed_commit_and_the_verdict_are_those_of_plain_git_in_a_fresh_clone() {
    let count = std::env::var("NODGATE_SOAK_REPOSITORIES").map_or(24, |count| count.parse().unwrap());
    (0..count).for_each(compare);
}
