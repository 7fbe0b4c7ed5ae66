description: One preset on each level of Mario. A run ends early once it clears its level reliably.
recipe: mario
seeds: 1
steps: 5_000_000
variants:
  1-1: {levels: 1-1}
  1-2: {levels: 1-2}
  1-3: {levels: 1-3}
  1-4: {levels: 1-4}
  2-1: {levels: 2-1}
  2-2: {levels: 2-2}
  2-3: {levels: 2-3}
  2-4: {levels: 2-4}
  3-1: {levels: 3-1}
  3-2: {levels: 3-2}
  3-3: {levels: 3-3}
  3-4: {levels: 3-4}
  4-1: {levels: 4-1}
  4-2: {levels: 4-2}
  4-3: {levels: 4-3}
  4-4: {levels: 4-4}
  5-1: {levels: 5-1}
  5-2: {levels: 5-2}
  5-3: {levels: 5-3}
  5-4: {levels: 5-4}
  6-1: {levels: 6-1}
  6-2: {levels: 6-2}
  6-3: {levels: 6-3}
  6-4: {levels: 6-4}
  7-1: {levels: 7-1}
  7-2: {levels: 7-2}
  7-3: {levels: 7-3}
  7-4: {levels: 7-4}
  8-1: {levels: 8-1}
  8-2: {levels: 8-2}
  8-3: {levels: 8-3}
  8-4: {levels: 8-4}
