//! The daemon: one per user, by file lock, on an owner-only socket. It ends once it has had no job and no
//! client for a while, and until then sleeps on events alone.

use std::fs::{File, TryLockError};
use std::time::Duration;

use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use nodgate_protocol::wire::{Hello, Request};
use nodgate_protocol::{Context, Error, ErrorCode, Home, Result, methods};
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::{JoinSet, spawn_blocking};

use crate::error::EngineResult;
use crate::platform;
use crate::runtime::Engine;
use crate::store::events;

const IDLE: Duration = Duration::from_secs(30);
/// Above the largest plan or attachment that a client may send.
const LARGEST_REQUEST: u64 = 128 << 20;

/// Returns `false` at once if another daemon holds the lock, unless it is to `queue` for it. `listening` is
/// called when clients can connect.
pub fn serve(home: Home, queue: bool, listening: impl FnOnce()) -> Result<bool> {
    platform::create_private(&home.private()).context("create Nodgate's data folder")?;
    let lock = File::create(home.private().join("daemon.lock")).context("open the daemon's lock")?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) if queue => lock.lock().context("wait for the daemon's lock")?,
        Err(TryLockError::WouldBlock) => return Ok(false),
        locked => locked.context("take the daemon's lock")?,
    }
    // Job threads can outlive this function, so the lock is let go only when the process ends.
    std::mem::forget(lock);
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "starting");

    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("start the daemon")?;
    let engine = Engine::open(home.clone())?;
    runtime.block_on(async {
        let (listener, proof) = platform::listen(&home).context("open the daemon's socket")?;
        listening();
        accept(&engine, listener, &proof).await;
        Ok::<_, Error>(())
    })?;
    // Nothing more may be stored or started: the next daemon takes over from exactly this state.
    std::mem::forget(engine.store.lock());
    runtime.shutdown_background();
    Ok(true)
}

async fn accept(engine: &Engine, listener: Listener, proof: &[u8]) {
    let mut clients = JoinSet::new();
    let mut news = engine.news.subscribe();
    loop {
        let idle = clients.is_empty() && engine.is_idle();
        tokio::select! {
            stream = listener.accept() => match stream {
                Ok(stream) => drop(clients.spawn(run_call(engine.clone(), stream, proof.into()))),
                Err(cause) => {
                    tracing::warn!(%cause, "could not accept a client");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(ended) = clients.join_next() => {
                if let Ok(Ok(Some(stopper))) = ended {
                    // The client learns that the daemon is gone when the process's exit closes this.
                    return std::mem::forget(stopper);
                }
            }
            _ = news.changed() => {}
            () = tokio::time::sleep(IDLE), if idle => return,
        }
    }
}

/// Gives the connection back if the client asked the daemon to stop.
async fn run_call(engine: Engine, stream: Stream, proof: Vec<u8>) -> EngineResult<Option<Stream>> {
    (&stream).write_all(&proof).await?;
    let seq = blocking(&engine, |engine| {
        crate::upgrade::make_way();
        Ok(engine.db(events::latest)?)
    })
    .await?;
    send(&stream, &Hello { pid: std::process::id(), version: env!("CARGO_PKG_VERSION").to_owned(), seq })
        .await?;
    let mut reader = BufReader::new((&stream).take(LARGEST_REQUEST));
    let mut line = String::new();
    reader.read_line(&mut line).await?;
    match serde_json::from_str(&line)? {
        Request::Stop => return Ok(Some(stream)),
        Request::Call { method, params } => {
            let answer = move |engine: Engine| {
                call(&engine, &method, params).inspect_err(|error| {
                    if error.code == ErrorCode::Internal {
                        tracing::warn!(method, %error, "a call failed");
                    }
                })
            };
            let reply = blocking(&engine, answer).await;
            send(&stream, &reply).await?;
        }
        Request::Subscribe { mut after } => {
            // Events are read back from the database, so a slow client holds up nobody and uses no memory.
            let mut news = engine.news.subscribe();
            loop {
                let batch = blocking(&engine, move |engine| {
                    let read = || Ok(engine.db(|db| events::after(db, after))?);
                    read().or_else(|error| if engine.set_aside_after(&error) { read() } else { Err(error) })
                })
                .await?;
                for event in &batch {
                    send(&stream, event).await?;
                    after = event.seq;
                }
                if batch.is_empty() {
                    tokio::select! {
                        _ = news.changed() => {}
                        _ = reader.read_u8() => break,
                    }
                }
            }
        }
    }
    Ok(None)
}

/// A call that meets a damaged row has it set aside. If it only reads, it is then made again.
fn call(engine: &Engine, method: &str, params: Value) -> Result<Value> {
    let repeatable = (method.ends_with("/list") || method.ends_with("/read")).then(|| params.clone());
    methods::dispatch(engine, method, params).or_else(|error| {
        let was_damage = engine.set_aside_after(&error);
        match repeatable {
            Some(params) if was_damage => methods::dispatch(engine, method, params),
            _ => Err(error),
        }
    })
}

async fn blocking<T: Send + 'static>(
    engine: &Engine,
    work: impl FnOnce(Engine) -> Result<T> + Send + 'static,
) -> Result<T> {
    let engine = engine.clone();
    spawn_blocking(move || work(engine)).await.context("finish the request")?
}

async fn send(mut stream: &Stream, message: &impl Serialize) -> EngineResult<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(stream.write_all(&line).await?)
}
