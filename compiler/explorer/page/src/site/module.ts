// Calls the compiler's WebAssembly module, whose side of this is `compiler/explorer/src/wasm.rs`.

interface Exports {
  memory: WebAssembly.Memory;
  allocate_request(length: number): number;
  handle_request(): number;
  get_response_length(): number;
}

/** Takes a request, and returns the response. Both are JSON. After an exception, it must not be called again. */
export type RequestHandler = (request: string) => string;

export async function createRequestHandler(
  module: WebAssembly.Module,
  readMilliseconds: () => number,
): Promise<RequestHandler> {
  const instance = await WebAssembly.instantiate(module, {
    host: { read_milliseconds: readMilliseconds },
  });
  const exports = instance.exports as unknown as Exports;
  // JavaScript receives a 32-bit address as a signed number.
  const viewMemory = (address: number, length: number): Uint8Array =>
    new Uint8Array(exports.memory.buffer, address >>> 0, length);
  return (request) => {
    const bytes = new TextEncoder().encode(request);
    viewMemory(exports.allocate_request(bytes.length), bytes.length).set(bytes);
    return new TextDecoder().decode(viewMemory(exports.handle_request(), exports.get_response_length()));
  };
}
