//! A desktop of a test's own: display, session bus, window manager, WebDriver server and home folder.
//! Nothing of the person's session or settings reaches it, and dropping it ends all that it started.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use nodgate_protocol::Home;
use nodgate_protocol::client::Client;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::driver::{Window, eventually};

pub const APP: &str = env!("CARGO_BIN_EXE_nodgate-desktop");

/// A bus that names no services, so it starts none.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:tmpdir=/tmp</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"#;

pub struct Desktop {
    home: TempDir,
    /// Variables, such as the addresses of the display and the bus.
    session: Vec<(&'static str, String)>,
    /// Each leads a process group.
    servers: Vec<Child>,
    /// The process that every window descends from.
    pub driver: u32,
    port: u16,
}

impl Desktop {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Every program on it has these variables.
    pub fn start_with(variables: &[(&'static str, &str)]) -> Self {
        assert!(cli().exists(), "{} is missing: run `cargo xtask test`", cli().display());
        let home = TempDir::new().unwrap();
        let session = variables.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        let mut desktop = Self { home, session, servers: Vec::new(), driver: 0, port: 0 };
        desktop.write(
            ".gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        desktop.write("bus.conf", BUS_CONFIG);

        let display =
            desktop.serve_at("Xvfb", &["-displayfd", "1", "-noreset", "-screen", "0", "1440x900x24"]);
        desktop.session.push(("DISPLAY", format!(":{display}")));
        let bus = desktop.serve_at("dbus-daemon", &["--config-file=bus.conf", "--nofork", "--print-address"]);
        // It stands in for the system's bus too, where the app asks to keep the machine awake.
        desktop.session.push(("DBUS_SYSTEM_BUS_ADDRESS", bus.clone()));
        desktop.session.push(("DBUS_SESSION_BUS_ADDRESS", bus));
        desktop.serve("openbox", &[], Stdio::null());

        // The port is free only until someone listens on it, so tests take turns at choosing one.
        static CHOOSING: Mutex<()> = Mutex::new(());
        let _turn = CHOOSING.lock();
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let address = ["--host=127.0.0.1", &format!("--port={port}")];
        desktop.driver = desktop.serve("WebKitWebDriver", &address, Stdio::null()).id();
        eventually("WebKitWebDriver listens", || TcpStream::connect((Ipv4Addr::LOCALHOST, port)));
        desktop.port = port;
        desktop
    }

    /// The real GNOME Keyring, unlocked, on this desktop's bus.
    pub fn start_keyring(&mut self) {
        let script = "printf made-up > password; exec gnome-keyring-daemon --foreground --unlock --components=secrets < password";
        self.serve("sh", &["-c", script], Stdio::null());
        eventually("the keyring answers", || {
            let search = self.command("secret-tool").args(["search", "service", "nodgate"]).output().unwrap();
            search.status.success().then_some(()).ok_or(search)
        });
    }

    /// Empty if the keyring holds none.
    pub fn stored_key(&self) -> String {
        let found = self.command("secret-tool").args(["lookup", "service", "nodgate"]).output().unwrap();
        String::from_utf8(found.stdout).unwrap()
    }

    /// Waits for the system's picker, and has it save to this path.
    pub fn save_as(&self, path: &Path) {
        self.pick("^Save", &["ctrl+a"], path);
        eventually("the file is written", || fs::metadata(path));
    }

    /// Waits for the system's picker, and chooses this folder in it.
    pub fn pick_folder(&self, path: &Path) {
        // It takes no path while it lists the recent folders.
        self.pick("^Open a project", &["alt+Home", "ctrl+l"], path);
    }

    /// `keys` lead to the picker's field for a path.
    fn pick(&self, title: &str, keys: &[&str], path: &Path) {
        let xdotool = |args: &[&str]| self.command("xdotool").args(args).output().unwrap();
        let picker = ["search", "--onlyvisible", "--name", title];
        eventually("the picker is open", || {
            let shown = xdotool(&[&picker[..], &["windowactivate", "--sync"]].concat());
            shown.status.success().then_some(()).ok_or(shown)
        });
        xdotool(&[&["key"], keys].concat());
        xdotool(&["type", path.to_str().unwrap()]);
        eventually("the picker has closed", || {
            if !xdotool(&picker).status.success() {
                return Ok(());
            }
            xdotool(&["key", "Return"]);
            Err("it is open")
        });
    }

    /// Starts the app as a launcher does.
    pub fn open(&self) -> Window {
        self.open_program(APP, &[])
    }

    pub fn open_program(&self, program: &str, args: &[&Path]) -> Window {
        // An app that is still ending would be taken for the running one, and handed this launch.
        eventually("the last app has ended", || {
            let search = self.command("pgrep").args(["--parent", &self.driver.to_string()]).output().unwrap();
            search.stdout.is_empty().then_some(()).ok_or(search)
        });
        // WebKit's own processes outlive it, and write out what the page stored.
        eventually("its page has ended", || {
            let alive = ["--runstates", "D,R,S", "--pgroup", &self.driver.to_string(), "WebKit(Net|WebProc)"];
            let search = self.command("pgrep").args(alive).output().unwrap();
            search.stdout.is_empty().then_some(()).ok_or(search)
        });
        Window::open(self.port, program, args)
    }

    /// Starts `nodgate-desktop FOLDER`.
    pub fn open_folder(&self, folder: &Path) -> Window {
        self.open_program(APP, &[folder])
    }

    /// A path in the home folder. Nodgate's own files are under `nodgate/`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Puts a shell script on the path, ahead of any program of that name.
    pub fn install(&self, name: &str, script: &str) {
        let relative = format!("bin/{name}");
        self.write(&relative, &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(&relative), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Makes a repository whose one commit holds these files.
    pub fn repository(&self, name: &str, files: &[(&str, &str)]) -> PathBuf {
        for (path, text) in files {
            self.write(&format!("{name}/{path}"), text);
        }
        let folder = self.path(name);
        self.git(&folder, &["init"]);
        self.git(&folder, &["add", "--all"]);
        self.git(&folder, &["commit", "--message", "Start"]);
        folder
    }

    pub fn git(&self, folder: &Path, args: &[&str]) -> String {
        output_of(self.command("git").current_dir(folder).args(args))
    }

    pub fn nodgate(&self, folder: &Path, args: &[&str]) -> String {
        output_of(self.command(cli()).current_dir(folder).args(args))
    }

    /// For a daemon that is running already.
    pub fn client(&self) -> Client {
        Client::new(Home::at(&self.path("nodgate")), || Ok(()))
    }

    pub fn bus(&self) -> &str {
        &self.session.iter().find(|(name, _)| *name == "DBUS_SESSION_BUS_ADDRESS").unwrap().1
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.home.path())
            .stdin(Stdio::null())
            .env_clear()
            // The test's and the system's folders only, to keep away the agents that a developer has installed.
            .env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display()))
            .env("HOME", self.home.path())
            .env("NODGATE_HOME", self.path("nodgate"))
            .env("LANG", "C.UTF-8")
            .env("NO_AT_BRIDGE", "1")
            .env("TAURI_WEBVIEW_AUTOMATION", "true")
            .envs(self.session.iter().cloned());
        command
    }

    pub fn serve(&mut self, program: &str, args: &[&str], stdout: Stdio) -> &mut Child {
        let log = File::options().create(true).append(true).open(self.path("servers.log")).unwrap();
        let child = self.command(program).args(args).process_group(0).stdout(stdout).stderr(log).spawn();
        self.servers.push_mut(child.unwrap_or_else(|cause| panic!("cannot start {program}: {cause}")))
    }

    /// Starts a server that prints its address once it listens.
    fn serve_at(&mut self, program: &str, args: &[&str]) -> String {
        let stdout = self.serve(program, args, Stdio::piped()).stdout.as_mut().unwrap();
        let address = BufReader::new(stdout).lines().next();
        address.unwrap_or_else(|| panic!("{program} ended before it listened")).unwrap()
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // The app goes first, or it would start the daemon again.
        for mut server in self.servers.drain(..).rev() {
            let _ = kill_process_group(Pid::from_child(&server), Signal::TERM);
            let _ = server.wait();
        }
        let _ = self.command(cli()).args(["daemon", "stop"]).output();
        if std::thread::panicking() {
            for log in ["servers.log", "nodgate/data/daemon.log"] {
                eprintln!("{log}:\n{}", fs::read_to_string(self.path(log)).unwrap_or_default());
            }
        }
    }
}

fn cli() -> PathBuf {
    Path::new(APP).with_file_name("nodgate")
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{command:?}: {stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout.trim_end().to_owned()
}
