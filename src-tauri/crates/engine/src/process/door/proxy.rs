//! Taking connections: the proxy's, the mirrors', and the person's own to a preview.
//!
//! What the door says to a process is in English, since agents read it.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use nodgate_core::hosts::Target;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;

use super::dial::{Connection, Denial, Scheme, Stream};
use super::relay::Upstream;
use super::{Door, certificates, indexes};
use crate::platform::Inside;

pub(super) type Reply = Response<BoxBody<Bytes, hyper::Error>>;

const TLS_HANDSHAKE: u8 = 0x16;
const BUFFER: usize = 64 << 10;
const LOOK_AGAIN: Duration = Duration::from_millis(100);
const MOST_PUBLISHED: usize = 16;

/// With a `mirrored` host, every connection goes there. Without one, this is the proxy.
pub(super) async fn listen(
    door: Arc<Door>,
    listener: TcpListener,
    mirrored: Option<Target>,
) -> io::Result<()> {
    accept(listener, |client| take(door.clone(), client, mirrored.clone())).await
}

pub(super) async fn take(door: Arc<Door>, client: TcpStream, mirrored: Option<Target>) -> io::Result<()> {
    match mirrored {
        None => serve(door, Box::new(client), None).await,
        Some(target) => match door.dial(&target, Scheme::Tunnel).await {
            Ok(connection) => carry(door, Box::new(client), target, connection).await,
            Err(_) => Ok(()),
        },
    }
}

async fn accept<F>(listener: TcpListener, handle: impl Fn(TcpStream) -> F) -> io::Result<()>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        match listener.accept().await.and_then(|(client, _)| client.set_nodelay(true).map(|()| client)) {
            Ok(client) => drop(tokio::spawn(handle(client))),
            // Descriptors come free as other connections end.
            Err(_) => tokio::time::sleep(LOOK_AGAIN).await,
        }
    }
}

/// Answers the requests on one connection. They all go to `fixed`, or else each names its own host.
fn serve(
    door: Arc<Door>,
    client: Stream,
    fixed: Option<Upstream>,
) -> std::pin::Pin<Box<dyn Future<Output = io::Result<()>> + Send>> {
    let is_proxy = fixed.is_none();
    let upstream = Arc::new(tokio::sync::Mutex::new(fixed));
    let service = service_fn(move |request: Request<Incoming>| {
        let (door, upstream) = (door.clone(), upstream.clone());
        async move {
            let mut upstream = upstream.lock().await;
            if is_proxy && request.method() == Method::CONNECT {
                return Ok::<_, Infallible>(tunnel(door, request).await);
            } else if is_proxy {
                let is_secure = request.uri().scheme_str() == Some("https");
                let wanted = Target::of_url(&request.uri().to_string());
                let kept = upstream
                    .take()
                    .filter(|kept| Some(&kept.target) == wanted.as_ref() && kept.is_secure == is_secure);
                *upstream = kept.or(wanted.map(|target| Upstream::new(target, is_secure, None)));
            }
            Ok(match upstream.as_mut() {
                Some(upstream) => upstream
                    .relay(&door, request)
                    .await
                    .unwrap_or_else(|denial| denied(&upstream.target, &denial)),
                None => not_understood(),
            })
        }
    });
    Box::pin(async move {
        let mut server = hyper::server::conn::http1::Builder::new();
        let connection = server.auto_date_header(false).serve_connection(TokioIo::new(client), service);
        connection.with_upgrades().await.map_err(io::Error::other)
    })
}

async fn tunnel(door: Arc<Door>, request: Request<Incoming>) -> Reply {
    let Some(target) = request.uri().authority().and_then(|authority| Target::parse(authority.as_str(), 443))
    else {
        return not_understood();
    };
    match door.dial(&target, Scheme::Tunnel).await {
        Ok(connection) => {
            tokio::spawn(async move {
                let client = hyper::upgrade::on(request).await.map_err(io::Error::other)?;
                carry(door, Box::new(TokioIo::new(client)), target, connection).await
            });
            Reply::default()
        }
        Err(denial) => denied(&target, &denial),
    }
}

/// Joins the two, unless the door has a reason to read what passes.
async fn carry(door: Arc<Door>, client: Stream, target: Target, connection: Connection) -> io::Result<()> {
    let has_keys = !door.keys_for(&target).is_empty();
    if !has_keys && !indexes::is_plain_index(&door, &target) {
        return join(client, connection.stream).await;
    }
    let mut client = BufReader::new(client);
    let greeting = client.fill_buf().await?;
    let is_secure = greeting.first() == Some(&TLS_HANDSHAKE);
    // The door reads only HTTP/1.1. Anything else passes as it is, with no key added.
    let is_read = has_keys && !certificates::refuses_http1(greeting);
    let client: Stream = match &door.spec.identity {
        Some(identity) if is_secure && is_read => Box::new(identity.acceptor(&target)?.accept(client).await?),
        _ if is_secure => return join(Box::new(client), connection.stream).await,
        _ => Box::new(client),
    };
    serve(door, client, Some(Upstream::new(target, is_secure, Some(connection)))).await
}

async fn join(mut one: Stream, mut other: Stream) -> io::Result<()> {
    tokio::io::copy_bidirectional_with_sizes(&mut one, &mut other, BUFFER, BUFFER).await.map(drop)
}

/// Many programs show only the status line of a refused tunnel, so that says it too.
fn denied(target: &Target, denial: &Denial) -> Reply {
    match denial {
        Denial::NotAllowed(host) => reply(
            StatusCode::FORBIDDEN,
            &format!("Nodgate has not allowed {host}"),
            "This job may not reach that host, and the person is asked unless they have said no. Go on without it if you can. \
             If they allow it, a later try will work.",
        ),
        Denial::Unreachable(cause) => {
            reply(StatusCode::BAD_GATEWAY, &format!("Nodgate could not reach {target}"), &cause.to_string())
        }
    }
}

fn not_understood() -> Reply {
    reply(StatusCode::BAD_REQUEST, "This is Nodgate's proxy", "A request must name the host that it is for.")
}

pub(super) fn reply(status: StatusCode, reason: &str, detail: &str) -> Reply {
    let body = Full::from(format!("{reason}. {detail}\n"));
    let mut response = Response::new(body.map_err(|never| match never {}).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
    if let Ok(reason) = ReasonPhrase::try_from(reason.as_bytes()) {
        response.extensions_mut().insert(reason);
    }
    response
}

/// Opens each port that the process listens on, on this computer's loopback: under the same number if that is free,
/// so that a page finds its own API.
pub(super) async fn publish(door: Arc<Door>, inside: Inside) -> io::Result<()> {
    let inside = Arc::new(inside);
    let mut seen: BTreeSet<_> = door.spec.addresses().map(|address| address.port()).collect();
    let most = seen.len() + MOST_PUBLISHED;
    loop {
        let asked = inside.clone();
        for port in tokio::task::spawn_blocking(move || asked.listening_ports()).await?? {
            if seen.len() >= most || !seen.insert(port) {
                continue;
            }
            let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
            let listener = bind(port).or_else(|_| bind(0))?;
            door.ledger.published(port, listener.local_addr()?.port());
            let inside = inside.clone();
            tokio::spawn(accept(listener, move |visitor| {
                let inside = inside.clone();
                async move {
                    let server = tokio::task::spawn_blocking(move || inside.connect(port)).await??;
                    server.set_nonblocking(true)?;
                    server.set_nodelay(true)?;
                    join(Box::new(visitor), Box::new(TcpStream::from_std(server)?)).await
                }
            }));
        }
        tokio::time::sleep(LOOK_AGAIN).await;
    }
}
