//! Finding an installed browser that speaks the DevTools protocol.

use std::path::{Path, PathBuf};

use crate::process::sandbox::Host;

const NAMES: [&str; 6] = [
    "google-chrome-stable",
    "google-chrome",
    "microsoft-edge-stable",
    "microsoft-edge",
    "chromium",
    "chromium-browser",
];

const ON_MACOS: [&str; 3] = ["Google Chrome", "Microsoft Edge", "Chromium"];

const ON_WINDOWS: [&str; 3] = [
    r"Google\Chrome\Application\chrome.exe",
    r"Microsoft\Edge\Application\msedge.exe",
    r"Chromium\Application\chrome.exe",
];

/// `chosen` is the person's setting.
pub(crate) fn find(chosen: Option<&str>) -> Option<PathBuf> {
    let host = Host::current();
    if let Some(chosen) = chosen {
        return host.find(chosen, &[]);
    }
    let applications =
        ON_MACOS.map(|name| PathBuf::from(format!("/Applications/{name}.app/Contents/MacOS/{name}")));
    let folders = ["PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"]
        .into_iter()
        .filter_map(|name| host.path_in(name));
    let installed =
        applications.into_iter().chain(folders.flat_map(|folder| ON_WINDOWS.map(|path| folder.join(path))));
    NAMES.iter().filter_map(|name| host.find(name, &[])).chain(installed).find(|program| program.is_file())
}

/// What a sandbox must show for the browser and for `nodgate visit` to start.
pub(crate) fn needed_paths(browser: Option<&Path>) -> Vec<PathBuf> {
    let folder = |program: &Path| {
        let real = dunce::canonicalize(program).ok()?;
        let bundle = real.ancestors().find(|folder| folder.extension().is_some_and(|ending| ending == "app"));
        // The files of a browser that was unpacked by hand lie beside it. Any other folder may hold anything.
        let own_folder = real.parent().filter(|folder| folder.join("resources.pak").is_file());
        bundle.or(own_folder).map(Path::to_owned)
    };
    let programs = browser.into_iter().chain([crate::upgrade::own_program()]).map(Path::to_owned);
    programs.chain(browser.and_then(folder)).collect()
}
