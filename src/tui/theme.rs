//! Styles by meaning, from theme files. Widgets never name a colour.

use crate::config::preferences::ThemeFile;
use crate::model::TokenKind;
use crate::output::{Tone, ascii};
use anyhow::{Context, Result, anyhow, bail, ensure};
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme {
    pub name: String,
    styles: BTreeMap<String, Style>,
}

fn style(words: &str) -> Result<Style> {
    let (mut style, mut words) = (Style::new(), words.split_whitespace());
    let colour = |word: &str| {
        if word == "default" {
            Ok(Color::Reset)
        } else {
            word.parse().map_err(|_| anyhow!("`{word}` is no colour. Give a name, 0 to 255, or \"#rrggbb\""))
        }
    };
    while let Some(word) = words.next() {
        style = match Modifier::from_name(&word.to_uppercase()) {
            Some(modifier) => style.add_modifier(modifier),
            None if word == "on" => style.bg(colour(words.next().unwrap_or_default())?),
            None => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

impl Theme {
    /// What a theme leaves out comes from its parent, and in the end from the first of the files.
    pub fn build(name: &str, files: &[(String, Result<ThemeFile>)]) -> Result<Self> {
        let find = |name: &str| match files.iter().rfind(|(it, _)| it == name) {
            Some((_, file)) => file.as_ref().map_err(|error| anyhow!("{error:#}")),
            None => bail!(
                "there is no theme `{name}`. The themes are {}",
                files.iter().map(|it| &*it.0).collect::<Vec<_>>().join(", ")
            ),
        };
        let (mut line, base) = (vec![find(name)?], files[0].1.as_ref().map_err(|error| anyhow!("{error}"))?);
        while let Some(parent) = line.last().and_then(|it| it.parent.as_ref()) {
            ensure!(line.len() <= files.len(), "the theme {name} is its own parent");
            line.push(find(parent)?);
        }
        let mut styles = BTreeMap::new();
        for (key, words) in [base].into_iter().chain(line.into_iter().rev()).flat_map(|file| &file.styles) {
            ensure!(
                base.styles.contains_key(key),
                "the theme {name} has an unknown style `{key}`. They are {}",
                base.styles.keys().cloned().collect::<Vec<_>>().join(", ")
            );
            let words = words.as_deref().context("it is empty. A colour with # needs quotes");
            styles
                .insert(key.clone(), words.and_then(style).with_context(|| format!("the theme {name}, style {key}"))?);
        }
        Ok(Self { name: name.into(), styles })
    }

    fn get(&self, key: &str) -> Style {
        self.styles.get(key).copied().unwrap_or_default()
    }

    pub fn tone(&self, tone: Tone) -> Style {
        self.get(match tone {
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

    pub fn selected(&self) -> Style {
        Style::new().fg(Color::Reset).not_dim().patch(self.get("selected"))
    }

    pub fn token(&self, kind: TokenKind) -> Style {
        self.get(match kind {
            TokenKind::Plain => "",
            TokenKind::Keyword => "keyword",
            TokenKind::Text => "string",
            TokenKind::Number => "number",
            TokenKind::Comment => "comment",
        })
    }

    /// Goes over a drawn frame, so that nothing escapes the ground, `NO_COLOR` or ASCII: not even a test's output.
    pub fn finish(&self, frame: &mut Buffer, no_colour: bool, is_ascii: bool) {
        let text = self.get("text");
        for cell in &mut frame.content {
            let or = |own, usual: Option<Color>| if own == Color::Reset { usual.unwrap_or(own) } else { own };
            (cell.fg, cell.bg) =
                if no_colour { Default::default() } else { (or(cell.fg, text.fg), or(cell.bg, text.bg)) };
            if is_ascii && !cell.symbol().is_ascii() {
                let plain = ascii(cell.symbol().chars().next().unwrap_or(' '));
                cell.set_char(plain.unwrap_or('?'));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::preferences::themes;

    fn luminance(colour: Option<Color>) -> f64 {
        let Some(Color::Rgb(red, green, blue)) = colour else { panic!("{colour:?}") };
        let linear = |part: u8| ((f64::from(part) / 255.0 + 0.055) / 1.055).powf(2.4);
        0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05
    }

    #[test]
    fn every_colour_of_a_built_in_theme_reads_on_its_ground() {
        for (name, least) in [("dark", 4.5), ("light", 4.5), ("colour-blind-safe", 4.5), ("high-contrast", 7.0)] {
            let theme = Theme::build(name, &themes()[..5]).unwrap();
            for (key, style) in &theme.styles {
                let style = theme.get("text").patch(*style);
                let contrast = luminance(style.fg) / luminance(style.bg);
                assert!(contrast.max(1.0 / contrast) >= least, "{name} {key}: {contrast}");
            }
        }
    }

    #[test]
    fn a_theme_inherits_and_its_mistakes_are_named() {
        let build = |text: &str| {
            let mut files = themes();
            files.truncate(5);
            files.push(("mine".into(), Ok(serde_yaml::from_str(text).unwrap())));
            Theme::build("mine", &files).map_err(|error| format!("{error:#}"))
        };
        let theme = build("parent: dark\nstyles: {good: bold 33 on blue}").unwrap();
        assert_eq!(
            (theme.tone(Tone::Good), theme.get("text").bg.is_some()),
            (Style::new().bold().fg(Color::Indexed(33)).bg(Color::Blue), true)
        );
        for (text, words) in [
            ("styles:\n  good: #00ff00", "needs quotes"),
            ("styles: {god: red}", "`god`"),
            ("styles: {good: gren}", "`gren`"),
            ("parent: mine", "own parent"),
        ] {
            assert!(build(text).unwrap_err().contains(words), "{text}");
        }
    }
}
