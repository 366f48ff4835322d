import { beforeAll, describe, expect, test } from 'vitest';
import { SAMPLE } from './agreement/comparison.ts';
import type { ComparisonResult } from './agreement/comparison.ts';
import { COMPARISONS } from './agreement/comparisons.ts';
import { saveCase } from './agreement/saved-cases.ts';

describe.each(COMPARISONS)(`a sample of $name, seed ${SAMPLE.seed}`, (comparison) => {
  let result: ComparisonResult;

  beforeAll(async () => {
    result = await comparison.run(SAMPLE);
    console.info(result.figures.join('\n'));
  });

  test('agrees with real Kubernetes', () => {
    const saved = result.disagreements.map((each) => [saveCase(comparison.name, SAMPLE.seed, each), each.differences]);
    expect(saved).toEqual([]);
  });

  test('exercises all that it is meant to', () => {
    expect(result.gaps).toEqual([]);
  });
});
