// Seeded random cases, so that a property that fails does so again.

const CASES = 500;

class Random {
  #state;

  constructor(seed) {
    this.#state = seed;
  }

  /** A whole number from 0 up to, but not including, `limit`. It is the Park-Miller generator. */
  below(limit) {
    this.#state = (this.#state * 48271) % 2147483647;
    return this.#state % limit;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** From 1 to `most` results of `make`. */
  list(most, make) {
    const length = 1 + this.below(most);
    return Array.from({ length }, make);
  }
}

/** Check a property for many cases that `make(random)` gives. A failure shows its case. */
export function forAll(make, check) {
  const random = new Random(1);
  for (let count = 0; count < CASES; count += 1) {
    const example = make(random);
    try {
      check(example);
    } catch (error) {
      throw new Error(`Fails for ${JSON.stringify(example)}: ${error.message}`, { cause: error });
    }
  }
}
