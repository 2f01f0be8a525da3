//! The state graph in the language of Graphviz: a `digraph` for each case.

use itertools::Itertools;

use super::scene::{self, Album, Scene};
use crate::diagnostic::printable;

const PREAMBLE: &str = r##"  rankdir=LR; labelloc=t; labeljust=l; fontname=Helvetica
  node [shape=box, style="rounded,filled", fillcolor=white, color="#8593a3", fontname=Courier]
  edge [color="#8593a3", fontname=Helvetica, fontsize=10]
"##;
const BEST: &str = r##"color="#d9600a", penwidth=2.5"##;

pub fn graphs(album: &Album) -> String {
    album.scenes.iter().map(|scene| graph(album, scene)).collect()
}

fn graph(album: &Album, scene: &Scene) -> String {
    let (title, sentences) = album.caption(scene);
    let mut dot = format!("digraph {{\n  label={}\n{PREAMBLE}", label(&[&[title], &sentences[..]].concat()));
    let nodes = &scene.neighbourhood.nodes;
    for (number, (node, still)) in nodes.iter().zip(&scene.stills).enumerate() {
        let looks: String = scene::kinds(node).map(|kind| format!(", {}", look(kind))).collect();
        dot += &format!("  {number} [label={}{looks}]\n", label(&still.label));
    }
    for (link, names) in &scene.neighbourhood.links {
        let best = if link.is_best { format!(", {BEST}") } else { String::new() };
        // Only the moves that go one deeper place their targets, so that each rank is a depth.
        let is_forward = nodes[link.target].depth > nodes[link.source].depth;
        let free = if is_forward { "" } else { ", constraint=false" };
        let (source, target, names) = (link.source, link.target, escape(&scene::names(names)));
        dot += &format!("  {source} -> {target} [label=\"{names}\"{best}{free}]\n");
    }
    dot + "}\n"
}

/// Where two kinds set one attribute, the later wins.
fn look(kind: &str) -> &'static str {
    match kind {
        "best" => BEST,
        "start" => r##"fillcolor="#d6e8ff", xlabel=start"##,
        "goal" => r##"fillcolor="#c9f0d3", peripheries=2"##,
        "dead" => r##"fillcolor="#e2e5e9", fontcolor="#566170""##,
        _ => r#"style="rounded,filled,dashed""#,
    }
}

/// Lines set flush left.
fn label(lines: &[String]) -> String {
    format!("\"{}\"", lines.iter().map(|line| escape(line) + "\\l").join(""))
}

/// Graphviz reads backslashes and HTML entities even inside quotes.
fn escape(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n")
}
