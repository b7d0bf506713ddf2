//! The toolchains that Nodgate knows by name. Others work too, but `doctor` cannot say where to get them.

pub(crate) struct Toolchain {
    pub name: &'static str,
    pub programs: &'static [&'static str],
    /// The page of its installer.
    pub page: &'static str,
}

const fn toolchain(name: &'static str, programs: &'static [&'static str], page: &'static str) -> Toolchain {
    Toolchain { name, programs, page }
}

const MAKE_PAGE: &str = if cfg!(target_os = "macos") {
    "https://developer.apple.com/xcode/resources/"
} else {
    "https://www.gnu.org/software/make/"
};

pub(crate) const TOOLCHAINS: &[Toolchain] = &[
    toolchain("Node.js", &["node", "npm", "npx", "corepack"], "https://nodejs.org/en/download"),
    toolchain("pnpm", &["pnpm"], "https://pnpm.io/installation"),
    toolchain("Yarn", &["yarn"], "https://yarnpkg.com/getting-started/install"),
    toolchain("Bun", &["bun", "bunx"], "https://bun.sh/docs/installation"),
    toolchain("Deno", &["deno"], "https://deno.com"),
    toolchain("Rust", &["cargo", "rustc"], "https://rustup.rs"),
    toolchain("Python", &["python", "python3", "pip", "pip3"], "https://www.python.org/downloads/"),
    toolchain("uv", &["uv", "uvx"], "https://docs.astral.sh/uv/getting-started/installation/"),
    toolchain("Poetry", &["poetry"], "https://python-poetry.org/docs/#installation"),
    toolchain("PDM", &["pdm"], "https://pdm-project.org"),
    toolchain("Pipenv", &["pipenv"], "https://pipenv.pypa.io"),
    toolchain("conda", &["conda", "mamba", "micromamba"], "https://conda-forge.org/download/"),
    toolchain("Go", &["go"], "https://go.dev/dl/"),
    toolchain("Java", &["java", "javac"], "https://adoptium.net"),
    toolchain("Maven", &["mvn"], "https://maven.apache.org/install.html"),
    toolchain("Gradle", &["gradle"], "https://gradle.org/install/"),
    toolchain(
        "Ruby",
        &["ruby", "bundle", "rake"],
        "https://www.ruby-lang.org/en/documentation/installation/",
    ),
    toolchain("PHP", &["php"], "https://www.php.net/downloads.php"),
    toolchain("Composer", &["composer"], "https://getcomposer.org/download/"),
    toolchain(".NET", &["dotnet"], "https://dotnet.microsoft.com/download"),
    toolchain("mise", &["mise"], "https://mise.jdx.dev"),
    toolchain("pre-commit", &["pre-commit"], "https://pre-commit.com/#install"),
    toolchain("Make", &["make"], MAKE_PAGE),
];
