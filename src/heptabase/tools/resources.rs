//! Cards and whiteboards by address.

use super::cards::{bare_id, find_card};
use super::export::{ExportBoardRequest, ExportFormat};
use super::paging::PageRequest;
use crate::error::{Error, Result};
use crate::heptabase::Heptabase;
use crate::heptabase::format::{Kind, or_untitled};
use crate::progress::Unwatched;
use crate::text::shorten;

const PAGE: usize = 100;

pub struct Resource {
    pub uri: String,
    pub name: String,
}

impl Heptabase {
    /// Lists whiteboards and then cards, and returns the cursor of the next page.
    pub fn resources(&self, cursor: Option<&str>) -> Result<(Vec<Resource>, Option<String>)> {
        let start: u32 = cursor.map_or(Ok(0), str::parse).map_err(|_| {
            Error::Invalid(
                "the cursor is not one that this server gave. Start again without it".into(),
            )
        })?;
        let (start, end) = (start as usize, start as usize + PAGE);
        let listed = self.read_current(&Unwatched, |parsed| parsed.readable(start..end + 1));
        // Clients list resources as they connect, and some drop a server whose answer is an error.
        let objects = listed.map(|answer| answer.body).unwrap_or_else(|error| {
            tracing::debug!("no Heptabase resources: {error}");
            Vec::new()
        });
        let resources = objects.iter().take(PAGE).map(|object| Resource {
            uri: object.kind.uri(&object.id),
            name: or_untitled(&object.title).to_owned(),
        });
        Ok((
            resources.collect(),
            (objects.len() > PAGE).then(|| end.to_string()),
        ))
    }

    /// Reads a card or a whiteboard as Markdown.
    pub fn resource(&self, uri: &str) -> Result<String> {
        if uri.starts_with(&Kind::Note.uri("")) {
            let card =
                self.read_current(&Unwatched, |parsed| parsed.card(find_card(parsed, uri)?))?;
            return Ok(card.body.titled_markdown());
        }
        if !uri.starts_with(&Kind::Whiteboard.uri("")) {
            return Err(Error::NotFound(format!(
                "no resource is at {:?}. Use heptabase://card/<id> or heptabase://whiteboard/<id>",
                shorten(uri, 200)
            )));
        }
        let request = ExportBoardRequest {
            whiteboard_id: bare_id(uri).to_owned(),
            format: ExportFormat::Markdown,
            include_images: true,
            paging: PageRequest::default(),
        };
        let page = self.export_whiteboard(request, &Unwatched)?.body;
        let rest = page.next_offset.map(|offset| {
            format!("\nThere is more: call exportWhiteboard with offset {offset}.\n")
        });
        Ok(page.body.text().to_owned() + &rest.unwrap_or_default())
    }
}
