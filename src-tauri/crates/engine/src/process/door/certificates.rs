//! TLS on both sides of the door, for the hosts that have a key.
//!
//! Each process gets an authority of its own. It signs a certificate for whichever of those hosts is asked for, and
//! its private key stays with the supervisor. Only that process is told to trust it.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::ToSpan;
use nodgate_core::hosts::Target;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::server::Acceptor;
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use rustls_platform_verifier::Verifier;
use serde::{Deserialize, Serialize};
use tokio_rustls::{TlsAcceptor, TlsConnector};

/// Not `Debug`, since it holds a private key.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    authority_key: Vec<u8>,
}

fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "the other provider is a large C library")]
    Arc::new(rustls::crypto::ring::default_provider())
}

fn params(names: Vec<String>, title: &str) -> Result<CertificateParams, rcgen::Error> {
    // macOS refuses a server's certificate that lasts for more than 825 days.
    let today = jiff::ZonedDateTime::now().date();
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, title);
    [params.not_before, params.not_after] = [-2, 370].map(|days| {
        let date = today.saturating_add(days.days());
        rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    });
    Ok(params)
}

fn authority() -> Result<CertificateParams, rcgen::Error> {
    let mut authority = params(Vec::new(), "Nodgate, for one job")?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(authority)
}

fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

impl Identity {
    /// Also returns the authority's certificate, as PEM.
    pub fn new() -> Result<(Self, String), rcgen::Error> {
        let key = new_key()?;
        Ok((Self { authority_key: key.serialize_der() }, pem(authority()?.self_signed(&key)?.der())))
    }

    /// Answers as `target`.
    pub fn acceptor(&self, target: &Target) -> io::Result<TlsAcceptor> {
        let (certificate, key) = self.certificate(target).map_err(io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(vec![certificate.into()], key));
        Ok(Arc::new(config.map_err(io::Error::other)?).into())
    }

    fn certificate(&self, target: &Target) -> Result<(Certificate, KeyPair), rcgen::Error> {
        let loopback = ["localhost", "127.0.0.1", "::1"].into_iter().filter(|_| target.is_loopback());
        let names = BTreeSet::from_iter(loopback.chain([target.name()]).map(str::to_owned));
        let mut server = params(names.into_iter().collect(), "Nodgate")?;
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let issuer = Issuer::new(authority()?, KeyPair::try_from(&self.authority_key[..])?);
        let key = new_key()?;
        Ok((server.signed_by(&key, &issuer)?, key))
    }
}

/// Whether the client that sent this TLS greeting names its protocols, and HTTP/1.1 is not among them.
pub(super) fn refuses_http1(mut greeting: &[u8]) -> bool {
    let mut acceptor = Acceptor::default();
    let accepted = acceptor.read_tls(&mut greeting).ok().and_then(|_| acceptor.accept().ok().flatten());
    accepted.is_some_and(|accepted| {
        accepted.client_hello().alpn().is_some_and(|mut named| named.all(|protocol| protocol != b"http/1.1"))
    })
}

fn pem(certificate: &[u8]) -> String {
    let lines: String = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

fn parsed(bundle: &[u8]) -> impl Iterator<Item = CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(bundle).flatten()
}

/// The certificates in these files, and nothing else of them, since one may also hold a private key.
pub(super) fn bundle<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> String {
    const END: &str = "-----END CERTIFICATE-----";
    let mut bundle = String::new();
    for text in files.into_iter().filter_map(|file| fs::read_to_string(file).ok()) {
        for part in text.split_inclusive(END).filter(|part| part.ends_with(END)) {
            bundle.extend(
                part.rfind("-----BEGIN CERTIFICATE-----").into_iter().flat_map(|at| [&part[at..], "\n"]),
            );
        }
    }
    bundle
}

/// It trusts what the system does, and the certificates in `trusted`.
pub(super) fn connector(trusted: &[PathBuf]) -> Result<TlsConnector, rustls::Error> {
    let bundle = bundle(trusted);
    let usable = parsed(bundle.as_bytes()).filter(|root| RootCertStore::empty().add(root.clone()).is_ok());
    let verifier = Verifier::new_with_extra_roots(usable, provider())?;
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(
        config.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth(),
    )
    .into())
}

/// The certificates as a Java key store. It has no password, so Java looks for no digest at its end.
pub(super) fn java_store(bundle: &str) -> Vec<u8> {
    let number = |number: usize| (number as u32).to_be_bytes();
    let word = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let certificates: Vec<_> = parsed(bundle.as_bytes()).collect();
    let mut store = [[0xfe, 0xed, 0xfe, 0xed], number(2), number(certificates.len())].concat();
    for (index, certificate) in certificates.iter().enumerate() {
        // Its kind, its name, when it was made, its format and its bytes.
        let name = word(&index.to_string());
        store.extend(
            [&number(2)[..], &name, &[0; 8], &word("X.509"), &number(certificate.len()), certificate]
                .concat(),
        );
    }
    store
}
