import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pickFailureDomain, pickMachineToRemove } from '../../../src/platforms/machines/failure-domain.ts';
import { mapIndexes } from '../../../src/platforms/machines/failure-domain-indexes.ts';
import {
  converge,
  rebalance,
  replacements,
  Sequence,
} from '../../../src/platforms/machines/failure-domain-sequence.ts';
import { ADDING, clusterApi, machineSet, planOf, REMOVING, trace, VERSIONS } from './support.ts';

describe.each(VERSIONS)('Cluster API %s', (version) => {
  it.each(ADDING)('adding: %s', (_, domains, machines, next) => {
    expect(planOf(clusterApi(domains, machines, { version }))).toMatchObject({
      outcome: 'picked',
      nextAdd: next.split(' '),
    });
  });

  it.each(['', '!a !b'])('leaves the domain unset when the domains are "%s"', (domains) => {
    const plan = planOf(clusterApi(domains, '-, -, -', { version }), { replicas: 5 });
    expect(plan).toMatchObject({ outcome: 'no-failure-domains', nextAdd: [], nextRemove: ['m1'] });
    expect(trace(plan)).toBe('+null +null');
  });

  it.each(REMOVING)('removing: %s', (_, machines, next) => {
    expect(planOf(clusterApi('a b c', machines, { version })).nextRemove).toEqual(next.split(' '));
  });

  it.each([
    { machines: 'a old, b old, c old', domains: 'a b c', maxSurge: 1, steps: '+a -m1 +b -m2 +c -m3', fatal: [] },
    { machines: 'a old, b old, c old', domains: 'a b c', maxSurge: 0, steps: '-m1 +a -m2 +b -m3 +c', fatal: [] },
    { machines: '- old, - old, - old', domains: 'a b c', maxSurge: 1, steps: '+a -m1 +b -m2 +c -m3', fatal: [] },
    { machines: 'a old, b old, c old', domains: 'a b', maxSurge: 1, steps: '+a -m3 +b -m1 +a -m2', fatal: ['a'] },
    { machines: 'a, a, a', domains: 'a b c', maxSurge: 1, steps: '', fatal: ['a'] },
  ])('rolls $machines over $domains with a surge of $maxSurge', ({ machines, domains, maxSurge, steps, fatal }) => {
    const plan = planOf(clusterApi(domains, machines, { version, maxSurge }));
    expect(trace(plan)).toBe(steps);
    expect((plan.steps.at(-1)?.after ?? plan.spread).fatalDomains).toEqual(fatal);
  });

  it('waits for an unhealthy machine before it removes another', () => {
    const plan = planOf(clusterApi('a b c', 'a, a, b sick', { version }), { replicas: 1 });
    expect(plan).toMatchObject({ nextRemove: ['m1'], steps: [], waitsFor: ['m3'] });
  });
});

describe('ControlPlaneMachineSet', () => {
  it.each([
    { replicas: 3, domains: 'c a b', machines: '', mapping: 'a b c', steps: '+a +b +c' },
    { replicas: 3, domains: 'a b', machines: '', mapping: 'a b a', steps: '+a +b +a' },
    { replicas: 5, domains: 'a b c', machines: '', mapping: 'a b c a b', steps: '+a +b +c +a +b' },
    { replicas: 3, domains: 'a b c', machines: 'c, a, b', mapping: 'c a b', steps: '' },
    { replicas: 3, domains: 'a b c', machines: 'a, a, a', mapping: 'a b c', steps: '+b -master-1 +c -master-2' },
    { replicas: 3, domains: 'a b c', machines: 'a, b, a', mapping: 'a b c', steps: '+c -master-2' },
    { replicas: 3, domains: 'a b c', machines: 'a deleting, b, a', mapping: 'c b a', steps: '+c -master-0' },
    { replicas: 3, domains: 'a b', machines: 'a, b, c', mapping: 'a b a', steps: '+a -master-2' },
    { replicas: 3, domains: 'a b', machines: 'a, b, b', mapping: 'a b b', steps: '' },
    { replicas: 3, domains: 'a b c d', machines: 'b, c, d', mapping: 'b c d', steps: '' },
    { replicas: 3, domains: 'a b c', machines: 'a, none, b', mapping: 'a c b', steps: '+c' },
    { replicas: 5, domains: 'a b c', machines: 'a, a, b, b, b', mapping: 'a a b b c', steps: '+c -master-4' },
  ])('$replicas replicas over $domains, from $machines', ({ replicas, domains, machines, mapping, steps }) => {
    const plan = planOf(machineSet(replicas, domains, machines));
    const present = plan.machines.map(({ name, failureDomain, states }: any) => ({
      name,
      domain: failureDomain,
      deleting: states.includes('deleting'),
    }));
    expect(mapIndexes(domains.split(' '), present, replicas).map(({ domain }) => domain)).toEqual(mapping.split(' '));
    expect(trace(plan)).toBe(steps);
  });

  it.each([{ state: 'Inactive' }, { strategy: { type: 'OnDelete' } }])('with %j, replaces only when asked', (spec) => {
    const objects = machineSet(3, 'a b c', 'a, b, a', spec);
    expect(trace(planOf(objects))).toBe('');
    expect(planOf(objects, { rebalance: true })).toMatchObject({ nextAdd: ['c'], nextRemove: ['master-2'] });
  });

  it('keeps each index in its domain through a rollout', () => {
    expect(trace(planOf(machineSet(3, 'a b c', 'c, a, b'), { rollout: true }))).toBe(
      '+c -master-0 +a -master-1 +b -master-2',
    );
  });
});

describe('properties', () => {
  const seeded = { seed: 7, numRuns: 300 };
  const domainsOf = fc.integer({ min: 1, max: 5 }).map((count) => 'abcde'.slice(0, count).split(''));
  const skew = (domains: string[], machines: readonly any[]) => {
    const counts = domains.map((domain) => machines.filter((machine) => machine.domain === domain).length);
    return Math.max(...counts) - Math.min(...counts);
  };
  const rarely = fc.nat(5).map((value) => value === 0);
  const machinesOf = fc
    .array(
      fc.record({
        domain: fc.constantFrom('a', 'b', 'c', 'z', undefined),
        outdated: fc.boolean(),
        marked: rarely,
        deleting: rarely,
        unhealthy: rarely,
      }),
      { minLength: 1, maxLength: 7 },
    )
    .map((all) =>
      all.map((machine, at) => ({ ...machine, name: `m-${at}`, created: at, etcdDown: machine.unhealthy })),
    );

  it('any scaling from empty, with any tie-breaks, keeps domains within one of each other', () => {
    const moves = fc.array(fc.record({ grows: fc.boolean(), tie: fc.nat() }), { maxLength: 40, size: 'max' });
    const property = fc.property(domainsOf, moves, (domains, all) => {
      let machines: any[] = [];
      for (const [created, { grows, tie }] of all.entries()) {
        const ties = grows
          ? (pickFailureDomain(domains, machines) as any).domains
          : pickMachineToRemove(domains, machines);
        const chosen = ties[tie % ties.length];
        machines = grows
          ? [...machines, { name: `m${created}`, created, domain: chosen }]
          : machines.filter((each) => each !== chosen);
        expect(skew(domains, machines)).toBeLessThanOrEqual(1);
      }
    });
    fc.assert(property, seeded);
  });

  it('no plan passes through a loss of quorum', () => {
    const property = fc.property(
      domainsOf,
      machinesOf,
      fc.constantFrom(1, 3, 5),
      fc.nat(1),
      (domains, machines, replicas, surge) => {
        const sequence = new Sequence({ domains, stacked: true, machines });
        converge(sequence, replicas, surge);
        rebalance(sequence);
        const healthy = new Map(machines.map(({ name, unhealthy }) => [name, !unhealthy]));
        for (const step of sequence.steps) {
          if ('add' in step) healthy.set(step.machine, true);
          else expect(healthy.delete(step.remove)).toBe(true);
          expect([...healthy.values()].filter(Boolean).length * 2).toBeGreaterThan(healthy.size);
        }
        if (sequence.waitsFor.length === 0)
          expect([healthy.size, skew(domains, sequence.machines) <= 1]).toEqual([replicas, true]);
      },
    );
    fc.assert(property, seeded);
  });

  it('no even layout is fewer replacements away than the one found', () => {
    const property = fc.property(domainsOf, machinesOf, (domains, machines) => {
      const layouts = domains.reduce<number[][]>(
        (partial) =>
          partial.flatMap((counts) =>
            [0, 1].map((extra) => [...counts, Math.floor(machines.length / domains.length) + extra]),
          ),
        [[]],
      );
      const held = domains.map((domain) => machines.filter((machine) => machine.domain === domain).length);
      const costs = layouts
        .filter((counts) => counts.reduce((a, b) => a + b) === machines.length)
        .map((counts) => counts.reduce((total, count, at) => total + Math.max(0, count - held[at]!), 0));
      expect(replacements(domains, machines)).toHaveLength(Math.min(...costs));
    });
    fc.assert(property, seeded);
  });
});
