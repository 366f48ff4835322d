// Clusters that are full, preempting or faulty, against a roomy one and against smaller ones.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SHARED, shared } from '../test/support/shared.ts';
import { atMost, type Figure, inTurn, measure, type Measured, stowage } from './measure.ts';

const HARD = ['one-deployment', 'faulty', 'preempting', 'full', 'overfull'];
const SHAPES = ['roomy', ...HARD];

export function hardCluster(folder: string, shape: string, nodes: number) {
  if (!SHARED) throw new Error('The hard clusters come from the folder that STOWAGE_SHARED names.');
  const file = join(folder, `${shape}${nodes}.json`);
  if (existsSync(file)) return file;
  mkdirSync(folder, { recursive: true });
  const args = [shared('tools/make-hard-cluster.mjs'), shape, String(nodes)];
  writeFileSync(file, execFileSync(process.execPath, args, { maxBuffer: 2 ** 30 }));
  return file;
}

export function listFile(folder: string, name: string, items: unknown[]) {
  const file = join(folder, `${name}.json`);
  writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return file;
}

const done = new Map<string, Measured>();

/** Several parts compare with the same run, so each is made once. */
function once(...args: string[]) {
  const key = args.join(' ');
  if (!done.has(key)) done.set(key, stowage(args, 1, { peak: true }));
  return done.get(key)!;
}

const check = (...files: string[]) => once('check', '-o', 'json', ...files);

function decided(figure: Figure, { stdout }: Measured): Figure {
  const { length } = JSON.parse(stdout).undecided;
  const [value, goal] = [`${figure.value}, ${length} undecided`, `${figure.goal}, none undecided`];
  return { ...figure, value, goal, met: figure.met && length === 0 };
}

function tenfold(name: string, nodes: number, run: (nodes: number) => Measured): Figure {
  const [small, large] = [run(nodes / 10), run(nodes)];
  const figure = atMost(`${name}, on ${nodes} nodes against ${nodes / 10}`, large, small, 12);
  const memory = large.gibibytes / small.gibibytes;
  return { ...figure, value: `${figure.value}, memory ${memory.toFixed(1)}x`, met: figure.met && memory <= 12 };
}

export function* hardShapes(folder: string, nodes: number): Generator<Figure> {
  const checkOf = (shape: string, size = nodes) => check(hardCluster(folder, shape, size));
  const upgrade = (size: number) => once('simulate', '--upgrade', '-o', 'json', hardCluster(folder, 'budgets', size));
  const against = `against roomy, on ${nodes} nodes`;
  for (const shape of HARD) {
    yield decided(atMost(`check of ${shape}, ${against}`, checkOf(shape), checkOf('roomy'), 3), checkOf(shape));
  }
  yield atMost(`simulate --upgrade of budgets, ${against}`, upgrade(nodes), checkOf('roomy'), 3);
  for (const shape of SHAPES) yield tenfold(`check of ${shape}`, nodes, (size) => checkOf(shape, size));
  yield tenfold('simulate --upgrade of budgets', nodes, upgrade);
}

/** Each shape with a node group that can double, and with a generous quota in each namespace. */
export function* withAdditions(folder: string, nodes: number): Generator<Figure> {
  for (const shape of SHAPES) {
    const cluster = hardCluster(folder, shape, nodes);
    const { items } = JSON.parse(readFileSync(cluster, 'utf8'));
    const quotas = [...new Set(items.flatMap(({ metadata }: any) => metadata.namespace ?? []))].map((namespace) => ({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'team', namespace },
      spec: { hard: { 'requests.cpu': '100000', pods: '1000000' } },
    }));
    const group = {
      apiVersion: 'stowage.dev/v1',
      kind: 'NodeGroup',
      metadata: { name: 'workers' },
      spec: { nodes: { matchLabels: { 'node-role.kubernetes.io/worker': '' } }, maxCount: 2 * nodes },
    };
    for (const [name, added] of Object.entries({ autoscaled: [group], 'with quotas': quotas })) {
      const own = check(cluster, listFile(folder, `added-${added[0]!.kind}-${shape}${nodes}`, added));
      yield decided(
        atMost(`check of ${shape} ${name}, against plain, on ${nodes} nodes`, own, check(cluster), 1.5),
        own,
      );
    }
  }
}

const OTHER_COMMANDS = [['plan'], ['explain'], ['simulate', '--upgrade'], ['size', '--pool', 'worker'], ['fix']];

export function* growth(folder: string, nodes: number): Generator<Figure> {
  for (const command of OTHER_COMMANDS) {
    for (const shape of SHAPES) {
      const run = (size: number) => once(...command, hardCluster(folder, shape, size));
      yield tenfold(`${command.join(' ')} of ${shape}`, nodes, run);
    }
  }
}

export function* searches(folder: string): Generator<Figure> {
  const full = hardCluster(folder, 'full', 500);
  for (const command of OTHER_COMMANDS.slice(-2)) {
    yield atMost(`${command[0]} of full, against its check, on 500 nodes`, once(...command, full), check(full), 5);
  }
}

/** `checkout` holds a build of another commit. */
export function againstEarlier(folder: string, checkout: string): Figure[] {
  const args = ['check', '-o', 'json', hardCluster(folder, 'roomy', 1000)];
  const [ours, theirs] = inTurn([() => stowage(args), () => measure([join(checkout, 'dist/cli.js'), ...args])], 3);
  return [atMost('check of roomy, against the earlier build, on 1000 nodes', ours!, theirs!, 0.5)];
}

export function daemonSetRollout(folder: string): Figure[] {
  const labels = { app: 'agent' };
  const containers = [{ name: 'agent', image: 'agent', resources: { requests: { cpu: '100m' } } }];
  const agent = {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: 'agent' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
  const status = {
    allocatable: { cpu: '4', memory: '8Gi', pods: '110' },
    conditions: [{ type: 'Ready', status: 'True' }],
  };
  const rollout = (length: number) => {
    const nodes = Array.from({ length }, (_, at) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name: `n${at}` },
      status,
    }));
    return once('simulate', '--rollout', 'default/agent', listFile(folder, `agents${length}`, [agent, ...nodes]));
  };
  return [tenfold("a DaemonSet's rollout", 5000, rollout)];
}
