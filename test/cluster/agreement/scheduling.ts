/** Compares `explain` with kube-scheduler, one pod at a time. */
import { isDeepStrictEqual } from 'node:util';
import { explain, InputError } from '../../../src/index.ts';
import type { ExplainedPod } from '../../../src/index.ts';
import { inputOf, pod } from '../../support/objects.ts';
import { startControlPlane, until } from '../support/control-plane.ts';
import { randomConfiguration } from '../support/random/profiles.ts';
import { CLASSES, randomSchedulingCase } from '../support/random/scheduling-case.ts';
import { nameOf, SchedulerOracle } from '../support/scheduler-oracle.ts';
import type { Answer } from '../support/scheduler-oracle.ts';
import { indexes } from './comparison.ts';
import type { Case, Comparison, Settings } from './comparison.ts';

/** There is no answer for a pod that the API server refuses. */
type Recorded = { pod: string; answer?: Answer; version?: string };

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

/** Stowage refuses a pod as it reads it, or in admission. */
function explainedPod(
  items: Case<Recorded>['items'],
  name: string,
  kubernetesVersion?: string,
): ExplainedPod | undefined {
  try {
    return explain(inputOf(items), { kubernetesVersion }).pods.find((each) => each.name === name);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The rest must be readable, or the refusal is not of this pod.
    inputOf(items.slice(0, -1));
    return undefined;
  }
}

const minorOf = (version = 'v1.34') => Number(version.split('.')[1]);

/** Before 1.31, the log has a score of 0 for a plugin that was skipped. */
function comparable<T extends { scores: object }>(answer: T, version?: string): T {
  if (minorOf(version) >= 31) return answer;
  const withoutZeros = (own: object) => Object.fromEntries(Object.entries(own).filter(([, score]) => score !== 0));
  const scores = Object.entries(answer.scores).map(([node, own]) => [node, withoutZeros(own)]);
  return { ...answer, scores: Object.fromEntries(scores) };
}

function replay({ items, recorded: { pod: name, answer, version } }: Case<Recorded>): string[] {
  // Reading refuses invalid pod-level resources whatever the release. An API server that drops them does not.
  const probe = items.at(-1)!;
  const asStored = [...items.slice(0, -1), { ...probe, spec: { ...probe.spec, resources: undefined } }];
  const explained =
    explainedPod(items, name, version) ?? (minorOf(version) < 34 ? explainedPod(asStored, name, version) : undefined);
  if (!answer) return explained ? [`the API server refuses ${name}, and Stowage admits it`] : [];
  if (!explained) return [`the API server admits ${name}, and Stowage refuses it`];
  // Where a profile skips every score, the log shows only the node that was taken.
  const isUnscored = explained.nodes.every(({ scores }) => Object.keys(scores ?? {}).length === 0);
  if (
    isUnscored &&
    answer.node &&
    explained.best.includes(answer.node) &&
    Object.keys(answer.scores).length === 0 &&
    explained.best.length > 1
  )
    return [];
  const leaving = new Set(items.filter(({ metadata }) => metadata.deletionTimestamp).map(nameOf));
  const predicted: Record<string, unknown> = comparable(ours(explained, answer, leaving), version);
  return Object.entries(comparable(theirs(answer), version))
    .filter(([field, real]) => !isDeepStrictEqual(predicted[field], real))
    .map(
      ([field, real]) =>
        `${field} of ${name}: Stowage ${JSON.stringify(predicted[field])}, real ${JSON.stringify(real)}`,
    );
}

async function record({ seed, size, release, profiles }: Settings): Promise<Case<Recorded>[]> {
  const plane = await startControlPlane();
  const oracle = new SchedulerOracle(plane);
  const cases: Case<Recorded>[] = [];
  try {
    const version = await oracle.version();
    if (release && !`${version}.`.startsWith(`v${release}.`))
      throw new Error(`KUBEBUILDER_ASSETS holds Kubernetes ${version}, not ${release}`);
    for (const object of CLASSES) await plane.api.create(object);
    // Admission learns of the classes a moment later.
    const trial = pod('trial', { priorityClassName: 'high', runtimeClassName: 'sandbox' });
    await until(() => plane.api.call('POST', '/api/v1/namespaces/default/pods?dryRun=All', trial));
    for (const index of indexes(CLUSTERS, size)) {
      const generated = randomSchedulingCase(seed, index, PODS_EACH);
      const configuration = profiles ? randomConfiguration(seed, index) : undefined;
      const dump = [
        ...(configuration ? [configuration] : []),
        ...(await oracle.load(generated, configuration?.profiles)),
      ];
      for (const [at, probe] of generated.probes.entries()) {
        probe.spec.schedulerName = configuration?.profiles[at % configuration.profiles.length].schedulerName;
        const recorded = { pod: probe.metadata.name, answer: await oracle.ask(probe), version };
        cases.push({ id: `${index}-${recorded.pod}`, items: [...CLASSES, ...dump, probe], recorded });
      }
    }
    return cases;
  } finally {
    oracle.stop();
    await plane.stop();
  }
}

function gapsIn(answers: Answer[], offered: number): string[] {
  const messages = answers.map(({ message }) => message).join();
  const tellsApart = (plugin: string) =>
    answers.some(({ scores }) => new Set(Object.values(scores).map((own) => own[plugin])).size > 1);
  const preempting = answers.filter(({ nominated }) => nominated).length;
  return [
    ...(answers.length < 0.8 * offered ? ['the API server admits under 80% of the pods'] : []),
    ...(preempting < 0.05 * offered ? ['under 5% of the pods preempt'] : []),
    ...REASONS.filter((reason) => !messages.includes(reason)).map((reason) => `no message says "${reason}"`),
    ...SCORES.filter((plugin) => !tellsApart(plugin)).map((plugin) => `${plugin} never tells two nodes apart`),
  ];
}

export const scheduling: Comparison<Recorded> = {
  name: 'scheduling',
  replay,
  async run(settings) {
    const cases = (await record(settings)).map((each) => ({ ...each, differences: replay(each) }));
    const answers = cases.flatMap(({ recorded }) => recorded.answer ?? []);
    const agreeing = cases.filter(({ differences }) => differences.length === 0);
    const admitted = agreeing.filter(({ recorded }) => recorded.answer).length;
    return {
      figures: [
        `${admitted} of ${answers.length} pods agree; ${answers.filter(({ nominated }) => nominated).length} preempt`,
        `${agreeing.length - admitted} of ${cases.length - answers.length} pods that the API server refuses agree`,
      ],
      disagreements: cases.filter(({ differences }) => differences.length > 0),
      gaps: gapsIn(answers, cases.length),
    };
  },
};
