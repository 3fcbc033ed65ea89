// The programs that the page offers to start from.

import anagrams from "./anagrams.lox";
import closures from "./closures.lox";
import divisor from "./divisor.wz";
import factorial from "./factorial.k";
import fibonacci from "./fibonacci.lox";
import linkedList from "./linked-list.lox";
import primes from "./primes.wz";
import squareRoot from "./square-root.k";
import squares from "./squares.fun";
import vectors from "./vectors.lox";
import wordCount from "./word-count.fun";

export interface Example {
  name: string;
  text: string;
  input?: string;
}

/** By the language's name. The first of each is what the page opens with. */
export const EXAMPLES: Partial<Record<string, Example[]>> = {
  lox: [
    { name: "Fibonacci", text: fibonacci },
    { name: "Linked list", text: linkedList },
    { name: "Closures", text: closures },
    { name: "Lists and maps", text: anagrams },
    { name: "Vectors", text: vectors },
  ],
  kaleidoscope: [
    { name: "Factorial", text: factorial },
    { name: "Square root", text: squareRoot },
  ],
  winzig: [
    { name: "Common divisor", text: divisor, input: "1071\n462\n" },
    { name: "Primes", text: primes },
  ],
  fun: [
    { name: "Word count", text: wordCount },
    { name: "Sum of squares", text: squares },
  ],
};
