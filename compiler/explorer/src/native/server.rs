//! The HTTP server, which serves the page and forwards its requests to workers.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request as HttpRequest, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use brolga_driver::{Language, Standard};
use tokio::sync::{Mutex, Semaphore};

use super::child::{Worker, WorkerError};
use super::guard::RequestGuard;
use super::limits;
use super::page::Page;
use crate::protocol::{Request, RunConfig};
use crate::{Document, Error};

/// A browser keeps drafts for each origin, so they outlive a restart only if the port stays the same.
const DEFAULT_PORT: u16 = 27654;

pub struct Server {
    listener: TcpListener,
    guard: RequestGuard,
    page: String,
    standard: Standard,
}

impl Server {
    /// Listens on the loopback interface. Port 0 is any that is free. Without a `port`, it uses `DEFAULT_PORT`
    /// if that is free.
    pub fn bind(
        port: Option<u16>,
        language: Option<&Language>,
        standard: Standard,
        document: Option<&Document>,
    ) -> Result<Server, Error> {
        let page = Page::load_bundled()?;
        let bind_port = |port| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| Error::Listen { port, cause })
        };
        let listener = port.map_or_else(|| bind_port(DEFAULT_PORT).or_else(|_| bind_port(0)), bind_port)?;
        let is_port_stable = listener.local_addr()?.port() == port.unwrap_or(DEFAULT_PORT);
        let page = page.render(language.map(|language| language.name), is_port_stable, document, None);
        Ok(Server { guard: RequestGuard::new(listener.local_addr()?.port())?, listener, page, standard })
    }

    /// The page's address, with the token that every request needs.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Serves until the process ends.
    pub fn run(self) -> Result<(), Error> {
        let workers = WorkerPool {
            standard: self.standard,
            permits: Semaphore::new(limits::MAX_CONCURRENT_REQUESTS),
            open_runs: Mutex::default(),
        };
        let routes = Router::new()
            .route("/", get(Html(self.page)))
            .route("/ask", post(handle_request))
            .layer(middleware::from_fn_with_state(self.guard, authorize_request))
            .with_state(Arc::new(workers));
        self.listener.set_nonblocking(true)?;
        let server_future =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await };
        Ok(super::create_runtime()?.block_on(server_future)?)
    }
}

async fn authorize_request(State(guard): State<RequestGuard>, request: HttpRequest, next: Next) -> Response {
    const HEADERS: [(header::HeaderName, &str); 4] = [
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ];
    match guard.authorize(request.uri(), request.headers()) {
        Ok(()) => (HEADERS, next.run(request).await).into_response(),
        Err(reason) => (StatusCode::FORBIDDEN, HEADERS, reason).into_response(),
    }
}

async fn handle_request(
    State(workers): State<Arc<WorkerPool>>,
    body: Body,
) -> Result<Response, (StatusCode, String)> {
    let body = to_bytes(body, limits::MAX_REQUEST_BYTES).await.map_err(|_| {
        let limit = limits::MAX_REQUEST_BYTES >> 20;
        (StatusCode::PAYLOAD_TOO_LARGE, format!("the program and its input are larger than {limit} MiB"))
    })?;
    let mut request = serde_json::from_slice(&body)
        .map_err(|cause| (StatusCode::BAD_REQUEST, format!("malformed request: {cause}")))?;
    if let Request::Compile { program, .. }
    | Request::Run { program, .. }
    | Request::Snapshot { run: RunConfig { program, .. }, .. } = &mut request
    {
        program.is_book_standard = workers.standard == Standard::Book;
    }
    let response = workers
        .send_request(&request)
        .await
        .map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, "application/json")], response).into_response())
}

struct WorkerPool {
    standard: Standard,
    permits: Semaphore,
    /// The workers that have a run open, with the most recently used last.
    open_runs: Mutex<Vec<(RunConfig, Worker)>>,
}

impl WorkerPool {
    async fn send_request(&self, request: &Request) -> Result<String, WorkerError> {
        let _permit = self.permits.acquire().await;
        let Request::Snapshot { run, .. } = request else {
            return Worker::spawn()?.send_request(request).await;
        };
        // The worker is stored again only on success, so an error or a cancelled request drops and kills it.
        let open_run = self.open_runs.lock().await.extract_if(.., |(open, _)| open == run).next();
        let mut worker = open_run.map_or_else(Worker::spawn, |(_, worker)| Ok(worker))?;
        let response = worker.send_request(request).await?;
        let mut open_runs = self.open_runs.lock().await;
        if open_runs.len() == limits::MAX_OPEN_RUNS {
            open_runs.remove(0);
        }
        open_runs.push((run.clone(), worker));
        Ok(response)
    }
}
