//! A row of a picture. Its cells share one string, as the pictures of a long solution may have millions.

#[derive(Default, PartialEq)]
pub struct Row {
    text: String,
    /// Where in the text each cell ends.
    ends: Vec<usize>,
}

impl Row {
    /// A cell for each item, which `write` appends to a text.
    pub fn of<T>(items: impl IntoIterator<Item = T>, write: impl Fn(T, &mut String)) -> Self {
        let mut text = String::new();
        let ends = items.into_iter().map(|item| {
            write(item, &mut text);
            text.len()
        });
        Self { ends: ends.collect(), text }
    }

    pub fn of_characters(text: &str) -> Self {
        let ends = match text.is_ascii() {
            true => (1..text.len() + 1).collect(),
            false => text.char_indices().map(|(at, c)| at + c.len_utf8()).collect(),
        };
        Self { text: text.into(), ends }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// All the cells, with nothing between.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.text[start..end])
    }

    /// Keeps the first `len` cells.
    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.text.truncate(self.ends.last().copied().unwrap_or(0));
    }
}
