//! Rounds a number that is written in decimals, for a template's `{x:.6}`.

use num_bigint::BigUint;

/// The number with so many decimal places. A half is rounded away from zero. Any other text is left as it is.
pub fn rounded(number: &str, places: usize) -> String {
    let (sign, unsigned) = number.split_at(usize::from(number.starts_with('-')));
    let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let kept = decimals.chars().chain(std::iter::repeat('0')).take(places + 1);
    let Ok(tenths) = whole.chars().chain(kept).collect::<String>().parse::<BigUint>() else {
        return number.into();
    };
    let units = (tenths + 5_u8) / 10_u8;
    let digits = format!("{:0>width$}", units.to_string(), width = places + 1);
    let (whole, decimals) = digits.split_at(digits.len() - places);
    format!(
        "{}{whole}{}{decimals}",
        if units == BigUint::ZERO { "" } else { sign },
        if places > 0 { "." } else { "" }
    )
}

#[test]
fn halves_go_away_from_zero_and_carry() {
    let cases = [
        ("0.125", 2, "0.13"),
        ("-9.9996", 3, "-10.000"),
        ("-0.004", 2, "0.00"),
        ("7", 2, "7.00"),
        ("2.5", 0, "3"),
    ];
    cases.into_iter().for_each(|(number, places, expected)| assert_eq!(rounded(number, places), expected));
}
