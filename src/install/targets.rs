//! From the words of `--target` to clients.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::clients::Client;
use super::machine::Machine;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    /// The clients that are present.
    Auto,
    All,
    One(Client),
}

impl FromStr for Target {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let word = word.trim().to_lowercase();
        match Client::ALL.into_iter().find(|client| client.name() == word) {
            Some(client) => Ok(Self::One(client)),
            None if word == "auto" => Ok(Self::Auto),
            None if word == "all" => Ok(Self::All),
            None => Err(format!(
                "choose from {}, all and auto",
                Client::ALL.map(Client::name).join(", ")
            )),
        }
    }
}

/// Each client once. `auto` also takes in those for which `is_used` holds.
pub fn choose(
    targets: &[Target],
    machine: &Machine,
    is_used: impl Fn(Client) -> bool,
) -> BTreeSet<Client> {
    let is_chosen = |client: &Client| {
        targets.iter().any(|target| match target {
            Target::Auto => client.is_present(machine) || is_used(*client),
            Target::All => true,
            Target::One(named) => named == client,
        })
    };
    Client::ALL.into_iter().filter(is_chosen).collect()
}
