-- A chess program that plays itself, by alpha-beta search with a transposition table. It knows neither
-- castling nor capturing en passant.
local MOVES = 16
local DEPTH = 4
local MATE = 100000
local insert, abs, floor, max, huge = table.insert, math.abs, math.floor, math.max, math.huge

local function class(parent)
  local cls = {}
  cls.__index = cls
  function cls.new(...)
    local object = setmetatable({}, cls)
    object:init(...)
    return object
  end
  return setmetatable(cls, parent)
end

local function contains(items, wanted)
  for _, item in ipairs(items) do
    if item == wanted then return true end
  end
  return false
end

-- The board is 10 squares wide and 12 high, so that no step from a real square leaves it. An empty square is false.
local STRAIGHT = { -10, -1, 1, 10 }
local DIAGONAL = { -11, -9, 9, 11 }
local EVERY_WAY = { -10, -1, 1, 10, -11, -9, 9, 11 }
local JUMPS = { -21, -19, -12, -8, 8, 12, 19, 21 }

local function fileOf(square) return square % 10 - 1 end
local function rankOf(square) return 9 - floor(square / 10) end
local function nameOf(square) return string.char(97 + fileOf(square)) .. (rankOf(square) + 1) end
local function centrality(square) return 7 - abs(fileOf(square) - 3.5) - abs(rankOf(square) - 3.5) end
local function opponent(colour) return colour == "white" and "black" or "white" end

local SQUARES = {}
for square = 21, 98 do
  if fileOf(square) >= 0 and fileOf(square) < 8 then insert(SQUARES, square) end
end

local seed = 1997
local function randomKey()
  seed = seed * 48271 % 2147483647
  local high = seed
  seed = seed * 48271 % 2147483647
  return high * 16384 + seed % 16384
end

local Move = {}
Move.__index = Move
function Move.new(piece, from, to, captured)
  return setmetatable({ piece = piece, from = from, to = to, captured = captured, becomes = piece, priority = 0 }, Move)
end
function Move:id() return self.from * 100 + self.to end
function Move:__tostring()
  return self.piece.letter .. nameOf(self.from) .. (self.captured and "x" or "-") .. nameOf(self.to)
end

local EDGE
local PIECES = {}

local Piece = class()
function Piece:init(colour, letter, value, steps, slides)
  self.colour, self.letter, self.value, self.steps, self.slides = colour, letter, value, steps, slides
  self.keys = {}
  for square = 0, 119 do self.keys[square] = randomKey() end
end
function Piece:addMoves(board, from, moves)
  for _, step in ipairs(self.steps) do
    local to = from + step
    while board.squares[to] ~= EDGE do
      local target = board.squares[to]
      if not target or target.colour ~= self.colour then moves[#moves + 1] = Move.new(self, from, to, target) end
      if target or not self.slides then break end
      to = to + step
    end
  end
end
function Piece:worth(square) return self.value + 2 * centrality(square) end

local Knight = class(Piece)
function Knight:init(colour) Piece.init(self, colour, "N", 300, JUMPS, false) end
function Knight:worth(square) return self.value + 8 * centrality(square) end

local Bishop = class(Piece)
function Bishop:init(colour) Piece.init(self, colour, "B", 320, DIAGONAL, true) end
function Bishop:worth(square) return self.value + 5 * centrality(square) end

local Rook = class(Piece)
function Rook:init(colour) Piece.init(self, colour, "R", 500, STRAIGHT, true) end

local Queen = class(Piece)
function Queen:init(colour) Piece.init(self, colour, "Q", 900, EVERY_WAY, true) end

local King = class(Piece)
function King:init(colour) Piece.init(self, colour, "K", 2000, EVERY_WAY, false) end
function King:worth(square) return -6 * centrality(square) end

local Pawn = class(Piece)
function Pawn:init(colour)
  self.forward = colour == "white" and -10 or 10
  Piece.init(self, colour, "", 100, { self.forward - 1, self.forward + 1 }, false)
end
function Pawn:progress(square) return self.colour == "white" and rankOf(square) or 7 - rankOf(square) end
function Pawn:addMove(from, to, captured, moves)
  local move = Move.new(self, from, to, captured)
  if self:progress(to) == 7 then move.becomes = PIECES[self.colour == "white" and "Q" or "q"] end
  moves[#moves + 1] = move
end
function Pawn:addMoves(board, from, moves)
  local ahead = from + self.forward
  if not board.squares[ahead] then
    self:addMove(from, ahead, false, moves)
    local further = ahead + self.forward
    if self:progress(from) == 1 and not board.squares[further] then self:addMove(from, further, false, moves) end
  end
  for _, step in ipairs(self.steps) do
    local target = board.squares[from + step]
    if target and target.colour == opponent(self.colour) then self:addMove(from, from + step, target, moves) end
  end
end
function Pawn:worth(square) return self.value + self:progress(square) * centrality(square) end

EDGE = Piece.new("none", "", 0, {}, false)
for i, kind in ipairs({ Pawn, Knight, Bishop, Rook, Queen, King }) do
  local letter = ("pnbrqk"):sub(i, i)
  PIECES[letter:upper()] = kind.new("white")
  PIECES[letter] = kind.new("black")
end

local Board = class()
function Board:init(layout)
  self.squares, self.kings, self.turn, self.key = {}, {}, "white", 0
  for square = 0, 119 do self.squares[square] = EDGE end
  for _, square in ipairs(SQUARES) do self.squares[square] = false end
  local next = 1
  for symbol in layout:gmatch("[^/]") do
    if PIECES[symbol] then self:put(SQUARES[next], PIECES[symbol]) end
    next = next + (tonumber(symbol) or 1)
  end
end
function Board:put(square, piece)
  local old = self.squares[square]
  if old then self.key = self.key - old.keys[square] end
  self.squares[square] = piece
  if not piece then return end
  self.key = self.key + piece.keys[square]
  if piece.letter == "K" then self.kings[piece.colour] = square end
end
function Board:play(move)
  self:put(move.from, false)
  self:put(move.to, move.becomes)
  self.turn = opponent(self.turn)
end
function Board:undo(move)
  self:put(move.to, move.captured)
  self:put(move.from, move.piece)
  self.turn = opponent(self.turn)
end
function Board:isInCheck(colour)
  local squares, king, enemy = self.squares, self.kings[colour], opponent(colour)
  for _, step in ipairs(JUMPS) do
    local piece = squares[king + step]
    if piece and piece.colour == enemy and piece.letter == "N" then return true end
  end
  for _, step in ipairs(EVERY_WAY) do
    local square = king + step
    while not squares[square] do square = square + step end
    local piece = squares[square]
    if piece.colour == enemy and (piece.slides or square == king + step) and contains(piece.steps, -step) then
      return true
    end
  end
  return false
end
function Board:moves()
  local moves = {}
  for _, square in ipairs(SQUARES) do
    local piece = self.squares[square]
    if piece and piece.colour == self.turn then piece:addMoves(self, square, moves) end
  end
  return moves
end
function Board:evaluate()
  local score = 0
  for _, square in ipairs(SQUARES) do
    local piece = self.squares[square]
    if piece then score = score + (piece.colour == self.turn and piece:worth(square) or -piece:worth(square)) end
  end
  return score
end

local function settles(entry, depth, alpha, beta)
  if entry.depth < depth then return false end
  if entry.bound == "lower" then return entry.score >= beta end
  return entry.bound == "exact" or entry.score <= alpha
end

local function isLikelier(a, b) return a.priority > b.priority or (a.priority == b.priority and a:id() < b:id()) end

local Search = class()
function Search:init(board) self.board, self.table, self.history, self.nodes = board, {}, {}, 0 end
function Search:key() return self.board.turn == "white" and self.board.key or -self.board.key end
function Search:order(moves, favourite)
  for _, move in ipairs(moves) do
    if favourite and move:id() == favourite:id() then
      move.priority = 2000000
    elseif move.captured then
      move.priority = 1000000 + 10 * move.captured.value - move.piece.value
    else
      move.priority = self.history[move:id()] or 0
    end
  end
  table.sort(moves, isLikelier)
  return moves
end
-- Plays the move, unless it would leave the mover in check.
function Search:tryMove(move)
  self.board:play(move)
  if not self.board:isInCheck(move.piece.colour) then return true end
  self.board:undo(move)
  return false
end
function Search:quiesce(alpha, beta)
  self.nodes = self.nodes + 1
  alpha = max(alpha, self.board:evaluate())
  if alpha >= beta then return alpha end
  local captures = {}
  for _, move in ipairs(self.board:moves()) do
    if move.captured then insert(captures, move) end
  end
  for _, move in ipairs(self:order(captures)) do
    if self:tryMove(move) then
      alpha = max(alpha, -self:quiesce(-beta, -alpha))
      self.board:undo(move)
      if alpha >= beta then break end
    end
  end
  return alpha
end
function Search:search(depth, alpha, beta)
  if depth == 0 then return self:quiesce(alpha, beta) end
  self.nodes = self.nodes + 1
  local entry = self.table[self:key()]
  if entry and settles(entry, depth, alpha, beta) then return entry.score end
  local best = { depth = depth, score = -huge, bound = "upper", move = false }
  for _, move in ipairs(self:order(self.board:moves(), entry and entry.move)) do
    if self:tryMove(move) then
      local score = -self:search(depth - 1, -beta, -alpha)
      self.board:undo(move)
      if score > best.score then best.score, best.move = score, move end
      if score > alpha then alpha, best.bound = score, "exact" end
      if alpha >= beta then
        best.bound = "lower"
        if not move.captured then self.history[move:id()] = (self.history[move:id()] or 0) + depth * depth end
        break
      end
    end
  end
  if not best.move then return self.board:isInCheck(self.board.turn) and -MATE - depth or 0 end
  self.table[self:key()] = best
  return best.score
end
function Search:chooseMove()
  self.table = {}
  for depth = 1, DEPTH do self:search(depth, -huge, huge) end
  local entry = self.table[self:key()]
  return entry and entry.move
end

local function playGame(layout)
  local board = Board.new(layout)
  local search = Search.new(board)
  local record = {}
  while #record < MOVES do
    local move = search:chooseMove()
    if not move then break end
    board:play(move)
    insert(record, tostring(move))
  end
  print(table.concat(record, " "))
  print("nodes " .. search.nodes)
end

playGame("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR")
playGame("2r3k1/5ppp/1P2pn2/3p4/3P4/p1N1P3/5PPP/2R3K1")
