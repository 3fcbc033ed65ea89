//! The structures that describe instances and strings, in debuggers with and without the scripts.

use crate::TestDirectory;

/// The levels at which inference finds classes.
const INFERRING_LEVELS: [&str; 2] = ["-Og", "-O"];

#[test]
fn plain_gdb_follows_pointers_to_instances_and_strings() {
    let transcript = r#"
        > set breakpoint pending on
        > break nodes.lox:12 if node->weight == 1.5
        > run
        > print *node
        $1 = {name = 0x…, weight = 1.5, next = 0x…, isHeavy = BROLGA_FALSE, tags = {bits = …}}
        > print *node->name
        $2 = {length = 8, is_rope = false, text = "8 bytes!"}
        > print node->next->name->text
        $3 = "second"
        > print *node->next->next->name
        $4 = {length = 80, is_rope = true, text = <not allocated>}
        > print node->next->next->next
        $5 = (brolga_ptr_Node) 0x0
        > ptype node
        type = struct Node {
        brolga_ptr_string name;
        brolga_dynamic weight;
        brolga_ptr_Node next;
        > interpreter-exec mi "-var-create node * node"
        > interpreter-exec mi "-var-list-children --all-values node"
        …exp="weight",numchild="0",value="1.5"…exp="next",numchild="5"…
        > interpreter-exec mi "-var-list-children --all-values node.next"
        …exp="weight",numchild="0",value="3"…value="BROLGA_TRUE"…
        > interpreter-exec mi "-var-list-children --all-values node.name"
        …exp="length",numchild="0",value="8"…exp="text",numchild="8"…"#;
    for level in INFERRING_LEVELS {
        let directory = TestDirectory::with_executable("nodes.lox", level);
        for target in ["program", &format!("--args brolga run -g {level} nodes.lox")] {
            directory.assert_gdb_transcript("gdb", target, transcript);
        }
    }
}

#[test]
fn plain_lldb_follows_pointers_to_instances() {
    let transcript = "
        > b nodes.lox:12
        > run
        > p *node
        weight = 1.5
        isHeavy = BROLGA_FALSE
        > frame variable node->next->weight
        (brolga_dynamic) node->next->weight = 3
        > p *node->next->name
        (string) $1 = (length = 6)
        > type lookup Node
        brolga_ptr_Node next;";
    for level in INFERRING_LEVELS {
        let directory = TestDirectory::with_executable("nodes.lox", level);
        for target in ["program", &format!("-- brolga run -g {level} nodes.lox")] {
            directory.assert_launched_lldb_transcript("lldb", target, transcript);
        }
    }
}

#[test]
fn the_scripts_show_pointers_as_values_of_the_language() {
    let directory = TestDirectory::with_executable("nodes.lox", "-Og");
    let transcript = r#"
        > break nodes.lox:12
        > run
        > print node.next.next.next == nil and node == head
        $1 = true
        > print *node
        $2 = {name = "8 bytes!", weight = 1.5, next = Node instance {name = "second", …}, isHeavy = false, tags = [1.5]}
        > print node->next->next->name
        $3 = "01234567890123456789…""#;
    directory.assert_gdb_transcript("brolga gdb", "program", transcript);
    let transcript = r#"
        > b nodes.lox:12
        > run
        > frame variable node
        (brolga_ptr_Node) node = Node instance {name = "8 bytes!", weight = 1.5, …
        > p head.next.name
        "second""#;
    directory.assert_lldb_transcript("program", transcript);
}
