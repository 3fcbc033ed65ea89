//! Exports a self-contained page, with the response to every possible request embedded.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use miniz_oxide::deflate::{CompressionLevel, compress_to_vec_zlib};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::Semaphore;

use super::child::{Worker, WorkerError};
use super::page::Page;
use crate::protocol::{OptLevel, Phase, Request, RunConfig, StepGranularity, StepTarget, to_json};
use crate::{Document, Error};

/// For each step size. Playback skips from there to the last step.
const MAX_STEPS: u64 = 1000;
const MAX_SNAPSHOT_BYTES: usize = 8 << 20;

pub struct Export {
    pub html: String,
    /// A sentence for each part of the run that the page leaves out.
    pub notes: Vec<String>,
}

type Snapshots = BTreeMap<StepGranularity, Vec<Box<RawValue>>>;

/// The responses that an exported page embeds.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RecordedResponses {
    #[cfg_attr(test, ts(as = "crate::worker::CompileResponse"))]
    syntax: Box<RawValue>,
    #[cfg_attr(test, ts(as = "BTreeMap<OptLevel, crate::worker::CompileResponse>"))]
    code: BTreeMap<OptLevel, Box<RawValue>>,
    #[cfg_attr(test, ts(as = "crate::worker::RunResponse"))]
    run: Box<RawValue>,
    /// Every step from the first.
    #[serde(rename = "moments")]
    #[cfg_attr(test, ts(as = "BTreeMap<StepGranularity, Vec<crate::worker::StepSnapshot>>"))]
    snapshots: Snapshots,
}

/// The fields of a snapshot that say which steps are left out.
#[derive(Deserialize)]
struct StepCounts {
    last: u64,
    skipped: u64,
}

/// The field of a snapshot or of a run's response that says why the run was cut.
#[derive(Deserialize)]
struct Truncation {
    cut: Option<String>,
}

fn read_fields<T: DeserializeOwned>(response: &RawValue) -> T {
    serde_json::from_str(response.get()).expect("the response has these fields")
}

/// Returns a page for `document` that needs no server and no network. The program must have no compile errors.
pub fn export_page(document: &Document) -> Result<Export, Error> {
    let page = Page::load_bundled()?;
    let responses = super::create_runtime()?.block_on(record_responses(document))?;
    let compressed =
        compress_to_vec_zlib(to_json(&responses).as_bytes(), CompressionLevel::DefaultLevel as u8);
    let encoded = BASE64_STANDARD.encode(compressed);
    Ok(Export {
        html: page.render(None, false, Some(document), Some(&encoded)),
        notes: list_notes(&responses),
    })
}

fn list_notes(responses: &RecordedResponses) -> Vec<String> {
    let mut notes = Vec::from_iter(
        read_fields::<Truncation>(&responses.run).cut.map(|cause| format!("the run is cut: {cause}")),
    );
    for (granularity, snapshots) in &responses.snapshots {
        let (StepCounts { last, skipped }, Truncation { cut }) =
            (read_fields(&snapshots[0]), read_fields(&snapshots[0]));
        let unit = if *granularity == StepGranularity::Statement { "statement" } else { "instruction" };
        if skipped > 0 {
            let (shown_count, step_count) = (last - 1, last + skipped);
            notes.push(format!(
                "playback by {unit} is cut after step {shown_count} of {step_count}, and skips to the last"
            ));
        }
        notes
            .extend(cut.map(|cause| format!("playback by {unit} does not reach the program's end: {cause}")));
    }
    notes
}

/// Records the run, the playback and each level in its own worker, with at most one running worker per CPU.
async fn record_responses(
    Document { program, input, .. }: &Document,
) -> Result<RecordedResponses, WorkerError> {
    let permits = Arc::new(Semaphore::new(thread::available_parallelism().map_or(1, usize::from)));
    let spawn_request = |request| {
        spawn_with_permit(
            &permits,
            async move { Worker::spawn()?.send_request(&request).await.map(to_raw_json) },
        )
    };
    let spawn_compile = |level, phases: &[Phase]| {
        spawn_request(Request::Compile { program: program.clone(), level, phases: phases.to_vec() })
    };
    let config = RunConfig { program: program.clone(), input: input.clone(), max_steps: Some(MAX_STEPS) };
    let snapshots = spawn_with_permit(&permits, record_snapshots(config));
    let run = spawn_request(Request::Run { program: program.clone(), input: input.clone() });
    let levels = OptLevel::ALL.map(|level| (level, spawn_compile(level, &Phase::CODE)));

    let (syntax, mut code) = (spawn_compile(OptLevel::O0, &Phase::SYNTAX).await?, BTreeMap::new());
    for (level, response) in levels {
        code.insert(level, response.await?);
    }
    Ok(RecordedResponses { syntax, code, run: run.await?, snapshots: snapshots.await? })
}

/// Spawns `future` to run once a permit is available, even if the result is not yet awaited.
fn spawn_with_permit<T, Task>(
    permits: &Arc<Semaphore>,
    future: Task,
) -> impl Future<Output = T> + use<T, Task>
where
    T: Send + 'static,
    Task: Future<Output = T> + Send + 'static,
{
    let permits = permits.clone();
    let task = tokio::spawn(async move {
        let _permit = permits.acquire().await;
        future.await
    });
    async { task.await.expect("the task does not panic") }
}

async fn record_snapshots(mut run: RunConfig) -> Result<Snapshots, WorkerError> {
    let (mut worker, mut recorded) = (Worker::spawn()?, Snapshots::new());
    for granularity in [StepGranularity::Statement, StepGranularity::Instruction] {
        let (snapshots, mut byte_count) = (recorded.entry(granularity).or_default(), 0);
        loop {
            let step = snapshots.len() as u64 + 1;
            let request = Request::Snapshot { run: run.clone(), granularity, target: StepTarget::Step(step) };
            let response = to_raw_json(worker.send_request(&request).await?);
            let is_last = step == read_fields::<StepCounts>(&response).last;
            byte_count += response.get().len();
            snapshots.push(response);
            if is_last {
                break;
            }
            // Each snapshot contains the last step, so lowering `max_steps` invalidates those recorded so far.
            if byte_count > MAX_SNAPSHOT_BYTES && run.max_steps != Some(step) {
                (run.max_steps, *snapshots, byte_count) = (Some(step), Vec::new(), 0);
            }
        }
        run.max_steps = Some(MAX_STEPS);
    }
    Ok(recorded)
}

fn to_raw_json(response: String) -> Box<RawValue> {
    RawValue::from_string(response).expect("a worker's response is JSON")
}
