//! Values that differ on every run, so that no constant passes a check.

/// From 100 to 999.
pub fn number() -> i64 {
    fastrand::i64(100..1000)
}

/// Six lower-case letters, which a person can read aloud and tell from another.
pub fn word() -> String {
    let letter = |from: &str| fastrand::choice(from.as_bytes()).map(|&byte| char::from(byte));
    (0..3).flat_map(|_| [letter("bdfgklmnprstvz"), letter("aeiou")]).flatten().collect()
}
