//! Tying a memory to files, lines and folders as they are now.

use std::collections::BTreeMap;

use super::lines::{Code, Fingerprint, Span};
use super::{ChangeStatus, TieCheck, is_folder, trace};
use crate::app::Larder;
use crate::error::{Error, Result};
use crate::model::{Citation, Memory};
use crate::text::secrets;

const MAX_FILES: usize = 64;
const MAX_CITED_BYTES: usize = 64 << 10;

/// The files and citations for a memory, and what its writer should hear of them.
#[derive(Debug, Clone, Default)]
pub struct Ties {
    pub files: BTreeMap<String, String>,
    pub cites: Vec<Citation>,
    pub warnings: Vec<String>,
    /// Why some earlier ties could not be renewed. A gone file is left out of `files`, and lost
    /// lines are left out of `cites`.
    pub lost: Vec<String>,
}

impl Ties {
    /// Gives the memory these ties in place of its own.
    pub fn apply_to(&self, memory: &mut Memory) {
        memory.files.clone_from(&self.files);
        memory.cites.clone_from(&self.cites);
    }

    fn add_cite(&mut self, cite: Citation) {
        let at = self.cites.binary_search(&cite);
        if let Err(at) = at {
            self.cites.insert(at, cite);
        }
    }
}

impl Larder {
    /// Reads the entries of `files`, for a new memory or in place of the ties of `earlier`.
    pub fn tie(&self, entries: &[String], earlier: Option<&Memory>) -> Result<Ties> {
        if entries.len() > MAX_FILES {
            return Err(Error::over_limit(
                "files",
                entries.len(),
                MAX_FILES,
                "paths",
            ));
        }
        let is_tied = |name: &str| earlier.is_some_and(|memory| memory.files.contains_key(name));
        let mut ties = Ties::default();
        for entry in entries.iter().filter(|entry| !entry.trim().is_empty()) {
            let (path, lines) = self.split_entry(entry);
            let name = self.stored_name(path, is_tied)?;
            if path.ends_with(std::path::is_separator) && lines.is_none() {
                if name.is_empty() {
                    return Err(Error::Invalid(format!(
                        "{entry} is the whole project. Name a folder inside it, or leave files out"
                    )));
                }
                ties.files.insert(format!("{name}/"), String::new());
                continue;
            }
            let file = self.project_file(&name)?;
            if let Some((start, end)) = lines {
                self.cite(&mut ties, &name, &self.code_of(&file)?, Span { start, end })?;
            }
            ties.files.insert(name, file.hash);
        }
        Ok(ties)
    }

    /// Returns the memory's ties as its files are now, following lines that were edited.
    pub fn renewed_ties(&self, memory: &Memory) -> Result<Ties> {
        if !memory.files.is_empty() {
            self.project_root()?;
        }
        let mut ties = Ties::default();
        let folders = memory.files.iter().filter(|(path, _)| is_folder(path));
        ties.files
            .extend(folders.map(|(path, hash)| (path.clone(), hash.clone())));
        for check in self.check_following_renames(memory) {
            let Some(file) = &check.file else {
                ties.lost.push(format!("{} is gone", check.path));
                continue;
            };
            ties.files.insert(file.name.clone(), file.hash.clone());
            if check.status().is_none() && file.name == check.path && file.hash == check.hash {
                check
                    .cites
                    .iter()
                    .for_each(|(cite, _)| ties.add_cite((*cite).clone()));
            } else if !check.cites.is_empty() {
                self.renew_cites(&mut ties, memory, &check, &file.name, &self.code_of(file)?)?;
            }
        }
        Ok(ties)
    }

    /// Returns each path from the project's root with the file's present hash.
    pub fn mark_files(&self, paths: &[String]) -> Result<BTreeMap<String, String>> {
        let mark = |path: &String| {
            let hash = if is_folder(path) {
                self.resolve_in_project(path).map(|_| String::new())?
            } else {
                self.project_file(path)?.hash
            };
            Ok((path.clone(), hash))
        };
        paths.iter().map(mark).collect()
    }

    /// Returns the files of a memory that can still be tied to it.
    pub fn present_files(&self, memory: &Memory) -> Vec<String> {
        let paths = memory.files.keys().cloned();
        paths
            .filter(|path| self.mark_files(std::slice::from_ref(path)).is_ok())
            .collect()
    }

    /// Returns some lines of a file as they may be stored or shown.
    pub(super) fn redacted_lines(&self, code: &Code, span: Span) -> String {
        let (text, bytes) = (&code.text, code.bytes_of(span));
        let redacted = self
            .settings
            .redact_secrets
            .then(|| secrets::redact_part(text, bytes.clone()));
        redacted
            .flatten()
            .map_or_else(|| text[bytes].to_owned(), |redacted| redacted.text)
    }

    fn renew_cites(
        &self,
        ties: &mut Ties,
        memory: &Memory,
        check: &TieCheck,
        name: &str,
        code: &Code,
    ) -> Result<()> {
        let was_changed = check.status() == Some(ChangeStatus::LinesChanged);
        let lacks_text = check.cites.iter().any(|(cite, _)| cite.text.is_none());
        let old = (was_changed && lacks_text)
            .then(|| self.past_of(memory, check).old)
            .flatten();
        for (cite, found) in &check.cites {
            let traced = || {
                let text = self.cited_text(cite, old.as_ref());
                let print = Fingerprint::parse(&cite.hash)?;
                let successor = trace::successor(code, &print, text.as_deref(), cite.start)?;
                // Lines in which only a secret changed read the same once it is redacted.
                let reads_the_same = || {
                    let now = self.redacted_lines(code, successor.span);
                    now != code.text[code.bytes_of(successor.span)] && text == Some(now)
                };
                (successor.is_sure || reads_the_same()).then_some(successor.span)
            };
            match found.or_else(traced) {
                Some(span) => self.cite(ties, name, code, span)?,
                None => ties.lost.push(format!(
                    "it is not clear where the lines {} went",
                    cite.range()
                )),
            }
        }
        Ok(())
    }

    fn cite(&self, ties: &mut Ties, name: &str, code: &Code, span: Span) -> Result<()> {
        let Span { start, end } = span;
        let refuse = |cause: String| Err(Error::Invalid(format!("{name}:{start}-{end} {cause}")));
        if start == 0 || start > end {
            return refuse(
                "is no range of lines. Count from 1, and give the first line first".into(),
            );
        }
        if end > code.line_count() {
            let last = code.line_count();
            return refuse(format!(
                "is past the end of the file, whose last line is {last}. Cite lines that it has"
            ));
        }
        let bytes = code.bytes_of(span);
        if bytes.len() > MAX_CITED_BYTES {
            return refuse(format!(
                "has {} bytes, and the limit is {MAX_CITED_BYTES}. Cite fewer lines, or the whole file",
                bytes.len()
            ));
        }
        let Some(print) = code.fingerprint(span) else {
            return refuse("is blank. Cite the lines that make the memory true".into());
        };
        let cite = Citation {
            file: name.to_owned(),
            start,
            end,
            hash: print.to_string(),
            text: Some(self.redacted_lines(code, span)),
        };
        if self.settings.redact_secrets && !self.settings.http.is_remote {
            let found = secrets::redact_part(&code.text, bytes);
            let warn = |found: secrets::Redacted| {
                format!(
                    "a secret in the lines {} was redacted before saving ({})",
                    cite.range(),
                    found.kinds.join(", ")
                )
            };
            ties.warnings.extend(found.map(warn));
        }
        ties.add_cite(cite);
        Ok(())
    }
}
