import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { load, simulate } from '../../src/index.ts';
import { SHARED, shared } from '../support/shared.ts';

describe.skipIf(!SHARED)('recorded drains and rollouts', () => {
  test('every verdict is the recorded one or depends on a race, and at least 54 of 60 are proved', async () => {
    const results = [];
    const ids = readdirSync(shared('cases/disruptions')).flatMap(
      (name) => /^(.*)\.answer\.json$/.exec(name)?.[1] ?? [],
    );
    expect(ids).toHaveLength(60);
    for (const id of ids) {
      const { drain, rollout, ...recorded } = JSON.parse(
        readFileSync(shared(`cases/disruptions/${id}.answer.json`), 'utf8'),
      );
      const input = await load([shared(`cases/disruptions/${id}.cluster.yaml`)]);
      const { completes, pendingAfter, certainty } = simulate(
        input,
        drain ? { disruptions: [{ drain }] } : { rollout },
      );
      const agrees = completes === recorded.completes && pendingAfter === (recorded.pendingAfter ?? pendingAfter);
      results.push({ id, certainty, agrees });
    }
    expect(results.filter(({ agrees, certainty }) => !agrees && certainty !== 'sometimes')).toEqual([]);
    expect(results.filter(({ certainty }) => certainty === 'always').length).toBeGreaterThanOrEqual(54);
  });
});
