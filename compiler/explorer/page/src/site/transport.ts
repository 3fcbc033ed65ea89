// Sends the site's requests to Web Workers, so that no program can freeze the page.

import type { Transport } from "../compiler";
import type { WorkerReply, WorkerRequest } from "./worker";

/** The names of the files beside the site's page. */
export interface SiteFiles {
  module: string;
  worker: string;
}

const RESPONSE_TIMEOUT_MS = 30_000;
/** A cancelled request may run this long. Waiting for it costs less than starting another worker. */
const CANCELLATION_TIMEOUT_MS = 200;

/** Handles one request at a time. It replaces its worker after a failure, a timeout or a late cancellation. */
class WorkerClient {
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly url: string,
    private readonly module: Promise<WebAssembly.Module>,
  ) {}

  sendRequest(body: string, signal: AbortSignal): Promise<string> {
    const response = this.queue.then(async () => this.exchange({ module: await this.module, body }, signal));
    this.queue = response.catch(() => undefined);
    return response;
  }

  private async exchange(request: WorkerRequest, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const worker = (this.worker ??= new Worker(this.url));
    const listeners = new AbortController();
    const reply = await new Promise<WorkerReply>((resolve) => {
      const failAfter = (delay: number, failure: string): void => {
        const timer = setTimeout(() => resolve({ failure }), delay);
        listeners.signal.addEventListener("abort", () => clearTimeout(timer));
      };
      failAfter(RESPONSE_TIMEOUT_MS, `the request timed out after ${RESPONSE_TIMEOUT_MS / 1000} seconds`);
      const cancel = (): void => failAfter(CANCELLATION_TIMEOUT_MS, "the request was cancelled");
      signal.addEventListener("abort", cancel, { signal: listeners.signal });
      worker.onmessage = ({ data }: MessageEvent<WorkerReply>) => resolve(data);
      worker.onerror = () =>
        resolve({ failure: `cannot start the compiler from ${this.url}; reload the page` });
      worker.postMessage(request);
    });
    listeners.abort();
    if ("response" in reply) return reply.response;
    worker.terminate();
    this.worker = undefined;
    throw new Error(reply.failure);
  }
}

async function loadModule(url: string): Promise<WebAssembly.Module> {
  const response = await fetch(url).catch(() => null);
  if (!response?.ok) throw new Error(`cannot download the compiler from ${url}; the site needs a web server`);
  // Unlike streaming compilation, this does not depend on the server's content type.
  return WebAssembly.compile(await response.arrayBuffer());
}

export function createSiteTransport(files: SiteFiles): Transport {
  const module = loadModule(files.module);
  // Each kind of request has its own worker, so that the panes update during a long run.
  const clients = new Map<string, WorkerClient>();
  return async (kind, body, signal) => {
    const client = clients.get(kind) ?? new WorkerClient(files.worker, module);
    clients.set(kind, client);
    const response = JSON.parse(await client.sendRequest(body, signal)) as { refusal?: string };
    if (response.refusal !== undefined) throw new Error(response.refusal);
    return response;
  };
}
