import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { explain } from '../../src/index.ts';
import type { ExplainedPod } from '../../src/index.ts';
import { inputOf, pod } from '../support/objects.ts';
import { startControlPlane, until } from './support/control-plane.ts';
import type { ControlPlane } from './support/control-plane.ts';
import { SEED } from './support/random/dice.ts';
import { CLASSES, randomSchedulingCase } from './support/random/scheduling-case.ts';
import { nameOf, SchedulerOracle } from './support/scheduler-oracle.ts';
import type { Answer } from './support/scheduler-oracle.ts';

const CLUSTERS = 28;
const PODS_EACH = 45;

const REASONS = [
  'were unschedulable',
  'untolerated taint',
  "Pod's node affinity/selector",
  'satisfy plugin(s) [NodeAffinity]',
  'free ports',
  'Too many pods',
  'Insufficient cpu',
  'Insufficient memory',
  'Insufficient example.com/gpu',
  'ReadWriteOncePod',
  'max volume count',
  "PersistentVolume's node affinity",
  'available persistent volumes to bind',
  'enough free storage',
  'available volume zone',
  'unbound immediate',
  'topology spread constraints',
  'missing required label',
  'match pod affinity rules',
  'match pod anti-affinity rules',
  'existing pods anti-affinity rules',
  'preemptionPolicy=Never',
  'No preemption victims',
];

const SCORES = [
  'ImageLocality',
  'InterPodAffinity',
  'NodeAffinity',
  'NodeResourcesBalancedAllocation',
  'NodeResourcesFit',
  'PodTopologySpread',
  'TaintToleration',
];

function theirs({ node, scores, message, nominated, victims }: Answer) {
  const total = (name: string) => Object.values(scores[name] ?? {}).reduce((sum, score) => sum + score, 0);
  const feasible = [...new Set([...Object.keys(scores), ...(node ? [node] : [])])].sort();
  const best = feasible.filter((name) => total(name) === total(node!));
  return {
    feasible,
    best,
    scores,
    message: message ?? null,
    preemption: nominated ? [{ node: nominated, victims }] : [],
  };
}

/** Of nodes that tie for preemption the real scheduler takes any, and a victim that is already leaving shows no sign. */
function ours({ feasible, best, nodes, message, preemption }: ExplainedPod, real: Answer, leaving: Set<string>) {
  const taken = preemption.filter(({ node }) => node === real.nominated);
  return {
    feasible,
    best,
    scores: Object.fromEntries(nodes.filter(({ total }) => total !== null).map(({ name, scores }) => [name, scores])),
    message,
    preemption: (taken.length > 0 ? taken : preemption).map(({ node, victims }) => ({
      node,
      victims: victims.filter((victim) => !leaving.has(victim)).sort(),
    })),
  };
}

describe(`explain against kube-scheduler, seed ${SEED}`, () => {
  let plane: ControlPlane;
  let oracle: SchedulerOracle;
  const answers: Answer[] = [];
  let refused = 0;

  beforeAll(async () => {
    plane = await startControlPlane();
    oracle = new SchedulerOracle(plane);
    for (const object of CLASSES) await plane.api.create(object);
    // Admission learns of the classes a moment later.
    const trial = pod('trial', { priorityClassName: 'high', runtimeClassName: 'sandbox' });
    await until(() => plane.api.call('POST', '/api/v1/namespaces/default/pods?dryRun=All', trial));
  });

  afterAll(async () => {
    oracle?.stop();
    await plane?.stop();
  });

  test.each(Array.from({ length: CLUSTERS }, (_, index) => index))('cluster %i', async (index) => {
    const generated = randomSchedulingCase(index, PODS_EACH);
    const dump = await oracle.load(generated);
    const leaving = new Set(dump.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf));
    const { pods } = explain(inputOf([CLASSES, dump, generated.probes]));
    for (const probe of generated.probes) {
      const real = await oracle.ask(probe);
      const explained = pods.find(({ name }) => name === probe.metadata.name);
      const about = JSON.stringify(probe);
      if (real) answers.push(real);
      else refused++;
      if (real && explained) expect.soft(ours(explained, real, leaving), about).toEqual(theirs(real));
      else expect.soft(Boolean(explained), `whether the API server admits ${about}`).toBe(Boolean(real));
    }
  });

  test('the clusters exercise every plugin', () => {
    const messages = answers.map(({ message }) => message).join();
    const tellsApart = (plugin: string) =>
      answers.some(({ scores }) => new Set(Object.values(scores).map((own) => own[plugin])).size > 1);
    const placed = answers.filter(({ node }) => node).length;
    const preempting = answers.filter(({ nominated }) => nominated).length;
    console.info(`${answers.length} pods: ${placed} placed, ${preempting} preempting; ${refused} more refused`);
    expect(answers.length).toBeGreaterThanOrEqual(1000);
    expect(preempting).toBeGreaterThanOrEqual(100);
    expect(REASONS.filter((reason) => !messages.includes(reason))).toEqual([]);
    expect(SCORES.filter((plugin) => !tellsApart(plugin))).toEqual([]);
  });
});
