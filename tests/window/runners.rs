//! Adding a runner in Settings, deciding on its key, and running a plan there. A script stands in for `ssh`: it
//! refuses until it is given a file of accepted keys, and then runs its command here.

use crate::desktop::Desktop;
use crate::{access, project};

const SSH: &str = r#"for word; do
  case $word in -oUserKnownHostsFile=*) keys=${word#*=\"}; keys=${keys%\"} ;; esac; command=$word
done
case "$*" in *accept-new*) echo "lab ssh-ed25519 a2V5" > "$keys"; exit 255 ;; esac
[ -n "$keys" ] || { echo "Host key verification failed." >&2; exit 255; }
mkdir -p "$HOME/lab" && HOME=$HOME/lab exec sh -c "$command""#;

#[test]
fn a_host_is_added_trusted_named_on_the_sheet_and_used() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "pwd > folder.txt", &[]);
    desktop.install("ssh", SSH);
    desktop.write(".ssh/config", "Host lab\n");
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("Runners");
    window.press("Add a runner");
    window.press("Add and check");
    window.see("The runner \"ssh\" needs a host.");
    window.press("Your SSH hosts: Your SSH hosts");
    window.choose("lab");
    access::passes_axe(&window);
    window.press("Add and check");
    window.see("The host key of lab is not known yet.");
    window.see("SHA256:LHDhK3oGRvkiefQnx7OOczTY5Tic/xZ6HcMOc/gmtoM");
    access::passes_axe(&window);
    window.press("Trust this key");
    window.see("lab is ready.");

    window.press("Plan");
    window.press("Run options");
    window.tick("The SSH host lab");
    window.press("Use these");
    window.press("Run");
    window.see_in("article", "The SSH host lab");
    access::passes_axe(&window);
    project::agree(&window);
    window.press("Inbox");
    window.choose_item("Review this change");
    window.see("folder.txt");
}

/// Windows before WSL is installed, and then its Linux half: this computer, with an `/etc` and packages of its own.
const WSL: &str = r#"there=$HOME/wsl; mkdir -p "$there/etc" "$there/home"; echo "$*" | head -1 >> "$there/calls"
case $1 in
  --version) test -e "$there/installed"; exit ;;
  --list) cat "$there/distributions"; exit ;;
  --terminate) exit ;;
  --install) if [ "$2" = --no-distribution ]; then touch "$there/installed"
             elif [ -e "$there/restarted" ]; then echo "$4" > "$there/distributions"
             else echo "Changes will not be effective until the system is rebooted."; exit 1; fi; exit ;;
esac
grep -qx "$2" "$there/distributions" || exit 255
[ "$4" != root ] || { shift 5; exec bwrap --ro-bind / / --dev /dev --bind "$there" "$there" --bind "$there/etc" /etc "$@"; }
shift 3; exec env -i HOME="$there/home" PATH=/usr/bin:/bin "$@""#;

#[test]
fn wsl_is_set_up_with_one_button_also_across_a_restart_and_then_takes_the_runs() {
    let desktop = Desktop::start();
    let project = project::with_builder(&desktop, "echo Hello > greeting.txt", &[]);
    desktop.install("wsl", WSL);
    for program in ["apt-get", "useradd"] {
        desktop.install(program, &format!(r#"echo {program} "$@" >> "$HOME/wsl/calls""#));
    }
    let window = desktop.open_folder(&project);
    window.press("Settings");
    window.press("Runners");
    window.press("Set up the sandbox");
    window.see("until the system is rebooted");
    access::passes_axe(&window);
    desktop.write("wsl/restarted", "");
    window.press("Set up the sandbox");
    window.see("wsl is ready.");
    window.see_gone("main", "Give agents a sandbox");

    let read = |file| std::fs::read_to_string(desktop.path(file)).unwrap();
    assert_eq!(read("wsl/calls").matches("--no-distribution").count(), 1);
    assert!(read("wsl/calls").contains("apt-get install --yes --no-install-recommends bubblewrap"));
    assert!(read("wsl/etc/wsl.conf").contains("[automount]\nenabled=false\n[interop]\nenabled=false\n"));
    window.press("Plan");
    window.press("Run");
    window.see_in("article", "Nodgate in WSL, on this computer");
    project::agree(&window);
    window.press("Inbox");
    window.choose_item("Review this change");
    window.see("greeting.txt");
}
