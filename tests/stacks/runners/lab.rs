//! A network, processes and mounts of a test's own, and the SSH hosts in them. Nothing here can reach anything else.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::job::script;
use crate::project::{Project, eventually};

const SCRATCH: &str = "NODGATE_TEST_LAB";

/// Runs the test again in namespaces of its own, which takes root. It is given a project with these tasks.
pub fn lab(tasks: &str, body: impl FnOnce(&Path, &mut Project)) {
    if let Some(scratch) = std::env::var_os(SCRATCH).map(PathBuf::from) {
        assert_eq!(fs::read_to_string("/proc/net/dev").unwrap().matches("eth").count(), 0);
        shell("ip link set lo up; hostname localhost; mount -t tmpfs none /run; mkdir /run/sshd");
        let mut project = Project::within(&scratch, tasks);
        // `ssh` finds its settings by the account, and not by HOME.
        script(scratch.join("bin/ssh"), "exec /usr/bin/ssh -F \"$HOME/.ssh/config\" \"$@\"");
        project.env.push(("PATH".into(), format!("{}/bin:/usr/sbin:/usr/bin:/sbin:/bin", scratch.display())));
        return body(&scratch, &mut project);
    }
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(if shell("id -u") == "0" { "env" } else { "sudo" });
    command.args(["env", "--ignore-environment", "PATH=/usr/sbin:/usr/bin:/sbin:/bin"]);
    command.args([SCRATCH, "HOME"].map(|name| format!("{name}={}", scratch.path().display())));
    command.args(["unshare", "--net", "--uts", "--ipc", "--pid", "--fork", "--mount-proc", "--kill-child"]);
    // The shell reaps orphans, and its file system takes all that root has written with it.
    command.args(["sh", "-c", "mount -t tmpfs -o mode=755 none \"$HOME\" && \"$@\"; exit", "sh"]);
    command.arg(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--include-ignored", "--nocapture"]);
    let output = command.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    println!("{report}{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && report.contains("ok. 1 passed"));
}

#[track_caller]
pub fn shell(code: &str) -> String {
    let output = Command::new("sh").args(["-ec", code]).output().unwrap();
    assert!(output.status.success(), "{code}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// An SSH server behind a cable of its own, which sees neither the person's project nor their home.
pub struct Host {
    pub name: String,
    pub home: PathBuf,
    server: Child,
}

impl Host {
    /// It is named `hostNUMBER` in the person's SSH settings, and is one of their known hosts.
    pub fn start(scratch: &Path, project: &Project, number: u8) -> Self {
        let name = format!("host{number}");
        let [ours, theirs] = [1, 2].map(|end| format!("192.0.2.{}", number * 4 + end));
        let server = Self::serve(scratch, project, &name, &theirs, "--net", "");
        eventually("its network exists", || {
            fs::read_link(format!("/proc/{}/ns/net", server.server.id())).ok()
                != fs::read_link("/proc/self/ns/net").ok()
        });
        shell(&format!(
            "ip link add {name} type veth peer name cable netns {0}; ip addr add {ours}/30 dev {name}; ip link set {name} up
             nsenter --net --target {0} sh -ec 'ip addr add {theirs}/30 dev cable; ip link set cable up; ip link set lo up'",
            server.server.id()
        ));
        server.once_up(&theirs)
    }

    /// One in this very network, as a cluster's login node is in the cluster's. `variable` is set for its sessions.
    pub fn beside(scratch: &Path, project: &Project, variable: &str) -> Self {
        Self::serve(scratch, project, "login", "127.0.0.1", "", variable).once_up("127.0.0.1")
    }

    fn serve(
        scratch: &Path,
        project: &Project,
        name: &str,
        address: &str,
        network: &str,
        variable: &str,
    ) -> Self {
        let (folder, ssh) = (scratch.join(name), project.home().join(".ssh"));
        let [place, keys] = [&folder, &ssh].map(|path| path.display());
        shell(&format!(
            "mkdir -p {place}/home '{keys}'; cd '{keys}'; test -e id || ssh-keygen -q -t ed25519 -N '' -f id
             cp id.pub {place}/authorized; ssh-keygen -q -t ed25519 -N '' -f {place}/key
             echo \"{address} $(cat {place}/key.pub)\" >> known_hosts
             printf 'Host {name}\\n HostName {address}\\n IdentityFile \"%s/id\"\\n UserKnownHostsFile \"%s/known_hosts\"\\n' \"$PWD\" \"$PWD\" >> config"
        ));
        let server = format!(
            "mount -t tmpfs none \"$0\"; mount -t tmpfs none \"$1\"
             /usr/sbin/sshd -D -f /dev/null -h {place}/key -oAuthorizedKeysFile={place}/authorized -oStrictModes=no \
               -oPidFile=none '-oSetEnv=HOME={place}/home {variable}'; exit"
        );
        let mut command = Command::new("unshare");
        command.args(network.split_whitespace()).args([
            "--pid",
            "--fork",
            "--mount-proc",
            "--kill-child",
            "sh",
            "-ec",
            &server,
        ]);
        let server = command
            .arg(&project.repo)
            .arg(project.home())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { name: name.into(), home: folder.join("home"), server }
    }

    fn once_up(self, address: &str) -> Self {
        eventually("sshd listens", || std::net::TcpStream::connect((address, 22)).is_ok());
        self
    }

    pub fn settings(&self, more: &str) -> String {
        format!("[[runners]]\nid = '{0}'\nkind = 'ssh'\nhost = '{0}'\n{more}\n", self.name)
    }

    /// Packets vanish without a word, as when a laptop's lid is closed.
    pub fn plug(&self, is_in: bool) {
        let state = if is_in { "up" } else { "down" };
        shell(&format!("nsenter --net --target {} ip link set cable {state}", self.server.id()));
    }

    pub fn bytes_received(&self) -> u64 {
        let counts = shell(&format!("ip -json -statistics link show {}", self.name));
        serde_json::from_str::<serde_json::Value>(&counts).unwrap()[0]["stats64"]["tx"]["bytes"]
            .as_u64()
            .unwrap()
    }

    /// The processes that it has anything of.
    pub fn processes(&self) -> usize {
        self.home.join(".local/share/nodgate-runner/processes").read_dir().map_or(0, Iterator::count)
    }
}

impl Drop for Host {
    /// Ends all its processes, as a power cut would.
    fn drop(&mut self) {
        self.server.kill().and_then(|()| self.server.wait()).ok();
    }
}
