//! Request authorization. The server runs native code, and any web page can send it requests.

use std::io;

use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Uri};
use constant_time_eq::constant_time_eq;

#[derive(Clone)]
pub struct RequestGuard {
    port: u16,
    token: String,
}

impl RequestGuard {
    pub fn new(port: u16) -> io::Result<RequestGuard> {
        let mut random_bytes = [0; 16];
        getrandom::fill(&mut random_bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
        Ok(RequestGuard { port, token: format!("{:032x}", u128::from_ne_bytes(random_bytes)) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Checks the Host and Origin headers and the token. Returns the reason as the error if one is invalid.
    pub fn authorize(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), &'static str> {
        // Rejecting other host names prevents DNS rebinding.
        let host =
            headers.get(HOST).and_then(|host| host.to_str().ok()).filter(|host| self.is_own_host(host));
        let own_origin = format!("http://{}", host.ok_or("the Host header does not name this server")?);
        if headers.get_all(ORIGIN).iter().any(|origin| *origin != own_origin) {
            return Err("the request comes from another site");
        }
        let token = uri.query().unwrap_or("").split('&').find_map(|pair| pair.strip_prefix("token="));
        if !token.is_some_and(|token| constant_time_eq(token.as_bytes(), self.token.as_bytes())) {
            return Err("the token is missing or wrong; open the URL that `brolga explore` printed");
        }
        Ok(())
    }

    fn is_own_host(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port)
    }
}
