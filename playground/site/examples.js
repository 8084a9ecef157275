// The bundler reads each of these as text.
import cycle from "../../programs/watching/cycle.lox";
import generations from "../../programs/watching/generations.lox";
import list from "../../programs/watching/list.lox";
import replicas from "../../programs/watching/replicas.lox";
import shared from "../../programs/watching/shared.lox";
import tree from "../../programs/watching/tree.lox";
import derivative from "../../programs/examples/derivative.lox";
import hanoi from "../../programs/examples/hanoi.lox";
import primes from "../../programs/examples/primes.lox";
import scheduler from "../../programs/examples/scheduler.lox";
import sudoku from "../../programs/examples/sudoku.lox";

/** @type {{title: string, source: string, gc?: string}[]} */
export const EXAMPLES = [
  { title: "Shared structure", source: shared },
  { title: "A list", source: list },
  { title: "Cycles", source: cycle },
  { title: "A tree", source: tree },
  { title: "Young and old", source: generations, gc: "generational" },
  { title: "Copying in steps", source: replicas, gc: "incremental" },
  { title: "Towers of Hanoi", source: hanoi },
  { title: "A stream of primes", source: primes },
  { title: "Derivatives", source: derivative },
  { title: "Fibers in a bakery", source: scheduler },
  { title: "Sudoku", source: sudoku },
];
