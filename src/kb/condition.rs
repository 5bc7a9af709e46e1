//! The operators that users of mcp-kb-sqlite type, with the precedence that FTS5 gives them:
//! words side by side, then `NOT`, then `AND`, then `OR`.

use std::iter::Peekable;
use std::vec::IntoIter;

use crate::model::Fields;
use crate::text::Query;

const MAX_TOKENS: usize = 200;

pub enum Condition {
    Words { field: Option<Field>, query: Query },
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Title,
    Description,
    Tags,
    Data,
}

#[derive(PartialEq)]
enum Token<'a> {
    Words(&'a str),
    In(Field),
    And,
    Or,
    Not,
    Open,
    Close,
}

impl Condition {
    /// `None` for a query with no operator or a misplaced one, which is then plain text.
    pub fn parse(query: &str) -> Option<Self> {
        let tokens = tokens(query);
        let is_operator =
            |token: &Token| matches!(token, Token::And | Token::Or | Token::Not | Token::In(_));
        if tokens.len() > MAX_TOKENS || !tokens.iter().any(is_operator) {
            return None;
        }
        let mut parser = Parser(tokens.into_iter().peekable());
        let condition = parser.any(None)?;
        parser.0.next().is_none().then_some(condition)
    }

    pub fn holds_for(&self, fields: &Fields) -> bool {
        match self {
            Self::All(parts) => parts.iter().all(|part| part.holds_for(fields)),
            Self::Any(parts) => parts.iter().any(|part| part.holds_for(fields)),
            Self::Not(part) => !part.holds_for(fields),
            Self::Words { field, query } => {
                let texts = [
                    (Some(Field::Title), &*fields.shown_title()),
                    (Some(Field::Tags), &fields.tags.join(", ")),
                    (None, fields.key.as_deref().unwrap_or_default()),
                    (Some(Field::Description), &fields.content),
                    (
                        Some(Field::Data),
                        fields.data.as_deref().unwrap_or_default(),
                    ),
                ];
                let mut texts = texts.into_iter();
                texts.any(|(name, text)| {
                    (field.is_none() || *field == name) && query.is_wholly_in(text)
                })
            }
        }
    }

    /// The words that a hit may have, as a query to find and rank hits by.
    pub fn wanted(&self) -> String {
        match self {
            Self::Words { query, .. } => query.text.clone(),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().map(Self::wanted).collect::<Vec<_>>().join(" ")
            }
            Self::Not(_) => String::new(),
        }
    }
}

struct Parser<'a>(Peekable<IntoIter<Token<'a>>>);

impl Parser<'_> {
    fn any(&mut self, field: Option<Field>) -> Option<Condition> {
        let mut parts = vec![self.all(field)?];
        while self.takes(Token::Or) {
            parts.push(self.all(field)?);
        }
        Some(Condition::Any(parts))
    }

    fn all(&mut self, field: Option<Field>) -> Option<Condition> {
        let mut parts = vec![self.side_by_side(field)?];
        loop {
            let has_and = self.takes(Token::And);
            if self.takes(Token::Not) {
                parts.push(Condition::Not(Box::new(self.side_by_side(field)?)));
            } else if has_and {
                parts.push(self.side_by_side(field)?);
            } else {
                return Some(Condition::All(parts));
            }
        }
    }

    fn side_by_side(&mut self, field: Option<Field>) -> Option<Condition> {
        let mut parts = vec![self.one(field)?];
        while matches!(
            self.0.peek(),
            Some(Token::Words(_) | Token::In(_) | Token::Open)
        ) {
            parts.push(self.one(field)?);
        }
        Some(Condition::All(parts))
    }

    fn one(&mut self, field: Option<Field>) -> Option<Condition> {
        match self.0.next()? {
            Token::Words(words) => Some(Condition::Words {
                field,
                query: Query::parse(words),
            }),
            Token::In(field) => self.one(Some(field)),
            Token::Open => self.any(field).filter(|_| self.takes(Token::Close)),
            Token::And | Token::Or | Token::Not | Token::Close => None,
        }
    }

    fn takes(&mut self, token: Token) -> bool {
        self.0.next_if(|next| *next == token).is_some()
    }
}

fn tokens(query: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = query.trim_start();
    while !rest.is_empty() {
        let (token, length) = first_token(rest);
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// With its length. `text` starts with something other than white space.
fn first_token(text: &str) -> (Token<'_>, usize) {
    if let Some(end) = text.strip_prefix('"').and_then(|quoted| quoted.find('"')) {
        return (Token::Words(&text[..end + 2]), end + 2);
    }
    let end = text.find(|c: char| c.is_whitespace() || c == '(' || c == ')');
    let word = &text[..end.unwrap_or(text.len())];
    if let Some((name, after)) = word.split_once(':')
        && let Some(field) = field_named(name).filter(|_| !after.starts_with(':'))
    {
        return (Token::In(field), name.len() + 1);
    }
    let token = match word {
        "" if text.starts_with('(') => Token::Open,
        "" => Token::Close,
        "AND" => Token::And,
        "OR" => Token::Or,
        "NOT" => Token::Not,
        _ => Token::Words(word),
    };
    (token, word.len().max(1))
}

fn field_named(name: &str) -> Option<Field> {
    match name.to_ascii_lowercase().as_str() {
        "title" => Some(Field::Title),
        "description" => Some(Field::Description),
        "tags" => Some(Field::Tags),
        "data" => Some(Field::Data),
        _ => None,
    }
}
