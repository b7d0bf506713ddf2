//! Builds this system's installers into `target/installers`, with the `nodgate` program beside the app.
//! Signing and the updater are switched on by variables, which docs/contributing/releasing.md lists.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::setup::{self, Purpose};
use crate::shell::{cargo, output, root, run, target};
use crate::{DESKTOP, PROGRAM, deb};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// The kinds of installer
    #[arg(long, value_delimiter = ',', value_parser = ["deb", "appimage", "dmg", "nsis"])]
    #[arg(default_value = if cfg!(windows) { "nsis" } else if cfg!(target_os = "macos") { "dmg" } else { "deb" })]
    bundles: Vec<String>,
    /// Pack a development build, to try the packaging quickly
    #[arg(long)]
    debug: bool,
    /// Also pack the files nodgate-linux-x86_64 and nodgate-linux-aarch64 of this folder, which runners are given
    #[arg(long, value_name = "FOLDER")]
    linux_programs: Option<PathBuf>,
}

impl Options {
    /// Where cargo puts the programs.
    fn built(&self) -> PathBuf {
        target().join(if self.debug { "debug" } else { "release" })
    }

    fn cargo_build(&self, what: &[&str]) -> Command {
        let mut command = cargo(&["build", "--locked"]);
        command.args(what).args((!self.debug).then_some("--release"));
        command
    }
}

pub fn installers() -> PathBuf {
    target().join("installers")
}

/// A workflow passes a secret that was never set as an empty variable.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn build(options: &Options) -> Result<()> {
    let updates = Updates::from_env()?;
    setup::prepare(Purpose::Installer)?;
    setup::node_modules("src-tauri/packaging")?;
    run(&mut options.cargo_build(&PROGRAM))?;
    let mut app = options.cargo_build(&DESKTOP);
    if let Some(updates) = &updates {
        let plugins = json!({"plugins": updates.plugins()});
        app.args(["--features", "updater"]).env("TAURI_CONFIG", plugins.to_string());
    }
    run(&mut app)?;
    let built = options.built();
    stage(&built)?;

    let mut kinds: Vec<_> = options.bundles.iter().map(String::as_str).collect();
    // On macOS an update is an archive of the app, not a disk image.
    if updates.is_some() && kinds.contains(&"dmg") {
        kinds.push("app");
    }
    for old in [built.join("bundle"), installers()].iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(old)?;
    }
    let settings = settings(options, updates.as_ref())?.to_string();
    let mut bundler = tauri(&["bundle", "--ci", "--config", &settings, "--bundles", &kinds.join(",")]);
    run(bundler.args(options.debug.then_some("--debug")))?;
    fs::create_dir(installers())?;
    kinds.iter().try_for_each(|kind| collect(&built, kind, updates.as_ref()))
}

/// Puts the program and its completions where `bundle.json` expects them.
fn stage(built: &Path) -> Result<()> {
    let host = output(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let folder = root().join("src-tauri/binaries");
    fs::create_dir_all(&folder)?;
    fs::copy(built.join(format!("nodgate{EXE_SUFFIX}")), folder.join(format!("nodgate-{host}{EXE_SUFFIX}")))?;
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = output(
            Command::new(built.join("nodgate"))
                .args(["completions", shell])
                .env("NODGATE_HOME", &folder)
                .env("LANGUAGE", "en"),
        )?;
        fs::write(folder.join(format!("completions.{shell}")), script + "\n")?;
    }
    Ok(())
}

/// `bundle.json`, with what depends on this machine and its variables.
fn settings(options: &Options, updates: Option<&Updates>) -> Result<Value> {
    let mut settings: Value =
        serde_json::from_slice(&fs::read(root().join("src-tauri/packaging/bundle.json"))?)?;
    let bundle = &mut settings["bundle"];
    if let Some(folder) = &options.linux_programs {
        for name in ["nodgate-linux-x86_64", "nodgate-linux-aarch64"] {
            let program = std::path::absolute(folder.join(name))?;
            ensure!(program.is_file(), "{} is missing", program.display());
            bundle["resources"][program.to_string_lossy().as_ref()] = json!(name);
        }
    }
    // Apple's processors run nothing that is not signed at least ad hoc.
    if variable("APPLE_CERTIFICATE").is_none() {
        bundle["macOS"]["signingIdentity"] = json!("-");
    }
    bundle["windows"]["certificateThumbprint"] = json!(variable("WINDOWS_CERTIFICATE_THUMBPRINT"));
    bundle["windows"]["timestampUrl"] = json!(variable("WINDOWS_TIMESTAMP_URL"));
    if let Some(updates) = updates {
        bundle["createUpdaterArtifacts"] = json!(true);
        settings["plugins"] = updates.plugins();
    }
    Ok(settings)
}

fn tauri(arguments: &[&str]) -> Command {
    const PASSWORD: &str = "TAURI_SIGNING_PRIVATE_KEY_PASSWORD";
    let mut tauri = Command::new("node");
    tauri.arg("packaging/node_modules/@tauri-apps/cli/tauri.js").current_dir(root().join("src-tauri"));
    for (name, _) in std::env::vars_os().filter(|(_, value)| value.is_empty()) {
        tauri.env_remove(name);
    }
    // Without even an empty one, it would ask.
    tauri.env(PASSWORD, variable(PASSWORD).unwrap_or_default()).args(arguments);
    tauri
}

/// Moves an installer to `installers`, and writes the file that announces it to the updater.
fn collect(built: &Path, kind: &str, updates: Option<&Updates>) -> Result<()> {
    let (folder, ending) = match kind {
        "app" => ("macos", "app.tar.gz"),
        "appimage" => (kind, "AppImage"),
        "nsis" => (kind, "exe"),
        _ => (kind, kind),
    };
    let made = fs::read_dir(built.join("bundle").join(folder))?.flatten().map(|entry| entry.path());
    let file = { made }.find(|file| file.to_string_lossy().ends_with(&format!(".{ending}")));
    let file = file.with_context(|| format!("the bundler made no .{ending} file"))?;
    if kind == "deb" {
        deb::finish(&file)?;
        if updates.is_some() {
            run(tauri(&["signer", "sign", "--app-version", VERSION]).arg(&file))?;
        }
    }
    let name = format!("nodgate-{VERSION}-{ARCH}.{ending}");
    fs::rename(&file, installers().join(&name))?;
    let size = installers().join(&name).metadata()?.len();
    println!("Built {} ({:.1} MB)", installers().join(&name).display(), size as f64 / 1e6);

    if let Some(Updates { releases, .. }) = updates.filter(|_| kind != "dmg") {
        let signature = fs::read_to_string(file.with_added_extension("sig"))?;
        let url = format!("{releases}/download/v{VERSION}/{name}");
        let system = if OS == "macos" { "darwin" } else { OS };
        fs::write(
            installers().join(announcement(system, ARCH, kind)),
            json!({"version": VERSION, "url": url, "signature": signature}).to_string(),
        )?;
    }
    Ok(())
}

fn announcement(system: &str, processor: &str, kind: &str) -> String {
    format!("update-{system}-{processor}-{kind}.json")
}

struct Updates {
    /// The address of the repository's releases page.
    releases: String,
    public_key: String,
}

impl Updates {
    fn from_env() -> Result<Option<Self>> {
        let (public_key, private_key) =
            (variable("UPDATER_PUBLIC_KEY"), variable("TAURI_SIGNING_PRIVATE_KEY"));
        ensure!(
            public_key.is_some() == private_key.is_some(),
            "The updater needs both UPDATER_PUBLIC_KEY and TAURI_SIGNING_PRIVATE_KEY, and only one is set."
        );
        let Some(public_key) = public_key else { return Ok(None) };
        let releases = variable("UPDATER_RELEASES").context("The updater needs UPDATER_RELEASES too.")?;
        Ok(Some(Self { releases, public_key }))
    }

    fn plugins(&self) -> Value {
        let file = announcement("{{target}}", "{{arch}}", "{{bundle_type}}");
        let endpoint = format!("{}/latest/download/{file}", self.releases);
        json!({"updater": {"pubkey": self.public_key, "endpoints": [endpoint], "requireSignedVersion": true}})
    }
}
