//! Encodings, line endings and file names do not affect results, in any language.

use crate::{TestDirectory, create_output};

struct Sample {
    extension: &'static str,
    /// The first line is blank, so that a `#!` line can replace it.
    program: &'static str,
    output: &'static str,
    /// The original text, a replacement that causes an error, and the error's `LINE:COLUMN`.
    error_edit: (&'static str, &'static str, &'static str),
}

const SAMPLES: [Sample; 4] = [
    Sample {
        extension: "lox",
        program: "\n// café\nprint \"é\n\"; print 42;\n",
        output: "é\n\n42\n",
        error_edit: ("42", "@", "4:10"),
    },
    Sample {
        extension: "fun",
        program: "\n# café\nproc main() [\n print([\"é\", 42][1])\n print(\"é\")\n]\n",
        output: "42\né\n",
        error_edit: ("42", "@", "4:14"),
    },
    Sample {
        extension: "k",
        program: "\n# café\nextern putchard(x);\n putchard(42);\n",
        output: "*",
        error_edit: ("42", ",", "4:11"),
    },
    Sample {
        extension: "wz",
        program: "\nprogram p:\nbegin output(\"é\");\n {café} output(42)\nend p.\n",
        output: "é\n42\n",
        error_edit: ("42", "@", "4:16"),
    },
];

/// Returns a file name and contents for each encoding variant of `text`.
fn generate_encodings(extension: &str, text: &str) -> [(String, Vec<u8>); 11] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(order).collect();
    let name = |stem| format!("{stem}.{extension}");
    [
        (name("clean"), text.into()),
        (name("crlf"), text.replace('\n', "\r\n").into()),
        (name("mark"), format!("\u{feff}{text}").into()),
        (name("little"), utf16(u16::to_le_bytes)),
        (name("big"), utf16(u16::to_be_bytes)),
        (name("tabs"), text.replace(' ', "\t").into()),
        (name("unended"), text.trim_end().into()),
        (name("script"), format!("#!/usr/bin/env brolga{text}").into()),
        (name("windows-script"), windows.replacen('\r', "#!/usr/bin/env brolga\r", 1).into()),
        (name("été-鶴"), text.into()),
        (name("upper").to_uppercase(), text.into()),
    ]
}

#[test]
fn the_output_is_the_same() {
    for Sample { extension, program, output, .. } in SAMPLES {
        for (name, bytes) in generate_encodings(extension, program) {
            let directory = TestDirectory::new().with_file(&name, bytes);
            assert_eq!(directory.run(&format!("brolga {name}")), create_output(0, output, ""), "{name}");
            if !name.is_ascii() {
                assert_eq!(
                    directory.run(&format!("brolga build {name}")),
                    create_output(0, "", ""),
                    "{name}"
                );
                assert_eq!(directory.run("été-鶴"), create_output(0, output, ""), "{name}");
            }
        }
    }
}

#[test]
fn an_error_has_the_same_line_and_column() {
    for Sample { extension, program, error_edit: (original, replacement, location), .. } in SAMPLES {
        for (name, bytes) in generate_encodings(extension, &program.replace(original, replacement)) {
            let (status, _, errors) =
                TestDirectory::new().with_file(&name, bytes).run(&format!("brolga check {name}"));
            assert!(status == 65 && errors.starts_with(&format!("{name}:{location}: error: ")), "{errors}");
        }
    }
}

#[test]
fn a_run_time_error_has_the_same_line() {
    for (name, bytes) in generate_encodings("lox", "\nprint \"é\n\";\nnil();\n") {
        let expected =
            create_output(70, "é\n\n", "Can only call functions and classes.\n[line 4] in script\n");
        assert_eq!(
            TestDirectory::new().with_file(&name, bytes).run(&format!("brolga {name}")),
            expected,
            "{name}"
        );
    }
}

#[test]
fn the_caret_is_aligned_after_tabs_and_wide_characters() {
    let (_, _, errors) =
        TestDirectory::new().run_with_input("\tprint\t\"鶴\" + ;", "brolga --error-format human -");
    assert!(errors.contains("1 |     print    \"鶴\" + ;\n  |                     ^\n"), "{errors}");
}

#[test]
fn a_binary_file_is_rejected() {
    let utf32: Vec<u8> = "\u{feff}print 1;".chars().flat_map(|c| u32::from(c).to_le_bytes()).collect();
    for bytes in [&b"\x7fELF\x02\x01\x01\0\0\0\xb0\xff"[..], &[0; 512], &utf32] {
        for Sample { extension, .. } in SAMPLES {
            let name = format!("a.{extension}");
            let errors = format!("error: cannot read {name}: it is not text in UTF-8 or UTF-16\n");
            assert_eq!(
                TestDirectory::new().with_file(&name, bytes).run(&format!("brolga {name}")),
                create_output(65, "", &errors)
            );
        }
    }
}
