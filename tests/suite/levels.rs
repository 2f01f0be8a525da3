//! Shipped puzzles on levels as people save them: each is read as it was meant, or refused with the cause.
//!
//! The levels are small enough that their answers can be counted by eye.

use serde_json::Value as Json;

use crate::support::{Run, run};

fn solve(puzzle: &str, level: &str, options: &[&str]) -> Run {
    run(&[&[puzzle, &format!("--input={level}")], options].concat())
}

/// The moves of each case, with a space between two moves and a slash between two cases.
fn moves(run: &Run) -> String {
    assert_eq!(run.status, 0, "{run}");
    let of_case = |line: &str| {
        let answer: Json = serde_json::from_str(line).unwrap();
        let moves = answer["moves"].as_array().unwrap_or_else(|| panic!("{run}"));
        moves.iter().map(|name| name.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    run.stdout.lines().map(of_case).collect::<Vec<_>>().join(" / ")
}

fn assert_solved(puzzle: &str, levels: &[(&str, &str)]) {
    for (level, expected) in levels {
        assert_eq!(moves(&solve(puzzle, level, &["--json"])), *expected, "{puzzle} on\n{level}");
    }
}

/// The cause must be in the headline: a quoted line of the puzzle file would have it too.
fn assert_refusal(run: &Run, cause: &str) {
    let headline = run.stderr.lines().find(|line| line.starts_with("error: ")).unwrap_or_default();
    assert!(run.status == 2 && run.stdout.is_empty() && headline.contains(cause), "no `{cause}` in\n{run}");
}

fn assert_refused(puzzle: &str, levels: &[(&str, &str)]) {
    for (level, cause) in levels {
        assert_refusal(&solve(puzzle, level, &[]), cause);
    }
}

#[test]
fn sokoban_skips_what_surrounds_a_level() {
    let notes = [
        "; Level 1.",
        "Title: Corridor\nAuthor: A. Nonymous <a@example.org>",
        "'Take the long way home.'",
        "Level #1.",
        "# First steps.",
        "// $5 a copy.",
        "1.",
        "第1关.",
    ];
    for note in notes {
        let level = format!("{note}\n######\n#@ $.#\n######\n{note}\n");
        assert_solved("sokoban", &[(&level, "r R")]);
    }
}

#[test]
fn sokoban_answers_each_level_of_a_collection() {
    let [first, second] = ["######\n#@ $.#\n######\n", "#######\n#@  $.#\n#######\n"];
    assert_solved(
        "sokoban",
        &[
            (&format!("; 1\n{first}; 2\n{second}"), "r R / r r R"),
            (&format!("{first}\n{second}"), "r R / r r R"),
            (&format!("; A set.\n \n; 1\n\n{first}\n; 2\n'Longer'\n\n{second}\n"), "r R / r r R"),
        ],
    );
    assert_refused("sokoban", &[(&format!("{first}{second}"), "one keeper, @ or +, and this has 2")]);
}

#[test]
fn sokoban_reads_other_notations() {
    assert_solved(
        "sokoban",
        &[
            ("8#|#@3-$.#|8#", "r r r R"),
            ("8#\n#@3-$.#\n8#", "r r r R"),
            ("3#|#@#|#$#|\n#.#|3#", "D"),
            ("15#|#@10-$.#|15#", "r r r r r r r r r r R"),
            ("#######\n#@-_$.#\n#######", "r r R"),
            ("@ $.", "r R"),
        ],
    );
}

#[test]
fn sokoban_refuses_a_faulty_level() {
    assert_refused(
        "sokoban",
        &[
            ("######\n#& B.#\n######", "no sign `&`"),
            ("XXXXXX\nX@ $.X\nXXXXXX", "no sign `X`"),
            ("######\n#@ $.#\nx    #\n######", "no sign `x`"),
            ("######\n#@ $.#\n3    #\n######", "A number in a level"),
            ("999999999#|#@$.#", "A number in a level"),
            ("#######\n#@ $..#\n#######", "has 2 for 1"),
            ("#######\n#@$$ .#\n#######", "has 1 for 2"),
            ("######\n#  $.#\n######", "one keeper, @ or +, and this has 0"),
            ("####\n#@ #\n####", "needs a box"),
        ],
    );
}

#[test]
fn rush_hour_finds_the_red_car() {
    assert_solved(
        "rush-hour",
        &[
            ("AA....\n...B..\nXX.B..\n......\n......\n......", "B-1 X+4"),
            ("AA.... ...B.. RR.B.. ...... ...... ......", "B-1 R+4"),
            ("XX.... ...B.. AA.B.. ...... ...... ......", "B-1 A+4"),
        ],
    );
    let named =
        solve("rush-hour", "AA.... ...... QQ.... ...... ...... ......", &["--set=red_car=Q", "--json"]);
    assert_eq!(moves(&named), "Q+4");
}

#[test]
fn rush_hour_refuses_a_faulty_board() {
    assert_refused(
        "rush-hour",
        &[
            ("...... ...... BB.... ...... ...... ......", "no red car"),
            ("...... A..... A..... ...... ...... ......", "must lie in a row"),
            ("...... ...B.. AA.... ...... ...... ......", "marked B are no vehicle"),
            ("BB.BB. ...... AA.... ...... ...... ......", "marked B are no vehicle"),
            ("OOOOOO OOOOOO AAOOOO OOOOOO OOOOOO OOOOOO", "marked O are no vehicle"),
        ],
    );
}

#[test]
fn a_maze_ends_where_its_picture_does() {
    let round = "down right right up";
    assert_solved(
        "maze",
        &[
            ("SIZE 4 5\n#####\n#S#E#\n#   #\n#####", round),
            ("2 3\nS#E\n...", round),
            ("; Easy.\nS#E\n...\nThe End", round),
            ("SooE", "right right right"),
            ("E.S..E", "left left"),
        ],
    );
    for walled_off in ["S.. \n###\n..E", "  S..\n  ###\n  ..E"] {
        assert!(solve("maze", walled_off, &[]).stdout.contains("impossible"), "{walled_off}");
    }
}

#[test]
fn maze_refuses_other_signs() {
    assert_refused(
        "maze",
        &[
            ("*****\n*S*E*\n* * *\n*   *\n*****", "Is `*` a wall?"),
            ("#####\n#SXE#\n#   #\n#####", "Is `X` a wall?"),
            ("S1E\n000", "Is `1` a wall?"),
            ("#####\n#S#G#\n#   #\n#####", "needs an exit"),
            ("#s.E#", "one start, S, and this has 0"),
            ("S..ES", "one start, S, and this has 2"),
            ("S # E\n. . .", "side by side"),
        ],
    );
}

#[test]
fn klotski_refuses_what_is_no_block() {
    assert_refused(
        "klotski",
        &[
            ("4 4\n.11.\n.11.\n.22.\n2..2", "marked 2 are not all joined"),
            ("3 4  AA.B BAA. ....", "marked B are not all joined"),
            ("3 3  AA0 AA0 BC0", "no gap"),
            ("3 3  AA. Aa. BC.", "shape of the target"),
            ("3 3  AA. AA. BC.  ... ... ...", "shape of the target"),
        ],
    );
    assert_solved("klotski", &[("2 3  A.. AA.  .#. .##", "A right")]);
}

#[test]
fn peg_solitaire_reads_only_its_own_signs() {
    assert_solved(
        "peg-solitaire",
        &[("oo...", "0,0->0,2"), ("One jump\noo...", "0,0->0,2"), ("##.##\noo...\n##.##", "1,0->1,2")],
    );
    assert_refused(
        "peg-solitaire",
        &[
            ("XXOOO", "no sign `O`"),
            ("o0...", "no sign `0`"),
            ("xxoxx", "a peg and an empty hole"),
            (".x.\nxox\n.x.", "must all be joined"),
            ("o o .", "must all be joined"),
            ("oo.\n.  \n\n1 2", "which is no hole"),
        ],
    );
}

#[test]
fn fifteen_reads_a_board_as_pasted() {
    let boards = [
        "1 2 3\n4 0 5\n7 8 6",
        "3\n1 2 3\n4 0 5\n7 8 6",
        "3 3\n\n1 2 3\n4 0 5\n7 8 6",
        "3x3\n1 2 3\n4 _ 5\n7 8 6",
        "Puzzle 12\n1\t2\t3\n4\tX\t5\n7\t8\t6",
        "[[1, 2, 3],\n [4, 0, 5],\n [7, 8, 6]]",
        "('1','2','3','4','_','5','7','8','6')",
        "| 1 | 2 | 3 |\n| 4 | . | 5 |\n| 7 | 8 | 6 |",
        "1234x5786",
        "1 2 3 4 9 5 7 8 6",
        "01 02 03 04\n05 06 07 08\n09 10 __ 11\n13 14 15 12",
    ];
    assert_solved("fifteen", &boards.map(|board| (board, "right down")));
    assert_eq!(moves(&solve("fifteen", "1 0 2 3", &["--set=hole=first", "--json"])), "left");
}

#[test]
fn fifteen_refuses_a_faulty_board() {
    assert_refused(
        "fifteen",
        &[
            ("1 2 3 4 5 7 8 6", "This has 8 in all"),
            ("4\n1 2 3 4 0 5 7 8 6", "This has 10 in all"),
            ("1 2 3 4 0 5 7 8 8", "lacks 6"),
            ("1 2 3 4 5 5 7 8 6", "no hole"),
            ("1 2 3 4 o 5 7 8 6", "`o` is no tile"),
            ("[]", "This has 0 in all"),
        ],
    );
}

#[test]
fn cube_takes_a_scramble() {
    for scramble in ["R U R' F2", "RUR’, F2'"] {
        let run = run(&["cube", "--json", "--set", &format!("scramble={scramble}")]);
        assert_eq!(moves(&run), "F2 R U' R'");
    }
    assert_refusal(&run(&["cube", "--set=scramble=R D"]), "`D`, which is no turn");
    assert_refusal(&solve("cube", "0 1 2 3 4 5 6", &["--set=scramble=R"]), "not both");
}

#[test]
fn rubik_says_what_is_wrong_with_a_scramble() {
    assert_refused(
        "rubik",
        &[
            ("R Uw F", "cannot have `w`, at the end of `R Uw`"),
            ("R 2", "one digit"),
            ("R''", "one '"),
            ("R U)", "not open"),
            ("(R U", "leaves a bracket open"),
        ],
    );
}

#[test]
fn a_missing_piece_is_refused() {
    assert_refused("ball-sort", &[("2 1  1 2 1 2  2 1 2 2", "colour 1 has 3")]);
    assert_refused("out-of-hay", &[("3 1  1 2 5", "to farm 3")]);
}
