//! Passing on the requests that the door can read, and their replies, each piece as it comes.

use std::io;
use std::sync::Arc;

use http_body_util::BodyExt;
use http_body_util::combinators::BoxBody;
use hyper::body::{Bytes, Incoming};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use nodgate_core::hosts::Target;

use super::dial::{Connection, Denial, Scheme};
use super::indexes::Page;
use super::meter::Meter;
use super::proxy::{Reply, reply};
use super::{Door, Key, signing};

/// These are about one connection, and do not pass to the next.
const HOP_HEADERS: [&str; 6] =
    ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

pub(super) type Body = BoxBody<Bytes, hyper::Error>;

/// The host at the far end of a client's connection.
pub(super) struct Upstream {
    pub target: Target,
    pub is_secure: bool,
    /// A connection that has been made and not used yet.
    fresh: Option<Connection>,
    open: Option<Open>,
}

struct Open {
    sender: SendRequest<Body>,
    forwarder: Option<Option<HeaderValue>>,
}

impl Upstream {
    pub fn new(target: Target, is_secure: bool, fresh: Option<Connection>) -> Self {
        Self { target, is_secure, fresh, open: None }
    }

    pub async fn relay(&mut self, door: &Arc<Door>, request: Request<Incoming>) -> Result<Reply, Denial> {
        // A key must not cross a network in the clear because a process chose to go without TLS.
        let mut keys = door.keys_for(&self.target);
        keys.retain(|key| self.is_secure || key.may_go_in_the_clear(&self.target));
        // TRACE would send the key back. Agents that are refused a WebSocket make ordinary requests.
        let wants_socket = request.headers().get(header::UPGRADE).is_some_and(|to| to == "websocket");
        if wants_socket || matches!(*request.method(), Method::TRACE | Method::CONNECT) {
            let status =
                if wants_socket { StatusCode::UPGRADE_REQUIRED } else { StatusCode::METHOD_NOT_ALLOWED };
            return Ok(reply(status, "Nodgate passes only ordinary requests to this host", ""));
        }
        if self.open.as_ref().is_none_or(|open| open.sender.is_closed()) && self.fresh.is_none() {
            self.fresh = Some(door.dial(&self.target, self.scheme()).await?);
        }

        let (mut head, body) = request.into_parts();
        let mut path = head.uri.path_and_query().map_or("/", |path| path.as_str()).to_owned();
        let page = Page::at(door, &self.target, &path);
        remove_hop_headers(&mut head.headers);
        if page.is_some() || !keys.is_empty() {
            head.headers.remove(header::ACCEPT_ENCODING);
        }
        for key in &keys {
            key.add_to_headers(&mut head.headers);
            key.add_to_path(&mut path);
        }
        let mut request = Request::from_parts(head, body.boxed());
        if let Some(key) = keys.iter().find(|key| key.signs) {
            request = signing::sign_again(request, &self.host(), &path, key).await?;
        }
        let response = self.send(door, &path, request).await?;

        let (mut head, body) = response.into_parts();
        remove_hop_headers(&mut head.headers);
        let is_metered = keys.iter().any(|key| key.is_for_model) && head.status.is_success();
        let mut meter = is_metered.then(|| Meter::new(door.clone()));
        // A server may quote a key that it refuses, and an index repeats one that is part of its address.
        let quoted: Vec<Key> = keys.into_iter().cloned().collect();
        quoted.iter().for_each(|key| key.take_from_headers(&mut head.headers));
        let mut page = page.filter(|_| head.status.is_success());
        let door = door.clone();
        let body = body.map_frame(move |frame| {
            frame.map_data(|piece| {
                meter.iter_mut().for_each(|meter| meter.read(&piece));
                page.iter_mut().for_each(|page| page.read(&door, &piece));
                quoted.iter().fold(piece, |piece, key| key.take_from(piece))
            })
        });
        Ok(Response::from_parts(head, body.boxed()))
    }

    pub fn scheme(&self) -> Scheme {
        if self.is_secure { Scheme::Tunnel } else { Scheme::Plain }
    }

    fn host(&self) -> String {
        let usual_port = if self.is_secure { 443 } else { 80 };
        if self.target.port == usual_port { self.target.to_string() } else { self.target.authority() }
    }

    /// Whichever host the request names, it goes to this one and is addressed to it.
    pub async fn send(
        &mut self,
        door: &Door,
        path: &str,
        mut request: Request<Body>,
    ) -> io::Result<Response<Incoming>> {
        if let Some(Connection { mut stream, forwarder }) = self.fresh.take() {
            if self.is_secure {
                stream = door.dialer.secure(stream, self.target.name()).await?;
            }
            let (sender, connection) =
                http1::handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
            tokio::spawn(connection);
            self.open = Some(Open { sender, forwarder });
        }
        let host = self.host();
        let Open { sender, forwarder } = self.open.as_mut().ok_or(io::ErrorKind::NotConnected)?;
        let address = if forwarder.is_some() { format!("http://{host}{path}") } else { path.to_owned() };
        *request.uri_mut() = address.parse().map_err(io::Error::other)?;
        request.headers_mut().insert(header::HOST, host.parse().map_err(io::Error::other)?);
        request
            .headers_mut()
            .extend(forwarder.iter().flatten().map(|sign_in| (header::PROXY_AUTHORIZATION, sign_in.clone())));
        sender.ready().await.map_err(io::Error::other)?;
        sender.send_request(request).await.map_err(io::Error::other)
    }
}

fn remove_hop_headers(headers: &mut HeaderMap) {
    HOP_HEADERS.iter().for_each(|name| drop(headers.remove(*name)));
}
