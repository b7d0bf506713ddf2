//! Lock files: what they name in their tool's cache, and how their tool brings them up to date.

/// By the name of the lock file. Each command keeps the versions that are locked already, and installs no more than it
/// must.
const REFRESHES: [(&str, &str); 8] = [
    ("package-lock.json", "npm install --package-lock-only --ignore-scripts --no-audit"),
    ("pnpm-lock.yaml", "pnpm install --lockfile-only --ignore-scripts --no-frozen-lockfile"),
    ("Cargo.lock", "cargo update --workspace"),
    ("uv.lock", "uv lock"),
    ("poetry.lock", "poetry lock"),
    ("pdm.lock", "pdm lock --update-reuse"),
    ("go.sum", "go mod tidy"),
    ("Gemfile.lock", "bundle lock"),
];

/// The command that writes the lock file at `path` from the manifests beside it.
pub fn refresh(path: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next()?;
    REFRESHES.iter().find(|own| own.0 == name).map(|own| own.1)
}

/// The files below cargo's `registry` folder that it needs of one registry for a `Cargo.lock`.
pub fn cached_crates(lock: &str, registry: &str) -> Vec<String> {
    let mut files = vec![format!("index/{registry}/config.json")];
    let lock: toml::Table = lock.parse().unwrap_or_default();
    let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
    for package in packages.filter(|package| package.get("checksum").is_some()) {
        let [Some(name), Some(version)] = ["name", "version"].map(|key| package.get(key)?.as_str()) else {
            continue;
        };
        let lower = name.to_ascii_lowercase();
        let shelf = match (lower.len(), lower.get(..1), lower.get(..2), lower.get(2..4)) {
            (length @ (1 | 2), ..) => length.to_string(),
            (3, Some(first), ..) => format!("3/{first}"),
            (_, _, Some(first), Some(second)) => format!("{first}/{second}"),
            _ => continue,
        };
        files.push(format!("index/{registry}/.cache/{shelf}/{lower}"));
        files.push(format!("cache/{registry}/{name}-{version}.crate"));
    }
    files
}

/// The files below Go's folder of downloads that a `go.sum` names.
pub fn cached_modules(sums: &str) -> Vec<String> {
    let escape = |text: &str| -> String {
        let letter = |own: char| [own.is_ascii_uppercase().then_some('!'), Some(own.to_ascii_lowercase())];
        text.chars().flat_map(letter).flatten().collect()
    };
    let mut files = Vec::new();
    for line in sums.lines() {
        let [module, version, _] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
        let (version, endings) = match version.strip_suffix("/go.mod") {
            Some(version) => (version, &["mod"][..]),
            None => (version, &["info", "zip", "ziphash"][..]),
        };
        files.extend(
            endings.iter().map(|ending| format!("{}/@v/{}.{ending}", escape(module), escape(version))),
        );
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cargo_lock_names_the_archives_and_index_entries_of_its_registry_crates_only() {
        let package = |name, rest| format!("[[package]]\nname = '{name}'\nversion = '1.0.2'\n{rest}\n");
        let lock =
            [package("shop", ""), package("Loaves", "checksum = 'a'"), package("rye", "checksum = 'b'")];
        assert_eq!(
            cached_crates(&lock.concat(), "r"),
            [
                "index/r/config.json",
                "index/r/.cache/lo/av/loaves",
                "cache/r/Loaves-1.0.2.crate",
                "index/r/.cache/3/r/rye",
                "cache/r/rye-1.0.2.crate"
            ]
        );
    }

    #[test]
    fn a_go_sum_names_its_modules_as_the_cache_spells_them() {
        let sums = "example.com/Oven v1.2.0 h1:a=\nexample.com/flour v0.1.0/go.mod h1:b=\nbroken\n";
        let oven = ["info", "zip", "ziphash"].map(|ending| format!("example.com/!oven/@v/v1.2.0.{ending}"));
        assert_eq!(cached_modules(sums), [&oven[..], &["example.com/flour/@v/v0.1.0.mod".into()]].concat());
    }
}
