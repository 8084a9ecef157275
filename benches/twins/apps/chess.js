// A chess program that plays itself, by alpha-beta search with a transposition table. It knows neither
// castling nor capturing en passant.
const MOVES = 16;
const DEPTH = 4;
const MATE = 100000;

// The board is 10 squares wide and 12 high, so that no step from a real square leaves the array.
const STRAIGHT = [-10, -1, 1, 10];
const DIAGONAL = [-11, -9, 9, 11];
const EVERY_WAY = STRAIGHT.concat(DIAGONAL);
const JUMPS = [-21, -19, -12, -8, 8, 12, 19, 21];

const fileOf = (square) => square % 10 - 1;
const rankOf = (square) => 9 - Math.floor(square / 10);
const nameOf = (square) => `${"abcdefgh"[fileOf(square)]}${rankOf(square) + 1}`;
const centrality = (square) => 7 - Math.abs(fileOf(square) - 3.5) - Math.abs(rankOf(square) - 3.5);
const opponent = (colour) => (colour === "white" ? "black" : "white");

const SQUARES = Array.from({ length: 78 }, (_, i) => 21 + i).filter((square) => fileOf(square) >= 0 && fileOf(square) < 8);

let seed = 1997;
function randomKey() {
  seed = seed * 48271 % 2147483647;
  const high = seed;
  seed = seed * 48271 % 2147483647;
  return high * 16384 + seed % 16384;
}

class Move {
  constructor(piece, from, to, captured) {
    this.piece = piece; this.from = from; this.to = to; this.captured = captured;
    this.becomes = piece;
    this.priority = 0;
  }
  id() { return this.from * 100 + this.to; }
  toString() { return `${this.piece.letter}${nameOf(this.from)}${this.captured ? "x" : "-"}${nameOf(this.to)}`; }
}

class Piece {
  constructor(colour, letter, value, steps, slides) {
    this.colour = colour; this.letter = letter; this.value = value; this.steps = steps; this.slides = slides;
    this.keys = Array.from({ length: 120 }, randomKey);
  }
  addMoves(board, from, moves) {
    for (const step of this.steps) {
      for (let to = from + step; board.squares[to] !== EDGE; to += step) {
        const target = board.squares[to];
        if (target === null || target.colour !== this.colour) moves.push(new Move(this, from, to, target));
        if (target !== null || !this.slides) break;
      }
    }
  }
  worth(square) { return this.value + 2 * centrality(square); }
}
class Knight extends Piece {
  constructor(colour) { super(colour, "N", 300, JUMPS, false); }
  worth(square) { return this.value + 8 * centrality(square); }
}
class Bishop extends Piece {
  constructor(colour) { super(colour, "B", 320, DIAGONAL, true); }
  worth(square) { return this.value + 5 * centrality(square); }
}
class Rook extends Piece {
  constructor(colour) { super(colour, "R", 500, STRAIGHT, true); }
}
class Queen extends Piece {
  constructor(colour) { super(colour, "Q", 900, EVERY_WAY, true); }
}
class King extends Piece {
  constructor(colour) { super(colour, "K", 2000, EVERY_WAY, false); }
  worth(square) { return -6 * centrality(square); }
}
class Pawn extends Piece {
  constructor(colour) {
    const forward = colour === "white" ? -10 : 10;
    super(colour, "", 100, [forward - 1, forward + 1], false);
    this.forward = forward;
  }
  progress(square) { return this.colour === "white" ? rankOf(square) : 7 - rankOf(square); }
  addMove(from, to, captured, moves) {
    const move = new Move(this, from, to, captured);
    if (this.progress(to) === 7) move.becomes = PIECES[this.colour === "white" ? "Q" : "q"];
    moves.push(move);
  }
  addMoves(board, from, moves) {
    const ahead = from + this.forward;
    if (board.squares[ahead] === null) {
      this.addMove(from, ahead, null, moves);
      const further = ahead + this.forward;
      if (this.progress(from) === 1 && board.squares[further] === null) this.addMove(from, further, null, moves);
    }
    for (const step of this.steps) {
      const target = board.squares[from + step];
      if (target !== null && target.colour === opponent(this.colour)) this.addMove(from, from + step, target, moves);
    }
  }
  worth(square) { return this.value + this.progress(square) * centrality(square); }
}

const EDGE = new Piece("none", "", 0, [], false);
const PIECES = {};
for (const [letter, Kind] of Object.entries({ p: Pawn, n: Knight, b: Bishop, r: Rook, q: Queen, k: King })) {
  PIECES[letter.toUpperCase()] = new Kind("white");
  PIECES[letter] = new Kind("black");
}

class Board {
  constructor(layout) {
    this.squares = new Array(120).fill(EDGE);
    this.kings = { white: 0, black: 0 };
    this.turn = "white";
    this.key = 0;
    for (const square of SQUARES) this.squares[square] = null;
    let next = 0;
    for (const symbol of layout.replaceAll("/", "")) {
      if (symbol in PIECES) this.put(SQUARES[next], PIECES[symbol]);
      next += Number(symbol) || 1;
    }
  }
  put(square, piece) {
    const old = this.squares[square];
    if (old !== null) this.key -= old.keys[square];
    this.squares[square] = piece;
    if (piece === null) return;
    this.key += piece.keys[square];
    if (piece.letter === "K") this.kings[piece.colour] = square;
  }
  play(move) {
    this.put(move.from, null);
    this.put(move.to, move.becomes);
    this.turn = opponent(this.turn);
  }
  undo(move) {
    this.put(move.to, move.captured);
    this.put(move.from, move.piece);
    this.turn = opponent(this.turn);
  }
  isInCheck(colour) {
    const king = this.kings[colour];
    const enemy = opponent(colour);
    for (const step of JUMPS) {
      const piece = this.squares[king + step];
      if (piece !== null && piece.colour === enemy && piece.letter === "N") return true;
    }
    for (const step of EVERY_WAY) {
      let square = king + step;
      while (this.squares[square] === null) square += step;
      const piece = this.squares[square];
      if (piece.colour === enemy && (piece.slides || square === king + step) && piece.steps.includes(-step)) return true;
    }
    return false;
  }
  moves() {
    const moves = [];
    for (const square of SQUARES) {
      const piece = this.squares[square];
      if (piece !== null && piece.colour === this.turn) piece.addMoves(this, square, moves);
    }
    return moves;
  }
  evaluate() {
    let score = 0;
    for (const square of SQUARES) {
      const piece = this.squares[square];
      if (piece !== null) score += piece.colour === this.turn ? piece.worth(square) : -piece.worth(square);
    }
    return score;
  }
}

class Entry {
  constructor(depth, score, bound, move) { this.depth = depth; this.score = score; this.bound = bound; this.move = move; }
  settles(depth, alpha, beta) {
    if (this.depth < depth) return false;
    return this.bound === "exact" || (this.bound === "lower" ? this.score >= beta : this.score <= alpha);
  }
}

class Search {
  constructor(board) { this.board = board; this.table = new Map(); this.history = new Map(); this.nodes = 0; }
  key() { return this.board.turn === "white" ? this.board.key : -this.board.key; }
  order(moves, favourite) {
    for (const move of moves) {
      if (favourite && move.id() === favourite.id()) move.priority = 2000000;
      else if (move.captured !== null) move.priority = 1000000 + 10 * move.captured.value - move.piece.value;
      else move.priority = this.history.get(move.id()) ?? 0;
    }
    return moves.sort((a, b) => b.priority - a.priority || a.id() - b.id());
  }
  // Plays the move, unless it would leave the mover in check.
  tryMove(move) {
    this.board.play(move);
    if (!this.board.isInCheck(move.piece.colour)) return true;
    this.board.undo(move);
    return false;
  }
  quiesce(alpha, beta) {
    this.nodes++;
    alpha = Math.max(alpha, this.board.evaluate());
    if (alpha >= beta) return alpha;
    for (const move of this.order(this.board.moves().filter((move) => move.captured !== null), null)) {
      if (!this.tryMove(move)) continue;
      alpha = Math.max(alpha, -this.quiesce(-beta, -alpha));
      this.board.undo(move);
      if (alpha >= beta) break;
    }
    return alpha;
  }
  search(depth, alpha, beta) {
    if (depth === 0) return this.quiesce(alpha, beta);
    this.nodes++;
    const entry = this.table.get(this.key());
    if (entry?.settles(depth, alpha, beta)) return entry.score;
    const best = new Entry(depth, -Infinity, "upper", null);
    for (const move of this.order(this.board.moves(), entry?.move)) {
      if (!this.tryMove(move)) continue;
      const score = -this.search(depth - 1, -beta, -alpha);
      this.board.undo(move);
      if (score > best.score) { best.score = score; best.move = move; }
      if (score > alpha) { alpha = score; best.bound = "exact"; }
      if (alpha >= beta) {
        best.bound = "lower";
        if (move.captured === null) this.history.set(move.id(), (this.history.get(move.id()) ?? 0) + depth * depth);
        break;
      }
    }
    if (best.move === null) return this.board.isInCheck(this.board.turn) ? -MATE - depth : 0;
    this.table.set(this.key(), best);
    return best.score;
  }
  chooseMove() {
    this.table.clear();
    for (let depth = 1; depth <= DEPTH; depth++) this.search(depth, -Infinity, Infinity);
    return this.table.get(this.key())?.move;
  }
}

function playGame(layout) {
  const board = new Board(layout);
  const search = new Search(board);
  const record = [];
  while (record.length < MOVES) {
    const move = search.chooseMove();
    if (!move) break;
    board.play(move);
    record.push(move);
  }
  console.log(record.join(" "));
  console.log(`nodes ${search.nodes}`);
}

playGame("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR");
playGame("2r3k1/5ppp/1P2pn2/3p4/3P4/p1N1P3/5PPP/2R3K1");
