//! Quotes a string for display.

/// Returns `bytes` as a JSON string without control characters, followed by `...` if it was truncated to `max_bytes`.
pub fn quote_string(bytes: impl Iterator<Item = u8>, max_bytes: usize) -> String {
    let bytes: Vec<u8> = bytes.take(max_bytes.saturating_add(char::MAX.len_utf8())).collect();
    let text = String::from_utf8_lossy(&bytes);
    let prefix = &text[..text.floor_char_boundary(max_bytes)];
    let mut quoted = String::new();
    // JSON leaves DEL and the C1 controls unescaped, and a terminal would interpret them.
    for character in serde_json::Value::from(prefix).to_string().chars() {
        if character.is_control() {
            quoted += &format!("\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted + if prefix.len() < text.len() { "..." } else { "" }
}
