//! Styles by their meaning, built from theme files, so that no widget ever names a colour.

use crate::config::preferences::ThemeFile;
use crate::model::TokenKind;
use crate::output::Tone;
use anyhow::{Context, Result, anyhow, bail, ensure};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use std::collections::BTreeMap;

/// The name of the theme that has every style. Other themes take from it what they leave out.
pub const STANDARD: &str = "default";

/// A theme's name, and its file or why that could not be read. The standard theme comes first in a list.
pub type NamedThemeFile = (String, Result<ThemeFile>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme {
    pub name: String,
    styles: BTreeMap<String, Style>,
}

impl Theme {
    /// The terminal's own colours. This reads no file.
    pub fn standard() -> Self {
        let file = serde_yaml::from_str(include_str!("../../../themes/default.yml")).map_err(Into::into);
        Self::build(STANDARD, &[(STANDARD.to_owned(), file)]).expect("the standard theme is sound")
    }

    /// What a theme leaves out comes from its parent, and in the end from the standard theme.
    pub fn build(name: &str, files: &[NamedThemeFile]) -> Result<Self> {
        let standard = find_file(STANDARD, &files[..1])?;
        let mut lineage = lineage(name, files)?;
        lineage.push(standard);

        let mut styles = BTreeMap::new();
        for (key, words) in lineage.iter().rev().flat_map(|file| &file.styles) {
            if !standard.styles.contains_key(key) {
                let known: Vec<&str> = standard.styles.keys().map(String::as_str).collect();
                bail!("the theme {name} has an unknown style `{key}`. They are {}", known.join(", "));
            }
            let style = words.as_deref().context("it is empty. A colour with # needs quotes").and_then(parse_style);
            styles.insert(key.clone(), style.with_context(|| format!("the theme {name}, style {key}"))?);
        }
        Ok(Self { name: name.to_owned(), styles })
    }

    fn style(&self, key: &str) -> Style {
        self.styles.get(key).copied().unwrap_or_default()
    }

    /// The colours of whatever has none of its own.
    pub fn text(&self) -> Style {
        self.style("text")
    }

    pub fn tone(&self, tone: Tone) -> Style {
        self.style(match tone {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Warning => "warning",
            Tone::Accent => "accent",
            Tone::Quiet => "quiet",
            Tone::Strong => "strong",
        })
    }

    pub fn span(&self, tone: Tone, text: impl Into<String>) -> Span<'static> {
        Span::styled(text.into(), self.tone(tone))
    }

    /// The style of a selected row. It overrides the row's own colour and dimness, which might not be legible.
    pub fn selected(&self) -> Style {
        Style::new().fg(Color::Reset).not_dim().patch(self.style("selected"))
    }

    pub fn token(&self, kind: TokenKind) -> Style {
        match kind {
            TokenKind::Plain => Style::new(),
            TokenKind::Keyword => self.style("keyword"),
            TokenKind::Text => self.style("string"),
            TokenKind::Number => self.style("number"),
            TokenKind::Comment => self.style("comment"),
        }
    }
}

fn find_file<'a>(name: &str, files: &'a [NamedThemeFile]) -> Result<&'a ThemeFile> {
    let Some((_, file)) = files.iter().rfind(|(file_name, _)| file_name == name) else {
        let known: Vec<&str> = files.iter().map(|(file_name, _)| file_name.as_str()).collect();
        bail!("there is no theme `{name}`. The themes are {}", known.join(", "));
    };
    file.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// A theme's file, then its parent's, and so on.
fn lineage<'a>(name: &str, files: &'a [NamedThemeFile]) -> Result<Vec<&'a ThemeFile>> {
    let mut lineage = Vec::new();
    let mut next = Some(name);
    while let Some(current) = next {
        ensure!(lineage.len() <= files.len(), "the theme {name} is its own parent");
        let file = find_file(current, files)?;
        lineage.push(file);
        next = file.parent.as_deref();
    }
    Ok(lineage)
}

/// Reads a style such as `bold red on black`.
fn parse_style(text: &str) -> Result<Style> {
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if let Some(modifier) = Modifier::from_name(&word.to_uppercase()) {
            style = style.add_modifier(modifier);
        } else if word == "on" {
            style = style.bg(parse_colour(words.next().unwrap_or_default())?);
        } else {
            style = style.fg(parse_colour(word)?);
        }
    }
    Ok(style)
}

fn parse_colour(word: &str) -> Result<Color> {
    if word == "default" {
        return Ok(Color::Reset);
    }
    word.parse().map_err(|_| anyhow!("`{word}` is no colour. Give a name, 0 to 255, or \"#rrggbb\""))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::preferences;

    /// Leaves out the themes of whoever runs the tests.
    fn built_in_files() -> Vec<NamedThemeFile> {
        preferences::themes().into_iter().take(5).collect()
    }

    fn users_theme(yaml: &str) -> Result<Theme> {
        let mut files = built_in_files();
        files.push(("mine".into(), Ok(serde_yaml::from_str(yaml).unwrap())));
        Theme::build("mine", &files)
    }

    /// The contrast ratio as the Web Content Accessibility Guidelines define it.
    fn contrast(style: Style) -> f64 {
        let luminance = |colour: Option<Color>| {
            let Some(Color::Rgb(red, green, blue)) = colour else { panic!("{colour:?}") };
            let linear = |part: u8| ((f64::from(part) / 255.0 + 0.055) / 1.055).powf(2.4);
            0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue)
        };
        let ratio = (luminance(style.fg) + 0.05) / (luminance(style.bg) + 0.05);
        ratio.max(1.0 / ratio)
    }

    #[test]
    fn every_colour_of_a_built_in_theme_is_legible_on_its_background() {
        for (name, least) in [("dark", 4.5), ("light", 4.5), ("colour-blind-safe", 4.5), ("high-contrast", 7.0)] {
            let theme = Theme::build(name, &built_in_files()).unwrap();
            for (key, style) in &theme.styles {
                let contrast = contrast(theme.text().patch(*style));
                assert!(contrast >= least, "{name} {key}: {contrast}");
            }
        }
    }

    #[test]
    fn a_theme_inherits_from_its_parent() {
        let theme = users_theme("parent: dark\nstyles: {good: bold 33 on blue}").unwrap();
        assert_eq!(theme.tone(Tone::Good), Style::new().bold().fg(Color::Indexed(33)).bg(Color::Blue));
        assert!(theme.text().bg.is_some());
    }

    #[test]
    fn mistakes_are_named() {
        for (yaml, expected) in [
            ("styles:\n  good: #00ff00", "needs quotes"),
            ("styles: {god: red}", "`god`"),
            ("styles: {good: gren}", "`gren`"),
            ("parent: mine", "own parent"),
        ] {
            let message = format!("{:#}", users_theme(yaml).unwrap_err());
            assert!(message.contains(expected), "{message}");
        }
    }
}
