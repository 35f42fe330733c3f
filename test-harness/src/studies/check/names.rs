//! The grammar of structured names.

/// Whether a name is an identifier such as `a.'b c'[1,2]`, or a derivative such as `der(a,2)`.
pub fn is_structured(name: &str) -> bool {
    let Some(inside) = name.strip_prefix("der(").and_then(|it| it.strip_suffix(')')) else {
        return after_identifier(name) == Some("");
    };
    after_identifier(inside)
        .is_some_and(|rest| rest.is_empty() || rest.strip_prefix(',').is_some_and(is_number))
}

fn after_identifier(mut text: &str) -> Option<&str> {
    loop {
        text = after_word(text)?;
        if let Some(inside) = text.strip_prefix('[') {
            let (indices, rest) = inside.split_once(']')?;
            text = indices.split(',').all(is_number).then_some(rest)?;
        }
        let Some(next) = text.strip_prefix('.') else { return Some(text) };
        text = next;
    }
}

fn after_word(text: &str) -> Option<&str> {
    let Some(inside) = text.strip_prefix('\'') else {
        let rest = text.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || it == '_');
        return text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_').then_some(rest);
    };
    let mut characters = inside.char_indices();
    loop {
        match characters.next()? {
            (at, '\'') => return (at > 0).then(|| &inside[at + 1..]),
            (_, '\\') => _ = characters.next()?,
            _ => {}
        }
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[test]
fn the_standards_examples_are_structured_and_their_mistakes_are_not() {
    let good = ["v_min", "robot.axis.'motor #234'", "der(pipe[3,4].T[14],2)", r"'a\'b'.c"];
    assert!(good.into_iter().all(is_structured));
    assert!(
        !["", "1a", "a b", "a.", "a[]", "a[1", "a[1, 2]", "''", "der(der(x))"]
            .into_iter()
            .any(is_structured)
    );
}
