//! Identifies a character in an error message, even if it is invisible or looks like another.

/// Returns the glyph if the character has one, its code point, and its Unicode name if it has one:
/// `'@' (U+0040 COMMERCIAL AT)`, `U+00A0 (NO-BREAK SPACE)` or `U+001B`.
pub fn describe_character(character: char) -> String {
    let code_point = format!("U+{:04X}", u32::from(character));
    // `escape_debug` escapes control, format, space and combining characters, and also quotes and backslashes.
    let has_glyph = character.is_ascii_graphic() || character.escape_debug().len() == 1;
    match unicode_names2::name(character) {
        Some(name) if has_glyph => format!("'{character}' ({code_point} {name})"),
        Some(name) => format!("{code_point} ({name})"),
        None => code_point,
    }
}
