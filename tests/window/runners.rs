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
