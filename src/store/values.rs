//! How our types are kept in columns.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::model::Timestamp;

impl ToSql for Timestamp {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.millis().to_sql(target)
    }
}

impl FromSql for Timestamp {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::from_millis)
    }
}

/// A value kept as JSON text. NULL reads as its default.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .to_sql(target)
    }
}

impl<T: DeserializeOwned + Default> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let Some(text) = value.as_str_or_null()? else {
            return Ok(Self(T::default()));
        };
        serde_json::from_str(text)
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}
