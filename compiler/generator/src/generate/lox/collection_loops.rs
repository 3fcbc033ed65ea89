//! Well-typed loops over local collections, in which the optimiser can remove checks and keep numbers in ints.

use super::{Generator, MemberType, ValueType};
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

/// In these patterns, `#` stands for a suffix that makes the names of each loop unique.
#[rustfmt::skip]
const DECLARATIONS: [&[&str]; 5] = [
    &["var list# = List(6, 0);", "var list# = [3, 1, 4, 1, 5];", "var list# = [0.5, @N, 2];"],
    &["var grid# = [[1, 2, 3], [4, 5, 6]];", "var grid# = List(2, List(3, 0.5));"],
    &["var map# = {};", "var map# = {0: 1, \"k1\": 2, true: 3};"],
    &["var text# = \"abcdefg\";", "var text# = \"añ鶴🐦b\";", "var text# = \"é\" + @S;"],
    &["var total# = 0;", "var total# = 2147483640;", "var total# = @N;"],
];
#[rustfmt::skip]
const HEADERS: &[&str] = &[
    "for (var i# = 0; i# < 12; i# += 1) {", "for (var i# = 0; i# < 40; i# += 1) {", "for (var i# = 9; i# >= 0; i# -= 1) {",
    "for (var i# = 0; i# < len(list#) and i# < 20; i# += 1) {", "for (var i# = -3; i# < 4; i# += 1) {",
    "for (var i# in [0, 1, 2, 3, 5, 8]) {",
];
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "total# += list#[i#];", "total# += list#[i# % len(list#)];", "list#[i# % len(list#)] @= i# + 1;",
    "list#[math.floor(i# / 16)] = total#;", "list#[bit.band(i#, 1)] = list#[0] + @N;", "list#.append(i# * 7 % 5);",
    "list#.append(total#);", "if (len(list#) > 3) total# -= list#.pop();", "list#.insert(1, list#.removeAt(0));",
    "list#.reverse();", "if (i# == 3) list#.sort();", "if (i# == 2) list#.sort(@C);", "list# = list#.slice(0, 5);",
    "if (i# == 1) list# = list#.map(fun (x) { total# += x; return x + i#; });",
    "if (i# == 2) print list#.filter(fun (x) { if (len(list#) > 3) list#.pop(); return x > 1; });",
    "grid#[i# % 2][i# % 3] += grid#[0][1];", "grid#[1] = list#;", "for (var x in grid#[0]) total# += x;",
    "map#[i#] = total#;", "map#[i# % 4] = (map#[i# % 4] or 0) + 1;", "map#[`k${i# % 11}`] = i#;", "map#[i# / 2] = i#;",
    "map#[text#[i# % len(text#)]] = i#;", "map#[grid#[i# % 2]] = i#;", "map#[[i#]] = i#;", "map#[i# > 2] = i#;",
    "map#[-i#] = i#;", "map#.remove(i# - 2);", "map#.remove(`k${i# % 5}`);", "map#[i# % 3] = map#.remove(i# % 3) or 0;",
    "if (map#.has(i# - 1)) map#[i# - 1] += 1;", "if (i# == 5) for (var key in map#) map#[key] *= 2;",
    "if (i# == 7) for (var key in map#.keys()) map#.remove(key);", "total# += len(map#);",
    "total# += ord(text#[i# % len(text#)]);", "text# += text#[0];", "if (text#[0] @< text#.slice(i#, 9)) total# += 1;",
    "total# = (total# * 31 + i#) % 1009;", "total# = (total# * 48271) % 2147483647;", "total# += i# % 3 - -i# % 2;",
    "total# = bit.bxor(bit.lshift(total#, 5), i#);", "total# = bit.rshift(total# - 9, i#);",
    "total# = math.max(total#, i# * i#);", "total# += i# < 4 ? 1 : 0.5;", "if (i# % 3 == 1) continue;",
    "if (total# > 100) break;", "print total#;",
];

impl Generator<'_> {
    /// Returns a block that declares collections, updates them in a loop, and prints them.
    pub(super) fn generate_collection_loop(&mut self) -> Node {
        let suffix = self.create_name("");
        let expand = |generator: &mut Self, patterns: &[&str]| {
            generator
                .expand_any_pattern(patterns, ValueType::List(MemberType::Number), 0)
                .replace('#', &suffix)
        };
        let mut block: ProgramTree =
            DECLARATIONS.iter().map(|patterns| Node::new(expand(self, patterns))).collect();
        let header = expand(self, HEADERS);
        let body = self.with_scope(|generator| {
            let count = generator.random.usize(2..7);
            let mut body: ProgramTree =
                (0..count).map(|_| Node::new(expand(generator, STATEMENTS))).collect();
            if generator.random.flip_percent(25) {
                // Arbitrary code may alias the list, or change the types of its elements.
                generator.declare_variable(
                    &format!("list{suffix}"),
                    ValueType::List(MemberType::Number),
                    true,
                );
                generator.declare_variable(&format!("i{suffix}"), ValueType::Number, false);
                body.nodes.extend(generator.generate_loop_body(1..3).nodes);
            }
            body
        });
        block.push(Node::with_body(header, body).close_with("}"));
        block.nodes.extend(
            ["list", "grid", "map", "text", "total"].map(|name| Node::new(format!("print {name}{suffix};"))),
        );
        Node::with_body("{", block).close_with("}")
    }
}
