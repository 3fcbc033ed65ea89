//! Tests of the optimiser's parts, on MIR text.

mod filetests;
mod parser;
mod verifier;
