//! The secret that all the processes of a search share, and the key that is made from it.

use itertools::Itertools;
use snow::params::HashChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};

use crate::base::diagnostic::{Diagnostic, counted};

pub const VARIABLE: &str = "PUZZLERUN_SECRET";

/// The minimum length of a secret. Anyone who records a handshake can test guesses offline, so the secret must be long.
/// Twenty random hex digits are 80 bits.
const MIN_CHARACTERS: usize = 20;
/// A secret with fewer distinct pairs of adjacent characters than this is rejected as repetitive. The chance that 32
/// random hex digits are rejected is below one in 10^12.
const MIN_PAIRS: usize = 11;

const HELP: &str = "make one with `openssl rand -hex 16`, and give the same one to every process";

/// The pre-shared key of the Noise handshake: the BLAKE2s hash of the secret.
pub struct PresharedKey(pub [u8; 32]);

impl PresharedKey {
    pub fn from_environment() -> Result<Self, Diagnostic> {
        let secret = std::env::var_os(VARIABLE).filter(|secret| !secret.is_empty()).ok_or_else(|| {
            Diagnostic::new(format!("`--hosts` needs a secret in the environment variable {VARIABLE}"))
                .help(HELP)
        })?;
        match weakness(&secret.to_string_lossy()) {
            Some(weakness) => {
                Err(Diagnostic::new(format!("the secret in {VARIABLE} is too weak: {weakness}")).help(HELP))
            }
            None => Ok(Self::of(secret.as_encoded_bytes())),
        }
    }

    pub fn of(secret: &[u8]) -> Self {
        let mut hash = DefaultResolver.resolve_hash(&HashChoice::Blake2s).expect("snow is built with BLAKE2");
        let mut key = [0; 32];
        hash.input(secret);
        hash.result(&mut key);
        Self(key)
    }
}

/// Why a secret is easy to guess, if that can be seen from the secret alone. The reason never quotes the secret.
fn weakness(secret: &str) -> Option<String> {
    let length = secret.chars().count();
    if length < MIN_CHARACTERS {
        return Some(format!("it has {}, and needs at least {MIN_CHARACTERS}", counted(length, "character")));
    }
    let pairs = secret.chars().tuple_windows::<(_, _)>().unique().count();
    (pairs < MIN_PAIRS).then(|| "it repeats a few characters over and over".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_secrets_pass_and_short_or_repetitive_ones_do_not() {
        let mut rng = fastrand::Rng::with_seed(1);
        for secret in (0..20_000).map(|_| format!("{:032x}", rng.u128(..))) {
            assert_eq!(weakness(&secret), None, "{secret}");
        }
        for secret in
            ["x", "hunter2", "3f9a1c07be52d8e4", "秘密の合言葉です", &"0".repeat(64), &"password".repeat(4)]
        {
            assert!(weakness(secret).is_some(), "{secret}");
        }
    }
}
