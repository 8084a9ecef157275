//! Writes a program again with the same tokens, and with anything between them.

use cheney_syntax::lex;
use fastrand::Rng;

/// Each `#` becomes a number, so that no two comments are alike.
const GAPS: &[&str] = &[
    "\n",
    "\n\n\n",
    "\t ",
    " // #\n",
    "\n// #\n",
    "\n\n// #\n\n// #\n",
    " /* # */ ",
    " /* # */ /* # */ // #\n",
    "\n/* # */ ",
    " /* # */\n",
    " /* #\n */ ",
];

pub fn scramble(source: &str, random: &mut Rng) -> String {
    let (tokens, _) = lex(source);
    let rarity = random.usize(2..30);
    let mut text = String::new();
    for (index, token) in tokens.list.iter().enumerate() {
        let gap = if random.usize(..rarity) == 0 { GAPS[random.usize(..GAPS.len())] } else { " " };
        text += &gap.replace('#', &index.to_string());
        text += tokens.text(token);
    }
    text
}
