use std::fs;

use super::*;

const TOKEN: &str = "plum-and-pear";

/// A person's file, which names the host `packages.test` and holds `TOKEN` for `registry`.
struct Case {
    filter: RegistryFilter,
    registry: &'static str,
    text: &'static str,
}

const CASES: &[Case] = &[
    Case {
        filter: lines::npm,
        registry: "packages.test",
        text: "@acme:registry=https://packages.test/\n//packages.test/:_authToken=${MY_TOKEN}\n\
               ; //old.test/:_authToken=unrelated\n//other.test/:_authToken=unrelated\nprefix=/unrelated\n",
    },
    Case {
        filter: lines::npm,
        registry: "packages.test",
        text: "registry=https://packages.test/${MY_TOKEN}/\nproxy=http://packages.test\n",
    },
    Case {
        filter: lines::yarn_classic,
        registry: "packages.test",
        text: "registry \"https://me:plum-and-pear@packages.test\"\nemail unrelated\n",
    },
    Case {
        filter: yaml::yarn,
        registry: "packages.test",
        text: "cacheFolder: unrelated\nnpmScopes:\n  acme:\n    npmRegistryServer: \"https://packages.test\"\n    \
               npmAuthToken: plum-and-pear # unrelated\nnpmRegistries:\n  //a.test:\n    npmAuthToken: unrelated\n  \
               //b.test: {npmAuthToken: unrelated}\n",
    },
    Case {
        filter: tables::bun,
        registry: "packages.test",
        text: "preload = ['unrelated']\n[install.scopes]\nacme = { url = 'https://packages.test', token = '$MY_TOKEN' }\n",
    },
    Case {
        filter: lines::pip,
        registry: "packages.test",
        text: "[global]\ncache-dir =\n  unrelated\nextra-index-url =\n  https://a.test\n  https://me:plum-and-pear@packages.test/simple\n",
    },
    Case {
        filter: tables::uv,
        registry: "packages.test:8443",
        text: "cache-dir = 'unrelated'\n[[index]]\nurl = 'https://plum-and-pear@packages.test:8443/simple' # unrelated\n",
    },
    Case {
        filter: tables::poetry,
        registry: "acme (Poetry)",
        text: "[repositories.acme]\nurl = 'https://packages.test'\n[http-basic.acme]\nusername = 'me'\n\
               password = 'plum-and-pear'\n[pypi-token]\npypi = 'unrelated'\n",
    },
    Case {
        filter: yaml::conda,
        registry: "packages.test",
        text: "channels:\n- https://me:plum-and-pear@packages.test/c\nenvs_dirs:\n  - unrelated\n",
    },
    Case {
        filter: tables::cargo,
        registry: "acme (Cargo)",
        text: "[registry]\ntoken = 'unrelated'\n[registries.acme]\nindex = 'sparse+https://packages.test/'\n\
               token = 'Bearer plum-and-pear'\n[env]\nA = 'unrelated'\n",
    },
    Case {
        filter: lines::go,
        registry: "packages.test",
        text: "GOPROXY=https://me:plum-and-pear@packages.test,direct\nGOBIN=/unrelated\n",
    },
    Case {
        filter: xml::maven,
        registry: "acme (Maven)",
        text: "<settings xmlns='urn:x'><!-- unrelated --><localRepository>unrelated</localRepository><mirrors><mirror>\
               <id>acme</id><url>https://packages.test</url></mirror></mirrors><servers><server><id>acme</id>\
               <password>${env.MY_TOKEN}</password></server><server><id>b</id><password>unrelated</password></server>\
               </servers><profiles><profile><properties><gpg.passphrase>unrelated</gpg.passphrase></properties>\
               </profile></profiles></settings>",
    },
    Case {
        filter: lines::gradle,
        registry: "acme (Gradle)",
        text: "acmeRepoUrl=https\\://packages.test\nacmeUsername=me\nacmePassword=plum-and-pear\nsigning.password=unrelated\n",
    },
    Case {
        filter: yaml::bundler,
        registry: "packages.test",
        text: "---\nBUNDLE_MIRROR__ALL: \"https://packages.test\"\nBUNDLE_PACKAGES__TEST: \"me:plum-and-pear\"\nBUNDLE_PATH: \"unrelated\"\n",
    },
    Case {
        filter: tables::composer,
        registry: "packages.test",
        text: r#"{"repositories": [{"url": "https://me:plum-and-pear@packages.test"}], "config": {"github-oauth": {"a.test": "unrelated"}}}"#,
    },
    Case {
        filter: xml::nuget,
        registry: "Our feed (NuGet)",
        text: "<configuration><packageSources><add key='Our feed' value='https://packages.test'/></packageSources>\
               <packageSourceCredentials><Our_x0020_feed><add key='ClearTextPassword' value='plum-and-pear'/>\
               </Our_x0020_feed></packageSourceCredentials><apikeys><add key='a' value='unrelated'/></apikeys></configuration>",
    },
];

#[test]
fn each_tools_settings_pass_and_their_token_only_when_it_is_ticked() {
    let home = tempfile::tempdir().unwrap();
    let host = Host::at(home.path(), &[("MY_TOKEN", TOKEN)]);
    for case in CASES {
        let mut gate = Gate::new(&host, &[]);
        let plain = (case.filter)(case.text, &mut gate).unwrap();
        assert!(plain.contains("packages.test") && !plain.contains(TOKEN), "{plain}");
        assert!(gate.tokens.get(case.registry).is_some_and(|values| values.contains(TOKEN)), "{}", case.text);

        let ticked = [case.registry.to_owned()];
        let signed_in = (case.filter)(case.text, &mut Gate::new(&host, &ticked)).unwrap();
        assert!(signed_in.contains(TOKEN), "{signed_in}");
        assert!(!(plain + &signed_in).contains("unrelated"), "{signed_in}");
    }
}

#[test]
fn files_of_sign_ins_give_only_the_ticked_registrys_and_no_other_passwords() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join(".composer")).unwrap();
    fs::create_dir(home.path().join(".gradle")).unwrap();
    for (place, text) in [
        (
            ".netrc",
            "machine mail.test login me password unrelated\nmachine a.test\n login me\n password for-a\n",
        ),
        (
            ".composer/auth.json",
            r#"{"http-basic": {"a.test": {"password": "for-a"}}, "bearer": {"b.test": "for-b"}}"#,
        ),
        (".gradle/init.gradle", "repositories { maven { credentials { password 'for-gradle' } } }"),
    ] {
        fs::write(home.path().join(place), text).unwrap();
    }
    let host = Host::at(home.path(), &[("GOPRIVATE", "a.test/team")]);
    let plain = RegistrySettings::read(&host, &[]);
    assert_eq!(plain.files, BTreeMap::new());
    assert_eq!(Vec::from_iter(plain.tokens.keys()), ["a.test", "b.test", "init.gradle (Gradle)"]);
    assert_eq!(
        Vec::from_iter(RegistrySettings::read(&host, &["a.test".into()]).files.into_values()),
        [r#"{"http-basic":{"a.test":{"password":"for-a"}}}"#, "machine a.test login me password for-a\n"]
    );
}

#[test]
fn variables_pass_without_their_passwords() {
    let home = tempfile::tempdir().unwrap();
    let host = Host::at(
        home.path(),
        &[
            ("PIP_INDEX_URL", "https://me:p%40ss@a.test/simple"),
            ("npm_config_registry", "https://b.test"),
            ("UV_INDEX_ACME_PASSWORD", TOKEN),
            ("NPM_TOKEN", TOKEN),
            ("CARGO_REGISTRY_TOKEN", TOKEN),
            ("PIP_TARGET", "elsewhere"),
        ],
    );
    let plain = RegistrySettings::read(&host, &[]);
    assert_eq!(Vec::from_iter(plain.variables.values()), ["https://a.test/simple", "https://b.test"]);
    assert_eq!(Vec::from_iter(plain.tokens.keys()), ["$NPM_TOKEN", "a.test", "acme (uv)"]);
    assert_eq!(Vec::from_iter(&plain.tokens["a.test"]), ["p%40ss", "p@ss"]);
}
