//! Comments in an input. `#` can also be a wall or a part of a word, so only what reads as prose counts as a comment.

use itertools::Itertools;

use super::scanner::Scanner;

/// How many characters after its mark are looked at to tell a comment.
const LOOKED_AT: usize = 200;

/// Whether `text` begins with a comment: `#` or `//`, and then a line with two letters in a row and no further `#`.
pub fn comment_at(text: &str) -> bool {
    let Some(body) = text.strip_prefix("//").or_else(|| text.strip_prefix('#')) else { return false };
    let body = body.trim_start_matches('#');
    let line = || body.chars().take(LOOKED_AT).take_while(|&c| c != '\n');
    let begins_as_prose = body.starts_with(|c: char| c == ' ' || c == '\t' || c.is_alphabetic());
    begins_as_prose
        && !line().contains(&'#')
        && line().tuple_windows().any(|(a, b)| a.is_alphabetic() && b.is_alphabetic())
}

/// A line without the comment that follows white space in it, if it has one.
pub fn without_comment(line: &str) -> &str {
    let mut marks = line.match_indices(['#', '/']).map(|(at, _)| at);
    let begins_comment = |&at: &usize| line[..at].ends_with([' ', '\t']) && comment_at(&line[at..]);
    marks.find(begins_comment).map_or(line, |at| line[..at].trim_end())
}

impl Scanner<'_> {
    /// Goes to the end of this line, if only white space and a comment are left on it.
    pub fn skip_comment(&mut self) {
        let after_gap = self.rest().strip_prefix(',').unwrap_or(self.rest()).strip_prefix([' ', '\t']);
        if after_gap.is_some_and(|rest| comment_at(rest.trim_start_matches([' ', '\t']))) {
            self.at += self.line().len();
        }
    }

    pub fn is_at_comment_line(&self) -> bool {
        comment_at(self.rest().trim_start_matches([' ', '\t']))
    }
}
