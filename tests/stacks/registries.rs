//! The real npm, pip and cargo behind the door. A company's proxy leads every host, their usual ones too, to a
//! registry of the test's own.

use std::collections::BTreeMap;
use std::fs;
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::job::{NO_FILES, files_holding, write};
use crate::sites::{CompanyProxy, Site};
use crate::stack::Stack;

const TOKEN: &str = "plum-and-pear-and-quince";

struct Registry {
    stack: Stack,
    site: Site,
    proxy: CompanyProxy,
    pages: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
}

impl Registry {
    fn for_project(files: &[(&str, &str)]) -> Self {
        let mut stack = Stack::new(files);
        let pages = Arc::<Mutex<BTreeMap<String, Vec<u8>>>>::default();
        let served = pages.clone();
        let site = Site::serving(move |request| served.lock().unwrap().get(request.lines().next()?).cloned());
        let proxy = CompanyProxy::before(&site.host, &stack.project.signals);
        stack.project.env.extend(proxy.variables());
        Self { stack, site, proxy, pages }
    }

    fn serve(&self, path: &str, page: impl Into<Vec<u8>>) {
        self.pages.lock().unwrap().insert(path.into(), page.into());
    }

    /// Serves the file that `command` makes of `files` and calls `packed`. Returns its SHA-256.
    fn publish(&self, path: &str, files: &[(&str, &str)], command: &str) -> String {
        let folder = self.stack.project.signals.join("package");
        files.iter().for_each(|(path, content)| drop(write(folder.join(path), content)));
        let printed = self.stack.run(&format!("cd '{}' && {command} && sha256sum packed", folder.display()));
        self.serve(path, fs::read(folder.join("packed")).unwrap());
        printed[..64].into()
    }

    /// The task must get as far as its proposal, with no question on the way.
    #[track_caller]
    fn works(&self, setup: &str, check: &str, choices: &str) {
        let project = &self.stack.project;
        project.write(
            ".agents/config.toml",
            &format!("[ci]\ncommand = '{check}'\n[workspace]\nsetup = '{setup}'\n"),
        );
        self.stack.commit();
        project.nodgate("work 1").exits(3);
        project.nodgate(format!("approve {} {choices}", project.item("-")).trim_end()).exits(0);
        let run = project.nodgate("wait r1");
        assert_eq!(run.states(), "waiting 1:proposed", "{:#}", run.json["trial"]);
        assert_eq!(run.json["trial"]["checks"][0]["passed"], true);
        assert_eq!(project.open_decisions().len(), 1);
    }
}

#[test]
fn npm_installs_from_its_usual_registry_and_from_a_private_one_whose_token_stays_outside() {
    let registry = Registry::for_project(&[
        (".gitignore", "node_modules\npackage-lock.json\nseen\n"),
        ("package.json", r#"{"dependencies": {"same": "1", "@acme/same": "1"}}"#),
    ]);
    let home = registry.stack.project.home();
    write(
        home.join(".npmrc"),
        &format!("@acme:registry=https://acme.test/\n//acme.test/:_authToken={TOKEN}\n"),
    );
    let usual = registry.stack.run("npm config get registry");
    for (name, host) in [("same", usual.trim()), ("@acme/same", "https://acme.test/")] {
        let manifest = json!({"name": name, "version": "1.0.0"}).to_string();
        let files = [("package/package.json", &*manifest), ("package/index.js", "")];
        registry.publish(&format!("/{name}.tgz"), &files, "tar czf packed package");
        let version =
            json!({"name": name, "version": "1.0.0", "dist": {"tarball": format!("{host}{name}.tgz")}});
        let versions = json!({"name": name, "versions": {"1.0.0": version}});
        registry.serve(&format!("/{}", name.replace('/', "%2f")), versions.to_string());
    }
    let setup = "{ env; cat ~/.npmrc; } > seen; npm install --no-audit --no-update-notifier";
    registry.works(
        setup,
        "grep -q standin seen && node -r same -r @acme/same -e 0",
        "--registry-token acme.test",
    );

    for request in registry.site.requests() {
        assert_eq!(request.contains(TOKEN), request.starts_with("/@acme"), "{request}");
    }
    assert_eq!(files_holding(&registry.stack.project.nodgate_home(), TOKEN), NO_FILES);
}

#[test]
fn pip_follows_its_usual_index_to_where_the_files_are() {
    let registry = Registry::for_project(&[(".gitignore", "installed\n"), ("requirements.txt", "same\n")]);
    let files = [
        ("same.py", ""),
        ("same-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: same\nVersion: 1.0\n"),
        ("same-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("same-1.0.dist-info/RECORD", ""),
    ];
    registry.publish("/same-1.0-py3-none-any.whl", &files, "python3 -m zipfile -c packed same*");
    for name in ["same", "pip"] {
        registry.serve(
            &format!("/simple/{name}/"),
            format!("<a href=\"https://files.test/{name}-1.0-py3-none-any.whl\">a</a>"),
        );
    }
    let setup = "python3 -m venv installed && installed/bin/pip install --disable-pip-version-check -r requirements.txt";
    registry.works(setup, "test -f installed/lib/*/site-packages/same.py", "");
    assert!(registry.proxy.asked().contains(&"files.test".into()));
}

#[test]
fn cargo_follows_its_usual_index_to_where_the_files_are() {
    let registry = Registry::for_project(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'add'\nedition = '2021'\n[dependencies]\nsame = '1'\n"),
        ("src/lib.rs", "pub use same::*;\n"),
    ]);
    let files = [
        ("same-1.0.0/Cargo.toml", "[package]\nname = 'same'\nversion = '1.0.0'\n"),
        ("same-1.0.0/src/lib.rs", ""),
    ];
    let sum = registry.publish("/same/1.0.0/download", &files, "tar czf packed same-1.0.0");
    registry.serve("/config.json", r#"{"dl": "https://files.test"}"#);
    let version = json!({"name": "same", "vers": "1.0.0", "deps": [], "cksum": sum, "features": {}});
    registry.serve("/sa/me/same", version.to_string());
    registry.works("cargo fetch", "cargo check --offline", "");
    assert!(registry.proxy.asked().contains(&"files.test".into()));
}
