//! The bundled page, and the initial state that is embedded in it.

use brolga_driver::{Language, Standard};
use serde::Serialize;

use crate::protocol::{LanguageOption, Program, list_languages, to_json};
use crate::{Error, limits};

const PAGE: &str = include_str!(concat!(env!("OUT_DIR"), "/page.html"));
const PLACEHOLDER: &str = "{{opening}}";

/// The program that the page opens with.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Document {
    name: String,
    pub(crate) program: Program,
    /// Its standard input.
    pub(crate) input: String,
}

impl Document {
    pub fn new(name: &str, language: &Language, text: String, input: String) -> Result<Document, Error> {
        if text.len().max(input.len()) > limits::MAX_SOURCE_BYTES {
            return Err(Error::TooLarge);
        }
        Ok(Document {
            name: name.to_owned(),
            program: Program {
                language: language.name.to_owned(),
                text,
                is_book_standard: language.standard == Standard::Book,
            },
            input,
        })
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct InitialState<'a> {
    languages: Vec<LanguageOption>,
    /// The value of `--lang`.
    language: Option<&'a str>,
    /// True if a restarted server will have the same port, and so the same `localStorage`.
    is_port_stable: bool,
    document: Option<&'a Document>,
    /// In an exported page, its `RecordedResponses` as JSON, in zlib and then Base64.
    #[serde(rename = "answers")]
    responses: Option<&'a str>,
}

pub struct Page(&'static str);

impl Page {
    pub fn load_bundled() -> Result<Page, Error> {
        option_env!("BROLGA_PAGE_FAILURE").map_or(Ok(Page(PAGE)), |cause| Err(Error::NoPage(cause)))
    }

    /// Returns the page's HTML. Without a `document`, the page opens a draft or an example, in `language` if given.
    /// With `responses`, it needs no server. `is_port_stable` is true if a restarted server will have the same origin.
    pub fn render(
        &self,
        language: Option<&str>,
        is_port_stable: bool,
        document: Option<&Document>,
        responses: Option<&str>,
    ) -> String {
        let languages = list_languages();
        // Only `<` can end a script element or start a comment in one, and JSON has it only inside strings.
        let state_json = to_json(&InitialState { languages, language, is_port_stable, document, responses })
            .replace('<', "\\u003c");
        self.0.replacen(PLACEHOLDER, &state_json, 1)
    }
}
