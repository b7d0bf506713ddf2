//! The window in Chinese and Japanese.

use crate::desktop::Desktop;
use crate::project;

#[test]
fn a_chosen_language_takes_over_at_once_loses_no_typing_and_is_kept() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("This project");
    window.fill("Check", "true # not saved");
    window.press("General");
    window.press("Language: The system's language");
    window.choose("日本語");
    window.see("翻訳は言語モデルによるもの");
    window.see_in("nav", "受信トレイ");
    assert_eq!(window.script("return document.documentElement.lang"), "ja");
    let typed =
        "return [...document.querySelectorAll('input')].some(({ value }) => value === 'true # not saved')";
    assert_eq!(window.script(typed), true);

    window.press("プラン");
    window.see_in("[role=tree]", "未着手");
    window.press("ソース");
    window.click("//*[@aria-label='プランのソース']");
    window.chord(&[fantoccini::key::Key::Control.into(), 'f']);
    window.see("すべて置換");
    window.press("設定");
    window.press("言語: 日本語");
    window.choose("简体中文");
    window.see_in("nav", "收件箱");
    drop(window);

    let window = desktop.open_folder(&project);
    window.press("计划");
    window.press("历史");
    window.see("还没有运行");
    window.press("计划");
    window.click("//main//button[.='运行']");
    window.press("共享并开始");
    window.press("审阅 1 项更改");
    window.see_in("article", "1 个文件");
    window.press("批准");
    window.see("已批准“Write the greeting”。");
}

#[test]
fn a_run_that_was_seen_before_a_change_of_language_is_read_again() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo hello > greeting.txt", &[]);
    let window = project::run(&desktop, &project);
    window.see("Waits for your decision");
    window.press("Settings");
    window.press("General");
    window.press("Language: The system's language");
    window.choose("日本語");
    window.see("翻訳は言語モデルによるもの");
    window.press("プラン");
    window.see("あなたの判断待ち");
}

#[test]
fn the_first_screen_is_in_the_language_that_the_command_line_chose() {
    let desktop = Desktop::start();
    desktop.nodgate(&desktop.path(""), &["language", "zh"]);
    let window = desktop.open();
    window.see("欢迎使用 Nodgate");
    window.see("还没有就绪的智能体");
    window.press("语言: 简体中文");
    window.choose("English");
    window.see("Welcome to Nodgate");
}

#[test]
fn a_project_is_given_a_language_of_its_own_and_has_it_taken_away() {
    let desktop = Desktop::start();
    let settings = "# Ours\n[project]\nname = 'Greeter'\n";
    let project = project::with_builder(&desktop, "true", &[(".agents/config.toml", settings)]);
    let saved = || std::fs::read_to_string(project.join(".agents/config.toml")).unwrap();
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("This project");
    window.press("The project's language: Your language");
    window.choose("日本語");
    window.press("The project's language: 日本語");
    assert_eq!(saved(), format!("{settings}lang = \"ja\"\n"));
    window.choose("Your language");
    window.see_in("main", "The project's language Your language");
    assert_eq!(saved(), settings);
}
