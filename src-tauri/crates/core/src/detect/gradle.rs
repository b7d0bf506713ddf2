//! The JVM, with Gradle.

use super::Guess;
use super::files::Folder;

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
const BUILDS: [&str; 2] = ["build.gradle", "build.gradle.kts"];

/// Gradle has no task that downloads every dependency without compiling, so an init script adds one.
const FETCH_SCRIPT: &str = "allprojects { p -> p.tasks.register(\"fetchAll\") { doLast { \
                            p.configurations.findAll { it.canBeResolved }.each { \
                            it.incoming.artifactView { it.lenient(true) }.files.files } } } }";

pub fn guess(folder: &Folder) -> Option<Guess> {
    // Where both builds are kept, they test the same code.
    if !(folder.has_any(&SETTINGS) || folder.has_any(&BUILDS)) || folder.has("pom.xml") {
        return None;
    }
    let gradle = folder.script("gradlew").unwrap_or_else(|| "gradle".to_owned());
    let serves = BUILDS.iter().any(|name| folder.text(name).contains("org.springframework.boot"));
    Some(Guess {
        setup: vec![
            format!("mkdir -p .gradle && echo '{FETCH_SCRIPT}' > .gradle/fetch.gradle"),
            format!(
                "{gradle} --no-daemon -Dorg.gradle.configuration-cache=false -I .gradle/fetch.gradle fetchAll"
            ),
        ],
        check: vec![format!("{gradle} --no-daemon --offline test")],
        preview: serves.then(|| format!("SERVER_PORT=$PORT {gradle} --no-daemon bootRun")),
        covers_subfolders: folder.has_any(&SETTINGS),
        stands_alone: folder.has_any(&SETTINGS),
        ..Guess::default()
    })
}
