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
    has_projects: bool,
    retiring_relation: Option<&'static str>,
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

    /// Returns whether its scopes are projects, of which a project's store wants only one.
    pub fn has_projects(self) -> bool {
        self.traits().has_projects
    }

    /// Returns the name of the relation that retires the memory that it leads to.
    pub fn retiring_relation(self) -> Option<&'static str> {
        self.traits().retiring_relation
    }

    fn traits(self) -> Traits {
        let usual = |name, ids| Traits {
            name,
            ids,
            is_watched: false,
            has_projects: false,
            retiring_relation: None,
        };
        match self {
            Self::Larder => usual("larder", Ids::Ours),
            Self::Kb => Traits {
                is_watched: true,
                ..usual("mcp-kb-sqlite", Ids::Local)
            },
            Self::LinksEnos => Traits {
                is_watched: true,
                ..usual("links-enos", Ids::Random)
            },
            Self::Engram => Traits {
                has_projects: true,
                retiring_relation: Some("supersedes"),
                ..usual("engram", Ids::Local)
            },
            Self::ServerMemory => usual("server-memory", Ids::Local),
            Self::CortexGraph => usual("cortexgraph", Ids::Random),
            Self::Markdown => usual("markdown", Ids::Paths),
        }
    }
}
