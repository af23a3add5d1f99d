//! A request as the endpoint received it, with shortcuts for what tests ask about.

use std::io::BufRead;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    /// With its query, if it has one.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// `Null` if there was no JSON.
    pub body: Value,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(known, _)| known == name)?;
        Some(value)
    }

    pub fn messages(&self) -> &[Value] {
        list(&self.body["messages"])
    }

    /// The text of each message with this role, in order.
    pub fn texts(&self, role: &str) -> Vec<&str> {
        self.messages()
            .iter()
            .filter(|message| message["role"] == role)
            .map(|message| text(&message["content"]))
            .collect()
    }

    pub fn tool_results(&self) -> Vec<&str> {
        self.texts("tool")
    }

    /// The names of the tools on offer.
    pub fn tool_names(&self) -> Vec<&str> {
        list(&self.body["tools"]).iter().map(|tool| text(&tool["function"]["name"])).collect()
    }

    /// The next request on a connection, or `None` once the client has gone.
    pub(crate) fn read(connection: &mut impl BufRead) -> Option<Self> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if connection.read_until(b'\n', &mut head).ok()? == 0 {
                return None;
            }
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut headers);
        parsed.parse(&head).ok()?;
        let headers = parsed.headers.iter().map(|header| {
            let value = String::from_utf8_lossy(header.value).into_owned();
            (header.name.to_lowercase(), value)
        });
        let mut request =
            Self { path: parsed.path?.to_owned(), headers: headers.collect(), body: Value::Null };
        let mut body = vec![0; request.header("content-length").unwrap_or("0").parse().ok()?];
        connection.read_exact(&mut body).ok()?;
        request.body = serde_json::from_slice(&body).unwrap_or_default();
        Some(request)
    }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
