//! Podman, with an image that holds nothing but BusyBox.

use std::path::Path;

use super::a_plan_lands;
use super::lab::{lab, shell};
use crate::project::Project;
use crate::sites::Site;

/// BusyBox's `wget` sends even a request for this computer to the proxy.
const FETCH: &str = "wget -q -O-";

/// Makes the image `localhost/box`. Podman keeps everything in `scratch`.
fn with_podman(scratch: &Path, project: &mut Project) {
    let place = scratch.display();
    let settings = "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']\n\
        [engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\nlock_type = 'file'\n";
    crate::job::write(scratch.join("containers.conf"), settings);
    project.env.push(("CONTAINERS_CONF".into(), format!("{place}/containers.conf")));
    let podman = format!(
        "exec /usr/bin/podman --root {place}/images --runroot /run/images --storage-driver vfs \"$@\""
    );
    crate::job::script(scratch.join("bin/podman"), &podman);
    shell(&format!(
        "cd {place}; mkdir -p box/bin box/etc /var/lib/containers; mount -t tmpfs none /var/lib/containers
         cp /bin/busybox box/bin; for name in $(busybox --list); do test -e box/bin/$name || ln -s busybox box/bin/$name; done
         echo box > box/etc/image; tar -C box -cf box.tar .
         CONTAINERS_CONF=containers.conf bin/podman import --quiet --change 'ENV PATH=/bin' box.tar localhost/box"
    ));
}

fn containers(project: &Project) -> String {
    String::from_utf8(project.command("podman").args(["ps", "--all", "--quiet"]).output().unwrap().stdout)
        .unwrap()
}

#[test]
fn a_plan_lands_through_a_container() {
    lab("1 2:1", |scratch, project| {
        with_podman(scratch, project);
        let site = Site::saying("hello");
        project.configure("[[runners]]\nid = 'box'\nkind = 'container'\nimage = 'localhost/box'\n", &site);
        a_plan_lands(project, &site, "box", FETCH, &[]);
        crate::project::eventually("no container is left", || containers(project).is_empty());
    });
}

#[test]
fn a_container_shows_only_the_view_and_the_door_and_holds_its_caps() {
    lab("1 2", |scratch, project| {
        with_podman(scratch, project);
        let (allowed, other) = (Site::saying("hello"), Site::saying("hello"));
        project.env.push(("https_proxy".into(), "http://me:word@127.0.0.1:9".into()));
        let settings = "[[runners]]\nid = 'box'\nkind = 'container'\nimage = 'localhost/box'\n[limits]\nprocesses = 30\n";
        project.configure(settings, &allowed);
        project.builder(&format!(
            "if [ $NODGATE_TASK = 2 ]; then for n in $(seq 60); do sleep 600 & done; wait; fi
             try() {{ if sh -c \"$2\" > /dev/null 2>&1; then echo $1; fi; }}
             {{ cat /etc/image
               try project 'ls \"{}\"'; try home 'ls \"{}\"'; try image 'touch /etc/new'; try objects 'touch /nodgate/objects/new'
               try host '{FETCH} http://{other}'; try past-the-door 'http_proxy= {FETCH} http://{other}'
               try keeper 'ls /proc/1/fd/1/ || cat /proc/1/environ'; try sockets 'ls /run/podman/*.sock || ls /var/run/*.sock'
               try secrets 'env | grep -e {key} -e me:word'; try rights 'grep CapEff /proc/self/status | grep [1-9a-f]$'
             }} > $SIGNALS/open; touch note",
            project.repo.display(),
            project.home().display(),
            other = other.host,
            key = super::KEY,
        ));
        project.reviewer("if touch new; then echo writable >> $SIGNALS/open; fi");
        assert_eq!(project.work_on("box", "").states(), "waiting 1:proposed 2:blocked");
        assert_eq!((project.said("open"), other.requests().len()), ("box\n".into(), 0));
        assert!(project.detail("2").to_string().contains("more than 30 processes"));
    });
}

#[test]
fn a_dev_container_is_built_and_has_its_services_but_nothing_of_this_computer() {
    lab("1", |scratch, project| {
        with_podman(scratch, project);
        project.configure("[[runners]]\nid = 'dev'\nkind = 'container'\n", &Site::saying(""));
        let ran_here = scratch.join("ran-here");
        let settings = format!(
            "{{ // Made by an editor.\n \"dockerComposeFile\": \"compose.yml\", \"service\": \"app\",
             \"initializeCommand\": \"touch {}\", \"containerEnv\": {{\"TAKEN\": \"${{localEnv:MY_KEY}}\"}} }}",
            ran_here.display()
        );
        let compose = "services:\n  app:\n    build: .\n    volumes: ['/:/host']\n    environment: {DATABASE: 'http://db:8080/image'}\n  \
            db:\n    image: localhost/box\n    command: httpd -f -p 8080 -h /etc\n    expose: [8080]\n";
        project.commit(&[
            (".devcontainer/devcontainer.json", &settings),
            (".devcontainer/compose.yml", compose),
            (".devcontainer/Dockerfile", "FROM localhost/box\nCOPY tool /etc/tool\n"),
            (".devcontainer/tool", "built\n"),
        ]);
        project.check("test $(wget -q -O- $DATABASE) = box && test $(cat /etc/tool) = built");
        project.builder("test ! -e /host; test -z \"$TAKEN\"; http_proxy= wget -q -O- $DATABASE > from-db");

        project.nodgate("work all --no-discuss --runner dev").exits(3);
        let terms = project.detail("-")["sheet"]["runners"][0]["terms"].to_string();
        assert!(
            terms.contains("It builds .devcontainer/Dockerfile")
                && terms.contains("initializeCommand and volumes"),
            "{terms}"
        );
        project.approve("-").exits(0);
        assert_eq!(
            project.nodgate("wait r1").states(),
            "waiting 1:proposed",
            "{:#}",
            project.nodgate("inbox").json
        );
        project.approve("1").exits(0);
        assert!(project.read("from-db") == "box\n" && !ran_here.exists());

        let job = project.start_job("dev", "cat /etc/tool README.md > result");
        assert_eq!(project.ended_job(&job)["state"], "completed", "{}", project.job_log(&job));
        assert_eq!(project.read("result"), "built\nA project.\n");
        crate::project::eventually("no container is left", || containers(project).is_empty());
    });
}
