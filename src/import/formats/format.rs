//! The table of formats. All that the loader must know of one is in its row.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Larder,
    Kb,
    LinksEnos,
    Engram,
    ServerMemory,
    CortexGraph,
    Markdown,
}

/// How far a record's id identifies it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ids {
    /// A UUID names one memory in every store. Any other id holds within its file and scope.
    Ours,
    /// An id names the same memory in any file.
    Random,
    /// An id, such as a row number, holds only within its source.
    Local,
    /// A record is a file, and its whole path identifies it.
    Paths,
}

struct Traits {
    name: &'static str,
    ids: Ids,
    is_watched: bool,
}

impl Format {
    /// Returns the name that reports show. Stores hold digests of it, so it must never change.
    pub fn name(self) -> &'static str {
        self.traits().name
    }

    pub fn ids(self) -> Ids {
        self.traits().ids
    }

    /// Returns whether `doctor` tells when an imported database of this format changes.
    pub fn is_watched(self) -> bool {
        self.traits().is_watched
    }

    fn traits(self) -> Traits {
        let (name, ids, is_watched) = match self {
            Self::Larder => ("larder", Ids::Ours, false),
            Self::Kb => ("mcp-kb-sqlite", Ids::Local, true),
            Self::LinksEnos => ("links-enos", Ids::Random, true),
            Self::Engram => ("engram", Ids::Local, false),
            Self::ServerMemory => ("server-memory", Ids::Local, false),
            Self::CortexGraph => ("cortexgraph", Ids::Random, false),
            Self::Markdown => ("markdown", Ids::Paths, false),
        };
        Traits {
            name,
            ids,
            is_watched,
        }
    }
}
