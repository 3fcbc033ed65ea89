// The site's Web Worker. It answers each request with the response, or with the cause of its failure.

import { type RequestHandler, createRequestHandler } from "./module";

export interface WorkerRequest {
  module: WebAssembly.Module;
  body: string;
}
export type WorkerReply = { response: string } | { failure: string };

let handler: RequestHandler | undefined;

async function computeReply({ module, body }: WorkerRequest): Promise<WorkerReply> {
  try {
    handler ??= await createRequestHandler(module, () => performance.now());
    return { response: handler(body) };
  } catch (cause) {
    return {
      failure:
        cause instanceof WebAssembly.RuntimeError
          ? "the compiler stopped; the program may need more memory than the browser allows"
          : `the program may be nested too deeply for the browser (${String(cause)})`,
    };
  }
}

addEventListener("message", ({ data }: MessageEvent<WorkerRequest>) => {
  void computeReply(data).then((reply) => postMessage(reply));
});
