//! The person's language for what they read, and the project's for its files and its agents.

use nodgate_protocol::methods::{AttentionRead, LanguageGet};
use nodgate_protocol::{Lang, Language, LanguageChoice};
use serde_json::json;

use crate::project::Project;

/// All that a command prints.
fn said(project: &Project, arguments: &str) -> String {
    let output = project.plain(arguments);
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// Three English words in a row, outside the commands that a text quotes.
#[track_caller]
fn assert_no_english(text: &str) {
    let prose = regex::Regex::new("`[^`]*`|(?m)^  nodgate .*").unwrap().replace_all(text, "");
    assert_eq!(regex::Regex::new("[A-Za-z]+ [a-z]+ [a-z]+").unwrap().find(&prose), None, "in:\n{text}");
}

fn in_system_language(locale: &str) -> Project {
    let mut project = Project::new("1");
    project.env.push(("LANGUAGE".into(), locale.into()));
    project
}

#[test]
fn the_sample_runs_in_chinese_and_in_japanese() {
    for (locale, progress, report, summary) in [
        ("zh_CN.UTF-8", "任务 2 退回修复", "# 运行 r1：已完成 4/4", "现在有了菜单页面"),
        (
            "fr:ja_JP",
            "タスク 2 を修正のため差し戻します",
            "# 実行 r1：4 件中 4 件完了",
            "メニューページを作りました",
        ),
    ] {
        let project = in_system_language(locale);
        let output = said(&project, "demo");
        assert_holds(&output, &[progress]);
        assert_no_english(&output);

        let mut in_sample = project.command(env!("CARGO_BIN_EXE_nodgate"));
        let sample = project.nodgate_home().join("samples/Sample bakery");
        let written =
            String::from_utf8(in_sample.current_dir(&sample).arg("report").output().unwrap().stdout).unwrap();
        assert_holds(&written, &[report]);
        assert_no_english(&written);

        let log = project.command("git").current_dir(&sample).arg("log").output().unwrap().stdout;
        assert_holds(&String::from_utf8(log).unwrap(), &[summary, "Nodgate-Task: 2\n"]);
        let plan = std::fs::read_to_string(sample.join("Plans.md")).unwrap();
        assert_eq!(plan.matches("cc:done").count(), 4, "{plan}");
    }
}

#[test]
fn help_and_refusals_are_translated_and_codes_are_not() {
    let project = in_system_language("ja");
    let help = said(&project, "--help");
    assert_holds(&help, &["使い方: nodgate", "よく使うコマンド:", "オプション:", "  inbox "]);
    assert_no_english(&help);
    assert_holds(&said(&project, "help retry"), &["引数:", "--worker"]);
    assert_holds(&said(&project, "inbx"), &["inbx というコマンドはありません。", "inbox"]);
    assert_holds(&said(&project, "language de"), &["「de」", "system, en, zh, ja"]);
    assert_eq!(project.plain("inbx").status.code(), Some(2));
    assert_eq!(
        project.nodgate("work 7").exits(2).error(),
        ("bad_usage", "プランに「7」というタスクや範囲はありません。")
    );

    // A mistake in the settings is reported in the language that they choose.
    project.user_config("language = 'zh'\nbackend = 3");
    assert_holds(&said(&project, "work"), &["config.toml 第 2 行"]);
}

#[test]
fn a_new_choice_reaches_a_running_daemon_and_keeps_what_was_agreed() {
    let project = Project::new("1 2");
    project.work().exits(3);
    let (daemon, grants) = (project.nodgate("daemon status").json, project.nodgate("grants").json);
    let headline = || project.call(AttentionRead {}).unwrap().waiting[0].what.clone();
    assert_eq!(headline(), "A change is ready");

    assert_eq!(project.nodgate("language zh").exits(0).json, json!({"chosen": "zh", "effective": "zh"}));
    assert_eq!(headline(), "更改已就绪");
    assert_holds(&said(&project, "status"), &["运行 r1 正在等你处理"]);
    project.approve("1").exits(0);
    assert_eq!(project.nodgate("status").states(), "waiting 1:done 2:proposed");

    project.nodgate("language system").exits(0);
    let language = Language { chosen: LanguageChoice::System, effective: Lang::En };
    assert_eq!(project.call(LanguageGet {}).unwrap(), language);
    assert_eq!((project.nodgate("daemon status").json, project.nodgate("grants").json), (daemon, grants));
}

#[test]
fn agents_and_generated_files_follow_the_project_and_else_the_person() {
    for (person, settings, answers_in, report, skill) in [
        ("en", "", None, "# Run r1", "# Plan with Nodgate"),
        ("ja", "", Some("Japanese"), "# 実行 r1", "# Nodgate でプランを立てる"),
        ("zh", "[project]\nlang = 'ja'", Some("Japanese"), "# 実行 r1", "# Nodgate でプランを立てる"),
        ("ja", "[project]\nlang = 'en'", Some("English"), "# Run r1", "# Plan with Nodgate"),
    ] {
        let project = in_system_language(person);
        project.commit(&[(".agents/config.toml", settings)]);
        project.work().exits(3);
        for turn in ["builder-1-1", "reviewer-1-1"] {
            let prompt = project.prompt(turn);
            let named = prompt
                .split_once("that people will read in ")
                .map(|(_, rest)| rest.split('.').next().unwrap());
            assert_eq!(named, answers_in, "{prompt}");
        }
        assert_holds(&said(&project, "report"), &[report]);
        project.nodgate("install --for claude").exits(0);
        assert_holds(&project.read(".claude/skills/nodgate-plan/SKILL.md"), &[skill, "name: nodgate-plan\n"]);
        assert_eq!(said(&project, "inbox").contains("请评审此更改"), person == "zh");
    }
}
