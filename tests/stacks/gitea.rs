//! A real Gitea on loopback, with a private repository, its owner, a colleague and a stranger.

use std::collections::HashMap;
use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::project::eventually;
use crate::stack::installed;

/// Gitea refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Gitea {
    pub url: String,
    pub tokens: HashMap<&'static str, String>,
    server: Child,
    _folder: TempDir,
}

impl Gitea {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        let settings = format!(
            "RUN_USER = nobody\n[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\nOFFLINE_MODE = true\n\
             DISABLE_SSH = true\n[database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n[log]\nLEVEL = Error\n\
             [cron.update_checker]\nENABLED = false\n[actions]\nENABLED = false\n"
        );
        let config = folder.path().join("app.ini");
        fs::write(&config, settings).unwrap();
        // A copy, since its hooks call it by its path, which may lie in a folder that is closed to other users.
        let program = folder.path().join("gitea");
        // By another process: one that a test forks meanwhile would hold the file open, and so keep it from starting.
        let copied = Command::new("cp").arg(installed("conda").join("bin/gitea")).arg(&program).status();
        assert!(copied.unwrap().success());
        for path in [folder.path(), &config].into_iter().filter(|_| is_root) {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let gitea = |arguments: &str| {
            let mut command = Command::new(&program);
            command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder.path()).env("USER", "nobody");
            command
                .current_dir(folder.path())
                .arg("--work-path")
                .arg(folder.path())
                .arg("--config")
                .arg(&config);
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command.args(arguments.split(' ')).stdin(Stdio::null());
            command
        };
        let run = |arguments: &str| {
            let output = gitea(arguments).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("migrate");
        let tokens = ["owner", "colleague", "stranger"].map(|name| {
            run(&format!("admin user create --username {name} --email {name}@example.com --random-password --must-change-password=false"));
            (name, run(&format!("admin user generate-access-token --username {name} --scopes all --raw")).trim().to_owned())
        });
        let server = gitea("web").stdout(Stdio::null()).spawn().unwrap();
        let site = Self { url, tokens: tokens.into(), server, _folder: folder };
        eventually("Gitea listens", || site.send("owner", "GET", "/user", None).is_some());
        site
    }

    fn send(&self, user: &str, method: &str, path: &str, body: Option<Value>) -> Option<Value> {
        let mut curl = Command::new("curl");
        curl.args([
            "--silent",
            "--fail",
            "--noproxy",
            "*",
            "--request",
            method,
            &format!("{}/api/v1{path}", self.url),
        ]);
        curl.args(["--header", &format!("Authorization: token {}", self.tokens[user])]);
        curl.args(body.iter().flat_map(|body| ["--json".to_owned(), body.to_string()]));
        let output = curl.output().unwrap();
        output.status.success().then(|| serde_json::from_slice(&output.stdout).unwrap_or_default())
    }

    /// Makes the repository `owner/shop`.
    pub fn create_repository(&self) {
        self.send("owner", "POST", "/user/repos", Some(json!({"name": "shop", "private": true}))).unwrap();
        self.call("owner", "PUT", "/collaborators/colleague", json!({"permission": "write"}));
    }

    /// `path` is below the repository's.
    #[track_caller]
    pub fn call(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        let mut reply = None;
        // It refuses a merge while it works out whether that is possible.
        eventually(path, || {
            reply = self.send(
                user,
                method,
                &format!("/repos/owner/shop{path}"),
                Some(body.clone()).filter(|body| !body.is_null()),
            );
            reply.is_some()
        });
        reply.unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call("owner", "GET", path, Value::Null)
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
