//! Styles by meaning. Only the terminal's own palette is used, so light and dark backgrounds both work.

use crate::model::TokenKind;
use crate::output::Tone;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

pub struct Theme {
    pub colour: bool,
}

impl Theme {
    pub fn from_environment() -> Self {
        Self { colour: std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty()) }
    }

    fn coloured(&self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    pub fn tone(&self, tone: Tone) -> Style {
        match tone {
            Tone::Good => self.coloured(Color::Green),
            Tone::Bad => self.coloured(Color::Red).bold(),
            Tone::Warning => self.coloured(Color::Yellow),
            Tone::Accent => self.coloured(Color::Cyan),
            Tone::Quiet => Style::new().dim(),
            Tone::Strong => Style::new().bold(),
        }
    }

    pub fn span(&self, tone: Tone, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), self.tone(tone))
    }

    pub fn selected(&self) -> Style {
        Style::new().fg(Color::Reset).not_dim().reversed()
    }

    pub fn token(&self, kind: TokenKind) -> Style {
        match kind {
            TokenKind::Plain => Style::new(),
            TokenKind::Keyword => self.coloured(Color::Magenta),
            TokenKind::Text => self.coloured(Color::Green),
            TokenKind::Number => self.coloured(Color::Cyan),
            TokenKind::Comment => Style::new().dim().italic(),
        }
    }
}
