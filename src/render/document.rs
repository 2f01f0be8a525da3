//! What every page has: `assets/page.html`, which needs no other file and no network, with a body, styles, scripts and
//! data set into it.
//!
//! An author's text reaches a page as JSON, which the scripts show only as text, or as escaped SVG.

use itertools::Itertools;
use serde_json::Value as Json;

use super::{escaped_json, svg};
use crate::base::diagnostic::{one_line, printable, shorten};
use crate::lang::typing::rules::Rules;

const STYLE: &str = concat!(include_str!("assets/page.css"), include_str!("assets/board.css"));
const PAINTER: &str =
    concat!(include_str!("assets/dom.js"), include_str!("assets/looks.js"), include_str!("assets/board.js"));

pub struct Document<'a> {
    pub title: &'a str,
    /// Markup in which `{title}` stands for the title.
    pub body: &'static str,
    pub styles: &'a [&'a str],
    pub scripts: &'a [&'a str],
    /// An object, to which is added what the file says of itself.
    pub data: Json,
    /// The moves of `--after`.
    pub after: Option<&'a str>,
}

impl Document<'_> {
    pub fn text(self, rules: &Rules) -> String {
        let (title, mut data) = (svg::escape(self.title), self.data);
        let meanings = rules.variables.iter().filter_map(|it| Some(vec![&it.name[..], it.about.as_ref()?]));
        data["about"] = rules.about.as_deref().map(printable).into();
        data["goal"] = rules.given_goal().map(printable).into();
        data["after"] = self.after.map(|moves| one_line(&shorten(moves.trim(), 400)).into_owned()).into();
        data["credit"] = rules.credit.as_deref().map(printable).into();
        data["meanings"] = meanings.collect_vec().into();
        format!(
            include_str!("assets/page.html"),
            body = self.body.replace("{title}", &title),
            title = title,
            style = STYLE.to_owned() + &self.styles.concat(),
            script = PAINTER.to_owned() + &self.scripts.concat(),
            // In JSON `<` can only be inside a string, and without it nothing can end the script element.
            data = escaped_json::to_string(&data).replace('<', "\\u003c"),
        )
    }
}
