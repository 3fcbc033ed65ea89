//! The exports of the WebAssembly module, which `page/src/site/module.ts` calls.
//!
//! The caller writes a request at the address from `allocate_request`. `handle_request` replaces it with the response.

use std::cell::RefCell;
use std::time::Duration;

use crate::worker::RequestHandler;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn read_milliseconds() -> f64;
}

thread_local! {
    static HANDLER: RefCell<RequestHandler> =
        const { RefCell::new(RequestHandler::new(|| Duration::from_secs_f64(read_milliseconds() / 1000.0))) };
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn allocate_request(length: usize) -> *mut u8 {
    MESSAGE.set(vec![0; length]);
    MESSAGE.with_borrow_mut(Vec::as_mut_ptr)
}

/// Returns the address of the response.
#[unsafe(no_mangle)]
extern "C" fn handle_request() -> *const u8 {
    let response = HANDLER.with_borrow_mut(|handler| handler.handle_request(&MESSAGE.take()));
    MESSAGE.set(response.into_bytes());
    MESSAGE.with_borrow(Vec::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn get_response_length() -> usize {
    MESSAGE.with_borrow(Vec::len)
}
