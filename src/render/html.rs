//! The report: `assets/report.html`, with the scenes as JSON.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::document::Document;
use super::program::{self, Program};
use super::scene::{self, Album, Scene};
use super::svg::Detail;
use super::{chart, svg};
use crate::analyze::neighbourhood::Distance;
use crate::base::diagnostic::{counted, grouped, one_line};

/// The most bars in the chart.
const BARS: usize = 64;
/// A graph of more states than this, or of states with more lines, is drawn as dots.
const LABELLED_STATES: usize = 40;
const LABELLED_LINES: usize = 4;

pub fn page(album: &Album) -> String {
    let rules = album.rules;
    let sources =
        rules.sources.iter().map(|source| json!({ "name": source.file_name(), "text": source.text }));
    let program = rules.symmetry_of_goal().map(|_| Program::of(rules).json);
    let scripts = [
        if program.is_some() { program::SCRIPT } else { "" },
        include_str!("assets/map.js"),
        include_str!("assets/report.js"),
    ];
    let data = json!({
        "title": one_line(album.title()),
        "omission": album.omission(),
        "sources": sources.collect_vec(),
        "program": program,
        "costWord": rules.cost_word(),
        "cases": album.scenes.iter().map(case).collect_vec(),
    });
    let styles = [include_str!("assets/report.css"), svg::STYLE];
    let body = include_str!("assets/report.html");
    Document { title: album.title(), body, styles: &styles, scripts: &scripts, data, after: album.after }
        .text(rules)
}

fn case(scene: &Scene) -> Json {
    let (nodes, links) = (&scene.neighbourhood.nodes, &scene.neighbourhood.links);
    let mut moves =
        links.iter().map(|(link, names)| (link.source, (scene::names(names), link.target))).into_group_map();
    let states = nodes.iter().zip(&scene.stills).enumerate().map(|(number, (node, still))| {
        let distance = match node.distance {
            _ if node.is_goal => "This is a goal.".into(),
            Distance::Moves(moves) => format!("{} from a goal.", counted(moves, "move")),
            Distance::DeadEnd => "A dead end: no goal can be reached from here.".into(),
            Distance::Unknown if scene.has_goal => "Its distance from a goal is not known.".into(),
            Distance::Unknown => String::new(),
        };
        let distance =
            scene.shading.as_ref().map_or(&distance, |shading| &shading.positions[number].description);
        let moves = moves.remove(&number).unwrap_or_default();
        json!({ "picture": still, "distance": distance, "moves": moves, "isOpen": node.is_open })
    });
    let is_small = nodes.len() <= LABELLED_STATES
        && scene.stills.iter().all(|still| still.label.len() <= LABELLED_LINES);
    let details = if is_small { &[Detail::Names, Detail::Labels, Detail::Dots][..] } else { &[Detail::Dots] };
    let size = match scene.states {
        Some(states) => {
            let depth = counted(scene.layers.depth(), "move");
            format!("{} can be reached, in at most {depth}.", counted(states, "state"))
        }
        None => "Only the first depths were counted; there are more states beyond them.".into(),
    };
    let reasons = scene.reasons.iter().chain(&scene.omissions).map(|sentence| one_line(sentence));
    let extent =
        [&scene.extent[..]].into_iter().chain(scene.shading.iter().map(|shading| &shading.meaning[..]));
    let bars = chart::buckets(&scene.layers, BARS);
    json!({
        "heading": scene.heading,
        "verdict": scene.verdict,
        "isSolved": scene.is_solved,
        "reasons": reasons.collect_vec(),
        "printed": scene.printed,
        "inputs": scene.inputs,
        "frames": scene.frames,
        "states": states.collect_vec(),
        "endsAtGoal": scene.ends_at_goal,
        "ending": scene.ending,
        "graphs": details.iter().map(|&detail| svg::element(scene, detail)).collect_vec(),
        "kinds": svg::legend(scene),
        "legend": scene.legend,
        "symmetric": scene.symmetric,
        "extent": extent.collect_vec().join(" "),
        "size": size,
        "bars": bars.iter().map(|bar| (&bar.label, bar.states, grouped(bar.states))).collect_vec(),
    })
}
