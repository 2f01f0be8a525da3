//! The work around pest: what is done to a text before parsing, and what is said when parsing fails.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::{MAX_NESTING, Parsed, Reader, Rule, too_nested};
use crate::base::diagnostic::{Diagnostic, shorten};

/// Spellings from other languages and word processors, and ours.
const HABITS: &[(&str, &str)] = &[
    ("&&", "write `and`"),
    ("||", "write `or`"),
    ("===", "write `==`"),
    ("<>", "write `!=`"),
    ("..=", "write `..`, which includes its end; `..<` leaves it out"),
    ("//", "write `/`, which rounds down; a comment starts with `#`"),
    ("elif", "write `else if`"),
    ("loop", "write `while true { ... }`, and leave it with `break`"),
    ("return", "write the value alone, as the last line; `require` gives up a move"),
    ("var", "write `let`"),
    ("++=", "write `a = a ++ b`"),
    ("<<=", "write `a = a << b`"),
    (">>=", "write `a = a >> b`"),
    ("**=", "write `a = a ** b`"),
    ("!", "write `not`"),
    ("~", "write `-1 - x` to flip every bit, or `not` for a bool"),
    ("?", "write `a if condition else b`"),
    (":", "write a slice as `a[1..<3]`, a block as `{ ... }` and a padding as `{x:4}` or `{x:04}`"),
    ("“", "write straight quotes: \" or '"),
    ("”", "write straight quotes: \" or '"),
    ("‘", "write straight quotes: \" or '"),
    ("’", "write straight quotes: \" or '"),
    ("−", "write the plain minus sign, `-`"),
    ("–", "write the plain minus sign, `-`"),
    ("…", "write two dots, `..`"),
    ("≤", "write `<=`"),
    ("≥", "write `>=`"),
    ("≠", "write `!=`"),
    ("×", "write `*`"),
];

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Code,
    Comment,
    /// Inside a literal that `quote` opened at the offset `from`.
    Literal {
        quote: char,
        from: usize,
        escaped: bool,
    },
}

/// Each character with its offset and the context that it leaves the text in.
fn classify(text: &str) -> impl Iterator<Item = (usize, char, Context)> {
    text.char_indices().scan(Context::Code, |context, (at, c)| {
        *context = match (*context, c) {
            (Context::Code, '#') => Context::Comment,
            (Context::Code, '"' | '\'') => Context::Literal { quote: c, from: at, escaped: false },
            (Context::Comment, '\n') => Context::Code,
            (Context::Literal { quote, escaped: false, .. }, _) if c == quote => Context::Code,
            (Context::Literal { quote, from, escaped }, _) => {
                Context::Literal { quote, from, escaped: c == '\\' && !escaped }
            }
            (same, _) => same,
        };
        Some((at, c, *context))
    })
}

/// Checks that brackets match and are not too deep for a recursive parser. Returns the text with its
/// comments, and the line ends inside `( )` and `[ ]`, turned into as many spaces.
pub fn prepare(reader: Reader, text: &str) -> Parsed<String> {
    let error = |at: usize, message: String| Diagnostic::at(reader.span(at..at + 1), message);
    let mut code = String::with_capacity(text.len());
    let mut open: Vec<(usize, char)> = Vec::new();
    let mut last = Context::Code;
    for (at, c, context) in classify(text) {
        last = context;
        match (context, c) {
            (Context::Code, '(' | '[' | '{') if open.len() == MAX_NESTING => {
                return Err(too_nested(reader.span(at..at + 1)));
            }
            (Context::Code, '(' | '[' | '{') => open.push((at, c)),
            (Context::Code, ')' | ']' | '}') => match open.pop() {
                Some((_, opener)) if closer(opener) == c => {}
                Some((_, opener)) => {
                    return Err(error(at, format!("expected `{}`, found `{c}`", closer(opener))));
                }
                None => return Err(error(at, format!("this `{c}` closes nothing"))),
            },
            _ => {}
        }
        let continues = context == Context::Code && c == '\n' && open.last().is_some_and(|o| o.1 != '{');
        if context == Context::Comment || continues {
            code.extend(std::iter::repeat_n(' ', c.len_utf8()));
        } else {
            code.push(c);
        }
    }
    match (last, open.last()) {
        (Context::Literal { quote, from, .. }, _) => {
            Err(error(from, "this text is never closed".into()).help(format!("end it with {quote}")))
        }
        (_, Some(&(at, c))) => {
            Err(error(at, format!("this `{c}` is never closed")).help(format!("add a `{}`", closer(c))))
        }
        _ => Ok(code),
    }
}

fn closer(opener: char) -> char {
    match opener {
        '(' => ')',
        '[' => ']',
        _ => '}',
    }
}

pub fn offset(error: &Error<Rule>) -> usize {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    at
}

/// The message for `code`, which did not parse as `rule`.
pub fn explain(reader: Reader, rule: Rule, code: &str, error: &Error<Rule>) -> Diagnostic {
    let at = offset(error);
    // `var` and its like are ordinary names until the text stops making sense just after them.
    let is_cause = |&(from, habit, _): &(usize, &str, &str)| {
        !habit.starts_with(char::is_alphabetic)
            || from <= at && code[from..at].split_whitespace().nth(1).is_none()
    };
    if let Some((at, habit, help)) = habits(code).find(is_cause).filter(|_| rule != Rule::signature) {
        let message = format!("`{}` is not part of the language", shorten(habit, 40));
        return Diagnostic::at(reader.span(at..at + habit.len()), message).help(help);
    }
    let found = token(&code[at..]);
    let expected = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => &positives[..],
        ErrorVariant::CustomError { .. } => &[],
    };
    let expects = |rules: &[Rule]| rules.iter().any(|rule| expected.contains(rule));
    let help = match found {
        _ if rule == Rule::signature => {
            "a name is letters, digits and `_`; it starts with no digit and is not a reserved word"
        }
        _ if rule == Rule::type_text => {
            "types look like `0..9`, `bool`, `[n][m] distinct 1..9`, `[..n] 0..9` or `one of words`"
        }
        _ if expects(&[Rule::reason]) => "give the reason in quotes: `require n > 0 else 'There are {n}.'`",
        "for" if rule == Rule::loop_head => "write `i in A, j in B`, without the word `for`",
        _ if rule == Rule::loop_head && expects(&[Rule::else_word]) => "put the condition in `when`",
        "" | "\n" | ";" | "}" if code[..at].trim_end().ends_with("++") => {
            "`++` joins arrays; write `n += 1` to count"
        }
        "" | "\n" | ";" | "}" if code[..at].trim_end().ends_with("--") => "write `n -= 1` to count down",
        "+" if code[at..].starts_with("++") => "`++` joins arrays; write `n += 1` to count",
        "," if expects(&[Rule::in_word]) => "take an array apart with brackets: `[a, b] in pairs`",
        _ if expects(&[Rule::in_word, Rule::binder]) => {
            "a loop is written `name in values`, such as `i in 0..<n` or `[a, b] in pairs`"
        }
        "result" => "`result` is reserved for templates, which write `result.length` and the like",
        "=" => "`==` compares; `=` assigns, and only as a statement of its own",
        "." => "there are no methods or fields: write `len(a)`, not `a.len()`",
        "," if expects(&[Rule::square]) => "write `a[r][c]`, or `[x for i in A for j in B]`",
        "," if expects(&[Rule::round]) => "a pair is an array: write `[0, 1]`, not `(0, 1)`",
        _ if expects(&[Rule::else_word]) => "a choice is written `a if condition else b`",
        _ if expects(&[Rule::assign]) && !expects(&[Rule::add]) => {
            "write `let name = value`, or `let [a, b] = [1, 2]`"
        }
        _ if expects(&[Rule::block]) => "a block in `{ }` belongs here",
        _ if expects(&[Rule::add]) => {
            "an operator belongs here, or a `;` or line end before the next statement"
        }
        _ if expects(&[Rule::unpack]) => "a name that is not a reserved word belongs here",
        _ => "a value belongs here",
    };
    let message = match found {
        "" | "\n" => "this ends too soon".to_owned(),
        _ => format!("unexpected `{}`", shorten(found, 40)),
    };
    Diagnostic::at(reader.span(at..at + found.len()), message).help(help)
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The word, or else the single character, that `text` starts with.
fn token(text: &str) -> &str {
    let word = text.find(|c| !is_letter(c)).unwrap_or(text.len());
    &text[..text.ceil_char_boundary(word.max(1))]
}

/// Each foreign spelling, with its offset and the advice for it.
fn habits(code: &str) -> impl Iterator<Item = (usize, &str, &'static str)> {
    let starts_token = |at: usize, c: char| !is_letter(c) || !code[..at].ends_with(is_letter);
    let starts =
        classify(code).filter(move |&(at, c, context)| context == Context::Code && starts_token(at, c));
    starts.filter_map(|(at, c, _)| {
        let (rest, first) = (&code[at..], token(&code[at..]));
        if c.is_ascii_digit() {
            let fraction = rest[first.len()..].strip_prefix('.').map_or("", token);
            if fraction.starts_with(|c: char| c.is_ascii_digit()) {
                let number = &rest[..first.len() + 1 + fraction.len()];
                return Some((
                    at,
                    number,
                    "numbers are whole: count in smaller units, or write `3 / 2`, which rounds down",
                ));
            }
            let is_number = match first.strip_prefix("0x").or(first.strip_prefix("0X")) {
                Some(digits) => !digits.is_empty() && digits.chars().all(|c| c.is_ascii_hexdigit()),
                None => first.chars().all(|c| c.is_ascii_digit()),
            };
            let help = "write a number in plain decimal digits or as `0xff`, and a product with `*`";
            return (!is_number).then_some((at, first, help));
        }
        let matches = |habit: &str| if is_letter(c) { first == habit } else { rest.starts_with(habit) };
        let &(habit, help) = HABITS.iter().find(|(habit, _)| matches(habit) && !rest.starts_with("!="))?;
        Some((at, habit, help))
    })
}
