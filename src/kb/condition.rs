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
enum QueryToken<'a> {
    Words(&'a str),
    In(Field),
    And,
    Or,
    Not,
    Open,
    Close,
}

impl Condition {
    /// Parses a query. One with no operator or a misplaced one gives `None`, and is plain text.
    pub fn parse(query: &str) -> Option<Self> {
        let tokens = tokens(query);
        let is_operator = |token: &QueryToken| {
            matches!(
                token,
                QueryToken::And | QueryToken::Or | QueryToken::Not | QueryToken::In(_)
            )
        };
        if tokens.len() > MAX_TOKENS || !tokens.iter().any(is_operator) {
            return None;
        }
        let mut parser = Parser(tokens.into_iter().peekable());
        let condition = parser.any(None)?;
        parser.0.next().is_none().then_some(condition)
    }

    /// Returns whether an entry with these fields meets the condition.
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

    /// Returns the words that a hit may have, as a query to find and rank hits by.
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

struct Parser<'a>(Peekable<IntoIter<QueryToken<'a>>>);

impl Parser<'_> {
    fn any(&mut self, field: Option<Field>) -> Option<Condition> {
        let mut parts = vec![self.all(field)?];
        while self.takes(QueryToken::Or) {
            parts.push(self.all(field)?);
        }
        Some(Condition::Any(parts))
    }

    fn all(&mut self, field: Option<Field>) -> Option<Condition> {
        let mut parts = vec![self.side_by_side(field)?];
        loop {
            let has_and = self.takes(QueryToken::And);
            if self.takes(QueryToken::Not) {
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
            Some(QueryToken::Words(_) | QueryToken::In(_) | QueryToken::Open)
        ) {
            parts.push(self.one(field)?);
        }
        Some(Condition::All(parts))
    }

    fn one(&mut self, field: Option<Field>) -> Option<Condition> {
        match self.0.next()? {
            QueryToken::Words(words) => Some(Condition::Words {
                field,
                query: Query::parse(words),
            }),
            QueryToken::In(field) => self.one(Some(field)),
            QueryToken::Open => self.any(field).filter(|_| self.takes(QueryToken::Close)),
            QueryToken::And | QueryToken::Or | QueryToken::Not | QueryToken::Close => None,
        }
    }

    fn takes(&mut self, token: QueryToken) -> bool {
        self.0.next_if(|next| *next == token).is_some()
    }
}

fn tokens(query: &str) -> Vec<QueryToken<'_>> {
    let mut tokens = Vec::new();
    let mut rest = query.trim_start();
    while !rest.is_empty() {
        let (token, length) = first_token(rest);
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Returns the first token and its length. `text` must not start with white space.
fn first_token(text: &str) -> (QueryToken<'_>, usize) {
    if let Some(end) = text.strip_prefix('"').and_then(|quoted| quoted.find('"')) {
        return (QueryToken::Words(&text[..end + 2]), end + 2);
    }
    let end = text.find(|c: char| c.is_whitespace() || c == '(' || c == ')');
    let word = &text[..end.unwrap_or(text.len())];
    if let Some((name, after)) = word.split_once(':')
        && let Some(field) = field_named(name).filter(|_| !after.starts_with(':'))
    {
        return (QueryToken::In(field), name.len() + 1);
    }
    let token = match word {
        "" if text.starts_with('(') => QueryToken::Open,
        "" => QueryToken::Close,
        "AND" => QueryToken::And,
        "OR" => QueryToken::Or,
        "NOT" => QueryToken::Not,
        _ => QueryToken::Words(word),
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

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn entry() -> Fields {
        Fields {
            key: Some("limits".into()),
            title: Some("Postgres pool".into()),
            content: "Twenty connections per worker".into(),
            tags: vec!["database".into()],
            data: Some("pgbouncer".into()),
            ..Fields::default()
        }
    }

    #[rstest]
    #[case::and("postgres AND worker", true)]
    #[case::and_with_a_miss("postgres AND redis", false)]
    #[case::or("redis OR worker", true)]
    #[case::not("postgres NOT worker", false)]
    #[case::and_not("postgres AND NOT redis", true)]
    #[case::and_binds_before_or("postgres OR redis AND kafka", true)]
    #[case::group("(postgres OR redis) AND kafka", false)]
    #[case::neighbours_bind_before_not("postgres NOT worker redis", true)]
    #[case::field("title:pool", true)]
    #[case::other_field("description:pool", false)]
    #[case::field_in_any_case("TAGS:database", true)]
    #[case::field_over_a_group("data:(redis OR pgbouncer)", true)]
    #[case::field_takes_one_word("title:pool worker", true)]
    #[case::key("limits AND pool", true)]
    #[case::phrase(r#""per worker" OR redis"#, true)]
    #[case::phrase_out_of_order(r#""worker per" OR redis"#, false)]
    fn operators_follow_fts5(#[case] query: &str, #[case] holds: bool) {
        assert_eq!(Condition::parse(query).unwrap().holds_for(&entry()), holds);
    }

    #[rstest]
    #[case::no_operator("pool (size)")]
    #[case::lower_case("pool and size")]
    #[case::quoted(r#""pool AND size""#)]
    #[case::leading("NOT pool")]
    #[case::trailing("pool OR")]
    #[case::unclosed("(pool OR size")]
    #[case::unopened("pool OR size)")]
    #[case::rust_path("data::Pool")]
    #[case::too_long(&format!("{}a", "a OR ".repeat(MAX_TOKENS)))]
    fn other_queries_are_plain_text(#[case] query: &str) {
        assert!(Condition::parse(query).is_none());
    }

    #[test]
    fn excluded_words_are_not_searched_for() {
        let wanted = Condition::parse("title:pool OR size NOT redis")
            .unwrap()
            .wanted();
        assert_eq!(
            wanted.split_whitespace().collect::<Vec<_>>(),
            ["pool", "size"]
        );
    }
}
