//! Putting a self-contained web page together.

/// Fills in the three markers of `template`.
pub fn assemble(template: &str, style: &str, script: &str, json: &str) -> String {
    // With no `<` in it, the data can't end its element. It goes in last, so that a marker among
    // the program's strings is not replaced.
    let data = json.replace('<', "\\u003c");
    let page = template.replacen("/*STYLE*/", style, 1).replacen("/*SCRIPT*/", script, 1);
    page.replacen("/*DATA*/", &data, 1)
}
