//! A process signs its requests to AWS with a stand-in, and the door signs them again with the secret key.

use std::io;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PercentEncodingMode, SignableBody, SignableRequest, SigningSettings, UriPathNormalizationMode, sign,
};
use aws_sigv4::sign::v4::SigningParams;
use http_body_util::{BodyExt, Full, Limited};
use hyper::Request;
use hyper::header::{AUTHORIZATION, HeaderMap};

use super::Key;
use super::relay::Body;

const BODY_DIGEST: &str = "x-amz-content-sha256";
/// A request that does not state its body's digest has to be read before it can be signed.
const LARGEST_BODY: usize = 64 << 20;

/// What a request's signature says that it is for.
struct Scope {
    key_id: String,
    region: String,
    service: String,
    headers: Vec<String>,
}

impl Scope {
    fn of(headers: &HeaderMap) -> Option<Self> {
        let fields = headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("AWS4-HMAC-SHA256 ")?;
        let field = |name: &str| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
        let credential = Vec::from_iter(field("Credential=")?.split('/').map(str::to_owned));
        let [key_id, _date, region, service, _] = credential.try_into().ok()?;
        Some(Self {
            key_id,
            region,
            service,
            headers: field("SignedHeaders=")?.split(';').map(str::to_owned).collect(),
        })
    }

    fn settings(&self) -> SigningSettings {
        let mut settings = SigningSettings::default();
        if self.service == "s3" {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        settings
    }
}

/// One that is not signed stays as it is.
pub(super) async fn sign_again(
    request: Request<Body>,
    host: &str,
    path: &str,
    key: &Key,
) -> io::Result<Request<Body>> {
    let Some(scope) = Scope::of(request.headers()) else { return Ok(request) };
    let (head, body) = request.into_parts();
    let whole;
    let (signed_body, body) = match head.headers.get(BODY_DIGEST).and_then(|digest| digest.to_str().ok()) {
        Some(digest) => (SignableBody::Precomputed(digest.into()), body),
        None => {
            whole = Limited::new(body, LARGEST_BODY).collect().await.map_err(io::Error::other)?.to_bytes();
            (SignableBody::Bytes(&whole), Full::new(whole.clone()).map_err(|never| match never {}).boxed())
        }
    };
    let is_kept =
        |name: &str| !["host", "x-amz-date"].contains(&name) && scope.headers.iter().any(|own| own == name);
    let headers = head.headers.iter().filter(|(name, _)| is_kept(name.as_str()));
    let headers = headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    let signable =
        SignableRequest::new(head.method.as_str(), format!("https://{host}{path}"), headers, signed_body);

    let identity = Credentials::new(&scope.key_id, &key.value, None, None, "Nodgate").into();
    let params = SigningParams::builder().identity(&identity).region(&scope.region).name(&scope.service);
    let params =
        params.time(SystemTime::now()).settings(scope.settings()).build().map_err(io::Error::other)?;
    let signed = signable.and_then(|signable| sign(signable, &params.into())).map_err(io::Error::other)?;
    let mut request = Request::from_parts(head, body);
    signed.into_parts().0.apply_to_request_http1x(&mut request);
    Ok(request)
}
