//! Each rule of the verifier, on a body that breaks only that rule.

use brolga_mir::text::parse_module;
use brolga_mir::{FuncId, verify_body};

const DECLARATIONS: &str = "module program
shape cell#1 cell \"\" [contents: number]
global count: int
function f -> number
";
const CALLEES: &str = "
function deleted -> number parameters [] eliminated
function square -> number parameters [number] declared
function uncalled -> never parameters [never] declared
";

/// Verifies the function whose lines are separated by slashes in `body`.
fn verify_text(body: &str) -> Result<(), String> {
    let (program, _) = parse_module(&[DECLARATIONS, &body.replace(" / ", "\n"), CALLEES].concat()).unwrap();
    let function = FuncId::from_u32(0);
    verify_body(&program, function, program.functions[function].body())
}

#[test]
fn rejects_wrong_types() {
    for (body, expected) in [
        ("block0(v0: int): / return v0", "the operand v0 of v1 has type int, expected number"),
        (
            "block0(v0: string): / v1: bool = compare_numbers less v0, v0 / runtime write v1 / unreachable",
            "the operand v0 of v1 has type string, expected number",
        ),
        ("block0(v0: number): / v1: number = number add v0 / return v1", "v1 has 1 operands, expected 2"),
        (
            "block0(v0: number): / store_global count v0 / return v0",
            "the operand v0 of v1 has type number, expected int",
        ),
        (
            "block0(v0: nil): / v1: number = call_direct square v0 / return v1",
            "the operand v0 of v1 has type nil, expected number",
        ),
        (
            "block0(v0: nil): / v1: number = load contents v0 of cell#1 / return v1",
            "the operand v0 of v1 has type nil, expected cell#1",
        ),
        (
            "block0(v0: cell#1): / store contents v0, v0 of cell#1 / unreachable",
            "the operand v0 of v1 has type cell#1, expected number",
        ),
        ("block0: / v0: number = const nil / return v0", "the result of v0 has type number, expected nil"),
        (
            "block0(v0: bool, v1: nil, v2: cell#1): / branch v0 then block1 else block2 / block1: / jump block3 v1 / block2: \
             / jump block3 v2 / block3(v6: cell#1): / v7: number = load contents v6 of cell#1 / return v7",
            "the operand v1 of v4 has type nil, expected cell#1",
        ),
    ] {
        assert_eq!(verify_text(body), Err(expected.to_owned()), "{body}");
    }
}

#[test]
fn accepts_wrong_types_after_a_check_that_always_fails() {
    let body =
        "block0(v0: nil): / check number v0 else \"\" / v2: number = call_direct square v0 / return v2";
    assert_eq!(verify_text(body), Ok(()));
}

#[test]
fn accepts_a_wrong_type_if_the_second_operand_shows_that_the_instruction_is_unreachable() {
    let body = "block0(v0: number, v1: string): / v2: bool = is string v1 not nil / branch v2 then block1 else block2 \
                / block1: / return v0 / block2: / v5: bool = compare_numbers less v0, v1 / runtime write v5 / return v0";
    assert_eq!(verify_text(body), Ok(()));
}

#[test]
fn accepts_a_call_that_inference_has_proved_unreachable() {
    assert_eq!(
        verify_text("block0(v0: number): / v1: never = call_direct uncalled v0 / unreachable"),
        Ok(())
    );
}

#[test]
fn rejects_malformed_and_non_canonical_bodies() {
    for (body, expected) in [
        ("block0(v0: number): / return v0 / return v0", "block0 does not end in its only terminator"),
        (
            "block0(v0: number): / return v0 / block1: / return v0",
            "block1 is unreachable, or precedes all its predecessors",
        ),
        ("block0: / jump block0", "block0 has an edge to block0, which is not a valid target"),
        (
            "block0(v0: number): / jump block1 / block1: / return v0",
            "block0 is the only predecessor of block1, so they must be one block",
        ),
        (
            "block0(v0: bool): / branch v0 then block1 else block1 / block1: / unreachable",
            "block0 branches to block1, which is a merge block",
        ),
        ("block0(v0: number): / v1: number = copy v0 / return v1", "v1 is a copy"),
        ("block0(v0: number): / v1: number = number abs v0 / return v0", "v1 is dead"),
        (
            "block0(v1: number): / v0: number = number abs v1 / return v0",
            "v1 is not numbered in definition order",
        ),
        ("block0: / v0: number = call_direct deleted / return v0", "v0 calls deleted, which was eliminated"),
        (
            "block0(v0: bool): / branch v0 then block1 else block2 / block1: / v2: number = const 1.0 / return v2 / block2: / return v2",
            "v4 uses v2, which is not defined there",
        ),
        (
            "block0(v0: bool): / branch v0 then block1 else block2 / block1: / jump block3 / block2: / jump block4 \
             / block3: / jump block4 / block4: / jump block3",
            "block4 jumps into the middle of a loop",
        ),
    ] {
        assert_eq!(verify_text(body), Err(expected.to_owned()), "{body}");
    }
}
