//! The shipped puzzles are built into the program, so a new file among them must cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=puzzles");
}
