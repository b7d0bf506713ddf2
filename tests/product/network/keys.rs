//! Keys stay outside the sandbox, and what they pay for is counted.

use super::servers::{CompanyProxy, Site, is_signed_with};
use crate::job::{NO_FILES, files_holding};
use crate::project::Project;
use crate::rerun::isolated;

const KEY: &str = "plum-and-pear-and-quince";

/// Shell code that prints whatever a job can read of its environment, its processes and its own folders.
const LOOK_AROUND: &str = "{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; \
    find ~ /tmp . -type f -size -2M -exec cat {} +; } 2>/dev/null";

fn keyed(settings: &str) -> Project {
    let mut project = Project::new("1");
    project.env.push(("MY_KEY".into(), KEY.into()));
    project.give_builder(&format!("key_env = 'MY_KEY'\n{settings}"));
    project
}

#[test]
fn a_key_is_added_behind_a_companys_proxy_for_its_own_host_alone_and_no_job_can_read_it() {
    isolated(&[], |scratch| {
        // It sends back whatever it was sent.
        let site = Site::serving(|request| Some(request.into()));
        let proxy = CompanyProxy::before(&site.host, scratch);
        let mut project = keyed("allow_hosts = ['model.test']");
        project.env.extend(proxy.variables());
        project.commit(&[(".agents/config.toml", "[workspace]\nhosts = ['docs.test']\n")]);
        project.builder(&format!(
            "seen=$({LOOK_AROUND} | tr -d '\\0'; for host in model docs other; do
               curl --silent --header \"Authorization: Bearer $API_KEY\" https://$host.test/$host || true; done)
             echo \"$seen\" > $SIGNALS/seen; touch note"
        ));
        assert_eq!(project.work().states(), "waiting 1:proposed");

        let requests = site.requests();
        assert_eq!(Vec::from_iter(requests.iter().map(|request| request.contains(KEY))), [true, false]);
        assert_eq!(proxy.asked(), ["docs.test", "model.test"]);
        let seen =
            String::from_utf8_lossy(&std::fs::read(project.signals.join("seen")).unwrap()).into_owned();
        assert!(seen.contains("API_KEY=standin") && seen.contains("/model\n"));
        assert!(!seen.contains(KEY) && !seen.contains("me:word"));
        assert_eq!(files_holding(&project.home(), KEY), NO_FILES);
    });
}

#[test]
fn a_turn_that_is_killed_still_counts_what_it_used() {
    let model = Site::saying(r#"{"usage": {"prompt_tokens": 700, "completion_tokens": 30}}"#);
    let project = keyed(&format!("allow_hosts = ['{}']", model.host));
    project.builder(&format!(
        "curl --silent http://{} > /dev/null; echo yes > $SIGNALS/asked; wait_for never",
        model.host
    ));
    project.nodgate("work all --external-policy allow --detach");
    crate::project::eventually("the model is asked", || !project.signalled("asked").is_empty());
    project.nodgate("cancel r1");
    let used = || project.nodgate("usage").json.to_string();
    crate::project::eventually("the tokens are counted", || used().contains("\"input_tokens\":700"));
}

#[test]
fn a_key_reaches_a_host_deep_under_a_wildcard_and_a_client_of_http2_alone_meets_the_host_itself() {
    isolated(&[], |scratch| {
        let site = Site::saying("Hello");
        let proxy = CompanyProxy::before(&site.host, scratch);
        let mut project = keyed("allow_hosts = ['*.model.test']");
        project.env.extend(proxy.variables());
        project.builder(
            "curl --silent --header \"Authorization: Bearer $API_KEY\" https://api.eu.model.test > /dev/null
             for protocol in h2 h2,http/1.1; do
               openssl s_client -proxy ${HTTPS_PROXY#http://} -connect api.eu.model.test:443 -alpn $protocol < /dev/null 2>&1 |
                 grep '^issuer'
             done > $SIGNALS/issuers; touch note",
        );
        assert_eq!(project.work().states(), "waiting 1:proposed");
        assert!(site.requests()[0].contains(KEY));
        let issuers = project.signalled("issuers");
        assert_eq!(
            Vec::from_iter(issuers.lines().map(|line| line.contains("Nodgate"))),
            [false, true],
            "{issuers}"
        );
    });
}

#[test]
fn a_request_to_aws_is_signed_again_with_a_secret_key_that_no_job_can_read() {
    let site = Site::saying("Hello");
    let project = Project::new("1");
    let host = &site.host;
    let builder = project
        .worker("builder", "builder")
        .replace("env = {", &format!("env = {{ AWS_SECRET_ACCESS_KEY = '{KEY}',"));
    project.user_config(&format!(
        "{builder}allow_hosts = ['{host}']\n{}",
        project.worker("reviewer", "reviewer")
    ));
    project.builder(&format!(
        "curl --silent --aws-sigv4 aws:amz:eu-west-1:bedrock --user \"MADEUP:$AWS_SECRET_ACCESS_KEY\" --data Hi http://{host}/model > /dev/null
         seen=$({LOOK_AROUND} | tr -d '\\0' | tr a-z A-Z); echo \"$seen\" > $SIGNALS/seen; touch note"
    ));
    assert_eq!(project.work().states(), "waiting 1:proposed");
    assert!(is_signed_with(&site.requests()[0], "Hi", KEY), "{:?}", site.requests());
    let seen = String::from_utf8_lossy(&std::fs::read(project.signals.join("seen")).unwrap()).into_owned();
    assert!(seen.contains("AWS_SECRET_ACCESS_KEY=STANDIN") && !seen.contains(&KEY.to_uppercase()));
}
