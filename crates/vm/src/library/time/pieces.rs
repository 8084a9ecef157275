//! Cutting a format into its fields and the text between them.

/// One field, such as `%-d`, or a run of plain text.
#[derive(Clone, Copy)]
pub(super) struct Piece<'f> {
    pub text: &'f str,
    /// A field's last character.
    pub code: Option<char>,
}

impl Piece<'_> {
    /// A field's flag, such as `-`.
    pub fn flag(self) -> Option<char> {
        self.text[1..].chars().next().filter(|&flag| "_0-^#".contains(flag))
    }

    /// A field's width, if it has one that is allowed.
    pub fn width(self) -> Option<u8> {
        self.text.trim_matches(|it: char| !it.is_ascii_digit()).parse().ok().filter(|&it| it > 0)
    }

    pub fn is_fraction(self) -> bool {
        matches!(self.code, Some('f' | 'N'))
    }
}

/// The rest of a format.
#[derive(Clone)]
pub(super) struct Pieces<'f>(pub &'f str);

impl Pieces<'_> {
    /// Whether the next piece may begin with a digit.
    pub fn starts_with_number(&self) -> bool {
        self.clone().next().is_some_and(|piece| match piece.code {
            Some(code) => !"%AaBbhnPpQtz".contains(code),
            None => piece.text.starts_with(|first: char| first.is_ascii_digit()),
        })
    }

    /// Whether the fraction of a second comes next. After `%s`, the two are one decimal number, so
    /// the sign belongs to both.
    pub fn starts_with_fraction(&self) -> bool {
        let rest = self.0.strip_prefix(['.', ',']).unwrap_or(self.0);
        Pieces(rest).next().is_some_and(Piece::is_fraction)
    }
}

impl<'f> Iterator for Pieces<'f> {
    type Item = Piece<'f>;

    fn next(&mut self) -> Option<Piece<'f>> {
        let (length, code) = match self.0.strip_prefix('%') {
            Some(field) => {
                let rest = field
                    .trim_start_matches(|it: char| it.is_ascii_digit() || "_-^#:.".contains(it));
                // jiff refuses a field that is cut short.
                let code = rest.chars().next();
                (self.0.len() - rest.len() + code.map_or(0, char::len_utf8), code.or(Some('%')))
            }
            None => (self.0.find('%').unwrap_or(self.0.len()), None),
        };
        let (text, rest) = self.0.split_at(length);
        self.0 = rest;
        (!text.is_empty()).then_some(Piece { text, code })
    }
}
