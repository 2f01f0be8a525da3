//! Tells the header and the comments of a table from its data. A line that could be either is refused.

use super::comments::comment_at;
use super::scanner::Scanner;
use super::table::Splitter;
use super::values::Wanted;
use crate::base::diagnostic::Diagnostic;
use crate::lang::typing::rules::Cell;

/// What people write in place of a number. A row that has one of these is data with a fault, and no header.
const NUMBER_WORDS: &str = "na n/a nan null none nil inf infinity unknown tbd \
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred";

// The usual names of columns: for where something begins, for where it ends, for an amount, and for other words.
const SOURCE_NAMES: &str = "from source src origin start";
const TARGET_NAMES: &str = "to target dst dest destination end";
const AMOUNT_NAMES: &str = "weight cost length distance dist miles km minutes price";
const OTHER_NAMES: &str = "parent child before after first second left right \
    name id key value label type node vertex city word person item edge";

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The runs of letters in a text, so that `from_node` and `Source1` each have a usual name.
fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1)
}

fn has_only_usual_names(line: &str) -> bool {
    let is_usual = |word| {
        [SOURCE_NAMES, TARGET_NAMES, AMOUNT_NAMES, OTHER_NAMES].iter().any(|list| is_listed(word, list))
    };
    words_in(line).next().is_some() && words_in(line).all(is_usual)
}

/// Whether a word is a number that is spelt out, or mistyped as in `l0`.
fn stands_for_number(word: &str) -> bool {
    let is_mistyped = word.contains(|c: char| c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_digit() || "lIoO".contains(c));
    is_mistyped || is_listed(word, NUMBER_WORDS)
}

fn fields_in(line: &str, wanted: Wanted, splitter: &mut Splitter) -> Vec<String> {
    splitter
        .fields(line, wanted.cells.len())
        .unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

impl Scanner<'_> {
    /// Refuses this line, which can be read as a row of data, if it may well be a comment or a header.
    pub fn require_data(
        &self,
        wanted: Wanted,
        is_first: bool,
        splitter: &mut Splitter,
    ) -> Result<(), Diagnostic> {
        let (doubt, help) = if self.may_be_comment(wanted) {
            ("a comment", "delete a comment; if this is data, put its first value in double quotes")
        } else if is_first && self.may_be_header(wanted, splitter) {
            ("a header", "delete a header; if this is data, put it below another row")
        } else {
            return Ok(());
        };
        Err(self.error(self.line_range(), format!("this line may be {doubt}, or it may be data")).help(help))
    }

    /// Whether a comment's mark stands by itself where a word is wanted, before prose or before a row of CSV.
    fn may_be_comment(&self, wanted: Wanted) -> bool {
        let line = self.rest().trim_start_matches(' ');
        matches!(wanted.cells[0], Cell::Word)
            && (line.starts_with("# ") || line.starts_with("// "))
            && (comment_at(line) || self.line().contains([',', ';']))
    }

    /// Whether this line has only usual names of columns, as `from,to` and `node1,node2` have.
    fn may_be_header(&self, wanted: Wanted, splitter: &mut Splitter) -> bool {
        // Where the next row is alike, as `node3,node4` is to `node1,node2`, those are the names of the data.
        wanted.cells.len() > 1
            && has_only_usual_names(self.line())
            && !self.rest().lines().nth(1).is_some_and(has_only_usual_names)
            && self.is_at_header(wanted, splitter)
    }

    /// Whether this line names the columns of the rows below it. A name begins with a letter, and is no value of those rows.
    pub fn is_at_header(&self, wanted: Wanted, splitter: &mut Splitter) -> bool {
        let names = fields_in(self.line(), wanted, splitter);
        let mut rows = self.rest().lines().skip(1).take_while(|row| !row.trim().is_empty()).peekable();
        names.len() == wanted.cells.len()
            && names.iter().all(|name| name.starts_with(char::is_alphabetic) && !stands_for_number(name))
            && rows.peek().is_some()
            && rows.all(|row| {
                !names.iter().any(|name| row.contains(name.as_str()))
                    || !fields_in(row, wanted, splitter).iter().any(|value| names.contains(value))
            })
    }

    /// Refuses the header on this line if it shows the columns to be in another order than they are read in.
    pub fn require_column_order(&self, wanted: Wanted, splitter: &mut Splitter) -> Result<(), Diagnostic> {
        let names = fields_in(self.line(), wanted, splitter);
        let column_of = |list| names.iter().position(|name| words_in(name).any(|word| is_listed(word, list)));
        let message = match (column_of(SOURCE_NAMES), column_of(TARGET_NAMES), column_of(AMOUNT_NAMES)) {
            (Some(source), Some(target), _) if target < source => {
                format!("this header has `{}` before `{}`", names[target], names[source])
            }
            (.., Some(amount)) if matches!(wanted.cells[amount], Cell::Word) => {
                format!("this header has `{}` where `{}` takes a word", names[amount], wanted.input.name)
            }
            _ => return Ok(()),
        };
        let about = wanted.input.about.as_ref().map_or(String::new(), |about| format!(": {about}"));
        Err(self
            .error(self.line_range(), message)
            .note(format!(
                "the columns of `{}` are read in order, whatever their names{about}",
                wanted.input.name
            ))
            .help("put the columns in that order; if they are in it, delete the header"))
    }
}
