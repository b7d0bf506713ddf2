//! Servers on loopback: a site, and a company's proxy that stands for the whole internet.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tiny_http::{Header, Response, Server};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;

use crate::job::write;

pub struct Site {
    /// As `127.0.0.1:PORT`.
    pub host: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Site {
    pub fn saying(text: &'static str) -> Self {
        Self::serving(move |_| Some(text.into()))
    }

    /// `answer` is given a request's path and headers, a line for each. Without an answer there is no such page.
    pub fn serving(answer: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let site = Self { host: server.server_addr().to_string(), requests: Arc::default() };
        let requests = site.requests.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let headers: String = request.headers().iter().map(|header| format!("{header}\n")).collect();
                let head = format!("{}\n{headers}", request.url());
                requests.lock().unwrap().push(head.clone());
                let page = answer(&head);
                let status = if page.is_some() { 200 } else { 404 };
                let html = Header::from_bytes("Content-Type", "text/html").unwrap();
                let response = Response::from_data(page.unwrap_or_default()).with_status_code(status);
                request.respond(response.with_header(html)).ok();
            }
        });
        site
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// Whichever host it is asked for, it answers with a certificate of its own authority, and passes on to one server.
pub struct CompanyProxy {
    url: String,
    authority: PathBuf,
    asked: Arc<Mutex<Vec<String>>>,
}

impl CompanyProxy {
    /// The authority's certificate is written into `folder`. The proxy wants a password.
    pub fn before(server: &str, folder: &Path) -> Self {
        let mut root = CertificateParams::new([]).unwrap();
        root.distinguished_name.push(DnType::CommonName, "A company");
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = KeyPair::generate().unwrap();
        let authority = write(folder.join("company.pem"), &pem(root.self_signed(&key).unwrap().der()));
        let issuer = Arc::new(Issuer::new(root, key));

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://me:word@{}", listener.local_addr().unwrap());
        let proxy = Self { url, authority, asked: Arc::default() };
        let (server, asked) = (server.trim_start_matches("http://").to_owned(), proxy.asked.clone());
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, issuer, asked) = (server.clone(), issuer.clone(), asked.clone());
                let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
                std::thread::spawn(move || runtime.block_on(tunnel(client, &server, &issuer, &asked)));
            }
        });
        proxy
    }

    /// What the company has its people set.
    pub fn variables(&self) -> Vec<(String, String)> {
        let trusting =
            ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "CARGO_HTTP_CAINFO"];
        let trusting = trusting.map(|name| (name.to_owned(), self.authority.display().to_string()));
        [("HTTPS_PROXY".to_owned(), self.url.clone())].into_iter().chain(trusting).collect()
    }

    /// The names that it was asked for, each once.
    pub fn asked(&self) -> Vec<String> {
        let mut names = self.asked.lock().unwrap().clone();
        names.sort();
        names.dedup();
        names
    }
}

fn pem(certificate: &[u8]) -> String {
    use base64::Engine;
    let lines: String =
        certificate.chunks(48).map(|line| base64::prelude::BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

async fn tunnel(
    client: std::net::TcpStream,
    server: &str,
    issuer: &Issuer<'_, KeyPair>,
    asked: &Mutex<Vec<String>>,
) -> std::io::Result<()> {
    client.set_nonblocking(true)?;
    let mut client = TcpStream::from_std(client)?;
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(client.read_u8().await?.into());
    }
    // "me:word"
    if !head.contains("Basic bWU6d29yZA==") {
        return client.write_all(b"HTTP/1.1 407 Who are you\r\n\r\n").await;
    }
    let name = head.split([' ', ':']).nth(1).unwrap().to_owned();
    asked.lock().unwrap().push(name.clone());
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;

    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([name]).unwrap().signed_by(&key, issuer).unwrap();
    #[expect(deprecated, reason = "the other provider is a large C library")]
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config
        .with_single_cert(vec![certificate.into()], PrivatePkcs8KeyDer::from(key.serialize_der()).into());
    let mut client = TlsAcceptor::from(Arc::new(config.unwrap())).accept(client).await?;
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await.map(drop)
}

/// Checks a POST that a [`Site`] got, by AWS's Signature Version 4. `body` counts if the request states no digest.
pub fn is_signed_with(request: &str, body: &str, secret: &str) -> bool {
    use ring::{digest, hmac};
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    let sha256 = |text: &str| hex(digest::digest(&digest::SHA256, text.as_bytes()).as_ref());
    let header = |name: &str| {
        let mut headers = request.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    let signature = header("authorization").unwrap();
    let field = |name: &str| signature.split([' ', ',']).find_map(|field| field.strip_prefix(name)).unwrap();
    let (signed, scope) = (field("SignedHeaders="), field("Credential=").split_once('/').unwrap().1);
    let headers =
        String::from_iter(signed.split(';').map(|name| format!("{name}:{}\n", header(name).unwrap())));
    let path = request.lines().next().unwrap().replace('%', "%25").replace(':', "%3A");
    let body = header("x-amz-content-sha256").unwrap_or_else(|| sha256(body));
    let canonical = sha256(&format!("POST\n{path}\n\n{headers}\n{signed}\n{body}"));
    let text = format!("AWS4-HMAC-SHA256\n{}\n{scope}\n{canonical}", header("x-amz-date").unwrap());
    let sign = |key: Vec<u8>, part: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
    };
    hex(&scope.split('/').chain([&*text]).fold(format!("AWS4{secret}").into_bytes(), sign))
        == field("Signature=")
}
