//! A Python package index on loopback that serves the installed wheels, so that no test needs the internet.

use std::fs::{self, File};
use std::sync::LazyLock;

use tiny_http::{Header, Response, Server};

use crate::stack::installed;

pub static URL: LazyLock<String> = LazyLock::new(|| {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/simple", server.server_addr());
    let wheels = installed("wheels");
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let name = request.url().trim_end_matches('/').rsplit('/').next().unwrap().to_owned();
            let response = match File::open(wheels.join(&name)) {
                Ok(wheel) => Response::from_file(wheel).boxed(),
                Err(_) => {
                    let files = fs::read_dir(&wheels)
                        .unwrap()
                        .map(|file| file.unwrap().file_name().into_string().unwrap());
                    let own = files.filter(|file| file.to_lowercase().starts_with(&format!("{name}-")));
                    let page: String = own.map(|file| format!("<a href=\"/{file}\">{file}</a>\n")).collect();
                    Response::from_string(page)
                        .with_header(Header::from_bytes("Content-Type", "text/html").unwrap())
                        .boxed()
                }
            };
            request.respond(response).ok();
        }
    });
    url
});
