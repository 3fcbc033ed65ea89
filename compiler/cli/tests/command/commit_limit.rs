//! How much writable memory a program maps, and what happens when the kernel refuses more.
//!
//! Strict overcommit charges private writable mappings. `VmData` is their size, and `RLIMIT_DATA` limits it.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::{MAX_ADDRESS_SPACE_BYTES, TestDirectory, run_to_completion, with_resource_limits};

/// Runs `line`, whose program must print 1 and then read standard input, until it has printed.
fn start_program(directory: &TestDirectory, line: &str) -> Child {
    let mut command = directory.create_command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut first_line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
    assert_eq!(first_line, "1\n");
    child
}

fn read_writable_bytes(child: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let field = status.lines().find_map(|line| line.strip_prefix("VmData:")).unwrap();
    field.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
}

#[test]
fn a_small_program_maps_little_writable_memory() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1; getc();");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    // The compiler's own stack is 512 MiB in a debug build.
    for (line, max_mebibytes) in [("a", 128), ("brolga a.lox", 768)] {
        let mut child = start_program(&directory, line);
        let mebibytes = read_writable_bytes(&child) >> 20;
        assert!(child.wait().unwrap().success());
        assert!(mebibytes < max_mebibytes, "{line}: {mebibytes} MiB");
    }
}

#[test]
fn refused_heap_growth_is_out_of_memory() {
    let program = "class Node { init(next) { this.next = next; } } print 1; getc();
        var list; for (var i = 0; i < 10000000; i = i + 1) list = Node(list); print list.next;";
    let directory = TestDirectory::new().with_file("a.lox", program);
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    for headroom in (1..100).step_by(7).map(|mebibytes| mebibytes << 20) {
        let mut child = start_program(&directory, "a");
        let limit = Some(read_writable_bytes(&child) + headroom);
        prlimit(Some(Pid::from_child(&child)), Resource::Data, Rlimit { current: limit, maximum: limit })
            .unwrap();
        let (status, mut errors) = (child.wait().unwrap(), String::new());
        child.stderr.unwrap().read_to_string(&mut errors).unwrap();
        assert_eq!((status.code(), errors.lines().next()), (Some(70), Some("Out of memory.")), "{headroom}");
    }
}

#[test]
fn an_executable_without_memory_to_start_exits_with_74() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1;");
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    assert_eq!(
        run_to_completion(with_resource_limits(directory.create_command("a"), MAX_ADDRESS_SPACE_BYTES)).0,
        0
    );
    let limits = (1..=64).rev().map(|count| count * (256 << 10));
    let mut results =
        limits.map(|limit| run_to_completion(with_resource_limits(directory.create_command("a"), limit)));
    let (status, _, errors) = results.find(|(_, _, errors)| errors.starts_with("Cannot start")).unwrap();
    assert!(status == 74 && errors.contains("Cannot allocate memory"), "{status}, {errors}");
}
