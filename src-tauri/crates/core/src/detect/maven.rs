//! The JVM, with Maven.

use super::Guess;
use super::files::Folder;

/// `dependency:go-offline` misses what plugins fetch as they run, above all Surefire's provider for the test
/// framework. So set-up goes as far as starting the tests, with a filter that matches every class and no method.
/// Code that does not compile is left for the check to report.
const FETCH: &str = "-B -q --fail-never test '-Dtest=*#noSuchMethod' -DfailIfNoTests=false \
                     -Dsurefire.failIfNoSpecifiedTests=false -Dmaven.test.failure.ignore=true";

pub fn guess(folder: &Folder) -> Option<Guess> {
    if !folder.has("pom.xml") {
        return None;
    }
    let maven = folder.script("mvnw").unwrap_or_else(|| "mvn".to_owned());
    let pom = folder.text("pom.xml");
    let has_modules = pom.contains("<module>");
    let serves = pom.contains("spring-boot-maven-plugin") && !has_modules;
    Some(Guess {
        setup: vec![format!("{maven} {FETCH}")],
        check: vec![format!("{maven} -B --offline test")],
        preview: serves.then(|| format!("SERVER_PORT=$PORT {maven} -B spring-boot:run")),
        covers_subfolders: has_modules,
        ..Guess::default()
    })
}
