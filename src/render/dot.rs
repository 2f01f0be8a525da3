//! The state graph in the language of Graphviz.
//!
//! Several cases share one `digraph`, as `dot -o` would write a document for each graph into one file. They are
//! not clusters, since `dot` fails on clusters with many edges that lead back.

use itertools::Itertools;

use super::scene::{self, Album, Scene};
use super::svg;
use crate::base::diagnostic::one_line;

const PREAMBLE: &str = r##"  rankdir=LR; labelloc=t; labeljust=l; fontname=Helvetica
  node [shape=box, style="rounded,filled", fillcolor=white, color="#8593a3", fontname=Courier]
  edge [color="#8593a3", fontname=Helvetica, fontsize=10]
"##;
const BEST: &str = r##"color="#d9600a", penwidth=2.5"##;
const OPTIMAL: &str = r##"color="#d9600a""##;

pub fn document(album: &Album) -> String {
    if let [scene] = &album.scenes[..] {
        return format!("digraph {{\n  label={}\n{PREAMBLE}{}}}\n", caption(album, scene), body(scene, ""));
    }
    let mut dot = format!("digraph {{\n{PREAMBLE}");
    // Graphviz stacks the parts of a graph from the bottom up.
    for (index, scene) in album.scenes.iter().enumerate().rev() {
        let case = format!("case{}", index + 1);
        dot += &format!("  {case} [label={}, shape=plain, fontname=Helvetica]\n", caption(album, scene));
        for start in scene.neighbourhood.nodes.iter().positions(|node| node.depth == 0) {
            dot += &format!("  {case} -> {case}_{start} [style=invis]\n");
        }
        dot += &body(scene, &format!("{case}_"));
    }
    dot + "}\n"
}

fn caption(album: &Album, scene: &Scene) -> String {
    let (title, sentences) = album.caption(scene);
    label(&[&[title], &sentences[..]].concat())
}

/// The nodes and edges of a case. A node is named by `prefix` and its number.
fn body(scene: &Scene, prefix: &str) -> String {
    let mut dot = String::new();
    let nodes = &scene.neighbourhood.nodes;
    for (number, still) in scene.stills.iter().enumerate() {
        let looks: String = scene.kinds(number).map(|kind| format!(", {}", look(kind))).collect();
        dot += &format!("  {prefix}{number} [label={}{looks}]\n", label(&still.label));
    }
    for (link, names) in &scene.neighbourhood.links {
        let best = match link.is_best {
            true => format!(", {BEST}"),
            false if scene.is_optimal(link) => format!(", {OPTIMAL}"),
            false => String::new(),
        };
        // Only the moves that go one deeper place their targets, so that each rank is a depth.
        let is_forward = nodes[link.target].depth > nodes[link.source].depth;
        let free = if is_forward { "" } else { ", constraint=false" };
        let (source, target, names) = (link.source, link.target, escape(&scene::names(names)));
        dot += &format!("  {prefix}{source} -> {prefix}{target} [label=\"{names}\"{best}{free}]\n");
    }
    // The key of the values is a node for each entry, with no edges.
    for (kind, meaning) in svg::legend(scene).into_iter().filter(|_| scene.shading.is_some()) {
        dot += &format!(
            "  {prefix}key_{kind} [label=\"{}\", fontname=Helvetica, {}]\n",
            escape(meaning),
            look(kind)
        );
    }
    dot
}

/// Where two kinds set one attribute, the later wins.
fn look(kind: &str) -> &'static str {
    match kind {
        "best" => BEST,
        "start" => r##"fillcolor="#d6e8ff", xlabel=start"##,
        "goal" => r##"fillcolor="#c9f0d3", peripheries=2"##,
        "dead" => r##"fillcolor="#e2e5e9", fontcolor="#566170""##,
        "origin" => "xlabel=start",
        "end" => "peripheries=2",
        "optimal" => OPTIMAL,
        "win" => r##"fillcolor="#b5d8ff""##,
        "loss" => r##"fillcolor="#ffc4b8""##,
        "draw" => r##"fillcolor="#f3eec8""##,
        "unknown" => "fillcolor=white",
        "scale0" => r##"fillcolor="#fbf8cc""##,
        "scale1" => r##"fillcolor="#d3eeb4""##,
        "scale2" => r##"fillcolor="#9fdcc3""##,
        "scale3" => r##"fillcolor="#7cc3e0""##,
        "scale4" => r##"fillcolor="#8fa2ee""##,
        _ => r#"style="rounded,filled,dashed""#,
    }
}

/// Lines set flush left.
fn label(lines: &[String]) -> String {
    format!("\"{}\"", lines.iter().map(|line| escape(line) + "\\l").join(""))
}

/// Graphviz reads backslashes and HTML entities even inside quotes.
fn escape(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
