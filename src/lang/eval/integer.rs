//! The language's operations on integers. Nothing wraps: what has no 64-bit result is an error.

use num_integer::Integer;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::lang::typing::rules::Arithmetic;

#[inline(always)]
pub fn arithmetic(op: Arithmetic, a: i64, b: i64) -> Option<i64> {
    let shift = || u32::try_from(b).ok().filter(|&bits| bits < 64);
    match op {
        Arithmetic::Add => a.checked_add(b),
        Arithmetic::Sub => a.checked_sub(b),
        Arithmetic::Mul => a.checked_mul(b),
        // Dividing 32 bits is several times as quick as dividing 64, and needs no rounding down.
        Arithmetic::Div if let (Ok(a), Ok(b @ 1..)) = (u32::try_from(a), u32::try_from(b)) => {
            Some((a / b).into())
        }
        Arithmetic::Rem if let (Ok(a), Ok(b @ 1..)) = (u32::try_from(a), u32::try_from(b)) => {
            Some((a % b).into())
        }
        Arithmetic::Div => a.checked_div(b).map(|_| Integer::div_floor(&a, &b)),
        Arithmetic::Rem if b == -1 => Some(0),
        Arithmetic::Rem => (b != 0).then(|| a.mod_floor(&b)),
        Arithmetic::Pow if b < 0 => None,
        // Past 64, only the exponent's parity matters to a base that does not overflow.
        Arithmetic::Pow => a.checked_pow(if b > 64 { 64 + b % 2 } else { b } as u32),
        Arithmetic::Shl => shift().map(|bits| a << bits).filter(|shifted| shifted >> b == a),
        Arithmetic::Shr => shift().map(|bits| a >> bits),
        Arithmetic::BitAnd => Some(a & b),
        Arithmetic::BitOr => Some(a | b),
        Arithmetic::Xor => Some(a ^ b),
    }
}

/// Why [`arithmetic`] has no result.
#[cold]
pub fn failure(op: Arithmetic, a: i64, b: i64, span: Span) -> Diagnostic {
    let operand = |n: i64| if n < 0 { format!("({n})") } else { n.to_string() };
    let (message, help) = match op {
        Arithmetic::Div | Arithmetic::Rem if b == 0 => {
            ("division by zero".into(), "test the divisor first, with `when`, `require` or `if`")
        }
        Arithmetic::Pow if b < 0 => {
            (format!("the power {b} is negative"), "numbers are whole, so divide instead")
        }
        Arithmetic::Shl | Arithmetic::Shr if !(0..64).contains(&b) => {
            (format!("a shift by {b} is outside 0..63"), "integers have 64 bits")
        }
        _ => (
            format!("overflow: {} {} {} does not fit in 64 bits", operand(a), symbol(op), operand(b)),
            "reduce earlier with `%`, or test the operands first",
        ),
    };
    Diagnostic::at(span, message).help(help)
}

fn symbol(op: Arithmetic) -> &'static str {
    match op {
        Arithmetic::Add => "+",
        Arithmetic::Sub => "-",
        Arithmetic::Mul => "*",
        Arithmetic::Div => "/",
        Arithmetic::Rem => "%",
        Arithmetic::Pow => "**",
        Arithmetic::Shl => "<<",
        Arithmetic::Shr => ">>",
        Arithmetic::BitAnd => "&",
        Arithmetic::BitOr => "|",
        Arithmetic::Xor => "^",
    }
}

pub fn gcd(a: i64, b: i64) -> Option<i64> {
    a.unsigned_abs().gcd(&b.unsigned_abs()).try_into().ok()
}

pub fn is_prime(n: i64) -> bool {
    u64::try_from(n).is_ok_and(primal_check::miller_rabin)
}
