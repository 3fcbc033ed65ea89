//! The requests that initialise and launch a session.

use std::fs::{self, File};
use std::ops::ControlFlow;
use std::path::{self, Path, PathBuf};

use brolga_driver::{Compilation, Language, Libraries, Standard, read_source};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, PendingResume, lock_queue};
use crate::console::Console;
use crate::error::reject_request;
use crate::{Error, Result, Session, Trace};

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    /// A source file or a trace.
    pub program: PathBuf,
    #[serde(default)]
    stop_on_entry: bool,
    /// If true, `continue` stops at a normal exit, so that reverse execution remains possible.
    #[serde(default)]
    pub stop_at_end: bool,
    /// A file for the program's standard input.
    input: Option<PathBuf>,
    /// The program's arguments.
    #[serde(default)]
    args: Vec<String>,
    language: Option<String>,
    /// The value of `--std`.
    std: Option<String>,
    cwd: Option<PathBuf>,
}

impl Launch {
    pub fn for_program(program: PathBuf) -> Launch {
        Launch { program, ..Launch::default() }
    }

    pub(super) fn resolve_path(&self, path: &Path) -> PathBuf {
        let path = self.cwd.clone().unwrap_or_default().join(path);
        path::absolute(&path).unwrap_or(path)
    }

    fn create_session(&self) -> Result<Session> {
        let path = self.resolve_path(&self.program);
        if Trace::is_trace_file(&path) {
            if !self.args.is_empty() {
                return reject_request("a trace holds the arguments of its run, so it takes no \"args\"");
            }
            return Session::from_trace(&Trace::read(&path)?);
        }
        let name = path.to_string_lossy();
        let text = read_source(&name, File::open(&path))?;
        let Some(language) = self.language.as_deref().map_or(Language::from_path(&path), Language::from_name)
        else {
            return reject_request(format!(
                "cannot tell the language of {name}; set \"language\" to the name that --lang takes"
            ));
        };
        let Some(standard) = self.std.as_deref().map_or(Some(Standard::default()), Standard::from_name)
        else {
            return reject_request("\"std\" must be \"extended\" or \"book\"");
        };
        let mut compilation =
            Compilation::new(language.with_standard(standard), &name, text, Libraries::default())?;
        compilation.load_imports(Some(&path));
        compilation.arguments = self.args.iter().map(|argument| argument.clone().into_bytes()).collect();
        let read = |input: &PathBuf| {
            fs::read(self.resolve_path(input)).map_err(Error::io(&format!("read {}", input.display())))
        };
        match Session::from_program(
            &compilation,
            self.input.as_ref().map_or(Ok(Vec::new()), read)?,
            &self.resolve_path(Path::new(".")),
        ) {
            Err(Error::Compile(brolga_driver::Error::Rejected(diagnostics))) => reject_request(
                diagnostics
                    .iter()
                    .map(|diagnostic| diagnostic.format_short(&compilation.sources))
                    .collect::<Vec<_>>()
                    .join("\n"),
            ),
            result => result,
        }
    }
}

impl Adapter {
    pub(super) fn handle_initialize(&mut self, arguments: &Value) -> Value {
        let index_bases = |name: &str| u32::from(arguments[name] == false);
        self.index_bases = (index_bases("linesStartAt1"), index_bases("columnsStartAt1"));
        self.writer.queue_event("initialized", json!({}));
        json!({
            "supportsConfigurationDoneRequest": true,
            "supportsStepBack": true,
            "supportsFunctionBreakpoints": true,
            "supportsConditionalBreakpoints": true,
            "supportsDataBreakpoints": true,
            "supportsEvaluateForHovers": true,
            "supportsExceptionInfoRequest": true,
            "supportsDelayedStackTraceLoading": true,
            "supportsTerminateRequest": true,
        })
    }

    pub(super) fn open_session(&mut self, launch: &Launch) -> Result<()> {
        let (mut session, queue) = (launch.create_session()?, self.queue.clone());
        session.input_paths =
            launch.input.iter().chain([&launch.program]).map(|path| launch.resolve_path(path)).collect();
        session
            .input_paths
            .extend(launch.args.iter().map(|argument| launch.resolve_path(Path::new(argument))));
        let monitor = move |_| {
            if lock_queue(&queue).poll_interrupt() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        session.set_monitor(Some(Box::new(monitor)));
        (self.console, self.sent_output_length, self.pending_resume) =
            (Some(Console::new(session, true)), 0, None);
        Ok(())
    }

    pub(super) fn handle_launch(&mut self, launch: Launch) -> Result<Value> {
        if let Err(error) = self.open_session(&launch) {
            // The client shows the response only in a transient dialog, so also send the error to the debug console.
            self.writer
                .send_event("output", json!({"category": "stderr", "output": format!("{error}\n")}))?;
            return Err(error);
        }
        self.launch = Some(launch);
        // Data breakpoint targets are valid only in the session that resolved them.
        self.watch_targets.clear();
        for request in self.breakpoint_requests.clone() {
            self.apply_breakpoint_request(&request);
        }
        self.start_if_ready()
    }

    pub(super) fn finish_configuration(&mut self) -> Result<Value> {
        self.is_configured = true;
        self.start_if_ready()
    }

    fn start_if_ready(&mut self) -> Result<Value> {
        match self.launch.as_ref().filter(|_| self.is_configured) {
            Some(launch) if launch.stop_on_entry => self.report_stop("entry", None, json!({}))?,
            Some(_) => (self.pending_resume, self.is_resume_unstarted) = (Some(PendingResume::Start), true),
            None => {}
        }
        Ok(json!({}))
    }
}
