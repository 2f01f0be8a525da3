//! The kinds of document that `-o` writes, and how to recognise a file that puzzlerun wrote as one of them.
//!
//! A file is recognised by fixed text at its start, inside it and at its end. The file type is not enough, since a
//! hand-written page or drawing is a user's work. Every release writes this text, so the marks here are spelt out and
//! do not follow the templates: a template that stops writing one needs a second set of marks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Report,
    GamePage,
    Svg,
    Dot,
}

/// The fixed text of every document of one format.
struct Marks {
    start: &'static str,
    inside: &'static str,
    end: &'static str,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Report, Self::GamePage, Self::Svg, Self::Dot];
    /// How many bytes of a file [`Self::may_start_with`] needs.
    pub const START_BYTES: u64 = 256;

    /// The name of a document of this format, with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Report => "a report",
            Self::GamePage => "a game page",
            Self::Svg => "an SVG graph",
            Self::Dot => "a DOT graph",
        }
    }

    /// Whether a file that begins with these bytes may have this format, and so is worth reading whole.
    pub fn may_start_with(self, bytes: &[u8]) -> bool {
        with_unix_line_ends(bytes).starts_with(self.marks().start)
    }

    /// The format of a whole file, if puzzlerun wrote it.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let text = with_unix_line_ends(bytes);
        Self::ALL.into_iter().find(|format| {
            let Marks { start, inside, end } = format.marks();
            text.starts_with(start) && text.contains(inside) && text.trim_end().ends_with(end)
        })
    }

    fn marks(self) -> Marks {
        let page = |inside| Marks {
            start: "<!doctype html>\n<html lang=\"en\">\n",
            inside,
            end: "</body>\n</html>",
        };
        match self {
            Self::Report => page("\nshowReport(JSON.parse(within(document, \"#data\")"),
            Self::GamePage => page("\nfunction startGame("),
            Self::Svg => Marks {
                start: "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"states\" ",
                inside: "</style>\n<rect class=\"paper\" ",
                end: "\n</svg>",
            },
            Self::Dot => Marks {
                start: "digraph {\n",
                inside: "\n  rankdir=LR; labelloc=t; labeljust=l; fontname=Helvetica\n  node [shape=box, style=\"rounded",
                end: "\n}",
            },
        }
    }
}

/// Git may have given a checked-out document the line ends of Windows.
fn with_unix_line_ends(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}
