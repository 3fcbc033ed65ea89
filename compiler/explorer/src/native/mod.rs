//! `brolga explore`: the server, the export, and the child processes that answer their requests.

mod child;
mod export;
mod guard;
mod limits;
mod page;
mod server;
#[cfg(test)]
mod typescript;
mod worker_process;

use std::io;

pub use export::{Export, export_page};
pub use page::Document;
pub use server::Server;
pub use worker_process::run_worker;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "this brolga was built without the explorer's page, because {0}; \
         install Node.js 20 or later with npm, then install brolga again"
    )]
    NoPage(&'static str),
    #[error("{}", crate::limits::describe_source_limit())]
    TooLarge,
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
    #[error("cannot export the page: {0}")]
    Export(#[from] child::WorkerError),
    #[error("cannot run the explorer: {0}")]
    Io(#[from] io::Error),
}

fn create_runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
