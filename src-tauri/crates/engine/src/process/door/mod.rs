//! The door: the proxy in a supervisor that is a process's only way to the network.
//!
//! A host that is not allowed is refused before its name is looked up, so nothing is sent to it or about it. An
//! allowed name is looked up once for each connection, which then goes to an address that was checked. Connections
//! pass untouched, TLS and all, except to a host that has a [`Key`]: there the door reads each request, and puts
//! the key in place of its stand-in. Nothing is held back in either direction.

mod admission;
mod certificates;
mod dial;
mod environment;
mod indexes;
mod keys;
mod ledger;
mod meter;
mod proxy;
mod relay;
mod signing;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use nodgate_core::hosts::Target;
use nodgate_protocol::{AllowedHost, Ecosystem};
use serde::{Deserialize, Serialize};

use self::admission::Admission;
pub(crate) use self::admission::{answers, save_answers};
use self::certificates::Identity;
use self::dial::Dialer;
pub(crate) use self::dial::Proxies;
pub(crate) use self::environment::{DoorPlan, Place, trust_on_runner};
pub use self::keys::Key;
use self::ledger::Ledger;
pub use self::ledger::Traffic;
pub(crate) use self::ledger::traffic;
use crate::platform::Inside;

/// Where the door is on a loopback of the process's own.
const PORT: u16 = 31280;

/// How the entrance begins its complaint when it cannot start the program.
pub(crate) const ENTRANCE_FAULT: &str = "nodgate enter-sandbox: ";

/// What a supervisor needs in order to keep a door. Not `Debug`, since it holds keys.
#[derive(Serialize, Deserialize)]
pub(crate) struct DoorSpec {
    port: u16,
    /// The process has a loopback of its own, and starts behind `nodgate enter-sandbox`.
    is_inside: bool,
    hosts: Vec<AllowedHost>,
    /// The allowed services of this computer, which are at the same addresses inside.
    mirrors: Vec<(SocketAddr, Target)>,
    keys: Vec<Key>,
    /// What the door shows the process when it answers for a host that has a key.
    identity: Option<Identity>,
    /// Files of certificates that the person trusts, besides the system's.
    trusted: Vec<PathBuf>,
    proxies: Proxies,
    /// For the hosts of an ecosystem whose tools have a proxy of their own.
    tool_proxies: BTreeMap<Ecosystem, String>,
    /// The ports that the process serves on are opened on this computer's loopback.
    publishes: bool,
}

impl DoorSpec {
    /// Where the door listens: the proxy first, and then the mirrors.
    pub fn addresses(&self) -> impl Iterator<Item = SocketAddr> {
        [(Ipv4Addr::LOCALHOST, self.port).into()]
            .into_iter()
            .chain(self.mirrors.iter().map(|mirror| mirror.0))
    }

    pub fn entrance(&self) -> [String; 3] {
        entrance(self.addresses(), self.publishes)
    }
}

/// The arguments of `nodgate` that a process with a loopback of its own starts behind.
pub(crate) fn entrance(addresses: impl Iterator<Item = SocketAddr>, publishes: bool) -> [String; 3] {
    let addresses: Vec<_> = addresses.map(|address| address.to_string()).collect();
    ["enter-sandbox".into(), addresses.join(","), if publishes { "stay" } else { "exec" }.into()]
}

/// The addresses inside at which an allowed service of this computer is found.
fn mirrors_of(pattern: &str) -> Vec<(SocketAddr, Target)> {
    let Some(target) = Target::parse(pattern, 80).filter(Target::is_loopback) else { return Vec::new() };
    let addresses =
        target.address().into_iter().chain([Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    let covered = addresses.filter(|address| Target::at(*address, target.port).is_covered_by(pattern));
    covered.map(|address| ((address, target.port).into(), target.clone())).collect()
}

pub(crate) struct Door {
    admission: Admission,
    dialer: Dialer,
    ledger: Ledger,
    /// The indexes that the door has fetched a page of.
    followed: tokio::sync::Mutex<BTreeSet<Option<String>>>,
    spec: DoorSpec,
}

impl Door {
    /// `dir` is the process's folder, through which the door and the daemon tell each other of hosts.
    pub fn new(dir: &Path, spec: DoorSpec) -> Arc<Self> {
        Arc::new(Self {
            admission: Admission::new(dir, spec.hosts.clone()),
            dialer: Dialer::new(spec.trusted.clone()),
            ledger: Ledger::new(dir),
            followed: Default::default(),
            spec,
        })
    }

    /// Comes before `command` is started. For a process that shares this computer's loopback, it opens the door there.
    /// Otherwise it returns what [`Self::open_inside`] needs.
    pub fn prepare(self: &Arc<Self>, command: &mut Command) -> io::Result<Option<Inside>> {
        if self.spec.is_inside {
            let (inside, input) = Inside::new()?;
            command.stdin(input);
            return Ok(Some(inside));
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, self.spec.port))?;
        let door = self.clone();
        std::thread::spawn(move || door.serve(vec![Some(listener)], None));
        Ok(None)
    }

    /// Opens it on the sockets that the entrance sends out. `give_input` gets the process's standard input.
    pub fn open_inside(
        self: &Arc<Self>,
        inside: Inside,
        give_input: impl FnOnce(io::PipeWriter) + Send + 'static,
    ) {
        let door = self.clone();
        std::thread::spawn(move || {
            let (listeners, input) = inside.accept(door.spec.addresses().count())?;
            give_input(input);
            let published = door.spec.publishes.then_some(inside);
            door.serve(listeners, published)
        });
    }

    /// Opens it for a process whose connections are accepted elsewhere. Each is handed in with the number of its address.
    pub fn open_by_hand(self: &Arc<Self>) -> io::Result<impl Fn(usize, TcpStream) -> io::Result<()> + use<>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (door, handle) = (self.clone(), runtime.handle().clone());
        std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
        Ok(move |address: usize, client: TcpStream| {
            let mirror =
                address.checked_sub(1).map(|at| door.spec.mirrors.get(at).ok_or(io::ErrorKind::NotFound));
            let mirrored = mirror.transpose()?.map(|mirror| mirror.1.clone());
            let _runtime = handle.enter();
            client.set_nonblocking(true)?;
            client.set_nodelay(true)?;
            handle.spawn(proxy::take(door.clone(), tokio::net::TcpStream::from_std(client)?, mirrored));
            Ok(())
        })
    }

    fn serve(
        self: Arc<Self>,
        listeners: Vec<Option<TcpListener>>,
        published: Option<Inside>,
    ) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let mirrored = self.spec.mirrors.iter().map(|mirror| Some(mirror.1.clone()));
            for (listener, target) in listeners.into_iter().zip([None].into_iter().chain(mirrored)) {
                if let Some(listener) = listener {
                    tokio::spawn(proxy::listen(self.clone(), listener, target));
                }
            }
            if let Some(inside) = published {
                tokio::spawn(proxy::publish(self.clone(), inside));
            }
            std::future::pending().await
        })
    }

    pub fn traffic(&self) -> Traffic {
        self.ledger.traffic()
    }

    fn keys_for(&self, target: &Target) -> Vec<&Key> {
        self.spec.keys.iter().filter(|key| key.is_for(target)).collect()
    }
}
