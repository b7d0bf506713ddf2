//! Connecting to an allowed host, directly or through the person's own proxy.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use http_body_util::Empty;
use hyper::body::Bytes;
use hyper::header::{HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Request, StatusCode};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use nodgate_core::hosts::Target;
use rustls::pki_types::ServerName;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;

use super::admission::Pass;
use super::ledger::Counts;
use super::{Door, certificates, indexes};

const DEADLINE: Duration = Duration::from_secs(30);
/// How long an address has to answer before the next is tried beside it.
const HEAD_START: Duration = Duration::from_millis(250);

pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin + 'static> Socket for T {}
pub(super) type Stream = Box<dyn Socket>;

/// The person's proxy settings. Not `Debug`, since an address can hold a password.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Proxies {
    http: String,
    https: String,
    exempt: String,
}

impl Proxies {
    /// From the usual variables. A later set of them wins.
    pub fn of(variables: [&BTreeMap<String, String>; 2]) -> Self {
        let find = |names: &[&str]| {
            let spellings: Vec<_> =
                names.iter().flat_map(|name| [name.to_string(), name.to_uppercase()]).collect();
            let values =
                variables.iter().rev().flat_map(|set| spellings.iter().filter_map(|name| set.get(name)));
            values.into_iter().find(|value| !value.is_empty()).cloned().unwrap_or_default()
        };
        Self {
            http: find(&["http_proxy", "all_proxy"]),
            https: find(&["https_proxy", "all_proxy"]),
            exempt: find(&["no_proxy"]),
        }
    }

    fn route(&self, target: &Target, scheme: Scheme, of_tool: Option<&String>) -> Option<Intercept> {
        let (name, usual) =
            if scheme == Scheme::Plain { ("http", &self.http) } else { ("https", &self.https) };
        let proxy =
            Some(of_tool.unwrap_or(usual)).filter(|proxy| !proxy.is_empty() && !target.is_loopback())?;
        let matcher = Matcher::builder().all(proxy.clone()).no(self.exempt.clone()).build_lossy();
        matcher.intercept(&format!("{name}://{}/", target.authority()).parse().ok()?)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scheme {
    /// HTTP, which a proxy passes on request by request.
    Plain,
    /// Anything, which a proxy only carries.
    Tunnel,
}

pub(super) enum Denial {
    /// Holds the host, or the private address that its name led to.
    NotAllowed(Target),
    Unreachable(io::Error),
}

impl From<io::Error> for Denial {
    fn from(cause: io::Error) -> Self {
        Self::Unreachable(cause)
    }
}

pub(super) struct Connection {
    pub stream: Stream,
    /// Set if this leads to a proxy that takes whole addresses, with what signs in to that.
    pub forwarder: Option<Option<HeaderValue>>,
}

pub(super) struct Dialer {
    trusted: Vec<PathBuf>,
    connector: OnceLock<Result<TlsConnector, rustls::Error>>,
}

impl Dialer {
    pub fn new(trusted: Vec<PathBuf>) -> Self {
        Self { trusted, connector: OnceLock::new() }
    }

    /// Nothing is sent on the stream unless the host proves its name.
    pub async fn secure(&self, stream: Stream, name: &str) -> io::Result<Stream> {
        let connector = self.connector.get_or_init(|| certificates::connector(&self.trusted));
        let connector = connector.clone().map_err(io::Error::other)?;
        let name = ServerName::try_from(name.to_owned()).map_err(io::Error::other)?;
        Ok(Box::new(tokio::time::timeout(DEADLINE, connector.connect(name, stream)).await??))
    }
}

impl Door {
    /// The one way out. It notes the host as reached or as refused.
    pub(super) async fn dial(&self, target: &Target, scheme: Scheme) -> Result<Connection, Denial> {
        let mut pass = self.admission.pass(target);
        if pass.is_none() {
            indexes::follow_all(self).await;
            pass = self.admission.pass(target);
        }
        let dialled = match pass {
            Some(pass) => self.dial_allowed(target, scheme, pass).await,
            None => Err(Denial::NotAllowed(target.clone())),
        };
        if let Err(Denial::NotAllowed(refused)) = &dialled {
            self.ledger.refused(refused.to_string(), (refused != target).then(|| target.to_string()));
        }
        dialled
    }

    pub(super) async fn dial_allowed(
        &self,
        target: &Target,
        scheme: Scheme,
        pass: Pass,
    ) -> Result<Connection, Denial> {
        let of_tool = pass.ecosystem.and_then(|ecosystem| self.spec.tool_proxies.get(&ecosystem));
        let connecting = async {
            match self.spec.proxies.route(target, scheme, of_tool) {
                Some(proxy) => Ok(self.through(&proxy, target, scheme).await?),
                None => self.direct(target, pass).await,
            }
        };
        let connection = tokio::time::timeout(DEADLINE, connecting).await.map_err(io::Error::from)??;
        let counts = self.ledger.reached(target.to_string());
        Ok(Connection { stream: Box::new(Counted { stream: connection.stream, counts }), ..connection })
    }

    async fn direct(&self, target: &Target, pass: Pass) -> Result<Connection, Denial> {
        let found = resolve(target).await?;
        let admitted: Vec<_> = found.iter().copied().filter(|at| self.admission.admits(pass, *at)).collect();
        match found.first().filter(|_| admitted.is_empty()) {
            Some(private) => Err(Denial::NotAllowed(Target::at(private.ip(), target.port))),
            None => Ok(Connection { stream: connect(admitted).await?, forwarder: None }),
        }
    }

    /// The proxy looks the name up, since this computer may be unable to.
    async fn through(&self, proxy: &Intercept, target: &Target, scheme: Scheme) -> io::Result<Connection> {
        let at = Target::of_url(&proxy.uri().to_string()).ok_or_else(|| {
            io::Error::other("only a proxy whose address starts with http:// or https:// can be used")
        })?;
        let mut stream = connect(resolve(&at).await?).await?;
        if proxy.uri().scheme_str() == Some("https") {
            stream = self.dialer.secure(stream, at.name()).await?;
        }
        if scheme == Scheme::Plain {
            return Ok(Connection { stream, forwarder: Some(proxy.basic_auth().cloned()) });
        }
        let mut request = Request::connect(target.authority()).header(HOST, target.authority());
        if let Some(sign_in) = proxy.basic_auth() {
            request = request.header(PROXY_AUTHORIZATION, sign_in);
        }
        let request = request.body(Empty::<Bytes>::new()).map_err(io::Error::other)?;
        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(stream));
        let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
        tokio::spawn(connection.with_upgrades());
        let response = sender.send_request(request).await.map_err(io::Error::other)?;
        if response.status() != StatusCode::OK {
            return Err(io::Error::other(format!("your proxy answered {}", response.status())));
        }
        let tunnel = hyper::upgrade::on(response).await.map_err(io::Error::other)?;
        Ok(Connection { stream: Box::new(TokioIo::new(tunnel)), forwarder: None })
    }
}

async fn resolve(target: &Target) -> io::Result<Vec<SocketAddr>> {
    Ok(tokio::net::lookup_host((target.name(), target.port)).await?.collect())
}

/// The first of the addresses to answer.
async fn connect(addresses: Vec<SocketAddr>) -> io::Result<Stream> {
    let mut waiting = addresses.into_iter();
    let mut attempts = JoinSet::new();
    let mut failure = io::Error::other("its name has no address");
    loop {
        if let Some(address) = waiting.next() {
            attempts.spawn(TcpStream::connect(address));
        }
        match tokio::time::timeout(HEAD_START, attempts.join_next()).await {
            Ok(Some(attempt)) => match attempt? {
                Ok(stream) => return stream.set_nodelay(true).map(|()| Box::new(stream) as Stream),
                Err(cause) => failure = cause,
            },
            Ok(None) => return Err(failure),
            Err(_) => {}
        }
    }
}

struct Counted {
    stream: Stream,
    counts: Arc<Counts>,
}

impl AsyncRead for Counted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        self.counts.received.fetch_add((buffer.filled().len() - before) as u64, Ordering::Relaxed);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Counted {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.stream).poll_write(context, bytes))?;
        self.counts.sent.fetch_add(written as u64, Ordering::Relaxed);
        Poll::Ready(Ok(written))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
