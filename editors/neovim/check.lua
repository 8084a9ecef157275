-- Drives `vm lsp` with Neovim's own client, which is set up by the lines in docs/editors.md.
--
--   nvim --clean --headless -l check.lua MANUAL, in an empty folder, with `vm` on PATH

local PATIENCE_MS = 60000

local function write(name, text)
  vim.fn.mkdir(vim.fs.dirname(name), "p")
  local file = assert(io.open(name, "wb"))
  file:write(text)
  file:close()
end

local function read(name)
  return assert(io.open(name, "rb")):read("*a")
end

local function expect(actual, expected)
  assert(vim.deep_equal(actual, expected), "expected " .. vim.inspect(expected) .. ", got " .. vim.inspect(actual))
end

local function await(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 5), "gave up waiting for " .. what)
end

--- Puts the cursor on the first character of some text.
local function go_to(text)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search("\\V" .. text, "c") > 0, "no " .. text)
end

local function ask(method, more)
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local parameters = vim.tbl_extend("force", place, more or {})
  local reply = assert(client:request_sync(method, parameters, PATIENCE_MS, vim.api.nvim_get_current_buf()))
  return reply.result, reply.err
end

local function each(field, items)
  return vim.tbl_map(function(item) return item[field] end, items)
end

--- Waits until the buffer's diagnostics cover these texts, as Neovim itself has placed them.
local function await_diagnostics(buffer, expected)
  await("diagnostics at " .. vim.inspect(expected), function()
    local texts = vim.tbl_map(function(it)
      return vim.api.nvim_buf_get_text(buffer, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]
    end, vim.diagnostic.get(buffer))
    return vim.deep_equal(texts, expected)
  end)
end

--- Runs one of Neovim's commands that lists places, and gives the text from each to its line's end.
local function places(command)
  local items
  command({ on_list = function(list) items = list.items end })
  await("a list of places", function() return items ~= nil end)
  return vim.tbl_map(function(item)
    return vim.fs.basename(item.filename) .. ": " .. vim.trim(item.text:sub(item.col))
  end, items)
end

local function step(name, body)
  body()
  io.write("ok: ", name, "\n")
end

local SHOP = "my shop é/shop.lox"
vim.fn.mkdir(".git")
write(SHOP, table.concat({
  "// Counts <money>.",
  "class Till {",
  '  init() { this.sign = "💶"; this.total = 0; }',
  "  add(price, count) { this.total += price * count; }",
  "}",
  "class Bag { add(item) {} }",
  "fun fill(it) { it.add(1); }",
  "",
}, "\r\n"))
write("main.lox", table.concat({
  'import "' .. SHOP .. '" as shop;',
  "var till = shop.Till();",
  'print "😀👩‍🔬é"; till.add(2, 3); print till.totl;',
  "",
}, "\r\n"))
write("closed.lox", 'import "' .. SHOP .. '" as s;\ns.Till().add(1, 1);\n')
write("lox-declarations.json", vim.json.encode({
  version = 1,
  builtins = { spawn = { kind = "function", parameters = { "kind" }, gives = { "Monster" } } },
  types = { Monster = { members = { roar = { kind = "function", parameters = {}, help = "Is loud." } } } },
}))

local messages = {}
vim.lsp.handlers["window/showMessage"] = function(_, shown) table.insert(messages, shown.message) end
assert(load(read(arg[1]):match("```lua\n(.-)```")))()
vim.cmd("filetype on")
vim.cmd.edit("main.lox")
local main = vim.api.nvim_get_current_buf()

step("a warning is in its place after emoji, with CRLF", function()
  expect(vim.bo.fileformat, "dos")
  await_diagnostics(main, { "totl" })
  assert(vim.diagnostic.get(main)[1].message:find("Did you mean 'total'?", 1, true))
end)

step("diagnostics follow edits", function()
  go_to("totl")
  vim.cmd("normal! cwtotal + + 1")
  await_diagnostics(main, { "+" })
  go_to(" + + 1")
  vim.cmd("normal! dt;")
  await_diagnostics(main, {})
end)

step("completion and signatures work on half-written code", function()
  local function at_end_of(line, method)
    vim.api.nvim_buf_set_lines(main, 3, -1, false, { line .. " " })
    vim.api.nvim_win_set_cursor(0, { 4, #line })
    return ask(method)
  end
  expect(each("label", at_end_of('if ("😀" == till.', "textDocument/completion")), { "add", "sign", "total" })
  expect(each("documentation", at_end_of('spawn("😀").', "textDocument/completion")), { "Is loud." })
  local help = at_end_of('till.add("😀",', "textDocument/signatureHelp")
  expect({ help.signatures[1].label, help.activeParameter }, { "Till.add(price, count)", 1 })
  vim.api.nvim_buf_set_lines(main, 3, -1, false, {})
end)

step("hover shows a comment as text", function()
  go_to("Till()")
  expect(ask("textDocument/hover").contents.value, "```lox\nclass Till()\n```\nCounts \\<money\\>.")
end)

step("definitions and references cross imports", function()
  go_to("total;")
  expect(places(vim.lsp.buf.definition), { "shop.lox: total = 0; }" })
  go_to("Till()")
  local found = places(function(options) vim.lsp.buf.references(nil, options) end)
  table.sort(found)
  expect(found, { "closed.lox: Till().add(1, 1);", "main.lox: Till();", "shop.lox: Till {" })
end)

step("symbols", function()
  expect(each("name", ask("textDocument/documentSymbol")), { "shop", "till" })
  expect(each("containerName", ask("workspace/symbol", { query = "add" })), { "Till", "Bag" })
end)

step("rename changes what is sure, and says what it left", function()
  go_to("add(2")
  vim.lsp.buf.rename("ring")
  await("the new name", function() return vim.api.nvim_get_current_line():find("till.ring(2, 3);", 1, true) end)
  vim.cmd("silent wall")
  assert(read("closed.lox"):find("s.Till().ring(1, 1);", 1, true))
  assert(read(SHOP):find("\r\n  ring(price, count)", 1, true) and read(SHOP):find("{ add(item)", 1, true))
  expect(#messages, 1)
  assert(messages[1]:find(SHOP .. ":7:19", 1, true), messages[1])
  local _, refusal = ask("textDocument/rename", { newName = "total" })
  assert(refusal.message:find("clash"), refusal.message)
end)

step("an edit that isn't saved reaches the files that import it", function()
  vim.cmd.edit(vim.fn.fnameescape(SHOP))
  vim.cmd("%s/ring(price, count)/ring(price, count, tax)/")
  await_diagnostics(main, { "ring" })
  vim.cmd.buffer(main)
end)

step("formatting keeps emoji and CRLF", function()
  vim.api.nvim_buf_set_lines(main, 1, -1, false, { 'print   "😀"  ;print"😀";', "print shop;" })
  vim.lsp.buf.format({ timeout_ms = PATIENCE_MS })
  vim.cmd("silent write")
  expect(read("main.lox"):match("\n(.*)"), 'print "😀";\r\nprint "😀";\r\nprint shop;\r\n')
end)
