// npm run bench -- [--files FOLDER] [--nodes 1000,5000] [--earlier CHECKOUT] [PART...]. See docs/performance.md.
import { existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { SHARED, shared } from '../test/support/shared.ts';
import { generate, isBlocking } from './generate.ts';
import type { Recipe } from './generate.ts';
import { atMost, inTurn, measure, seconds, stowage, within } from './measure.ts';
import type { Figure } from './measure.ts';
import { operatorBench } from './operator.ts';
import { timeRealScheduler } from './real-scheduler.ts';
import { pageFigures } from './page.ts';
import { explainFigures, fleetFigures, requirementFigures } from './parts.ts';
import { againstEarlier, daemonSetRollout, growth, hardShapes, searches, withAdditions } from './shapes.ts';

const { values, positionals } = parseArgs({
  options: {
    files: { type: 'string', default: '.cache/bench' },
    nodes: { type: 'string', default: '1000' },
    earlier: { type: 'string' },
  },
  allowPositionals: true,
});

/** A file that is already in the folder is used as it is. */
function fileOf(name: string, recipe: Recipe) {
  const file = join(values.files, name);
  if (!existsSync(file)) {
    mkdirSync(values.files, { recursive: true });
    generate(join(values.files, `partial-${name}`), recipe);
    renameSync(join(values.files, `partial-${name}`), file);
  }
  return file;
}

const fresh = () => fileOf('fresh500.json', { nodes: 500, running: false });
const dump = (nodes: number, format = 'json') => fileOf(`dump${nodes}.${format}`, { nodes, running: true });
const check = (file: string, runs = 1) => stowage(['check', '-o', 'json', file], runs, { peak: true });
const plan = () => stowage(['plan', '-o', 'json', fresh()], 5);

/** No string can hold the largest dump, so the cost of a tenth of it is scaled up by size. */
function readingCost(file: string) {
  const small = measure(['-e', 'JSON.parse(fs.readFileSync(process.argv[1], "utf8"))', dump(500)], 3);
  return { seconds: (small.seconds * statSync(file).size) / statSync(dump(500)).size };
}

function* atEachSize(part: (folder: string, nodes: number) => Iterable<Figure>) {
  for (const nodes of values.nodes.split(',')) yield* part(values.files, Number(nodes));
}

const PARTS: Record<string, () => Iterable<Figure> | Promise<Figure[]>> = {
  start() {
    if (!SHARED) console.error('The must-gathers are skipped: STOWAGE_SHARED is not set.');
    const againstBare = (name: string, args: string[], most: number) => {
      const [ours, bare] = inTurn([() => stowage(args), () => measure(['-e', '0'])], 15);
      return atMost(`${name}, against node -e 0`, ours!, bare!, most);
    };
    const mustGather = (name: string) =>
      againstBare(
        `check of the ${name} must-gather`,
        ['check', shared(`samples/clusters/openshift-${name}-must-gather`)],
        25,
      );
    return [againstBare('--help', ['--help'], 3), ...(SHARED ? ['aws', 'metal'].map(mustGather) : [])];
  },

  dump() {
    const [small, large, yaml] = [check(dump(500), 3), check(dump(5000)), check(dump(5000, 'yaml'))];
    const [fromJson, fromYaml] = [large, yaml].map(({ stdout }) => JSON.parse(stdout));
    const gist = ({ findings }: any) =>
      JSON.stringify(findings.map((finding: any) => ({ ...finding, source: undefined })));
    const blocked = fromJson.findings
      .filter(({ rule }: any) => rule === 'drain-blocked')
      .map(({ object }: any) => Number(/\d+$/.exec(object.name)));
    const exact = blocked.every(isBlocking) && blocked.length === Math.floor(fromJson.summary.workloads / 100);
    const same = gist(fromJson) === gist(fromYaml);
    return [
      atMost('check of 5,000 nodes, against read and JSON.parse', large, readingCost(dump(5000)), 1.8),
      within('its memory', large, 1),
      atMost('against 500 nodes', large, small, 12),
      {
        name: 'drain-blocked',
        value: `${blocked.length} of ${fromJson.summary.workloads} workloads`,
        goal: 'each hundredth',
        met: exact,
      },
      atMost('the same as YAML, against JSON', yaml, large, 4),
      within('its memory', yaml, 2),
      { name: 'its findings', value: same ? 'the same' : 'different', goal: 'the same', met: same },
    ];
  },

  shapes: () => atEachSize(hardShapes),
  additions: () => atEachSize(withAdditions),
  growth: () => atEachSize(growth),
  earlier: () => (values.earlier ? againstEarlier(values.files, values.earlier) : []),
  searches: () => searches(values.files),
  daemonset: () => daemonSetRollout(values.files),
  explain: () => explainFigures(fresh()),
  requirements: () => requirementFigures(values.files),
  fleet: () => fleetFigures(values.files),
  page: () => pageFigures(values.files, dump(500), dump(5000)),

  size: () => [
    atMost(
      'size of a 500-node pool, against plan',
      stowage(['size', '-o', 'json', '--pool', 'worker', fresh()]),
      plan(),
      15,
    ),
  ],

  async plan() {
    const real = await timeRealScheduler(fresh());
    const ours = plan();
    const ratio = real.seconds / ours.seconds;
    const value = `${ratio.toFixed(0)}x (${seconds(real)} / ${seconds(ours)})`;
    return [{ name: 'kube-scheduler on 15,000 pods, against plan', value, goal: 'at least 150x', met: ratio >= 150 }];
  },

  operator: operatorBench,
};

for (const part of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  if (!PARTS[part]) throw new Error(`The parts are ${Object.keys(PARTS).join(', ')}`);
  for (const { name, value, goal, met } of await PARTS[part]()) {
    console.log(goal ? `${met ? 'met   ' : 'MISSED'}  ${name}: ${value}; goal ${goal}` : `        ${name}: ${value}`);
    if (met === false) process.exitCode = 1;
  }
}
