//! TLS on both sides of the door, for the hosts that have a key.
//!
//! Each process gets an authority of its own. It signs one certificate, for those hosts, and its private key is then
//! dropped. Only that process is told to trust it.

use std::fs;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::ToSpan;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use rustls::{ClientConfig, RootCertStore, ServerConfig};
use rustls_platform_verifier::Verifier;
use serde::{Deserialize, Serialize};
use tokio_rustls::{TlsAcceptor, TlsConnector};

/// Not `Debug`, since it holds a private key.
#[derive(Serialize, Deserialize)]
pub(super) struct Identity {
    certificate: Vec<u8>,
    key: Vec<u8>,
}

fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "the other provider is a large C library")]
    Arc::new(rustls::crypto::ring::default_provider())
}

impl Identity {
    /// Also returns the authority's certificate, as PEM.
    pub fn new(names: Vec<String>) -> Result<(Self, String), rcgen::Error> {
        // macOS refuses a server's certificate that lasts for more than 825 days.
        let today = jiff::ZonedDateTime::now().date();
        let [from, until] = [-2, 370].map(|days| {
            let date = today.saturating_add(days.days());
            rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
        });
        let params = |names, title: &str| {
            let mut params = CertificateParams::new(names)?;
            params.distinguished_name.push(DnType::CommonName, title);
            params.not_before = from;
            params.not_after = until;
            Ok::<_, rcgen::Error>(params)
        };
        let new_key = || KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256);

        let mut authority = params(Vec::new(), "Nodgate, for one job")?;
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let signing_key = new_key()?;
        let root = authority.self_signed(&signing_key)?;

        let mut server = params(names, "Nodgate")?;
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        server.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let certificate = server.signed_by(&key, &Issuer::new(authority, signing_key))?;
        Ok((Self { certificate: certificate.der().to_vec(), key: key.serialize_der() }, pem(root.der())))
    }

    pub fn acceptor(&self) -> io::Result<TlsAcceptor> {
        let key = PrivatePkcs8KeyDer::from(self.key.clone()).into();
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .and_then(|config| {
                config.with_no_client_auth().with_single_cert(vec![self.certificate.clone().into()], key)
            });
        Ok(Arc::new(config.map_err(io::Error::other)?).into())
    }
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
