//! The state graph as SVG, laid out by depth from left to right. Its colours are in `assets/graph.css`.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::layered;
use super::scene::{self, Album, Scene};
use crate::analyze::neighbourhood::{Link, Neighbourhood};
use crate::base::diagnostic::one_line;

pub const STYLE: &str = include_str!("assets/graph.css");

/// The size of a character of a state's label, and the width of one of a move's.
const GLYPH: Point = point(7.3, 15.0);
const SMALL_GLYPH: f64 = 6.7;
const MARGIN: f64 = 20.0;
/// Room above and below the states for the links that arch over them.
const ARCH: f64 = 46.0;
/// The size of a dot, and of the square around it that a finger needs.
const DOT: f64 = 26.0;
const FINGER: f64 = 44.0;
/// In a graph of at most this many states, other moves than the solution's are named too.
const NAMED: usize = 40;
const LEGEND: [(&str, &str); 5] = [
    ("start", "start"),
    ("goal", "goal"),
    ("best", "best solution"),
    ("dead", "dead end"),
    ("open", "has moves that are left out"),
];
/// What follows the shades in the legend of a game, or of a puzzle with chance.
const VALUED_LEGEND: [(&str, &str); 4] = [
    ("end", "play is over"),
    ("best", "a best line"),
    ("optimal", "other best moves"),
    ("open", "has moves that are left out"),
];

/// How much a graph says in words.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// The states are written out, and moves are named.
    Names,
    Labels,
    Dots,
}

#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl std::fmt::Display for Point {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:.1},{:.1}", self.x, self.y)
    }
}

/// One line of text that stays text between tags or in quotes. XML has no way to write the last two characters.
pub fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(&one_line(text)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A file with each case's graph under its caption and legend.
pub fn document(album: &Album) -> String {
    let (mut body, mut width, mut y) = (String::new(), 0.0_f64, MARGIN);
    for scene in &album.scenes {
        let (title, sentences) = album.caption(scene);
        let lines = sentences.iter().map(|sentence| ("caption", 13.0, sentence));
        for (class, size, line) in [("title", 18.0, &title)].into_iter().chain(lines) {
            body += &format!(
                "<text class=\"{class}\" x=\"{MARGIN}\" y=\"{}\">{}</text>\n",
                y + size,
                escape(line)
            );
            (width, y) = (width.max(2.0 * MARGIN + line.width() as f64 * size * 0.6), y + size + 8.0);
        }
        let mut x = MARGIN;
        for (kind, meaning) in legend(scene) {
            body += &format!(
                "<g class=\"key {kind}\" transform=\"translate({x:.0},{})\"><rect width=\"18\" height=\"13\" \
                 rx=\"4\"/><text x=\"24\" y=\"11\">{meaning}</text></g>\n",
                y + 4.0
            );
            x += 40.0 + meaning.len() as f64 * SMALL_GLYPH;
        }
        let drawing = Drawing::new(scene, Detail::Names);
        body += &format!("<g transform=\"translate(0,{})\">\n{}</g>\n", y + 24.0, drawing.body());
        (width, y) = (width.max(x).max(drawing.size.x), y + 24.0 + drawing.size.y);
    }
    let head = format!("<title>{}</title>\n<style>\n{STYLE}</style>\n", escape(album.title()));
    root(point(width, y), &(head + "<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n" + &body))
}

/// The graph alone, for a page that has [`STYLE`].
pub fn element(scene: &Scene, detail: Detail) -> String {
    let drawing = Drawing::new(scene, detail);
    root(drawing.size, &drawing.body())
}

/// The kinds of state that a scene has, each with its meaning.
pub fn legend(scene: &Scene) -> Vec<(&'static str, &str)> {
    let (nodes, links) = (&scene.neighbourhood.nodes, &scene.neighbourhood.links);
    let optimal = links.keys().any(|link| scene.is_optimal(link)).then_some("optimal");
    let kinds = (0..nodes.len()).flat_map(|node| scene.kinds(node)).chain(optimal).unique().collect_vec();
    let shades =
        scene.shading.iter().flat_map(|shading| &shading.key).map(|(shade, meaning)| (*shade, &meaning[..]));
    let others = if scene.shading.is_some() { &VALUED_LEGEND[..] } else { &LEGEND };
    shades.chain(others.iter().copied().filter(|(kind, _)| kinds.contains(kind))).collect()
}

fn root(Point { x: width, y: height }: Point, body: &str) -> String {
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"states\" width=\"{width:.0}\" height=\"{height:.0}\" \
         viewBox=\"0 0 {width:.0} {height:.0}\">\n{body}</svg>\n"
    )
}

/// A name stands before the state that it leads to, so it must be true of every link that comes in there.
fn named_links(Neighbourhood { nodes, links, .. }: &Neighbourhood) -> Vec<(Link, String)> {
    let forward = links.iter().filter(|(link, _)| nodes[link.source].depth < nodes[link.target].depth);
    let is_plain = |link: &Link| {
        nodes.len() <= NAMED
            && forward
                .clone()
                .filter(|(other, _)| other.target == link.target)
                .map(|(_, names)| names)
                .all_equal()
    };
    let best = links.iter().filter(|(link, _)| link.is_best);
    let named =
        best.chain(forward.clone().filter(|(link, _)| is_plain(link))).unique_by(|(link, _)| link.target);
    named.map(|(link, names)| (*link, scene::names(names))).collect()
}

struct Drawing<'s> {
    scene: &'s Scene,
    has_labels: bool,
    /// The size of every state's box, and from one box to the next.
    node: Point,
    pitch: Point,
    rows: Vec<f64>,
    /// The links whose moves are named.
    named: Vec<(Link, String)>,
    size: Point,
}

impl<'s> Drawing<'s> {
    fn new(scene: &'s Scene, detail: Detail) -> Self {
        let (nodes, has_labels) = (&scene.neighbourhood.nodes, detail != Detail::Dots);
        // A viewer opens a large picture at its top left corner, so the start should be there.
        let rows = layered::rows(&scene.neighbourhood, has_labels && nodes.len() > NAMED);
        let named = if detail == Detail::Names { named_links(&scene.neighbourhood) } else { Vec::new() };
        let labels = || scene.stills.iter().map(|still| &still.label);
        let (node, gap) = if has_labels {
            let columns = labels().flatten().map(|line| line.width()).fold(1, usize::max);
            let lines = labels().map(Vec::len).fold(1, usize::max);
            let name = named.iter().map(|(_, name)| name.width()).max().map_or(1, |widest| widest.max(4));
            let node = point(columns as f64 * GLYPH.x + 16.0, lines as f64 * GLYPH.y + 14.0);
            (node, point(name as f64 * SMALL_GLYPH + 22.0, if nodes.len() <= NAMED { 22.0 } else { 14.0 }))
        } else {
            (point(DOT, DOT), point(FINGER - DOT, FINGER - DOT))
        };
        let pitch = point(node.x + gap.x, node.y + gap.y);
        let depth = nodes.iter().map(|node| node.depth).max().unwrap_or(0) as f64;
        let last_row = rows.iter().copied().fold(0.0, f64::max);
        let size = point(
            2.0 * MARGIN + depth * pitch.x + node.x + 10.0,
            MARGIN + 2.0 * ARCH + last_row * pitch.y + node.y,
        );
        Self { scene, has_labels, node, pitch, rows, named, size }
    }

    /// A point of a state's box: (0, 0) is its top left corner, and (1, 1) its bottom right.
    fn at(&self, node: usize, across: f64, down: f64) -> Point {
        let depth = self.scene.neighbourhood.nodes[node].depth as f64;
        let top = MARGIN + ARCH + self.rows[node] * self.pitch.y;
        point(MARGIN + depth * self.pitch.x + across * self.node.x, top + down * self.node.y)
    }

    fn body(&self) -> String {
        let (nodes, links) = (&self.scene.neighbourhood.nodes, &self.scene.neighbourhood.links);
        let depths = (0..nodes.len()).unique_by(|&node| nodes[node].depth).map(|node| {
            format!(
                "<text class=\"depth\" x=\"{:.1}\" y=\"{MARGIN}\">{}</text>\n",
                self.at(node, 0.5, 0.0).x,
                nodes[node].depth
            )
        });
        // What comes later lies on top.
        let links =
            links.iter().sorted_by_key(|(link, _)| link.is_best).map(|(link, names)| self.link(link, names));
        let boxes = (0..nodes.len()).map(|node| self.state(node));
        depths
            .chain(links)
            .chain(boxes)
            .chain(self.named.iter().map(|(link, name)| self.name(link, name)))
            .collect()
    }

    /// A link's ends, and between them the control points of its curve.
    fn curve(&self, &Link { source, target, .. }: &Link) -> [Point; 4] {
        let nodes = &self.scene.neighbourhood.nodes;
        let span = nodes[target].depth as f64 - nodes[source].depth as f64;
        let reach = (self.pitch.x - self.node.x) / 2.0;
        let sideways = |from: Point, out: f64, to: Point, back: f64| {
            [from, point(from.x + out, from.y), point(to.x + back, to.y), to]
        };
        let (left, right) = (|node| self.at(node, 0.0, 0.5), |node| self.at(node, 1.0, 0.5));
        match span {
            1.0 => sideways(right(source), reach, left(target), -reach),
            -1.0 => sideways(left(source), -reach, right(target), reach),
            0.0 => {
                let (bow, end) = (reach.min(24.0), if source == target { 0.15 } else { 0.5 });
                sideways(right(source), bow, self.at(target, 1.0, end), bow)
            }
            _ => {
                // A straight line would run behind the states in between, and seem to end at each.
                let is_low = self.at(source, 0.5, 0.5).y > (MARGIN + self.size.y) / 2.0;
                let (side, lift) = if is_low { (1.0, 1.0) } else { (0.0, -1.0) };
                let lift = lift * (14.0 + 7.0 * span.abs()).min(ARCH * 1.2);
                let (from, to) = (self.at(source, 0.4, side), self.at(target, 0.6, side));
                let pull = (to.x - from.x) / 8.0;
                [from, point(from.x + pull, from.y + lift), point(to.x - pull, to.y + lift), to]
            }
        }
    }

    fn link(&self, link: &Link, names: &[String]) -> String {
        let nodes = &self.scene.neighbourhood.nodes;
        let class = match link.is_best {
            true => "move best",
            false if self.scene.is_optimal(link) => "move optimal",
            false if nodes[link.source].depth < nodes[link.target].depth => "move",
            false => "move back",
        };
        let [from, out, back, to] = self.curve(link);
        let length = if self.has_labels { 8.0 } else { 5.0 };
        let barb = |turn: f64| {
            let (dx, dy) = (back.x - to.x, back.y - to.y);
            let scale = length / (dx * dx + dy * dy).sqrt();
            point(to.x + scale * (dx - turn * dy), to.y + scale * (dy + turn * dx))
        };
        format!(
            "<path class=\"{class}\" data-from=\"{}\" d=\"M{from}C{out} {back} {to}M{}L{to} {}\"><title>{}</title></path>\n",
            link.source,
            barb(0.45),
            barb(-0.45),
            escape(&scene::names(names))
        )
    }

    /// Just before the state that the move leads to, where the links into different states lie apart.
    fn name(&self, link: &Link, name: &str) -> String {
        let (Point { x, y }, class) =
            (self.at(link.target, 0.0, 0.5), if link.is_best { "name best" } else { "name" });
        format!(
            "<text class=\"{class}\" x=\"{:.1}\" y=\"{:.1}\">{}</text>\n",
            x - 11.0,
            y - 7.0,
            escape(name)
        )
    }

    fn state(&self, number: usize) -> String {
        let (Point { x: width, y: height }, label) = (self.node, &self.scene.stills[number].label);
        let kinds = ["state"].into_iter().chain(self.scene.kinds(number)).join(" ");
        let indent =
            (width - label.iter().map(|line| line.width()).max().unwrap_or(0) as f64 * GLYPH.x) / 2.0;
        let lines = label.iter().zip(1..).filter(|_| self.has_labels).map(|(line, row)| {
            let y = f64::from(row) * GLYPH.y + 3.5;
            format!("<text x=\"{indent:.1}\" y=\"{y}\" xml:space=\"preserve\">{}</text>", escape(line))
        });
        let target = match self.has_labels {
            true => String::new(),
            false => format!(
                "<path class=\"target\" d=\"M{0},{0}h{FINGER}v{FINGER}h-{FINGER}z\"/>",
                (DOT - FINGER) / 2.0
            ),
        };
        format!(
            "<g class=\"{kinds}\" data-state=\"{number}\" transform=\"translate({})\"><rect width=\"{width:.1}\" \
             height=\"{height}\" rx=\"8\"/>{target}{}</g>\n",
            self.at(number, 0.0, 0.0),
            lines.format("")
        )
    }
}
