//! A state from outside a search is let in exactly if it is inside its types.

use super::harness::{Specimen, on_eval};
use crate::engine::Space;

#[test]
fn only_states_inside_their_types_can_be_begun_at() {
    // These take 3, 2, 4 and 4 bits.
    let toml = r#"
        state.n = { type = "2..6", start = 2 }
        state.letter = { type = "char('acx')", start = "'a'" }
        state.pair = { type = "[2] distinct 0..2", start = "[0, 1]" }
        state.point = { type = "(0..1, 1..3)", start = "[0, 1]" }
        move = [{ name = "up", do = "n += 1" }]
    "#;
    let (case, settings) = (toml.load().unwrap(), on_eval());
    let space = Space::new(&case, &settings).unwrap();
    let accepted: Vec<u64> = (0..1 << 14).filter(|&word| space.begun_at(vec![word]).is_ok()).collect();
    assert_eq!(accepted.len(), 5 * 3 * (3 * 2) * (2 * 3));
    for word in accepted {
        let values = space.layout.unpack(&[word]);
        assert!(case.domains.iter().zip(&values).all(|(domain, value)| domain.check(value).is_ok()));
        assert_eq!(space.layout.pack(&values), [word]);
    }
    let start = space.start(0)[0];
    assert!(space.begun_at(vec![start, start | 1 << 63]).is_err());
    assert!(space.check_state(&[start, 0]).is_err());
}
